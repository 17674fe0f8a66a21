"""Bulletins and articles, each at the URL that its front matter names."""

import re
from datetime import date
from urllib.parse import quote

import polars as pl
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from marketday import documents
from marketday.documents import Document
from marketday.errors import MarketdayError, StoreError
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.markdown import render_markdown
from marketday.web.request_context import Day, RequestContext, Visitor

router = APIRouter()

_BULLETIN = re.compile(r"bulletins/[^/]+/(\d{4}-\d\d-\d\d)\.html")
_LATEST = 6


@router.get("/articles")
def library(visit: Visitor) -> Response:
    edition, latest = visit.edition, {}
    for status in edition.workspace.status(unknown=False):
        if status.source in queries.series(edition)["source"]:
            held = queries.coverage(edition, status).filter(pl.col("rows") > 0)
            latest[status.source] = held.tail(_LATEST).reverse().to_dicts()
    try:
        articles, failure = edition.workspace.docs.articles(1000), None
    except MarketdayError as error:
        articles, failure = [], str(error)
    return visit.page("library", latest=latest, articles=articles, failure=failure)


@router.get("/bulletin")
def bulletin(visit: Visitor, source: str, date: Day = None) -> Response:
    """Leads from a source and a date to the bulletin's own URL."""
    if date and (found := _bulletin(visit.edition, source, date.isoformat())):
        return RedirectResponse(visit.link(quote(found.front["url"])), 302)
    return visit.page("unbuilt", 404, source=source, date=date)


@router.get("/articles/{path:path}")
def article(visit: Visitor, path: str) -> Response:
    url, workspace = f"/articles/{path}", visit.edition.workspace
    # From the store, since the machine that built a bulletin may keep the index for itself.
    if dated := _BULLETIN.fullmatch(path):
        for status in workspace.status(unknown=False):
            found = _bulletin(visit.edition, status.source, dated[1])
            if found and found.front["url"] == url:
                front, day = found.front, {"source": status.source, "date": dated[1]}
                return _page(visit, front["title"], found.markdown, front["modified"], day)
    if not (public := workspace.docs.article(quote(url))):
        raise HTTPException(404)
    return _page(visit, public.title, public.markdown, public.modified, None)


@cached
def _bulletin(edition: VersionCache, source: str, day: str) -> Document | None:
    try:
        return documents.parse(edition.workspace.bulletin(source, day).encode())
    except MarketdayError as error:
        if isinstance(error, StoreError) and edition.version[0]:
            raise
        return None


def _page(
    visit: RequestContext,
    title: str,
    markdown: str,
    modified: date | str,
    day: dict[str, str] | None,
) -> Response:
    body = render_markdown(markdown, title, visit.link)
    return visit.page("article", title=title, body=body, modified=modified, day=day)
