"""The response schemas for the OpenAPI description. Tests check real responses against them."""

import datetime as dt
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

T = TypeVar("T")


class ApiModel(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class RowsPage(ApiModel, Generic[T]):
    rows: list[T]
    """One page of rows."""
    total: int | None
    """The number of rows on all pages. It is null for prices, which are not counted in advance."""
    next: str | None
    """The path and query of the next page, or null on the last page."""
    notes: list[str]
    """Messages about anything that was skipped, with the reason."""


class ErrorBody(ApiModel):
    error: str
    """What is wrong, and what to do."""


class SourceRow(ApiModel):
    source: str
    """The source's name."""
    days: int
    """The number of published days."""
    first: dt.date | None
    """The first published day."""
    last: dt.date | None
    """The last published day."""
    rows: int
    """The number of published rows."""
    rejected: int
    """The number of rows that could not be read."""
    last_attempt: dt.datetime | None
    """When the last crawl ran."""
    last_success: dt.datetime | None
    """When the last complete crawl ran."""
    last_error: str | None
    """Why the last crawl failed, if it did."""
    alarms: list[str]
    """The problems that need attention, each with its kind in front."""


class CoverageRow(ApiModel):
    date: dt.date
    """The calendar day."""
    state: str
    """proven, provisional, closed, held_back, accepted, withdrawn or never_crawled."""
    rows: int
    """The number of published rows."""
    note: str | None
    """Why the day is held back, why its re-read failed, or why it was accepted."""
    detail: str | None
    """What `state` does not tell: calendar, between_dates, listed_nothing, not_asked, not_in_files,
    imported, reread_failed, or all_rejected (no row could be read, so the day has no prices)."""
    rejected: int
    """How many of the day's rows could not be read."""


class SearchHitRow(ApiModel):
    doc_id: str
    """The document's id."""
    title: str
    """The document's title."""
    url: str
    """The document's path on the dashboard."""
    score: float
    """How well it matches. Higher is better."""
    snippet: str
    """The matching part of the text."""
    kind: str
    """`article` or `bulletin`."""


class NameColumns(ApiModel):
    source: str
    """The source's name. For a series, it is the source of the latest price."""
    market: str
    """The market's name."""
    product: str
    """The product's name, as the market writes it."""
    spec: str | None
    """The variety or grade. For a retail series, it also says retail."""
    unit: str | None
    """The unit that the prices are for. For a series, it is the latest one."""
    currency: str | None
    """The currency's ISO code."""
    region: str | None
    """The market's state or province, if it is known."""


class SeriesColumns(NameColumns):
    trade: str
    """wholesale or retail."""


class QuoteRow(NameColumns):
    date: dt.date
    """The market day."""
    category: str | None
    """The product's category, as the market writes it."""
    origin: str | None
    """Where the goods come from."""
    low: float | None
    """The lowest price."""
    avg: float | None
    """The average or most common price."""
    high: float | None
    """The highest price."""
    volume: float | None
    """The quantity traded."""
    commodity: str | None
    """The id that all names of this product share, such as tomato."""
    price_per_kg: float | None
    """The price for one kilogram, if the unit's weight is known."""
    flags: list[str]
    """What is doubtful or approximate in the row, such as low_above_high."""
    extra: dict[str, Any] | None
    """The source's other columns."""
    page: str
    """The id of the archived page or file that the row came from."""
    final: bool
    """False if the day was read before the market closed."""


class SeriesRow(SeriesColumns):
    commodity: str | None
    """The id that all names of this product share, such as tomato."""
    category: str | None
    """The product's category, as the market writes it."""
    first: dt.date
    """The first day with a price."""
    last: dt.date
    """The last day with a price."""
    days: int
    """The number of days with a price."""
    price: float | None
    """The last price that does not look like a typing error."""
    price_date: dt.date | None
    """The day of that price."""


class ProductRow(SeriesRow):
    markets: int
    """The number of markets that quote the product."""


class HistoryRow(SeriesColumns):
    date: dt.date
    """The market day."""
    low: float | None
    """The lowest price of the day's quotes."""
    avg: float
    """The mean price of the day's quotes."""
    high: float | None
    """The highest price of the day's quotes."""
    typing_error: bool
    """True if the price looks mistyped. Other analyses leave it out."""


class IndexRow(ApiModel):
    period: dt.date
    """The period's first day."""
    index: float
    """The price level. The first period is 100."""


class MoverRow(SeriesColumns):
    since: dt.date
    """The day of the earlier price."""
    before: float
    """The earlier price."""
    date: dt.date
    """The day of the later price."""
    price: float
    """The later price."""
    change: float
    """The change as a fraction: 0.25 is 25%."""
    since_source: str
    """The source of the earlier price."""


class AverageRow(SeriesColumns):
    period: dt.date
    """The period's first day."""
    price: float
    """The mean of the daily prices."""
    change: float | None
    """The change from the previous period as a fraction, if both have enough days."""
    year_change: float | None
    """The change from the same period a year earlier, as a fraction."""
    days: int
    """The number of days with a price."""
    first: dt.date
    """The first of those days."""
    last: dt.date
    """The last of those days."""


class SeasonRow(SeriesColumns):
    month: int
    """The month, from 1 to 12."""
    normal: float | None
    """The median of this month's price in up to five earlier years."""
    low: float | None
    """The lowest of those prices."""
    high: float | None
    """The highest of those prices."""
    years: int
    """The number of those years."""
    year: int
    """The current year."""
    price: float | None
    """The month's mean price in the current year."""
    change: float | None
    """How far that is from the normal price, as a fraction."""


class AlertRow(SeriesColumns):
    method: str
    """alps, ifpa or spike."""
    level: str
    """stress, alert or crisis for alps; moderately_high or abnormally_high for ifpa;
    spike, drop or typing_error for spike; or normal."""
    date: dt.date
    """The day of a spike, or else the first day of the month."""
    price: float
    """That day's price, or the month's mean."""
    expected: float | None
    """The price that the method expected. ifpa has none."""
    score: float | None
    """How unusual the price is, in standard deviations."""


class ForecastRow(SeriesColumns):
    by: str
    """day, week or month."""
    date: dt.date
    """The first day of the period that is forecast."""
    forecast: float
    """The expected price."""
    low: float
    """The lower end of the interval."""
    high: float
    """The upper end of the interval."""
    model: str
    """The method used at this step: "pooled" or "last price"."""
    challenger: str | None
    """The model that the backtest compared with the last price, if there were enough prices."""
    model_error: float | None
    """The challenger's mean error in the backtest of this series and step, as a fraction."""
    last_price_error: float | None
    """The same for the forecast "same as the last price"."""


class ComparisonRow(SeriesColumns):
    commodity: str
    """The commodity's id, or the product's name if it has none."""
    date: dt.date
    """The day of the price."""
    price: float
    """The price as it was quoted."""
    price_per_kg: float | None
    """The price for one kilogram, at the exchange rate of its day."""
    in_currency: str | None
    """The currency of `price_per_kg` and `spread`."""
    spread: float | None
    """The amount above the cheapest price."""
    premium: float | None
    """The same as a fraction."""
    missing: str | None
    """weight or rate, if the price could not be converted."""
