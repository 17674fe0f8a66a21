"""Puts the pages together. A table that continues on the next page becomes one grid."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from marketday.extract.formats.blocks import Block
from marketday.extract.formats.pdf.geometry import Text
from marketday.extract.formats.pdf.layout import PageLayout
from marketday.extract.formats.pdf.tables import Row, Table
from marketday.extract.grid import Grid, header_key

_SAME_PLACE = 4
"""Running text can be this many points higher or lower on another page."""
_MAX_PAGE_WORDS = 2
"""As in "Page 2 of 3"."""


@dataclass
class _Joined:
    """A table with the parts of it that have been found so far."""

    table: Table
    titles: set[str]
    first_page: int
    last_page: int
    notes: list[str] = field(default_factory=list)

    def grid(self) -> Grid:
        first, last = self.first_page, self.last_page
        place = f"page {first}" if first == last else f"pages {first}-{last}"
        return Grid((), [*self.table.header, *self.table.body], place=place)


def join_pages(pages: Sequence[PageLayout]) -> list[Block]:
    places = _Places(pages)
    blocks: list[Text | _Joined] = []
    footers: dict[str, None] = {}
    for page in pages:
        items = [item for item in page.items if not places.is_page_number(item, page)]
        foot = [*takewhile(places.is_repeated, reversed(items))][::-1]
        if len(foot) == len(items) and page is pages[0]:
            foot = []
        footers |= dict.fromkeys(item.text for item in foot if isinstance(item, Text))
        _add_page(blocks, items[: len(items) - len(foot)], page.number, places)
    texts = {block.text for block in blocks if isinstance(block, Text)}
    return [
        *(block.text if isinstance(block, Text) else block.grid() for block in blocks),
        *(footer for footer in footers if footer not in texts),
    ]


def _add_page(
    blocks: list[Text | _Joined], items: Sequence[Text | Table], number: int, places: "_Places"
) -> None:
    head = _leading_texts(items)
    notes = _leading_texts(blocks[::-1])
    previous = blocks[-len(notes) - 1] if len(blocks) > len(notes) else None
    table = items[len(head)] if len(items) > len(head) else None
    has_heading = bool(notes and previous) and _is_heading(notes[0])
    own = [text for text in head if not places.is_running(text)]
    rest = list(items[len(head) :])
    if (
        isinstance(previous, _Joined)
        and isinstance(table, Table)
        and previous.last_page == number - 1
    ):
        rows = _continued_rows(previous.table, table)
        if rows and not has_heading and all(text.text in previous.titles for text in own):
            previous.table, previous.last_page = _extended(previous.table, table, rows), number
            head, rest = [], rest[1:]
        elif rows and not table.header:
            rest[0] = replace(previous.table, body=rows, merged_last=table.merged_last)
    if blocks and (has_heading or table is None):
        head = [text for text in head if text in own]
    for item in [*head, *rest]:
        if isinstance(item, Table):
            titles = {text.text for text in _leading_texts(blocks[::-1])}
            blocks.append(_Joined(item, titles, number, number))
        else:
            blocks.append(item)


def _leading_texts(items: Sequence[object]) -> list[Text]:
    return [
        item for item in takewhile(lambda i: isinstance(i, Text), items) if isinstance(item, Text)
    ]


def _is_heading(text: Text) -> bool:
    return text.is_bold and ":" not in text.text


def _continued_rows(first: Table, second: Table) -> list[Row] | None:
    """The body of `second` in the columns of `first`, or None if it is another table."""
    if second.header:
        return second.body if _keys(first.header) == _keys(second.header) else None
    edges, others = first.columns.edges, second.columns.edges
    if len(edges) == len(others):
        shifts = [a - b for a, b in zip(edges, others, strict=True)]
        if not shifts or max(shifts) - min(shifts) < _SAME_PLACE:
            return second.body
    spans = {
        n: first.columns.under(box, _SAME_PLACE) for n, box in enumerate(second.extents) if box
    }
    targets = {span[0]: n for n, span in spans.items() if len(span) == 1}
    filled = {n for row in second.body for n, cell in enumerate(row) if cell}
    if filled != set(targets.values()):
        return None
    width = range(len(first.columns))
    return [[row[targets[n]] if n in targets else "" for n in width] for row in second.body]


def _keys(header: Sequence[Row]) -> list[list[str]]:
    return [[*map(header_key, row)] for row in header]


def _extended(first: Table, second: Table, rows: list[Row]) -> Table:
    """A merged label that the page break cuts has its text in only one part. Both get it."""
    body = [list(row) for row in (*first.body, *rows)]
    seam = len(first.body)
    for column in first.merged_last.keys() & second.merged_first.keys():
        cell = body[seam - first.merged_last[column] : seam + second.merged_first[column]]
        if len(texts := {row[column] for row in cell} - {""}) == 1:
            for row in cell:
                [row[column]] = texts
    return replace(first, body=body, merged_last=second.merged_last)


class _Places:
    """Knows the texts that are at the same place on several pages."""

    def __init__(self, pages: Sequence[PageLayout]) -> None:
        self.count = len(pages)
        self.found: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for page in pages:
            for text in _texts(page):
                self.found[text.text].append((page.number, text.box.y))

    def _pages_with(self, text: Text) -> int:
        return len({n for n, y in self.found[text.text] if abs(y - text.box.y) < _SAME_PLACE})

    def is_repeated(self, item: Text | Table) -> bool:
        return isinstance(item, Text) and self._pages_with(item) > 1

    def is_running(self, text: Text) -> bool:
        return self._pages_with(text) == self.count > 1

    def is_page_number(self, item: Text | Table, page: PageLayout) -> bool:
        if isinstance(item, Table):
            return False
        numbers = re.findall(r"\d+", item.text)
        if numbers not in ([str(page.number)], [str(page.number), str(self.count)]):
            return False
        words = re.findall(r"[^\W\d]+", item.text)
        is_at_edge = item in (page.items[0], page.items[-1])
        is_beside = sum(abs(text.box.y - item.box.y) < _SAME_PLACE for text in _texts(page)) > 1
        is_last = (
            is_beside
            or item is page.items[-1]
            or len(numbers) > 1
            or (is_at_edge and not item.is_bold)
        )
        return len(words) <= min(len(numbers), _MAX_PAGE_WORDS) and is_last


def _texts(page: PageLayout) -> Iterator[Text]:
    return (item for item in page.items if isinstance(item, Text))
