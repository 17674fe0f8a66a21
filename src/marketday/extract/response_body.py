"""A response's body as bytes, text, HTML or JSON. Each is computed once, when first needed."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from selectolax.lexbor import LexborHTMLParser

from marketday.errors import Cause, PageError
from marketday.extract import compression, encoding, html_style, json_paths, nesting
from marketday.extract.formats.html_fast_path import HtmlFastPath
from marketday.messages import Response

LARGE_BYTES = 2**21
"""From this size, a body may be decoded in parts, and its rows packed."""
_END_MARK = "<!--end-->"
"""Parsed after the last byte. It ends up inside any element that the body did not close."""
_NEXT_JSON_LINE = re.compile(r"\}\s*\n\{")

T = TypeVar("T")


class ResponseBody:
    """What a format reads. `Document` adds the parts that depend on the formats."""

    def __init__(
        self,
        response: Response,
        encoding: str | None = None,
        site_encoding: str | None = None,
        *,
        packs_rows: bool = False,
    ) -> None:
        """These are the values of `table.encoding` and `request.encoding`.

        `packs_rows` saves memory on a large CSV, for a caller that does not know rows by `id`.
        """
        self.response, self.packs_rows = response, packs_rows
        self._encoding, self._site_encoding = encoding, site_encoding
        self._parsed: dict[object, Any] = {}

    @property
    def is_file(self) -> bool:
        return self.response.url.startswith("file:")

    @property
    def is_listed(self) -> bool:
        """Whether a list of documents led to it. The context then has the facts of its link."""
        return "link_date" in self.response.context

    @cached_property
    def content(self) -> bytes:
        return compression.decompress(self.response.body, self.response.header("Content-Encoding"))

    @cached_property
    def known_codec(self) -> str | None:
        """None if `codec` is a guess."""
        content_type = self.response.header("Content-Type")
        return encoding.known(self.content, content_type, self._encoding, self._site_encoding)

    @cached_property
    def codec(self) -> str:
        return self.known_codec or encoding.detect(self.content, self.response.url)

    @cached_property
    def text(self) -> str:
        return self._read_text()

    @property
    def is_large(self) -> bool:
        return self.packs_rows and len(self.content) >= LARGE_BYTES

    def text_parts(self) -> Iterator[str]:
        """`text` in parts that end with a line. A large body is never held as a whole text."""
        if self.is_large:
            return encoding.decode_parts(self.content, self.codec)
        return iter([self.text])

    def head(self, length: int) -> str:
        """The start of `text`, with at least `length` characters after its leading spaces."""
        head = ""
        for part in self.text_parts():
            if len((head := head + part).lstrip()) >= length:
                break
        return head

    @cached_property
    def html(self) -> LexborHTMLParser:
        nesting.check_html(self.text)
        page = LexborHTMLParser(self.text + _END_MARK)
        html_style.apply_rules(page)
        return page

    @cached_property
    def fast_path(self) -> HtmlFastPath:
        return HtmlFastPath(self.content, self.codec)

    @cached_property
    def json(self) -> object:
        try:
            return json_paths.parse(self.text)
        except ValueError:
            if self.text.lstrip().startswith(("{", "[")) or json_paths.start(self.text):
                raise PageError(
                    "is JSON that is cut short or broken", cause=Cause.TRUNCATED
                ) from None
            raise self.lacks("JSON") from None

    @property
    def is_whole(self) -> bool:
        """Whether the body has a proper ending, which shows that it was not cut short."""
        text = json_paths.without_script(self.text).strip()
        if json_paths.start(text):
            return False
        is_json_lines = text.startswith("{") and _NEXT_JSON_LINE.search(text)
        return (text.endswith(("}", "]")) and not is_json_lines) or "</html" in text[-4096:].lower()

    @property
    def is_unclosed(self) -> bool:
        return not self.is_file and "<html" in self.text[:4096].lower() and not self.is_whole

    def check_page_ends(self) -> None:
        """A page that opens <html> must close it. For rows that have no closing tag to check."""
        if self.is_unclosed:
            raise PageError("is cut short", cause=Cause.TRUNCATED)

    def lacks(self, what: str) -> PageError:
        """The error "has no `what`", with the response's title or first words."""
        if not self.content.strip():
            return PageError("is empty", cause=Cause.EMPTY_BODY)
        if title := self.html.css_first("title") or self.html.css_first("h1"):
            detail = f'the response\'s title is "{_shorten(title.text())}"'
        else:
            detail = f'the response begins "{_shorten(self.text)}"'
        return PageError(f"has no {what}", cause=Cause.ERROR_PAGE, detail=detail)

    def parsed(self, parse: Callable[["ResponseBody"], T]) -> T:
        """`parse(self)`, cached. A format keeps its parsed file here."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        result: T = self._parsed[parse]
        return result

    def _read_text(self) -> str:
        return encoding.decode(self.content, self.codec)


def _shorten(text: str, length: int = 80) -> str:
    text = "".join(filter(str.isprintable, " ".join(text[:1000].split())))
    return text if len(text) <= length else text[:length] + "…"
