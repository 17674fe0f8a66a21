"""Bulletins and articles. Each is served at the URL in its front matter."""

import re
from datetime import date
from urllib.parse import quote

import polars as pl
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from marketday import documents
from marketday.documents import MarkdownDocument
from marketday.errors import MarketdayError, StoreError
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.markdown import render_markdown
from marketday.web.request_context import DateParam, PageContext, RequestContext

router = APIRouter()

_BULLETIN = re.compile(r"bulletins/[^/]+/(\d{4}-\d\d-\d\d)\.html")
_MAX_LATEST_BULLETINS = 6


@router.get("/articles")
def article_list(ctx: PageContext) -> Response:
    cache, latest = ctx.cache, {}
    for status in cache.workspace.status(unknown=False):
        if status.source in queries.series(cache)["source"]:
            published = queries.coverage(cache, status).filter(pl.col("rows") > 0)
            latest[status.source] = published.tail(_MAX_LATEST_BULLETINS).reverse().to_dicts()
    try:
        articles, failure = cache.workspace.docs.articles(1000), None
    except MarketdayError as error:
        articles, failure = [], str(error)
    return ctx.page("articles", latest=latest, articles=articles, failure=failure)


@router.get("/bulletin")
def bulletin(ctx: PageContext, source: str, date: DateParam = None) -> Response:
    """Redirect from a source and a date to the bulletin's URL."""
    if date and (found := _load_bulletin(ctx.cache, source, date.isoformat())):
        return RedirectResponse(ctx.link(quote(found.front["url"])), 302)
    return ctx.page("no_bulletin", 404, source=source, date=date)


@router.get("/articles/{path:path}")
def article(ctx: PageContext, path: str) -> Response:
    url, workspace = f"/articles/{path}", ctx.cache.workspace
    # Read bulletins from the store, since the search index may exist only on another machine.
    if dated := _BULLETIN.fullmatch(path):
        for status in workspace.status(unknown=False):
            found = _load_bulletin(ctx.cache, status.source, dated[1])
            if found and found.front["url"] == url:
                front, day = found.front, {"source": status.source, "date": dated[1]}
                return _render_article(ctx, front["title"], found.markdown, front["modified"], day)
    if not (public := workspace.docs.article(quote(url))):
        raise HTTPException(404)
    return _render_article(ctx, public.title, public.markdown, public.modified, None)


@cached
def _load_bulletin(cache: VersionCache, source: str, day: str) -> MarkdownDocument | None:
    try:
        return documents.parse(cache.workspace.bulletin(source, day).encode())
    except MarketdayError as error:
        if isinstance(error, StoreError) and cache.version[0]:
            raise
        return None


def _render_article(
    ctx: RequestContext,
    title: str,
    markdown: str,
    modified: date | str,
    day: dict[str, str] | None,
) -> Response:
    body = render_markdown(markdown, title, ctx.link)
    return ctx.page("article", title=title, body=body, modified=modified, day=day)
