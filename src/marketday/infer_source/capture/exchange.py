"""What a browser requested, in one form for a cURL command, a HAR file and a live browser."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from marketday.messages import Headers, Request, Response
from marketday.urls import normalise, without_query


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request with all of its secrets. Only `str` of it may be shown."""

    request: Request = field(repr=False)
    response: Response | None = field(default=None, repr=False)
    """None if the reply was not saved."""

    def __str__(self) -> str:
        return f"{self.request.method} {shown_url(self.request.url)}"

    def header(self, name: str) -> str:
        return next((value for key, value in self.request.headers if key.lower() == name), "")

    @property
    def is_page(self) -> bool:
        types = self.header("accept"), self.response.header("Content-Type") if self.response else ""
        return self.request.method == "GET" and any(t.startswith("text/html") for t in types)


@dataclass(frozen=True, slots=True)
class Capture:
    exchanges: Sequence[Exchange]
    """In the order in which they were sent."""
    notes: Sequence[str] = ()
    obstacles: Sequence[str] = ()
    """What may have kept the prices from the browser, for the error if none are found."""
    rendered: Response | None = field(default=None, repr=False)
    """The page after its scripts have run, which may have filled its menus."""

    @property
    def page(self) -> str:
        """The URL of the page that was open."""
        pages = [exchange.request.url for exchange in self.exchanges if exchange.is_page]
        referrers = [exchange.header("referer") for exchange in self.exchanges]
        urls = (normalise(url, url) for url in (*pages, *referrers))
        return next(filter(None, urls), self.exchanges[0].request.url)


def shown_url(url: str) -> str:
    """Without the query, and without anything in the path that could be a token."""
    return re.sub(r"(?<=[^/]/)(?=[^/]*\d)[^/]{24,}", "…", without_query(url))


def http_request(
    url: str, method: str, headers: Iterable[tuple[str, str]], body: bytes
) -> Request | None:
    """None if the URL is not HTTP, such as data: or blob:. A login in the URL is dropped."""
    address = normalise(url, url)
    return Request(address, method.upper(), tuple(headers), body) if address else None


def decoded_response(url: str, status: int, headers: Headers, body: bytes) -> Response:
    """A browser gives the body unpacked, but keeps the headers of the packed one."""
    stale = ("content-encoding", "content-length")
    return Response(url, status, tuple(h for h in headers if h[0].lower() not in stale), body)
