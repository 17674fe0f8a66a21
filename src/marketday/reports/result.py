"""A finished report, as the Python API returns it."""

from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any

import polars as pl

from marketday.reports.document import Document


@dataclass(frozen=True, slots=True)
class PriceReport:
    """The figures of a weekly or monthly report. Changes are fractions: 0.25 is 25%."""

    period: date
    """Its first day."""
    last: date
    by: str
    title: str
    headline: str
    trade: str | None
    currency: str | None
    """None if the report has several. The same goes for `trade`."""
    average: float | None
    """For a kilogram: the mean of the items that are priced by weight, or the basket's."""
    cost: float | None
    """Of the basket."""
    change: float | None
    year_change: float | None
    """The geometric mean of the items' changes, or the change of the basket's cost."""
    rose: int
    fell: int
    unchanged: int
    missing: list[str]
    """The basket's items that have no price."""
    filled: list[str]
    days: list[date]
    """The days of the period that have prices."""
    held_back: list[date]
    provisional: list[date]
    sources: list[str]
    store_version: int
    complete: bool
    """False if a day is held back or not crawled, an item is missing, or a month has no index."""
    notes: list[str]
    items: pl.DataFrame = field(repr=False)
    markets: pl.DataFrame = field(repr=False)
    volumes: pl.DataFrame = field(repr=False)
    alerts: pl.DataFrame = field(repr=False)
    trend: pl.DataFrame = field(repr=False)
    document: Document = field(repr=False)
    """What the files are made from. Its structure may change."""

    def as_json(self) -> dict[str, Any]:
        values = ((each.name, getattr(self, each.name)) for each in fields(self))
        return {
            name: value.to_dicts() if isinstance(value, pl.DataFrame) else value
            for name, value in values
            if name != "document"
        }
