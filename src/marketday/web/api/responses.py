"""A table as a page of JSON, or as a file."""

import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

import polars as pl
from fastapi import APIRouter, Request, Response

from marketday import export
from marketday.web.api.params import Paged
from marketday.web.api.schemas import Failure, Page

Route = TypeVar("Route", bound=Callable[..., Response])

_MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_FAILURES: dict[int | str, dict[str, Any]] = {
    400: {"model": Failure, "description": "A parameter is wrong."},
    422: {"model": Failure, "description": "There is too little history for an answer."},
    503: {"model": Failure, "description": "The store or the search index cannot be read."},
}


def listing(router: APIRouter, row: type) -> Callable[[Route], Route]:
    """Serves a function under its own name, as pages of `row`."""

    def add(route: Route) -> Route:
        name, page = route.__name__, Page.__class_getitem__(row)
        options = {"response_model": page, "responses": _FAILURES, "operation_id": name}
        router.add_api_route(f"/api/{name}", route, **options)  # type: ignore[arg-type]
        return route

    return add


def table(
    request: Request, asked: Paged, rows: pl.DataFrame, notes: Sequence[str] = ()
) -> Response:
    if asked.format != "json":
        return download(request, asked, lambda out: _write(rows, asked.format, out))
    end = asked.offset + asked.limit
    following = {"offset": end} if end < len(rows) else None
    return page(request, rows.slice(asked.offset, asked.limit), len(rows), following, notes)


def page(
    request: Request,
    rows: pl.DataFrame,
    total: int | None,
    following: Mapping[str, object] | None,
    notes: Sequence[str] = (),
) -> Response:
    """`following` holds the parameters in which the next page differs."""
    _write(rows, "jsonl", lines := io.BytesIO())  # which keeps decimals exact
    url = request.url.include_query_params(**following) if following else None
    about = {"total": total, "next": url and f"{url.path}?{url.query}", "notes": notes}
    members = json.dumps(about, ensure_ascii=False).removeprefix("{").encode()
    body = b'{"rows": [%b], %b' % (b",\n".join(lines.getvalue().splitlines()), members)
    return Response(body, media_type="application/json")


def download(request: Request, asked: Paged, write: Callable[[io.BytesIO], object]) -> Response:
    write(content := io.BytesIO())
    kind = request.url.path.rpartition("/")[2]
    about = (request.query_params.get(name, "") for name in ("market", "product", "from"))
    name = "-".join(re.findall(r"\w+", " ".join([kind, *about])))[:80]
    names = f"filename=\"{kind}.{asked.format}\"; filename*=UTF-8''{quote(name)}.{asked.format}"
    headers = {"Content-Disposition": f"attachment; {names}"}
    return Response(content.getvalue(), headers=headers, media_type=_MEDIA_TYPES[asked.format])


def _write(rows: pl.DataFrame, format: Any, out: io.BytesIO) -> None:
    export.write([rows], rows.schema, format, out, json_columns=export.JSON_COLUMNS)
