"""A response, parsed on demand, and single values picked from it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from marketday import urls
from marketday.config import template
from marketday.errors import Cause, PageError
from marketday.extract import compression, encoding, html_text, json_paths, patterns, size_checks
from marketday.extract.formats import workbook
from marketday.extract.formats.html_fast_path import Skim
from marketday.extract.grid import Grid
from marketday.extract.layout import Pick
from marketday.messages import Response

END_MARK = "<!--end-->"
"""Parsed after the last byte. It lands inside whatever the body left open."""


class Document:
    def __init__(self, response: Response, encoding: str | None = None) -> None:
        self.response = response
        self._encoding = encoding

    def opened(self, member: str | None = None, encoding: str | None = None) -> "Document":
        """The document that holds the table: this one, or the file that is packed in it."""
        encoding = encoding or self._encoding
        if compression.is_packed(self.content):
            body = compression.unpack(self.content, member)
            headers = (h for h in self.response.headers if not h[0].lower().startswith("content-"))
            return Document(replace(self.response, headers=tuple(headers), body=body), encoding)
        return self if encoding == self._encoding else Document(self.response, encoding)

    def resolve(self, link: str, encoding: str = "utf-8") -> str | None:
        """A link on this HTML page as an absolute URL; None if it is not HTTP."""
        base, url = self.html.css_first("base[href]"), self.response.url
        base_url = base and urls.normalise(base.attributes["href"] or "", url)
        return urls.normalise(link, base_url or url, encoding)

    @property
    def is_file(self) -> bool:
        return self.response.url.startswith("file:")

    @cached_property
    def content(self) -> bytes:
        return encoding.decompress(self.response.body, self.response.header("Content-Encoding"))

    @cached_property
    def text(self) -> str:
        """For a workbook, its cells: a line for each row, with tabs between them."""
        if workbook.is_binary(self.content):
            return "\n".join("\t".join(row) for sheet in self.sheets for row in sheet.rows)
        return encoding.decode(self.content, self.response.header("Content-Type"), self._encoding)

    @cached_property
    def html(self) -> LexborHTMLParser:
        size_checks.check_html(self.text)
        return LexborHTMLParser(self.text + END_MARK)

    @cached_property
    def skim(self) -> Skim:
        content_type = self.response.header("Content-Type")
        return Skim(self.content, encoding.chosen(self.content, content_type, self._encoding))

    @cached_property
    def sheets(self) -> list[Grid]:
        if workbook.is_binary(self.content):
            return workbook.from_binary(self.content)
        if workbook.is_xml(self.text):
            return workbook.from_xml(self.text)
        raise self.lacks("spreadsheet")

    @cached_property
    def json(self) -> object:
        try:
            return json_paths.parse(self.text)
        except ValueError:
            if self.text.lstrip().startswith(("{", "[")):
                raise PageError(
                    "is JSON that is cut short or broken", cause=Cause.TRUNCATED
                ) from None
            raise self.lacks("JSON") from None

    @property
    def is_whole(self) -> bool:
        """Whether the body is known to have come to its end."""
        return self.text.rstrip().endswith(("}", "]")) or "</html" in self.text[-4096:].lower()

    def check_page_ends(self) -> None:
        """For rows that no one closing tag follows: a page that opens <html> must close it."""
        if not self.is_file and "<html" in self.text[:4096].lower() and not self.is_whole:
            raise PageError("is cut short", cause=Cause.TRUNCATED)

    def lacks(self, what: str) -> PageError:
        """The error for a response that is something else, with a glimpse of what it is."""
        if not self.content.strip():
            return PageError("is empty", cause=Cause.EMPTY_BODY)
        if title := self.html.css_first("title") or self.html.css_first("h1"):
            glimpse = f'the response\'s title is "{_shorten(title.text())}"'
        else:
            glimpse = f'the response begins "{_shorten(self.text)}"'
        return PageError(f"has no {what}", cause=Cause.ERROR_PAGE, detail=glimpse)

    def pick(self, pick: Pick) -> str | None:
        found = self.pick_all(pick)
        return found[pick.nth - 1] if len(found) >= pick.nth else None

    def require(self, pick: Pick, what: str) -> str:
        if value := self.pick(pick):
            return value
        raise self.lacks(f'{what} at "{pick}"')

    def pick_all(self, pick: Pick) -> list[str]:
        texts = self._texts(pick)
        if pick.pattern:
            texts = map(patterns.captured, patterns.all_in(pick.pattern, [*texts]))
        return [text.strip() for text in texts]

    def _texts(self, pick: Pick) -> Iterator[str]:
        if pick.text is not None:
            yield template.fill(pick.text, self.response.context)
        elif pick.css and not pick.attribute and (text := self.skim.text(pick.css)) is not None:
            yield text
        elif pick.css:
            for node in self.html.css(pick.css):
                if (text := html_text.value(node, pick.attribute)) is not None:
                    yield text
        elif pick.json_path is not None:
            found = json_paths.find(self.json, pick.json_path)
            yield from (json_paths.text(value) for value in found if value is not None)
        elif pick.header:
            yield from filter(None, [self.response.header(pick.header)])
        else:
            yield unquote(self.response.url) if pick.url else self.text


def _shorten(text: str, length: int = 80) -> str:
    text = "".join(filter(str.isprintable, " ".join(text[:1000].split())))
    return text if len(text) <= length else text[:length] + "…"
