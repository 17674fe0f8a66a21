"""Infers the layout of a file of exchange rates, with a row or a column for each currency."""

import re
from collections.abc import Sequence
from dataclasses import replace

from marketday.clean import date_formats, decimal_marks
from marketday.config.toml import validate
from marketday.errors import UsageError
from marketday.extract import Document, extract
from marketday.extract.grid import header_key
from marketday.extract.layout import Layout
from marketday.infer_layout import candidates
from marketday.infer_layout.hints import Guess, Hints, column_option
from marketday.option_names import option
from marketday.sources.ecb_files import is_ecb_file

_WORDS = {
    "date": ("date", "day", "time", "time_period", "日期"),
    "product": ("currency", "code", "quote", "币种", "货币"),
    "avg": ("rate", "value", "obs_value", "汇率"),
    "currency": ("base", "base_currency", "基准货币"),
}
_CODE = r"^\s*([A-Z]{3})\s*$"
_TITLE_ROWS = 20


def infer_rates_layout(document: Document, hints: Hints) -> Guess:
    """In a layout of rates, `product` is the currency, `avg` its rate and `currency` the base."""
    decoded = candidates.choose_encoding(document.opened(), hints)
    format = candidates.recognise_format(decoded.document)
    common = {"format": format.name} | ({"encoding": decoded.setting} if decoded.setting else {})
    for table in candidates.list_candidates(decoded.document, format, hints):
        for header in (table.grid.header, *table.grid.rows[:_TITLE_ROWS]):
            if keys := _layout_keys(header, hints):
                keys["table"] |= {**common, **table.settings}
                guess = _with_value_formats(document, keys, hints)
                return replace(guess, warnings=[*decoded.warnings, *guess.warnings])
    raise UsageError(
        "No rates were found. The header must be date,currency,rate, or date and one column for "
        "each currency code. Otherwise, name the columns with "
        f"{column_option('currency')} {column_option('rate')}"
    )


def _layout_keys(header: Sequence[str], hints: Hints) -> dict[str, dict[str, object]] | None:
    columns: dict[str, object] = {
        field: text
        for field, words in _WORDS.items()
        for text in header
        if header_key(text) in words
    }
    for field, text in hints.columns.items():
        if not text.isdecimal() and header_key(text) not in map(header_key, header):
            return None
        columns[field] = int(text) if text.isdecimal() else text
    values: dict[str, object] = {"currency": hints.currency or "EUR"}
    if "date" not in columns:
        if not hints.date:
            return None
        values["date"] = str(hints.date)
    if {"product", "avg"} <= columns.keys():
        return {"table": {}, "columns": columns, "values": values}
    if any(re.match(_CODE, text) for text in header) and columns.keys() <= {"date", "currency"}:
        across = {"field": "product", "pattern": _CODE}
        return {"table": {"across": across}, "columns": columns, "values": values}
    return None


def _with_value_formats(
    document: Document, keys: dict[str, dict[str, object]], hints: Hints
) -> Guess:
    """Adds the date format and the decimal mark, which only the values can show."""
    fields = extract(document, validate(Layout, keys, "The inferred layout")).fields
    formats = [hints.date_format] if hints.date_format else date_formats(fields.get("date", ()))
    marks = [hints.decimal] if hints.decimal else decimal_marks(fields.get("avg", ()))
    if len(formats) > 1:
        raise UsageError(
            f"Its dates fit {' and '.join(formats)}. Choose with {option('date_format')}."
        )
    if len(marks) > 1:
        raise UsageError(f'Its rates can be read in two ways. Give {option("decimal")} "." or ",".')
    keys["table"] |= {"decimal": next(iter(marks), "."), "date_format": next(iter(formats), None)}
    assumed = not (hints.currency or "currency" in keys["columns"] or is_ecb_file(document))
    warning = f"Its rates are read as units for 1 EUR. Give {option('currency')} for another base."
    warnings = [warning] if assumed else []
    return Guess(validate(Layout, keys, "The inferred layout"), [], warnings, {})
