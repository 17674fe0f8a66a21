"""The coverage calendar, and each day's quotes."""

from calendar import monthrange
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import polars as pl
from fastapi import APIRouter, HTTPException, Query, Response

from marketday.errors import UsageError
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.pages.today import welcome
from marketday.web.queries import RowDict
from marketday.web.request_context import (
    DateParam,
    PageContext,
    Pagination,
    RequestContext,
    TextParam,
)
from marketday.workspace import Status

router = APIRouter()


@dataclass(frozen=True, slots=True)
class CoverageCalendar:
    status: Status
    months: dict[date, list[RowDict | None]]
    """Keyed by each month's first day. A day outside the source's range is None."""
    states: Counter[str]
    years: list[int]


@router.get("/coverage")
def coverage(
    ctx: PageContext,
    source: TextParam = None,
    year: Annotated[int | None, Query(ge=1, le=9999)] = None,
) -> Response:
    cache = ctx.cache
    statuses = [_status_or_404(ctx, source)] if source else cache.workspace.status(unknown=False)
    if not statuses:
        return welcome(ctx, "coverage")
    calendars = [_calendar(status, queries.coverage(cache, status), year) for status in statuses]
    return ctx.page(
        "coverage", calendars=calendars, source=source, year=year, states=queries.STATES
    )


@router.get("/day")
def day(
    ctx: PageContext,
    source: str,
    date: DateParam = None,
    market: TextParam = None,
    product: TextParam = None,
    page: int = 1,
) -> Response:
    status = _status_or_404(ctx, source)
    if not (date := date or status.last):
        raise HTTPException(404)
    days = queries.coverage(ctx.cache, status)
    published = days.filter(pl.col("rows") > 0)["date"]
    known = ctx.cache.workspace.coverage(source, start=date, end=date).row(0, named=True)
    quotes = _quotes(ctx.cache, source, date) if known["rows"] else None
    given = {name: value for name, value in (("market", market), ("product", product)) if value}
    return ctx.page(
        "day",
        source=source,
        day=known,
        earlier=published.filter(published < date).max(),
        later=published.filter(published > date).min(),
        given=given,
        has_prices=quotes is not None,
        pagination=Pagination.of(
            None if quotes is None else quotes.filter(True, **given), page, 100
        ),
    )


def _status_or_404(ctx: RequestContext, source: str) -> Status:
    for status in ctx.cache.workspace.status(unknown=False):
        if status.source == source:
            return status
    raise HTTPException(404)


def _calendar(status: Status, days: pl.DataFrame, year: int | None) -> CoverageCalendar:
    """The calendar of `year`, or else of the 12 months up to the last day with crawl results."""
    month = pl.col("date").dt.month_start()
    if year:
        shown = days.filter(pl.col("date").dt.year() == year)
    else:
        last = month.filter(~pl.col("state").is_in(["closed", "never_crawled"])).max()
        shown = days.filter(month.is_between(last.dt.offset_by("-11mo"), last))
    by_date = {row["date"]: row for row in shown.to_dicts()}
    months: dict[date, list[RowDict | None]] = {
        first: [by_date.get(first.replace(day=n + 1)) for n in range(_days_in_month(first))]
        for first in sorted({day.replace(day=1) for day in by_date})
    }
    years = days["date"].dt.year().unique().sort().to_list()
    return CoverageCalendar(status, months, Counter(shown["state"]), years)


def _days_in_month(month: date) -> int:
    return monthrange(month.year, month.month)[1]


@cached
def _quotes(cache: VersionCache, source: str, day: date) -> pl.DataFrame | None:
    try:
        return cache.workspace.quotes(source=source, start=day, end=day)
    except UsageError:  # a source of exchange rates
        return None
