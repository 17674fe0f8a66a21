"""One response of a list, with the parts of it that can tell of other pages."""

from abc import ABC, abstractmethod
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from marketday.extract import Document
from marketday.extract.table_spec import Pick, TableSpec
from marketday.paginators.indicators.controls import Control, find_controls
from marketday.paginators.indicators.metadata import NamedValue, named_values


def visible_text(pattern: str | None = None) -> Pick:
    """A pick in the text that a browser shows, so that tags between words do not matter."""
    return Pick(css="body", pattern=pattern)


class ListResponse(ABC):
    document: Document
    format: str
    encoding: str
    sent: tuple[tuple[str, str], ...]

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows."""

    @property
    @abstractmethod
    def table(self) -> TableSpec:
        """Where the rows are. The values in them say nothing about pages."""

    @property
    def url(self) -> str:
        return self.document.response.url

    @property
    def parameters(self) -> list[tuple[str, str]]:
        return [*parse_qsl(urlsplit(self.url).query), *self.sent]

    @cached_property
    def text(self) -> str:
        return (self.format == "html" and self.document.pick(visible_text())) or ""

    @cached_property
    def values(self) -> list[NamedValue]:
        return named_values(self.document, self.table)

    @cached_property
    def code(self) -> str:
        """The text of the page's own scripts."""
        scripts = self.document.html.css("script") if self.format == "html" else ()
        return " ".join(node.text() for node in scripts)

    @cached_property
    def controls(self) -> list[Control]:
        return find_controls(self.document, self.values, self.format, self.encoding)


class CrawledResponse(ListResponse):
    """A response of which only the number of rows is known."""

    def __init__(self, document: Document, table: TableSpec, rows: int, encoding: str) -> None:
        self.document, self.format, self.encoding, self.sent = document, table.format, encoding, ()
        self._table, self._rows = table, rows

    def __len__(self) -> int:
        return self._rows

    @property
    def table(self) -> TableSpec:
        return self._table
