"""What a file format provides to extraction, layout inference and the checks of a layout."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from selectolax.lexbor import LexborNode

from marketday.extract.grid import Grid
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec


@dataclass(frozen=True)
class Candidate:
    """Something in a document that looks like a table. Inference decides if it has prices."""

    grid: Grid
    settings: Mapping[str, object] = field(default_factory=dict)
    """The keys of [table] with which `Format.read` finds it again."""
    node: LexborNode | None = None
    """Its HTML element. Inference builds a CSS selector for it."""
    row_tag: str | None = None
    """The tag of its rows, if the element is not a <table>."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """For a header, the other key that some rows use for the same cell."""


class OutsideText(NamedTuple):
    """A text outside the tables. It may give their date, product, market or unit."""

    text: str
    where: str
    """Its place in words, for the user."""
    pick: Mapping[str, object]
    """The keys of a pick that reads it. If empty, a pattern must find it in the whole text."""
    label: str = ""
    is_value: bool = False
    """Whether the whole text is one value, and not a sentence."""


class Format(ABC):
    """To add a format, subclass this in a new module and list it in `registry.FORMATS`.

    A crawl needs only `name` and `read`. `import` and `inspect` also need `candidates`, and either
    `matches_text` or, for a binary format, `matches_bytes` and `to_text`.
    """

    name: ClassVar[str]
    """The value of `table.format`."""
    has_keys: ClassVar[bool] = False
    """Each row names its own cells, so there is no header row."""
    has_elements: ClassVar[bool] = False
    """Rows are HTML elements: CSS selectors work, and a one-cell row spans the whole table."""
    has_sheets: ClassVar[bool] = False
    """Each table has a name, which is `Grid.title` and `table.at`. The user can choose by it."""
    has_sections: ClassVar[bool] = False
    """Tables have no address of their own. They are cut apart, and selected by their headers."""
    combines_tables: ClassVar[bool] = False
    """Inference reads all the tables that have the same columns, not only the best one."""

    def matches_bytes(self, content: bytes) -> bool:
        """Whether this is a binary file of the format. It is then neither unpacked nor decoded."""
        return False

    def matches_text(self, head: str) -> bool:
        """Whether a text that starts with `head` is in the format."""
        return False

    def to_text(self, body: ResponseBody) -> str:
        """A binary file as text, for picks that search it with a pattern."""
        return ""

    def check(self, table: TableSpec) -> None:
        """Raises ValueError if the keys of [table] do not suit the format."""
        return

    @abstractmethod
    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        """The tables that `table` selects. Raises PageError if there is none."""

    def read_with_elements(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        """Like `read`, for a layout whose columns have CSS selectors. See `has_elements`."""
        return self.read(body, table)

    def candidates(self, body: ResponseBody) -> Iterable[Candidate]:
        """Every table, in the document's order."""
        return ()

    def fallback_candidates(self, body: ResponseBody) -> Iterable[Candidate]:
        """Less likely tables. They are tried only if no other candidate has prices."""
        return ()

    def hidden_candidates(self, body: ResponseBody) -> Sequence[Candidate]:
        """Sheets that are read only if the user names them."""
        return ()

    def outside_texts(self, body: ResponseBody) -> Iterable[OutsideText]:
        """The most relevant come first."""
        return ()

    def warnings(self, body: ResponseBody) -> Iterable[str]:
        """What a user should know of this file, such as that a hidden sheet is not read."""
        return ()

    def unreadable_parts(self, body: ResponseBody) -> Iterable[str]:
        """A sentence for each part that may have prices but gives no cells, such as a scan."""
        return ()
