"""The routes for the figures of a weekly or monthly report, and for the stored reports."""

import datetime as dt
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from marketday.web.api import params, responses
from marketday.web.api.responses import table_route
from marketday.web.api.schemas import ApiModel
from marketday.web.request_context import RequestContext
from marketday.workspace import PriceReport

router = APIRouter()


class ReportRow(ApiModel):
    period: dt.date
    """The period's first day."""
    last: dt.date
    """Its last day."""
    by: str
    """week or month."""
    title: str
    """The report's title."""
    headline: str
    """Its first paragraph."""
    trade: str | None
    """wholesale or retail. It is null if the report has both."""
    currency: str | None
    """The currency's ISO code. It is null if the report has several."""
    average: float | None
    """The mean price of a kilogram of the items, or of the basket."""
    cost: float | None
    """The basket's cost."""
    change: float | None
    """The geometric mean of the items' changes, or the basket's change, as a fraction."""
    year_change: float | None
    """The same from a year earlier."""
    rose: int
    """How many items rose, as their changes are printed."""
    fell: int
    """How many fell."""
    unchanged: int
    """How many stayed level."""
    missing: list[str]
    """The basket's items that have no price."""
    filled: list[str]
    """The basket's items whose price is from an earlier period."""
    days: list[dt.date]
    """The days of the period that have prices."""
    held_back: list[dt.date]
    """The days that could not be proven complete."""
    provisional: list[dt.date]
    """The days that were read before their market closed."""
    sources: list[str]
    """The sources of the prices."""
    store_version: int
    """The version of the store that the report was made from."""
    complete: bool
    """False if a day is held back or not crawled, an item is missing, or a month has no index."""


class ReportItemRow(ApiModel):
    trade: str
    """wholesale or retail."""
    currency: str | None
    """The currency's ISO code."""
    product: str
    """The item's name."""
    spec: str | None
    """The variety, grade or package."""
    unit: str | None
    """The unit that the prices are for."""
    category: str | None
    """The item's category, as the market writes it."""
    quantity: float | None
    """How many units of it the basket has."""
    price: float | None
    """The mean of its markets' mean prices."""
    markets: int | None
    """The number of those markets."""
    compared_price: float | None
    """The price in the markets that also have one in the previous period."""
    before: float | None
    """The previous period's price in those markets."""
    change: float | None
    """The change between the two, as a fraction."""
    year_compared_price: float | None
    """The price in the markets that also have one a year earlier."""
    year_before: float | None
    """The price of a year earlier in those markets."""
    year_change: float | None
    """The change between the two, as a fraction."""


class StoredReportRow(ApiModel):
    name: str
    """The report's name in the settings."""
    title: str | None
    """Its title."""
    by: str
    """week or month."""
    period: dt.date | None
    """The period's first day. It is null if the report has not been built."""
    last: dt.date | None
    """The period's last day."""
    revision: int | None
    """1 at first, and 1 more after each correction."""
    complete: bool | None
    """False if a day, an item or a month's index was missing."""
    outdated: bool | None
    """True if its prices or its settings changed after it was built."""


@table_route(router, ReportRow)
def report(request: Request, query: Annotated[params.ReportParams, Query()]) -> Response:
    """The main figures of a weekly or monthly report, as one row."""
    made, notes = _make(request, query)
    row = pl.DataFrame({name: [getattr(made, name)] for name in ReportRow.model_fields})
    return responses.table(request, query, row.cast({pl.List(pl.Null): pl.List(pl.String)}), notes)


@table_route(router, ReportItemRow)
def report_items(request: Request, query: Annotated[params.ReportParams, Query()]) -> Response:
    """The price and the changes of each item of that report."""
    made, notes = _make(request, query)
    return responses.table(request, query, made.items.select(*ReportItemRow.model_fields), notes)


@table_route(router, StoredReportRow)
def reports(request: Request, query: Annotated[params.ListParams, Query()]) -> Response:
    """The stored periods of the reports that marketday.toml names, the newest first."""
    return responses.table(request, query, RequestContext(request).cache.workspace.reports())


def _make(request: Request, query: params.ReportParams) -> tuple[PriceReport, list[str]]:
    ctx, notes = RequestContext(request), list[str]()
    options: dict[str, Any] = query.options() | {"real": ctx.real}
    return ctx.cache.workspace.report(note=notes.append, **options), notes
