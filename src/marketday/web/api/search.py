"""The route that searches articles and bulletins."""

from typing import Annotated

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from marketday.search import Kind
from marketday.search.library import MAX_HITS
from marketday.web.api import params, responses, schemas
from marketday.web.api.responses import table_route
from marketday.web.request_context import RequestContext

router = APIRouter()

_MAX_AT_ONCE = 1000
"""The limit for a page or a file, because a snippet takes some milliseconds."""


class DocumentSearchParams(params.SearchParams):
    kind: Kind | None = None
    """Only articles, or only bulletins. `total` then counts that kind."""


@table_route(router, schemas.SearchHitRow)
def search(request: Request, query: Annotated[DocumentSearchParams, Query()]) -> Response:
    """Search public articles and bulletins. Articles come first, and the best match of each."""
    ctx = RequestContext(request)
    docs, is_file = ctx.cache.workspace.docs, query.format != "json"
    counts = docs.count(query.q)
    total = counts[query.kind] if query.kind else sum(counts.values())
    start, last = (0, _MAX_AT_ONCE) if is_file else (query.offset, MAX_HITS)
    end = min(start + _MAX_AT_ONCE, last if is_file else start + query.limit, last, total)
    hits = (
        docs.search(query.q, kind=query.kind, limit=end - start, offset=start)
        if start < end
        else []
    )
    found = pl.DataFrame(
        {name: [getattr(h, name) for h in hits] for name in schemas.SearchHitRow.model_fields}
        | {"url": [ctx.url(hit.url) for hit in hits]}
    )
    notes = [f"Only the best {last:,} results are listed."] * (total > last)
    if not any(counts.values()) and (nearest := docs.nearest(query.q)):
        notes.append(f"Nothing was found. Nearest names: {', '.join(nearest)}.")
    if is_file:
        return responses.table(request, query, found, notes)
    following = {"offset": end} if end < min(total, last) else None
    return responses.page(request, found, total, following, notes)
