"""Recognises page numbers, and the headers and footers that are repeated on pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from marketday.extract.formats.pdf.geometry import Text
from marketday.extract.formats.pdf.layout import Item

SAME_PLACE = 4
"""Running text, or a column's edge, can move by this many points from page to page."""
_WORD = r"[^\W\d]+\W{0,3}"
_PAGE = "page|p[áa]gina|p[áa]g|seite|sayfa|halaman|стр|страница"


class RunningText:
    """Knows the texts that are at the same height on several pages."""

    def __init__(self, pages: Sequence[Sequence[Item]]) -> None:
        self._count = len(pages)
        self._places: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, items in enumerate(pages):
            for item in items:
                if isinstance(item, Text):
                    self._places[item.text].append((number, item.box.y))

    def is_on_most_pages(self, text: Text) -> bool:
        return self._pages_with(text) > max(1, self._count / 2)

    def is_on_all_pages(self, text: Text) -> bool:
        return self._pages_with(text) == self._count > 1

    def _pages_with(self, text: Text) -> int:
        return len({n for n, y in self._places[text.text] if abs(y - text.box.y) < SAME_PLACE})


def without_page_number(items: Sequence[Item], number: int, count: int) -> Iterator[Item]:
    """Removes "Page 2" and "2 of 3" anywhere, and "- 2 -" where it is not a title."""
    with_count = re.compile(rf"(?<!\S)(?:{_WORD})?{number}\D{{1,5}}{count}\W{{0,2}}$")
    alone = re.compile(rf"(?:{_WORD}|\W{{0,2}}){number}(?:\W{{0,2}}| ?[^\W\d])")
    named = re.compile(rf"(?i)\W*(?:\b(?:{_PAGE})\W{{0,3}}{number}\b|第 ?{number} ?[页頁])\W*")
    after_mark = re.compile(rf"(?<=\D) [-–|•] {number}$")
    for before, item in zip([None, *items], items, strict=False):
        if not isinstance(item, Text):
            yield item
            continue
        is_beside = isinstance(before, Text) and before.box.bottom > item.box.y
        is_at_edge = item is items[-1] or (before is None and not item.text[0].isalpha())
        text = named.sub("", with_count.sub("", item.text)).strip()
        if item is items[-1]:
            text = after_mark.sub("", text)
        if text and not (alone.fullmatch(text) and (is_beside or is_at_edge)):
            yield replace(item, text=text)


def have_other_footers(some: Sequence[Item], others: Sequence[Item]) -> bool:
    """Whether two pages end with different texts at the same height, such as two markets' names."""
    match (*some[-1:], *others[-1:]):
        case (Text() as one, Text() as other):
            return one.text != other.text and abs(one.box.y - other.box.y) < SAME_PLACE
    return False
