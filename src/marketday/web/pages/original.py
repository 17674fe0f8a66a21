"""The archived page or file that a quote came from."""

from functools import lru_cache
from urllib.parse import urlsplit

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from marketday.errors import MarketdayError, StoreError
from marketday.web import sanitize
from marketday.web.cache import VersionCache
from marketday.web.request_context import (
    PageContext,
)
from marketday.workspace import ArchivedPage

router = APIRouter()


@router.get("/archive")
def archive(ctx: PageContext, source: str, id: str, mark: str = "") -> Response:
    page = _archived_page_or_404(ctx.cache, source, id)
    parts = urlsplit(page.url)
    # Do not show a password in a URL, or the folder of an imported file.
    where = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    origin = where if parts.scheme in ("http", "https") else page.url.rpartition("/")[2]
    is_truncated = sanitize.is_truncated(page.text or "", page.media_type)
    return ctx.page(
        "archive",
        page=page,
        origin=origin,
        is_truncated=is_truncated,
        source=source,
        id=id,
        mark=mark,
    )


@router.get("/archive/content")
def archived_content(ctx: PageContext, source: str, id: str, mark: str = "") -> Response:
    page = _archived_page_or_404(ctx.cache, source, id)
    html = sanitize.as_html(page.text or "", page.media_type, mark)
    return HTMLResponse(html, headers={"Content-Security-Policy": sanitize.POLICY})


def _archived_page_or_404(cache: VersionCache, source: str, id: str) -> ArchivedPage:
    try:
        return _load_page(cache, source, id)
    except StoreError:
        raise
    except MarketdayError:
        raise HTTPException(404) from None


# The iframe requests the same page immediately. The cache is small, since a page can be a whole
# file.
@lru_cache(maxsize=2)
def _load_page(cache: VersionCache, source: str, id: str) -> ArchivedPage:
    return cache.workspace.page(source, id)
