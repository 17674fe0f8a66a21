"""Returns a table as one page of JSON, or as a file download."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import polars as pl
from fastapi import APIRouter, Request, Response

from marketday import export
from marketday.web.api.params import ListParams, RealParams
from marketday.web.api.schemas import ErrorBody, RowsPage
from marketday.web.downloads import attachment
from marketday.web.request_context import RequestContext

RouteT = TypeVar("RouteT", bound=Callable[..., Response])

_ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    400: {"model": ErrorBody, "description": "A parameter is invalid."},
    422: {
        "model": ErrorBody,
        "description": "There is too little history for this analysis, or no price index.",
    },
    503: {"model": ErrorBody, "description": "The store or the search index cannot be read."},
}


def table_route(router: APIRouter, row: type) -> Callable[[RouteT], RouteT]:
    """Register a function at /api/<its name>, and document its response as pages of `row`."""

    def add(route: RouteT) -> RouteT:
        name, page = route.__name__, RowsPage.__class_getitem__(row)
        options = {"response_model": page, "responses": _ERROR_RESPONSES, "operation_id": name}
        router.add_api_route(f"/api/{name}", route, **options)  # type: ignore[arg-type]
        return route

    return add


def table(
    request: Request, query: ListParams, rows: pl.DataFrame, notes: Sequence[str] = ()
) -> Response:
    if query.format != "json":
        return download(request, query, lambda out: _write(rows, query.format, out, notes))
    end = query.offset + query.limit
    next_params = {"offset": end} if end < len(rows) else None
    return page(request, rows.slice(query.offset, query.limit), len(rows), next_params, notes)


def page(
    request: Request,
    rows: pl.DataFrame,
    total: int | None,
    next_params: Mapping[str, object] | None,
    notes: Sequence[str] = (),
) -> Response:
    """`next_params` are the query parameters that change for the next page, if there is one."""
    _write(rows, "jsonl", lines := io.BytesIO())  # this writer keeps decimals exact
    url = request.url.include_query_params(**next_params) if next_params else None
    following = url and f"{RequestContext(request).url(url.path)}?{url.query}"
    about = {"total": total, "next": following, "notes": notes}
    members = json.dumps(about, ensure_ascii=False).removeprefix("{").encode()
    body = b'{"rows": [%b], %b' % (b",\n".join(lines.getvalue().splitlines()), members)
    return Response(body, media_type="application/json")


def download(
    request: Request, query: ListParams, write: Callable[[io.BytesIO], object]
) -> Response:
    write(content := io.BytesIO())
    kind = request.url.path.rpartition("/")[2]
    about = [request.query_params.get(name, "") for name in ("market", "product", "from")]
    if isinstance(query, RealParams) and (real := RequestContext(request).real):
        about.insert(0, f"real {real}")
    return attachment(content.getvalue(), query.format, kind, " ".join([kind, *about]))


def _write(rows: pl.DataFrame, format: Any, out: io.BytesIO, notes: Sequence[str] = ()) -> None:
    export.write([rows], rows.schema, format, out, json_columns=export.JSON_COLUMNS, notes=notes)
