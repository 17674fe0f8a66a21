"""Divides one page into tables and pieces of text, in reading order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from marketday.extract.formats.pdf.geometry import Page, Text, bounds, runs
from marketday.extract.formats.pdf.regions import find_regions, split_panels
from marketday.extract.formats.pdf.rules import find_ruling
from marketday.extract.formats.pdf.tables import Table, read_table
from marketday.extract.formats.pdf.text import COLONS, Line, find_lines, find_phrases, joined_text

_WIDE_GAP = 2.5
"""In em. Parts of a line that are further apart are separate texts."""
_MIN_STRAY_ROWS = 5


@dataclass(frozen=True)
class PageLayout:
    number: int
    items: list[Text | Table]
    has_stray_numbers: bool
    """Many lines outside the tables have numbers in columns."""


def lay_out(page: Page) -> PageLayout:
    ruling = find_ruling(page)
    phrases = find_phrases(page.words, ruling.vertical)
    items: list[tuple[float, Text | Table]] = []
    loose: list[Line] = []
    panels = split_panels(phrases, ruling)
    for panel in panels:
        lines = find_lines(panel)
        regions = [*find_regions(lines, ruling)]
        taken = {line for region in regions for line in region.lines}
        own = [line for line in lines if line not in taken]
        loose += own
        items += [(region.box.top, read_table(region, ruling)) for region in regions]
        items += [(line.box.top, piece) for line in own for piece in _pieces(line)]
    items.sort(key=lambda item: item[0])
    return PageLayout(page.number, [item for _, item in items], _has_stray_numbers(loose))


def _pieces(line: Line) -> Iterator[Text]:
    def continues(piece: list[Text], phrase: Text) -> bool:
        last = piece[-1]
        is_value = last.text.endswith(COLONS) or phrase.text.startswith(COLONS)
        return is_value or phrase.box.left - last.box.right < _WIDE_GAP * line.size

    for piece in runs(line.phrases, continues):
        box, is_bold = bounds(p.box for p in piece), all(p.is_bold for p in piece)
        yield Text(joined_text(piece), box, max(p.size for p in piece), is_bold)


def _has_stray_numbers(lines: Sequence[Line]) -> bool:
    rows = [line for line in lines if len(line.amounts) > 1]
    return len(rows) >= _MIN_STRAY_ROWS
