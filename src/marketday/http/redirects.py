"""Where a response leads on to, and what of the request goes there."""

from dataclasses import replace

from marketday.errors import PageError
from marketday.http.requests import leading_to
from marketday.messages import Headers, Request, Response
from marketday.urls import may_share_secrets, normalise

PERMANENT = frozenset({301, 308})
_KEEPING_METHOD = frozenset({307, 308})
_REDIRECTS = PERMANENT | _KEEPING_METHOD | {302, 303}
_CONDITIONAL_HEADERS = ("if-none-match", "if-modified-since")


def location(response: Response) -> str | None:
    """None if the status is not a redirect."""
    if response.status not in _REDIRECTS:
        return None
    if (url := normalise(response.header("Location"), response.url)) is None:
        raise PageError("redirects to something that is not an HTTP URL")
    return url


def redirected(request: Request, url: str, status: int) -> Request:
    """The source's headers and form are sent only to its own site."""
    if not may_share_secrets(request.url, url):
        return anonymous(request, url)
    if status in _KEEPING_METHOD:
        return replace(request, url=url)
    return leading_to(Request(url), request)


def anonymous(request: Request, url: str) -> Request:
    """A plain GET, which tells another site nothing of the source."""
    return Request(url, headers=conditions(request), context=request.context)


def conditions(request: Request) -> Headers:
    """The headers that let a server answer 304, "not modified"."""
    return tuple(header for header in request.headers if header[0].lower() in _CONDITIONAL_HEADERS)
