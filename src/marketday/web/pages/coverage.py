"""Which days are held, each day's quotes, and the pages that they were read from."""

from calendar import monthrange
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Annotated
from urllib.parse import urlsplit

import polars as pl
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import HTMLResponse

from marketday.errors import MarketdayError, StoreError, UsageError
from marketday.web import queries, sanitize
from marketday.web.cache import VersionCache, cached
from marketday.web.pages.today import welcome
from marketday.web.queries import Row
from marketday.web.request_context import Day, Pagination, RequestContext, Text, Visitor
from marketday.workspace import ArchivedPage, Status

router = APIRouter()


@dataclass(frozen=True, slots=True)
class Calendar:
    status: Status
    months: dict[date, list[Row | None]]
    """By each month's first day. None stands for a day before the first or after the last."""
    states: Counter[str]
    years: list[int]


@router.get("/coverage")
def coverage(
    visit: Visitor, source: Text = None, year: Annotated[int | None, Query(ge=1, le=9999)] = None
) -> Response:
    edition = visit.edition
    statuses = [_status(visit, source)] if source else edition.workspace.status(unknown=False)
    if not statuses:
        return welcome(visit, "coverage")
    calendars = [_calendar(status, queries.coverage(edition, status), year) for status in statuses]
    return visit.page(
        "coverage", calendars=calendars, source=source, year=year, states=queries.STATES
    )


@router.get("/day")
def day(
    visit: Visitor,
    source: str,
    date: Day = None,
    market: Text = None,
    product: Text = None,
    page: int = 1,
) -> Response:
    status = _status(visit, source)
    if not (date := date or status.last):
        raise HTTPException(404)
    days = queries.coverage(visit.edition, status)
    held = days.filter(pl.col("rows") > 0)["date"]
    known = visit.edition.workspace.coverage(source, start=date, end=date).row(0, named=True)
    quotes = _quotes(visit.edition, source, date) if known["rows"] else None
    given = {name: value for name, value in (("market", market), ("product", product)) if value}
    return visit.page(
        "day",
        source=source,
        day=known,
        earlier=held.filter(held < date).max(),
        later=held.filter(held > date).min(),
        given=given,
        has_prices=quotes is not None,
        leaf=Pagination.of(None if quotes is None else quotes.filter(True, **given), page, 100),
    )


@router.get("/archive")
def archive(visit: Visitor, source: str, id: str, mark: str = "") -> Response:
    page = _archived(visit.edition, source, id)
    parts = urlsplit(page.url)
    # An imported file's folder, like a password in an address, is nobody else's business.
    where = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    origin = where if parts.scheme in ("http", "https") else page.url.rpartition("/")[2]
    is_cut = sanitize.is_cut(page.text or "", page.media_type)
    return visit.page(
        "archive", page=page, origin=origin, is_cut=is_cut, source=source, id=id, mark=mark
    )


@router.get("/archive/content")
def archived_content(visit: Visitor, source: str, id: str, mark: str = "") -> Response:
    page = _archived(visit.edition, source, id)
    html = sanitize.as_html(page.text or "", page.media_type, mark)
    return HTMLResponse(html, headers={"Content-Security-Policy": sanitize.POLICY})


def _status(visit: RequestContext, source: str) -> Status:
    for status in visit.edition.workspace.status(unknown=False):
        if status.source == source:
            return status
    raise HTTPException(404)


def _calendar(status: Status, days: pl.DataFrame, year: int | None) -> Calendar:
    """Of `year`, or else of the twelve months up to the last day that there is news of."""
    month = pl.col("date").dt.month_start()
    if year:
        shown = days.filter(pl.col("date").dt.year() == year)
    else:
        last = month.filter(~pl.col("state").is_in(["closed", "never_crawled"])).max()
        shown = days.filter(month.is_between(last.dt.offset_by("-11mo"), last))
    by_date = {row["date"]: row for row in shown.to_dicts()}
    months: dict[date, list[Row | None]] = {
        first: [by_date.get(first.replace(day=n + 1)) for n in range(_length(first))]
        for first in sorted({day.replace(day=1) for day in by_date})
    }
    years = days["date"].dt.year().unique().sort().to_list()
    return Calendar(status, months, Counter(shown["state"]), years)


def _length(month: date) -> int:
    return monthrange(month.year, month.month)[1]


@cached
def _quotes(edition: VersionCache, source: str, day: date) -> pl.DataFrame | None:
    try:
        return edition.workspace.quotes(source=source, start=day, end=day)
    except UsageError:  # a source of exchange rates
        return None


def _archived(edition: VersionCache, source: str, id: str) -> ArchivedPage:
    try:
        return _page(edition, source, id)
    except StoreError:
        raise
    except MarketdayError:
        raise HTTPException(404) from None


# The frame asks for the same page again at once. Few are kept, since one can be a whole file.
@lru_cache(maxsize=2)
def _page(edition: VersionCache, source: str, id: str) -> ArchivedPage:
    return edition.workspace.page(source, id)
