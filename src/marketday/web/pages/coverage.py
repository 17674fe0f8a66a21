"""The coverage calendar with each source's problems."""

import json
from calendar import monthrange
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from typing import Annotated, Any, NamedTuple

import polars as pl
from dateutil.relativedelta import relativedelta
from fastapi import APIRouter, HTTPException, Query, Response

from marketday.clean.extra import REJECTION_KEY
from marketday.monitor.coverage import Detail
from marketday.monitor.messages import field_name, held_reason, rejection_reason
from marketday.schema import REJECTED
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
from marketday.workspace import Problem, Status

router = APIRouter()

LABELS = (
    *("proven", "imported", "provisional", "reread_failed", "all_rejected", "closed"),
    *("between_dates", "listed_nothing", "nothing_yet", "held_back", "accepted", "withdrawn"),
    *("not_in_files", "never_crawled"),
)
"""What the pages call a day: its state, or the detail of that."""

_LABEL = (
    pl.when(pl.col("detail").is_in([Detail.CALENDAR, Detail.NOT_ASKED]))
    .then("state")
    .when(state="never_crawled", detail=Detail.LISTED_NOTHING)
    .then(pl.lit("nothing_yet"))
    .otherwise(pl.coalesce("detail", "state"))
)
_MAX_EMPTY_END = timedelta(days=180)
"""The calendar of a source that has stopped still shows its last prices."""
_EXAMPLE_ROWS = 3
SOURCES_PER_PAGE = 12


class RejectedRow(NamedTuple):
    reason: str
    cells: list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class CoverageCalendar:
    status: Status
    days: pl.DataFrame
    """The days that are shown."""
    years: list[int]
    problems: dict[str, list[Problem]]
    rejected: pl.DataFrame

    def rejected_on(self, day: date) -> tuple[list[RejectedRow], int]:
        """The first few rejected rows, and the number of all."""
        rows = self.rejected.filter(date=day)
        return [*map(rejected_row, rows.head(_EXAMPLE_ROWS).to_dicts())], len(rows)

    @property
    def months(self) -> dict[date, list[RowDict | None]]:
        """Keyed by each month's first day. A day outside the source's range is None."""
        by_date = {row["date"]: row for row in self.days.to_dicts()}
        return {
            first: [by_date.get(first.replace(day=n + 1)) for n in range(_days_in_month(first))]
            for first in sorted({day.replace(day=1) for day in by_date})
        }

    @property
    def labels(self) -> Counter[str]:
        return Counter(self.days["label"])


@router.get("/coverage")
def coverage(
    ctx: PageContext,
    source: TextParam = None,
    year: Annotated[int | None, Query(ge=1, le=9999)] = None,
    date: DateParam = None,
    page: int = 1,
) -> Response:
    cache = ctx.cache
    statuses = [status_or_404(ctx, source)] if source else cache.workspace.status(unknown=False)
    if not statuses:
        return welcome(ctx, "coverage")
    names = [status.source for status in statuses]
    if len(statuses) > SOURCES_PER_PAGE:
        statuses = sorted(statuses, key=lambda status: not status.alarms)
    pagination = Pagination.of(pl.DataFrame({"place": range(len(names))}), page, SOURCES_PER_PAGE)
    calendars = [_calendar(cache, statuses[row["place"]], year, date) for row in pagination.rows]
    shown = {label for calendar in calendars for label in calendar.labels}
    return ctx.page(
        "coverage",
        calendars=calendars,
        pagination=pagination,
        names=names,
        source=source,
        year=year,
        as_of=date,
        labels=[label for label in LABELS if label in shown],
        held_reason=held_reason,
        price_indices=queries.price_indices(cache),
    )


def status_or_404(ctx: RequestContext, source: str) -> Status:
    for status in ctx.cache.workspace.status(unknown=False):
        if status.source == source:
            return status
    raise HTTPException(404)


def _calendar(
    cache: VersionCache, status: Status, year: int | None, as_of: date | None
) -> CoverageCalendar:
    """The calendar of `year`, or else of the last 12 months. It ends at `as_of` at the latest."""
    known = queries.coverage(cache, status)
    first, last = date.max, date.min
    if len(known):
        first, last = known["date"][0], as_of or known["date"][-1]
    if year:
        first, last = max(first, date(year, 1, 1)), min(last, date(year, 12, 31))
    elif len(known):
        results = known.filter(~pl.col("state").is_in(["closed", "never_crawled"]))["date"]
        if len(results) and not as_of:
            last = results[-1] + min(last - results[-1], _MAX_EMPTY_END)
        first = max(first, last + relativedelta(months=-11, day=1))
    days = (
        labelled_days(cache, status.source, first, last)
        if first <= last
        else _labelled(known.clear())
    )
    years = known["date"].dt.year().unique().sort().to_list()
    problems = cached_problems(cache, status, None, as_of)
    return CoverageCalendar(
        status,
        days,
        [each for each in years if not as_of or each <= as_of.year],
        {kind: list(group) for kind, group in groupby(problems, lambda problem: problem.kind)},
        rejected_rows(cache, status.source) if status.rejected else REJECTED.to_frame(),
    )


def labelled_days(cache: VersionCache, source: str, first: date, last: date) -> pl.DataFrame:
    return _labelled(cache.workspace.coverage(source, start=first, end=last))


def _labelled(days: pl.DataFrame) -> pl.DataFrame:
    return days.with_columns(label=_LABEL)


def _days_in_month(month: date) -> int:
    return monthrange(month.year, month.month)[1]


def cached_problems(
    cache: VersionCache, status: Status, first: date | None, last: date | None
) -> list[Problem]:
    """Problems change with a failed crawl and with time, but the store's version does not."""
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    return cache.get(
        (cached_problems, repr(status), hour, first, last),
        lambda: cache.workspace.problems(status.source, start=first, end=last),
    )


def rejected_row(row: RowDict) -> RejectedRow:
    cells: dict[str, Any] = json.loads(row["cells"])
    extra = cells.pop("extra", None) or {}
    others = json.loads(extra) if isinstance(extra, str) else extra  # text, in a rate's cells
    others.pop(REJECTION_KEY, None)
    named = [(field_name(name), value) for name, value in cells.items() if value]
    return RejectedRow(rejection_reason(row["reason"]), [*named, *others.items()])


@cached
def rejected_rows(cache: VersionCache, source: str) -> pl.DataFrame:
    return cache.workspace.rejected(source=source)
