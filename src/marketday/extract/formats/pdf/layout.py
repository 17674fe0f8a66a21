"""Divides one page into tables and pieces of text, in reading order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from marketday.extract.formats.pdf.geometry import FAR, Page, Shade, Text, bounds, runs
from marketday.extract.formats.pdf.panels import split_panels
from marketday.extract.formats.pdf.regions import find_regions, is_aligned
from marketday.extract.formats.pdf.rules import Ruling, find_ruling
from marketday.extract.formats.pdf.tables import Table, read_table
from marketday.extract.formats.pdf.text import (
    COLONS,
    Line,
    find_lines,
    find_phrases,
    is_label,
    joined_text,
)
from marketday.extract.formats.pdf.words import RIGHT_TO_LEFT

_WIDE_GAP = 2.5
"""In em. Parts of a line that are further apart are separate texts."""
_MIN_STRAY_ROWS = 5
"""This many lines in a row with numbers in columns look like a table that was missed."""

Item = Text | Table


@dataclass(frozen=True)
class PageLayout:
    number: int
    items: list[Item]
    has_stray_numbers: bool


def lay_out(page: Page) -> PageLayout:
    phrases, ruling = _from_left_to_right(page)
    *panels, rest = split_panels(phrases, ruling)
    side_parts = [_read_panel(panel, ruling) for panel in panels]
    items, has_stray_numbers = _read_panel(rest, ruling)
    # A panel stays together. Panels that begin at about the same height go from left to right.
    groups = [[item] for item in items] + [items for items, _ in side_parts]
    groups.sort(key=lambda group: _corner(group[0]))
    rows = runs(groups, lambda row, group: _corner(group[0])[0] - _corner(row[0][0])[0] < 3)
    ordered = [group for row in rows for group in sorted(row, key=lambda g: _corner(g[0])[1])]
    has_stray_numbers |= any(is_stray for _, is_stray in side_parts)
    return PageLayout(page.number, [item for group in ordered for item in group], has_stray_numbers)


def _from_left_to_right(page: Page) -> tuple[list[Text], Ruling]:
    """Mirrors a page in a script such as Arabic, so that its names are in the first column."""
    ruling = find_ruling(page)
    phrases = find_phrases(page.words, ruling)
    labels = [phrase.text for phrase in phrases if is_label(phrase.text)]
    if sum(bool(RIGHT_TO_LEFT.search(label)) for label in labels) <= len(labels) / 2:
        return phrases, ruling
    strokes = [box.mirrored for box in page.strokes]
    shades = [Shade(box.mirrored, colour) for box, colour in page.shades]
    mirrored = [replace(phrase, box=phrase.box.mirrored, words=()) for phrase in phrases]
    return mirrored, find_ruling(replace(page, strokes=strokes, shades=shades, is_mirrored=True))


def _corner(item: Item) -> tuple[float, float]:
    box = item.box if isinstance(item, Text) else item.region.box
    return box.top, box.left


def _read_panel(phrases: Sequence[Text], ruling: Ruling) -> tuple[list[Item], bool]:
    """Its items, and whether it has columns of numbers outside its tables."""
    lines = _with_lone_numbers(find_lines(phrases), ruling)
    regions = {region.lines[0]: region for region in find_regions(lines, ruling)}
    taken = {line for region in regions.values() for line in region.lines}
    items: list[Item] = []
    for line in lines:
        if line in regions:
            items.append(read_table(regions[line], ruling))
        elif line not in taken:
            items += text_pieces(line)
    loose = (line for line in lines if line not in taken)
    stacked = runs(loose, lambda run, line: line.is_data and is_aligned(line, run[-2:]))
    return items, any(len(run) >= _MIN_STRAY_ROWS for run in stacked)


def _with_lone_numbers(lines: Sequence[Line], ruling: Ruling) -> list[Line]:
    """Joins a number to its name, if it is centred beside it or lower in the same ruled row."""

    def continues(run: list[Line], line: Line) -> bool:
        name, number = run[-1], line.box
        if (
            name.amounts
            or len(line.phrases) > 1
            or not line.amounts
            or number.left < name.box.right
        ):
            return False
        cell = ruling.cell_around(number)
        is_in_row = name.box.right < cell.left and cell.top < name.box.y and cell.height < FAR / 2
        return number.top < name.box.bottom or is_in_row

    return [Line([p for line in run for p in line.phrases]) for run in runs(lines, continues)]


def text_pieces(line: Line) -> Iterator[Text]:
    def continues(piece: list[Text], phrase: Text) -> bool:
        last = piece[-1]
        is_value = last.text.endswith(COLONS) or phrase.text.startswith(COLONS)
        return is_value or phrase.box.left - last.box.right < _WIDE_GAP * line.size

    for piece in runs(line.phrases, continues):
        box, is_bold = bounds(p.box for p in piece), all(p.is_bold for p in piece)
        yield Text(joined_text(piece), box, max(p.size for p in piece), is_bold)
