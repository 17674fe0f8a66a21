"""The rows that the API answers with, for its description. Tests hold the answers to them."""

import datetime as dt
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

T = TypeVar("T")


class Described(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Page(Described, Generic[T]):
    rows: list[T]
    total: int | None
    """The rows on all pages; null for prices, which are not counted beforehand."""
    next: str | None
    """The path and query of the next page; null on the last."""
    notes: list[str]
    """What the answer leaves out, and why."""


class Failure(Described):
    error: str


class Source(Described):
    source: str
    days: int
    first: dt.date | None
    last: dt.date | None
    rows: int
    rejected: int
    last_attempt: dt.datetime | None
    last_success: dt.datetime | None
    last_error: str | None
    alarms: list[str]


class SourceDay(Described):
    date: dt.date
    state: str
    rows: int
    note: str | None


class Hit(Described):
    doc_id: str
    title: str
    url: str
    score: float
    snippet: str


class OfSeries(Described):
    source: str
    market: str
    product: str
    spec: str | None
    unit: str | None
    currency: str | None


class Quote(OfSeries):
    date: dt.date
    category: str | None
    origin: str | None
    low: float | None
    avg: float | None
    high: float | None
    volume: float | None
    commodity: str | None
    price_per_kg: float | None
    flags: list[str]
    extra: dict[str, Any] | None
    page: str
    final: bool


class Series(OfSeries):
    commodity: str | None
    category: str | None
    first: dt.date
    last: dt.date
    days: int
    price: float | None


class Product(Series):
    markets: int


class SeriesDay(OfSeries):
    date: dt.date
    low: float | None
    avg: float
    high: float | None
    typing_error: bool


class Level(Described):
    period: dt.date
    index: float


class Mover(OfSeries):
    since: dt.date
    before: float
    date: dt.date
    price: float
    change: float


class Average(OfSeries):
    period: dt.date
    price: float
    change: float | None
    year_change: float | None
    days: int


class Season(OfSeries):
    month: int
    normal: float | None
    low: float | None
    high: float | None
    years: int
    year: int
    price: float | None
    change: float | None


class Alert(OfSeries):
    method: str
    level: str
    date: dt.date
    price: float
    expected: float | None
    score: float | None


class Forecast(OfSeries):
    by: str
    date: dt.date
    forecast: float
    low: float
    high: float
    model: str
    challenger: str | None
    model_error: float | None
    last_price_error: float | None


class Comparison(OfSeries):
    commodity: str
    trade: str
    date: dt.date
    price: float
    price_per_kg: float | None
    in_currency: str | None
    spread: float | None
    premium: float | None
    missing: str | None
