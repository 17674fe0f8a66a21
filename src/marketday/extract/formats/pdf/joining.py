"""Puts the pages together. A table that continues on the next page becomes one grid."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from marketday.extract.formats.blocks import Block
from marketday.extract.formats.pdf.geometry import Text
from marketday.extract.formats.pdf.layout import Item, PageLayout, text_pieces
from marketday.extract.formats.pdf.running_text import (
    SAME_PLACE,
    RunningText,
    have_other_footers,
    without_page_number,
)
from marketday.extract.formats.pdf.tables import Row, Table, read_table
from marketday.extract.grid import Grid

_MAX_PAGE_STEP = 2
"""A page of a table that has no numbers is read as text, so allow for one."""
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
    contents: list[list[Item]] = []
    for page in pages:
        items = [*_without_false_tables(page, contents[-1] if contents else [])]
        contents.append([*without_page_number(items, page.number, len(pages))])
    running = RunningText(contents)
    blocks: list[Text | _Joined] = []
    footers: dict[str, None] = {}
    for number, (before, items) in enumerate(pairwise([[], *contents]), 1):
        foot = [*takewhile(running.is_on_most_pages, _leading_texts(reversed(items)))][::-1]
        footers |= dict.fromkeys(text.text for text in foot)
        may_continue = not have_other_footers(before, items)
        _add_page(
            blocks, items[: len(items) - len(foot)], number, running, may_continue=may_continue
        )
    return [*(b.text if isinstance(b, Text) else b.grid() for b in blocks), *footers]


def _without_false_tables(page: PageLayout, before: Sequence[Item]) -> Iterator[Item]:
    """One row with few numbers and no header is text, unless it ends the last page's table."""
    previous = next((item for item in reversed(before) if isinstance(item, Table)), None)
    seen = {str(page.number), *(item.text for item in before if isinstance(item, Text))}
    for item in page.items:
        if isinstance(item, Text):
            yield item
            continue
        row, *other_rows = item.region.data
        is_running = any(phrase.text in seen for phrase in row.phrases)
        if (
            item.header
            or other_rows
            or len(row.amounts) > 2
            or (previous and not is_running and _continuation(previous, item))
        ):
            previous = None
            yield item
        else:
            yield from (piece for line in item.region.body for piece in text_pieces(line))


def _add_page(
    blocks: list[Text | _Joined],
    items: list[Item],
    number: int,
    running: RunningText,
    *,
    may_continue: bool,
) -> None:
    """Adds a page's items to `blocks`, and its first table to the last one if it continues that."""
    head, notes = _leading_texts(items), _leading_texts(reversed(blocks))
    own = [text for text in head if not running.is_on_all_pages(text)]
    rest = items[len(head) :]
    position = len(blocks) - len(notes) - 1
    previous = blocks[position] if position >= 0 else None
    if isinstance(previous, _Joined) and rest and isinstance(table := rest[0], Table):
        headings = [*takewhile(lambda text: _HEADING.fullmatch(text.text), notes)]
        has_new_title = bool(headings) or any(text.text not in previous.titles for text in own)
        is_next = may_continue and number - 1 in previous.pages and not has_new_title
        if is_next and (part := _continuation(previous.table, table)):
            pages = range(previous.pages[0], number + 1)
            blocks[position] = _Joined(_extended(previous.table, part), previous.titles, pages)
            head, rest = [], rest[1:]
            if [text.text for text in _leading_texts(rest)] == [note.text for note in notes[::-1]]:
                rest = rest[len(notes) :]  # Each part has the same notes.
        if headings:
            blocks[-len(headings) : -len(headings)] = [text for text in head if text not in own]
            head = own
    elif blocks and not rest:
        head = own
    for item in [*head, *rest]:
        blocks.append(_started(item, number, blocks) if isinstance(item, Table) else item)


def _started(table: Table, number: int, blocks: Sequence[Text | _Joined]) -> _Joined:
    """A table with no header gets that of the table before it, if it has the same columns."""
    titles = _leading_texts(reversed(blocks))
    previous = blocks[-len(titles) - 1] if len(blocks) > len(titles) else None
    if isinstance(previous, _Joined) and previous.table.header and not table.header:
        is_near = number - previous.pages[-1] <= _MAX_PAGE_STEP
        if is_near and (part := _continuation(previous.table, table)):
            table = replace(part, header=previous.table.header)
    return _Joined(table, frozenset(text.text for text in titles), range(number, number + 1))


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
    top, other_top = first.body[0], second.body[0]
    if not first.header and top[0] == other_top[0]:  # a header that has numbers
        return replace(second, body=second.body[1:], first_depths={}) if top == other_top else None
    if len(first.columns) == len(second.columns):
        shifts = [a - b for a, b in zip(first.columns.edges, second.columns.edges, strict=True)]
        if len(shifts) > 1 and max(shifts) - min(shifts) < SAME_PLACE:
            return second
    # Each column of numbers must be inside a column of its own, and not one of names.
    pairs = {
        (second.columns.at(amount.box.x), column)
        for line in second.region.data
        for amount in line.amounts
        for column in first.columns.under(amount.box, SAME_PLACE)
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
                body[n] = copy(body[n])
                body[n][column : column + 1] = texts
    return replace(first, body=body, last_depths=second.last_depths)
