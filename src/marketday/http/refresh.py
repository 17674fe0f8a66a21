"""Tells a page that only leads on, by `<meta http-equiv="refresh">` or by the `Refresh` header."""

import re
from contextlib import suppress

from marketday.errors import PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.messages import Response

_MAX_DELAY_SECONDS = 10
"""A longer delay is a session's time-out, or the next turn of a display board."""
_MAX_PAGE_BYTES = 2**18
_MAX_NOTICE_LENGTH = 400
_MAX_NOTICE_LINKS = 5
_META = 'meta[http-equiv="refresh" i][content]:not(noscript *)'
_MAY_HAVE_META = re.compile(rb"""http-equiv\s*=\s*["']?refresh""")
_DECIMAL = re.compile(r"(?<![\w.,/])\d+[.,]\d+(?![.,]?\d)")
# As in the HTML standard: "url=" and the quotes are optional, and a comma may separate.
_INSTRUCTION = re.compile(
    r"""\s*(?P<delay>[\d.]+)[\s;,]+(?:url\s*=\s*)?"""
    r"""(?:"(?P<double>[^"]*)|'(?P<single>[^']*)|(?P<bare>.*))""",
    re.IGNORECASE | re.DOTALL,
)


def refresh_target(response: Response) -> str | None:
    """Where a browser would go without the user having read the page. None if it stays."""
    if response.status == 200 and len(response.body) <= _MAX_PAGE_BYTES:
        with suppress(PageError):  # the page's reader reports a broken body
            return _target(Document(response, AUTO))
    return None


def _target(page: Document) -> str | None:
    if not (found := _INSTRUCTION.match(_instruction(page))) or not _is_page(page):
        return None
    delay = float(found["delay"].partition(".")[0] or 0)
    link = found["double"] or found["single"] or found["bare"]
    if not link or delay > _MAX_DELAY_SECONDS:
        return None
    target = page.resolve(link, "utf-8" if page.codec.startswith("utf") else page.codec)
    if target == page.response.url or (delay and _has_content(page)):
        return None
    return target


def _instruction(page: Document) -> str:
    if header := page.response.header("Refresh"):
        return header
    # Few pages have the tag, and the search spares the others a parse.
    meta = _MAY_HAVE_META.search(page.content[:_MAX_PAGE_BYTES].lower()) and page.html.css(_META)
    return meta[0].attributes["content"] or "" if meta else ""


def _is_page(page: Document) -> bool:
    """HTML, or a line of text. Servers also call JSON and CSV "text/html", so the body decides."""
    if page.is_binary or page.is_packed:
        return False
    text = page.text.strip("\ufeff \t\r\n")
    return not text.startswith(("{", "[")) and ("<" in text or "\n" not in text)


def _has_content(page: Document) -> bool:
    """Whether it is more than a notice such as "This page has moved. Please wait 3 seconds."."""
    html = page.html.clone()
    html.strip_tags(["head", "script", "style"])
    text = " ".join(html.text(separator=" ").split())
    return (
        len(text) > _MAX_NOTICE_LENGTH
        or len(html.css("a[href]")) > _MAX_NOTICE_LINKS
        or bool(_DECIMAL.search(text))
        or any(re.fullmatch(r"\W*\d[\d\W]*", cell.text()) for cell in html.css("td"))
    )
