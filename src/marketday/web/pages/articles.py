"""Bulletins and articles. Each is served at the URL in its front matter."""

import re
from datetime import UTC, date, datetime
from typing import NamedTuple
from urllib.parse import quote

import polars as pl
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from marketday import documents
from marketday.bulletins.stored import NoBulletin
from marketday.documents import MarkdownDocument
from marketday.errors import MarketdayError, VocabularyError
from marketday.search.library import MAX_HITS
from marketday.sources.catalog import is_file
from marketday.web.cache import VersionCache, cached
from marketday.web.markdown import render_markdown
from marketday.web.request_context import (
    DateParam,
    PageContext,
    Pagination,
    RequestContext,
    TextParam,
)

router = APIRouter()

_BULLETIN = re.compile(r"/articles/bulletins/([^/]+)/(\d{4}-\d\d-\d\d)\.html")
_PAGE_SIZE = 20


class Bulletin(NamedTuple):
    source: str
    date: date
    outdated: bool
    document: MarkdownDocument


@router.get("/articles")
def article_list(
    ctx: PageContext,
    source: TextParam = None,
    date: DateParam = None,
    page: int = 1,
    article_page: int = 1,
) -> Response:
    chosen = every = _bulletins(ctx.cache)
    if source:
        chosen = chosen.filter(source=source)
    if date:
        chosen = chosen.filter(pl.col("date") <= date)
    try:
        articles, failure = ctx.cache.workspace.docs.articles(MAX_HITS), None
    except MarketdayError as error:
        articles, failure = [], error
    folder = ctx.cache.workspace.docs.folder
    return ctx.page(
        "articles",
        bulletins=Pagination.of(chosen, page, _PAGE_SIZE),
        sources=sorted(every["source"].unique()),
        source=source,
        date=date,
        outdated=chosen["outdated"].sum(),
        articles=Pagination.of(pl.DataFrame(articles), article_page, _PAGE_SIZE),
        failure=failure,
        build_command=ctx.cache.workspace.command("build"),
        has_folder=bool(folder),
        index_command=ctx.cache.workspace.command("index", folder.absolute() if folder else "DIR"),
    )


@router.get("/bulletin")
def bulletin(ctx: PageContext, source: str, date: DateParam = None) -> Response:
    """Redirect from a source and a date to the bulletin's URL. The default is the latest."""
    if is_file(source):  # a reader must not make the server open a definition file
        raise HTTPException(404)
    try:
        day = date or _latest_day(ctx.cache, source)
        url = _load(ctx.cache, source, day, ctx.tr.language).front["url"]
    except NoBulletin as error:
        reason, command = error.reason, error.command
    except VocabularyError:
        raise
    except MarketdayError as error:  # there may be no store yet
        reason, command = ctx.tr.message(error), ""
    else:
        return RedirectResponse(ctx.link(quote(url)), 302)
    return ctx.page("no_bulletin", 404, source=source, date=date, reason=reason, command=command)


@router.get("/articles/{path:path}")
def article(ctx: PageContext, path: str) -> Response:
    url = f"/articles/{path}"
    # Read bulletins from the store, since the search index may exist only on another machine.
    if found := find_bulletin(ctx, url):
        front, ctx.kept = found.document.front, {"source": found.source, "date": found.date}
        return _render(ctx, front["title"], found.document.markdown, front["modified"], found)
    public = ctx.cache.workspace.docs.article(quote(url))
    # The index has a withdrawn day's bulletin until the next build.
    if not public or (_BULLETIN.fullmatch(url) and public.doc_id.startswith("bulletin-")):
        raise HTTPException(404)
    return _render(ctx, public.title, public.markdown, public.modified, None)


def find_bulletin(ctx: RequestContext, url: str) -> Bulletin | None:
    """The store's bulletin at a URL, in the reader's language."""
    if not (match := _BULLETIN.fullmatch(url)):
        return None
    of_day = _bulletins(ctx.cache).filter(pl.col("date").cast(pl.String) == match[2])
    # A URL has the source's name, unless the source was renamed or its name has other characters.
    likely_first = of_day.sort(pl.col("source") != match[1])
    for source, day, outdated in likely_first.select("source", "date", "outdated").rows():
        document = _load(ctx.cache, source, day, ctx.tr.language)
        if document.front["url"] == url:
            return Bulletin(source, day, outdated, document)
    return None


def warm(cache: VersionCache) -> None:
    _bulletins(cache)


def _latest_day(cache: VersionCache, source: str) -> date:
    """The day of the source's latest bulletin, or else of its latest prices, or else today."""
    if built := _bulletins(cache).filter(source=source)["date"].head(1).to_list():
        latest: date = built[0]
        return latest
    published = (s.last for s in cache.workspace.status(unknown=False) if s.source == source)
    return next(published, None) or datetime.now(UTC).date()


@cached
def _bulletins(cache: VersionCache) -> pl.DataFrame:
    """Newest first."""
    return cache.workspace.bulletins().sort("date", "source", descending=[True, False])


@cached
def _load(cache: VersionCache, source: str, day: date, language: str) -> MarkdownDocument:
    return documents.parse(cache.workspace.bulletin(source, day, language=language).encode())


def _render(
    ctx: RequestContext, title: str, markdown: str, modified: date | str, bulletin: Bulletin | None
) -> Response:
    return ctx.page(
        "article",
        title=title,
        body=render_markdown(markdown, title, ctx.link, ctx.root_path),
        modified=modified,
        bulletin=bulletin,
        command=ctx.cache.workspace.command("build"),
    )
