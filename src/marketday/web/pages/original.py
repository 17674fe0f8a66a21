"""The cells that a quote was read from, and the archived page or file around them."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Annotated
from urllib.parse import quote

import polars as pl
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import HTMLResponse

from marketday.errors import UsageError
from marketday.read.provenance import PageNotFound
from marketday.read.tracing import RowId
from marketday.web import sanitize
from marketday.web.cache import VersionCache
from marketday.web.queries import RowDict
from marketday.web.request_context import TEMPLATES, DateParam, PageContext, RequestContext
from marketday.workspace import ArchivedPage

router = APIRouter()

_Nth = Annotated[int, Query(ge=1)]
_MAX_NAME_LENGTH = 100


def original_links(
    ctx: RequestContext, rows: Sequence[RowDict], earlier: pl.DataFrame | None = None
) -> list[str]:
    """Each quote's link. `earlier` has the rows before these, of which some may be identical."""
    ids = ctx.cache.workspace.originals.ids(rows, earlier)
    return [ctx.link("/archive", **_parameters(id)) for id in ids]


TEMPLATES.globals["original_links"] = original_links


@router.get("/archive")
def archive(
    ctx: PageContext,
    source: str,
    id: str,
    mark: str = "",
    date: DateParam = None,
    row: str = "",
    nth: _Nth = 1,
) -> Response:
    """With `row`, one quote among its neighbours. Without it, the whole page."""
    if row and date is None:
        raise UsageError("The link has a row but no date. Open it again from the table of quotes.")
    try:
        if row and date:
            wanted = RowId(source, id, date, row, nth)
            trace = ctx.cache.workspace.originals.trace(wanted)
            return ctx.page("original", trace=trace, wanted=wanted, parameters=_parameters(wanted))
        page = _load_page(ctx.cache, source, id)
        file = ctx.cache.workspace.originals.file(source, id)
    except PageNotFound:
        raise HTTPException(404) from None
    is_truncated = sanitize.is_truncated(page.text or "", page.media_type)
    return ctx.page(
        "archive", page=page, file=file, is_truncated=is_truncated, source=source, id=id, mark=mark
    )


@router.get("/archive/content")
def archived_content(ctx: PageContext, source: str, id: str, mark: str = "") -> Response:
    try:
        page = _load_page(ctx.cache, source, id)
    except PageNotFound:
        raise HTTPException(404) from None
    html = sanitize.as_html(page.text or "", page.media_type, mark)
    return HTMLResponse(html, headers={"Content-Security-Policy": sanitize.POLICY})


@router.get("/archive/image")
def pdf_page(
    ctx: PageContext, source: str, id: str, date: date, row: str, nth: _Nth = 1
) -> Response:
    try:
        found = ctx.cache.workspace.originals.trace(RowId(source, id, date, row, nth)).excerpt
    except PageNotFound:
        found = None
    if not (found and found.pdf):
        raise HTTPException(404)
    return Response(found.pdf.as_png(), media_type="image/png")


@router.get("/archive/download")
def download(ctx: PageContext, source: str, id: str) -> Response:
    """The file is a stranger's, so the browser must save it and never show it."""
    try:
        file = ctx.cache.workspace.originals.file(source, id)
    except PageNotFound:
        raise HTTPException(404) from None
    name = _safe_name(file.name) or source
    plain = re.sub(r"[^ -~]", "_", name)
    headers = {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return Response(file.content, headers=headers, media_type="application/octet-stream")


def _parameters(id: RowId) -> dict[str, object]:
    nth = id.nth if id.nth > 1 else None
    return {"source": id.source, "id": id.page, "date": id.date, "row": id.checksum, "nth": nth}


def _safe_name(name: str) -> str:
    """Only letters, digits and harmless signs. A long name keeps its end, with the extension."""
    return re.sub(r"[^\w .()+-]", "_", name)[-_MAX_NAME_LENGTH:].strip(" .")


# The iframe requests the same page immediately. The cache is small, since a page can be a whole
# file.
@lru_cache(maxsize=2)
def _load_page(cache: VersionCache, source: str, id: str) -> ArchivedPage:
    return cache.workspace.page(source, id)
