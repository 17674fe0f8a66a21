"""The response schemas for the OpenAPI description. Tests check real responses against them."""

import datetime as dt
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

T = TypeVar("T")


class ApiModel(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class RowsPage(ApiModel, Generic[T]):
    rows: list[T]
    total: int | None
    """The number of rows on all pages. It is null for prices, which are not counted in advance."""
    next: str | None
    """The path and query of the next page, or null on the last page."""
    notes: list[str]
    """Messages about anything that was skipped, with the reason."""


class ErrorBody(ApiModel):
    error: str


class SourceRow(ApiModel):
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


class CoverageRow(ApiModel):
    date: dt.date
    state: str
    rows: int
    note: str | None


class SearchHitRow(ApiModel):
    doc_id: str
    title: str
    url: str
    score: float
    snippet: str


class SeriesColumns(ApiModel):
    source: str
    market: str
    product: str
    spec: str | None
    unit: str | None
    currency: str | None


class QuoteRow(SeriesColumns):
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
    region: str | None


class SeriesRow(SeriesColumns):
    commodity: str | None
    category: str | None
    first: dt.date
    last: dt.date
    days: int
    price: float | None


class ProductRow(SeriesRow):
    markets: int


class HistoryRow(SeriesColumns):
    date: dt.date
    low: float | None
    avg: float
    high: float | None
    typing_error: bool


class IndexRow(ApiModel):
    period: dt.date
    index: float


class MoverRow(SeriesColumns):
    since: dt.date
    before: float
    date: dt.date
    price: float
    change: float


class AverageRow(SeriesColumns):
    period: dt.date
    price: float
    change: float | None
    year_change: float | None
    days: int


class SeasonRow(SeriesColumns):
    month: int
    normal: float | None
    low: float | None
    high: float | None
    years: int
    year: int
    price: float | None
    change: float | None


class AlertRow(SeriesColumns):
    method: str
    level: str
    date: dt.date
    price: float
    expected: float | None
    score: float | None


class ForecastRow(SeriesColumns):
    by: str
    date: dt.date
    forecast: float
    low: float
    high: float
    model: str
    challenger: str | None
    model_error: float | None
    last_price_error: float | None


class ComparisonRow(SeriesColumns):
    commodity: str
    trade: str
    date: dt.date
    price: float
    price_per_kg: float | None
    in_currency: str | None
    spread: float | None
    premium: float | None
    missing: str | None
