"""What the crawler needs from a way of paging."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from marketday.config.template import Value
from marketday.extract import Document
from marketday.extract.table_spec import TableSpec
from marketday.messages import Request

if TYPE_CHECKING:
    from marketday.paginators.paging import Paging

NextPage = str | Request | None
"""What a page gives for the next one: a token, a whole request, or None on the last page."""


@dataclass(frozen=True, slots=True)
class Paginator:
    """Pages are counted from 1 here, whatever the site calls them.

    The flags choose the proof. A numbered list is read many pages at a time, in any order
    (`prove/numbered.py`). A chained list is read one page after another (`prove/chained.py`).
    """

    paging: "Paging"

    description: ClassVar[str]
    """Continues "Pages are found …" in the output of `inspect`."""
    placeholder: ClassVar[str | None] = None
    """What the source's request must contain, such as "page" for `{page}`. `values` fills it."""
    is_numbered: ClassVar[bool] = False
    """Any page can be requested directly."""
    is_chained: ClassVar[bool] = False
    """A page can be requested only with what `next_page` found on the page before it."""

    @property
    def is_paged(self) -> bool:
        return self.is_numbered or self.is_chained

    @property
    def page_size(self) -> int | None:
        return self.paging.size if self.is_paged else None

    def validate(self) -> None:
        """Raise ValueError if `[paging]` lacks a key that this paginator needs."""
        if self.is_numbered and not self.paging.size:
            raise ValueError("give size, the number of rows on a full page")

    def site_number(self, number: int) -> int:
        """The number that the site gives to page `number`."""
        return number

    def values(self, number: int, offset: int, token: str | None) -> dict[str, Value]:
        """Placeholder values for page `number`, which starts after `offset` rows.

        `token` is the text that `next_page` returned for the page before, if any.
        """
        return {}

    def next_page(self, document: Document, number: int, encoding: str) -> NextPage:
        """What page `number` gives for the next one. By default, the text at `paging.next`."""
        found = document.pick(self.paging.next) if self.paging.next else None
        return None if found in ("", "false", "null") else found

    def sign_of_more(
        self, document: Document, table: TableSpec, rows: int, encoding: str
    ) -> str | None:
        """With `paging.watch`: how a page of `rows` rows shows that it is not the whole list.

        The text continues "The page …". Of `table`, only `format` and `at` are used.
        """
        if not self.paging.watch:
            return None
        from marketday.paginators.indicators.signs import clear_sign

        return clear_sign(document, table, rows, encoding)
