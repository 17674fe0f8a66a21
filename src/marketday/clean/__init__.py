"""Turns cells of text into typed rows: dates, numbers, units, product names and flags.

`clean.rows` does so for whole tables. It is not imported here, because it needs Polars.
"""

from typing import TYPE_CHECKING

from marketday import lazy

if TYPE_CHECKING:
    from marketday.clean.currencies import currency_of
    from marketday.clean.dates import (
        FoundDate,
        date_formats,
        find_date,
        find_dates,
        parse_date,
        weekdays_in,
    )
    from marketday.clean.extra import extra_cells, stored_extra
    from marketday.clean.numbers import parse_number
    from marketday.clean.prices import Price, decimal_marks, parse_price, range_ends
    from marketday.clean.unit_search import is_scaled, unit_in
    from marketday.clean.units import is_unit, kilograms
    from marketday.clean.vocabulary import Names, Vocabulary

__all__ = [
    "FoundDate",
    "Names",
    "Price",
    "Vocabulary",
    "currency_of",
    "date_formats",
    "decimal_marks",
    "extra_cells",
    "find_date",
    "find_dates",
    "is_scaled",
    "is_unit",
    "kilograms",
    "parse_date",
    "parse_number",
    "parse_price",
    "range_ends",
    "stored_extra",
    "unit_in",
    "weekdays_in",
]

if not TYPE_CHECKING:  # each module loads its word lists
    __getattr__ = lazy.attributes(
        __name__,
        {
            "currencies": ("currency_of",),
            "dates": (
                "FoundDate",
                "date_formats",
                "find_date",
                "find_dates",
                "parse_date",
                "weekdays_in",
            ),
            "extra": ("extra_cells", "stored_extra"),
            "numbers": ("parse_number",),
            "prices": ("Price", "decimal_marks", "parse_price", "range_ends"),
            "unit_search": ("is_scaled", "unit_in"),
            "units": ("is_unit", "kilograms"),
            "vocabulary": ("Names", "Vocabulary"),
        },
    )
