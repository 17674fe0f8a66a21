"""Puts the pages together. A table that continues on the next page becomes one grid."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from marketday.extract.formats.blocks import Block
from marketday.extract.formats.pdf.geometry import Text
from marketday.extract.formats.pdf.layout import Item, PageLayout
from marketday.extract.formats.pdf.tables import Row, Table, read_table
from marketday.extract.grid import Grid

_SAME_PLACE = 4
"""Running text, or a column's edge, can move by this many points from page to page."""
_HEADING = re.compile(r"\w[^:：]{0,79}(?<![.。…])")
"""A text at the foot of a page that may be the title of the next page's table. A note is not."""


@dataclass(frozen=True)
class _Joined:
    """A table with all of its parts that have been found so far."""

    table: Table
    titles: frozenset[str]
    pages: range

    def grid(self) -> Grid:
        first, last = self.pages[0], self.pages[-1]
        place = f"page {first}" if first == last else f"pages {first}-{last}"
        return Grid((), [*self.table.header, *self.table.body], place=place)


def join_pages(pages: Sequence[PageLayout]) -> list[Block]:
    """Running footers come last, so that they are never between a heading and its table."""
    contents = [_without_page_numbers(page, len(pages)) for page in pages]
    places = _Places(contents)
    blocks: list[Text | _Joined] = []
    footers: dict[str, None] = {}
    for number, items in enumerate(contents, 1):
        foot = [*takewhile(places.is_on_most_pages, _leading_texts(reversed(items)))][::-1]
        footers |= dict.fromkeys(text.text for text in foot)
        _add_page(blocks, items[: len(items) - len(foot)], number, places)
    return [*(b.text if isinstance(b, Text) else b.grid() for b in blocks), *footers]


class _Places:
    """Knows the texts that are at the same height on several pages."""

    def __init__(self, pages: Sequence[Sequence[Item]]) -> None:
        self.count = len(pages)
        self.heights: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, items in enumerate(pages):
            for item in items:
                if isinstance(item, Text):
                    self.heights[item.text].append((number, item.box.y))

    def _pages_with(self, text: Text) -> int:
        return len({n for n, y in self.heights[text.text] if abs(y - text.box.y) < _SAME_PLACE})

    def is_on_most_pages(self, text: Text) -> bool:
        return self._pages_with(text) > max(1, self.count / 2)

    def is_on_all_pages(self, text: Text) -> bool:
        return self._pages_with(text) == self.count > 1


def _without_page_numbers(page: PageLayout, count: int) -> list[Item]:
    """Removes "Page 2 of 3" anywhere, and "Page 2" or "- 2 -" at the end of the page or a line."""
    of_count = re.compile(
        rf"(?:^|(?<=\s))(?:[^\W\d]+\W{{0,3}})?{page.number}(?:\D{{1,5}}){count}\W{{0,2}}$"
    )
    alone = re.compile(rf"(?:[^\W\d]+\W{{0,3}}|\W{{0,2}}){page.number}(?:\W{{0,2}}| ?[^\W\d])")
    items: list[Item] = []
    for n, item in enumerate(page.items):
        if isinstance(item, Text):
            before = page.items[n - 1]
            is_beside = (
                n
                and isinstance(before, Text)
                and before.box.right < item.box.left
                and before.box.bottom > item.box.y
            )
            is_at_edge = n == len(page.items) - 1 or (n == 0 and not item.text[0].isalpha())
            text = of_count.sub("", item.text).strip()
            if not text or (alone.fullmatch(text) and (is_beside or is_at_edge)):
                continue
            item = replace(item, text=text)
        items.append(item)
    return items


def _add_page(
    blocks: list[Text | _Joined], items: list[Item], number: int, places: _Places
) -> None:
    head = _leading_texts(items)
    own = [text for text in head if not places.is_on_all_pages(text)]
    rest = items[len(head) :]
    notes = _leading_texts(reversed(blocks))
    position = len(blocks) - len(notes) - 1
    previous = blocks[position] if position >= 0 else None
    if isinstance(previous, _Joined) and rest and isinstance(table := rest[0], Table):
        headings = [*takewhile(lambda text: _HEADING.fullmatch(text.text), notes)]
        part = _continuation(previous.table, table) if number - 1 in previous.pages else None
        if part and not headings and all(text.text in previous.titles for text in own):
            pages = range(previous.pages[0], number + 1)
            blocks[position] = _Joined(_extended(previous.table, part), previous.titles, pages)
            head, rest = [], rest[1:]
        elif part:
            rest = [replace(part, header=previous.table.header), *rest[1:]]
        if head and headings:
            blocks[-len(headings) : -len(headings)] = [text for text in head if text not in own]
            head = own
    elif blocks and not rest:
        head = own
    for item in [*head, *rest]:
        if isinstance(item, Table):
            titles = frozenset(text.text for text in _leading_texts(reversed(blocks)))
            blocks.append(_Joined(item, titles, range(number, number + 1)))
        elif head or all(item.text != note.text for note in notes):
            blocks.append(item)


def _leading_texts(items: Iterable[object]) -> list[Text]:
    texts = []
    for item in items:
        if not isinstance(item, Text):
            break
        texts.append(item)
    return texts


def _continuation(first: Table, second: Table) -> Table | None:
    """`second` in the columns of `first`, or None if it is another table."""
    if second.header:
        return second if _letters(first.header) == _letters(second.header) else None
    if len(first.columns) == len(second.columns):
        shifts = [a - b for a, b in zip(first.columns.edges, second.columns.edges, strict=True)]
        if len(shifts) > 1 and max(shifts) - min(shifts) < _SAME_PLACE:
            return second
    # Each column of numbers must be inside a column of its own, and not one of names.
    pairs = {
        (second.columns.at(amount.box.x), column)
        for line in second.region.data
        for amount in line.amounts
        for column in first.columns.under(amount.box, _SAME_PLACE)
    }
    is_one_to_one = len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
    numeric = {first.columns.at(a.box.x) for line in first.region.data for a in line.amounts}
    filled = {first.columns.at(p.box.x) for line in first.region.data for p in line.phrases}
    if not is_one_to_one or any(column in filled - numeric for _, column in pairs):
        return None
    return read_table(second.region, second.ruling, first.columns)


def _letters(header: Sequence[Row]) -> list[list[str]]:
    return [[re.sub(r"[\s._]", "", cell).casefold() for cell in row] for row in header]


def _extended(first: Table, second: Table) -> Table:
    """A merged label that the page break cuts has its text in only one part. Both get it."""
    body, seam = [*first.body, *second.body], len(first.body)
    for column in first.last_depths.keys() & second.first_depths.keys():
        rows = range(seam - first.last_depths[column], seam + second.first_depths[column])
        if len(texts := {body[n][column] for n in rows} - {""}) == 1:
            for n in rows:
                body[n] = [*body[n][:column], *texts, *body[n][column + 1 :]]
    return replace(first, body=body, last_depths=second.last_depths)
