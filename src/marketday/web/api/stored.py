"""What the store holds, as it was published."""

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
from marketday.web.api.responses import listing
from marketday.web.cache import VersionCache
from marketday.web.pages.catalogue import find_products
from marketday.web.request_context import RequestContext

router = APIRouter()

MAX_FILE_ROWS = 200_000
_MAX_AT_ONCE = 1_000_000
_GROWTH = 30
_MAX_HITS = 1000


@listing(router, schemas.Source)
def sources(request: Request, asked: Annotated[params.Paged, Query()]) -> Response:
    """Each source's days, its last crawl, and what needs attention."""
    statuses = RequestContext(request).edition.workspace.status(unknown=False)
    columns = {name: [getattr(s, name) for s in statuses] for name in schemas.Source.model_fields}
    columns["alarms"] = [[f"{a.kind}: {a.message}" for a in s.alarms] for s in statuses]
    found = pl.DataFrame(columns, schema_overrides={"alarms": pl.List(pl.String)})
    return responses.table(request, asked, found)


@listing(router, schemas.SourceDay)
def coverage(request: Request, asked: Annotated[params.Coverage, Query()]) -> Response:
    """Whether each day is proven, provisional, closed, held back, accepted, withdrawn or unseen."""
    edition = RequestContext(request).edition
    statuses = {status.source: status for status in edition.workspace.status(unknown=False)}
    if asked.source not in statuses:
        advice = suggestion(asked.source, statuses)
        raise UsageError(f'There is no source "{asked.source}". {advice}')
    within = pl.col("date").is_between(*days(asked.start, asked.end))
    found = queries.coverage(edition, statuses[asked.source]).filter(within)
    return responses.table(request, asked, found)


@listing(router, schemas.Quote)
def prices(request: Request, asked: Annotated[params.Prices, Query()]) -> Response:
    """Published quotes, oldest first. A market's day that two sources carry comes once."""
    edition, is_file = RequestContext(request).edition, asked.format != "json"
    if asked.offset > MAX_FILE_ROWS * 5:
        raise UsageError("That offset is too far in. Follow `next`, which moves `from` instead.")
    end = MAX_FILE_ROWS if is_file else asked.offset + asked.limit
    found = pl.DataFrame(schema=QUOTE)
    for part in _in_order(edition, asked.options(), end + 1):
        found = pl.concat([found, part])
        if len(found) > end:
            break
    if is_file:
        if len(found) > end:
            raise UsageError(
                f"That is over {end:,} rows. Choose fewer days, or use `marketday export`."
            )
        return responses.table(request, asked, found)
    following = None
    if len(found) > end:  # counted from its own day, so that late pages cost no more than early
        day = found["date"][end]
        following = {"from": day, "offset": (found["date"].head(end) == day).sum()}
    return responses.page(request, found.slice(asked.offset, asked.limit), None, following)


@listing(router, schemas.Product)
def products(request: Request, asked: Annotated[params.Search, Query()]) -> Response:
    """Products by a Chinese, English or pinyin name, each with its most recent series."""
    return responses.table(request, asked, find_products(RequestContext(request).edition, asked.q))


@listing(router, schemas.Hit)
def search(request: Request, asked: Annotated[params.Search, Query()]) -> Response:
    """Bulletins and public articles, the best first."""
    hits = RequestContext(request).edition.workspace.docs.search(asked.q, limit=_MAX_HITS)
    found = pl.DataFrame(
        {name: [getattr(h, name) for h in hits] for name in schemas.Hit.model_fields}
    )
    notes = [f"Only the best {_MAX_HITS:,} are listed."] * (len(hits) == _MAX_HITS)
    return responses.table(request, asked, found, notes)


def _in_order(
    edition: VersionCache, options: dict[str, Any], wanted: int
) -> Iterator[pl.DataFrame]:
    """Whole days at a time: first just enough if every row is chosen, then ever more."""
    first, last = days(options.pop("start", None), options.pop("end", None))
    workspace = edition.workspace
    held = [queries.coverage(edition, status) for status in workspace.status(unknown=False)]
    sizes = pl.concat(
        [pl.DataFrame(schema={"date": pl.Date, "rows": pl.Int64}), *held], how="diagonal"
    )
    ahead = sizes.filter(pl.col("date").is_between(first, last)).sort("date")
    while True:
        beyond = ahead.filter(pl.col("rows").cum_sum() >= wanted)["date"]
        until: date = beyond[0] if len(beyond) else last
        yield workspace.quotes(start=first, end=until, **options)
        if until == last:
            return
        first, wanted = (
            date.fromordinal(until.toordinal() + 1),
            min(wanted * _GROWTH, _MAX_AT_ONCE),
        )
        ahead = ahead.filter(pl.col("date") >= first)
