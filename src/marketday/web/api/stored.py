"""The routes for stored data: sources, coverage, prices and products."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from marketday.arguments import days
from marketday.errors import UsageError, suggestion
from marketday.read.quotes import QUOTE
from marketday.web import queries
from marketday.web.api import params, responses, schemas
from marketday.web.api.responses import table_route
from marketday.web.cache import VersionCache
from marketday.web.pages.search import find_products, name_indexes
from marketday.web.request_context import RequestContext

router = APIRouter()

MAX_FILE_ROWS = 200_000
_MAX_BATCH_ROWS = 1_000_000
_BATCH_GROWTH = 30


@table_route(router, schemas.SourceRow)
def sources(request: Request, query: Annotated[params.ListParams, Query()]) -> Response:
    """Each source's days, last crawl and alarms."""
    statuses = RequestContext(request).cache.workspace.status(unknown=False)
    columns = {
        name: [getattr(s, name) for s in statuses] for name in schemas.SourceRow.model_fields
    }
    columns["alarms"] = [[f"{a.kind}: {a.message}" for a in s.alarms] for s in statuses]
    found = pl.DataFrame(columns, schema_overrides={"alarms": pl.List(pl.String)})
    return responses.table(request, query, found)


@table_route(router, schemas.CoverageRow)
def coverage(request: Request, query: Annotated[params.CoverageParams, Query()]) -> Response:
    """The state of each day, such as proven, provisional, closed or held back."""
    cache = RequestContext(request).cache
    statuses = {status.source: status for status in cache.workspace.status(unknown=False)}
    if query.source not in statuses:
        advice = suggestion(query.source, statuses)
        raise UsageError(f'There is no source "{query.source}". {advice}')
    within = pl.col("date").is_between(*days(query.start, query.end))
    found = queries.coverage(cache, statuses[query.source]).filter(within)
    return responses.table(request, query, found)


@table_route(router, schemas.QuoteRow)
def prices(request: Request, query: Annotated[params.PricesParams, Query()]) -> Response:
    """Published quotes, oldest first. A commodity that two sources quote is listed once."""
    cache, is_file = RequestContext(request).cache, query.format != "json"
    if query.offset > MAX_FILE_ROWS * 5:
        raise UsageError("`offset` is too large. Follow `next`, which advances `from` instead.")
    end = MAX_FILE_ROWS if is_file else query.offset + query.limit
    found, notes = pl.DataFrame(schema=QUOTE), list[str]()
    for part in _quote_batches(cache, query.options() | {"note": notes.append}, end + 1):
        found = pl.concat([found, part])
        if len(found) > end:
            break
    notes = list(dict.fromkeys(notes))
    if is_file:
        if len(found) > end:
            raise UsageError(
                f"The file would have over {end:,} rows. "
                "Select fewer days, or use `marketday export`."
            )
        return responses.table(request, query, found, notes)
    next_params = None
    # The offset counts from the row's own day, so late pages are as fast as early ones.
    if len(found) > end:
        day = found["date"][end]
        next_params = {"from": day, "offset": (found["date"].head(end) == day).sum()}
    rows = found.slice(query.offset, query.limit)
    return responses.page(request, rows, None, next_params, notes)


@table_route(router, schemas.ProductRow)
def products(request: Request, query: Annotated[params.ProductSearchParams, Query()]) -> Response:
    """Find products by Chinese, English or pinyin name. Each has its most recent series."""
    ctx = RequestContext(request)
    cache, view = ctx.cache, queries.View(real=ctx.real)
    found = find_products(cache, query.q, view)
    nearest = [] if len(found) else name_indexes(cache)[0].nearest(query.q)
    notes = [f"Nothing was found. Nearest names: {', '.join(nearest)}."] * bool(nearest)
    return responses.table(request, query, found, [*queries.real_notes(cache, view), *notes])


def _quote_batches(
    cache: VersionCache, options: dict[str, Any], batch_rows: int
) -> Iterator[pl.DataFrame]:
    """Yield quotes by date, in batches of whole days.

    The first batch has `batch_rows` rows if no filter removes any. Later batches are larger.
    """
    first, last = days(options.pop("start", None), options.pop("end", None))
    workspace = cache.workspace
    coverages = [queries.coverage(cache, status) for status in workspace.status(unknown=False)]
    sizes = pl.concat(
        [pl.DataFrame(schema={"date": pl.Date, "rows": pl.Int64}), *coverages], how="diagonal"
    )
    ahead = sizes.filter(pl.col("date").is_between(first, last)).sort("date")
    while True:
        beyond = ahead.filter(pl.col("rows").cum_sum() >= batch_rows)["date"]
        until: date = beyond[0] if len(beyond) else last
        yield workspace.quotes(start=first, end=until, **options)
        if until == last:
            return
        first, batch_rows = (
            date.fromordinal(until.toordinal() + 1),
            min(batch_rows * _BATCH_GROWTH, _MAX_BATCH_ROWS),
        )
        ahead = ahead.filter(pl.col("date") >= first)
