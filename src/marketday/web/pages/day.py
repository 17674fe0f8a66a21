"""One day of a source: its state, its quotes and its rejected rows."""

from datetime import date

import polars as pl
from fastapi import APIRouter, HTTPException, Response

from marketday.errors import UsageError
from marketday.monitor.coverage import Detail
from marketday.read.series import DOUBTFUL
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.downloads import SERIES_COLUMNS, Download
from marketday.web.pages.coverage import (
    cached_problems,
    labelled_days,
    rejected_row,
    rejected_rows,
    status_or_404,
)
from marketday.web.queries import RowDict
from marketday.web.request_context import (
    DateParam,
    PageContext,
    Pagination,
    RequestContext,
    TextParam,
)
from marketday.workspace import Problem

router = APIRouter()

_ROWS_PER_PAGE = 100


@router.get("/day")
def day(
    ctx: PageContext,
    source: str,
    date: DateParam = None,
    market: TextParam = None,
    product: TextParam = None,
    region: TextParam = None,
    page: int = 1,
    rejected_page: int = 1,
) -> Response:
    cache, status = ctx.cache, status_or_404(ctx, source)
    if not (date := date or status.last):
        raise HTTPException(404)
    published = queries.coverage(cache, status).filter(pl.col("rows") > 0)["date"]
    known = labelled_days(cache, source, date, date).row(0, named=True)
    quotes = _quotes(cache, source, date) if known["rows"] else None
    filters = {"market": market, "region": region, "product": product}
    given = {name: value for name, value in filters.items() if value}
    shown = None if quotes is None else quotes.filter(_matches(given))
    notes = [] if shown is None else _outranked_notes(ctx, shown, given)
    if shown is not None and (file := ctx.download(quotes=lambda: _download(ctx, shown, notes))):
        return file
    rows = rejected_rows(cache, source).filter(date=date) if known["rejected"] else None
    rejected = Pagination.of(rows, rejected_page, _ROWS_PER_PAGE)
    return ctx.page(
        "day",
        source=source,
        day=known,
        earlier=published.filter(published < date).max(),
        later=published.filter(published > date).min(),
        given=given,
        is_price_index=source in queries.price_indices(cache),
        has_prices=quotes is not None,
        pagination=Pagination.of(shown, page, _ROWS_PER_PAGE),
        notes=notes,
        problems=[p for p in cached_problems(cache, status, date, date) if _is_about(p, known)],
        rejected=rejected,
        rejected_rows=list(map(rejected_row, rejected.rows)),
    )


def _matches(names: dict[str, str]) -> pl.Expr:
    """A series may be shown in another letter case than it had on this day."""
    same = (pl.col(column).str.to_lowercase() == name.lower() for column, name in names.items())
    return pl.all_horizontal(True, *same)


def _outranked_notes(ctx: RequestContext, shown: pl.DataFrame, given: dict[str, str]) -> list[str]:
    if shown.is_empty() or (every := _quotes(ctx.cache, None, shown["date"][0])) is None:
        return []
    unused = len(shown) - len(every.filter(_matches(given), source=shown["source"][0]))
    return [ctx.tr("outranked_quotes", count=unused)] if unused else []


def _download(ctx: RequestContext, quotes: pl.DataFrame, notes: list[str]) -> Download:
    tr = ctx.tr
    remarks = [
        ", ".join(
            [tr(f"flag_{flag}") for flag in flags if flag in DOUBTFUL]
            + [tr("state_provisional")] * (not is_final)
        )
        or None
        for flags, is_final in quotes.select("flags", "final").rows()
    ]
    columns = (*SERIES_COLUMNS, "origin", "date", "low", ("avg", tr("average")), "high", "remark")
    rows = quotes.with_columns(remark=pl.Series(remarks, dtype=pl.String))
    return Download(tr("quotes"), rows, columns, notes)


def _is_about(problem: Problem, day: RowDict) -> bool:
    """A held-back range may include closed days. A source's own problem is about no one day."""
    if problem.kind in ("held_back", "overdue"):
        return day["state"] == "held_back" if problem.kind == "held_back" else not day["rows"]
    if problem.kind in ("shrunk", "reread_failed"):
        return bool(day["detail"] == Detail.REREAD_FAILED)
    return problem.first is not None


@cached
def _quotes(cache: VersionCache, source: str | None, day: date) -> pl.DataFrame | None:
    try:
        return cache.workspace.quotes(source=source or (), start=day, end=day)
    except UsageError:  # a source of exchange rates or of a price index
        return None
