"""Finds a table's data rows. A row is skipped only for a reason that the layout gives."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from marketday.extract import headers, patterns
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import ElementRow, Grid, Line, header_key, lone_cell
from marketday.extract.layout import Layout


class DataRows(NamedTuple):
    header: Line
    rows: Sequence[Line]
    groups: Sequence[str]
    """The group of each row, if the layout has `groups`."""
    above: Sequence[Line]
    """The titles above the header."""


def find_data_rows(grid: Grid, layout: Layout) -> DataRows:
    table = layout.table
    above: Sequence[Line]
    if grid.header and not table.header_rows:
        header, lines, above = grid.header, grid.rows[table.skip_rows :], ()
    else:
        header, lines, above = _split_at_header(grid.rows[table.skip_rows :], layout)
    if table.block_width:
        header, lines = header[: table.block_width], split_blocks(lines, table.block_width)
    for pattern in table.skip:
        lines = _drop_matching(pattern, lines)
    if len(lines) == 1 and len(lines[0]) == 1 < len(header) and FORMATS[table.format].has_elements:
        lines = []  # a message such as "No data" that spans the table
    if not table.groups:
        return DataRows(header, lines, (), above)
    group = (lone_cell(above[-1]) if above else None) or ""
    rows, groups = [], []
    for line in lines:
        if name := lone_cell(line):
            group = name
        else:
            rows.append(line)
            groups.append(group)
    return DataRows(header, rows, groups, above)


def _drop_matching(pattern: str, lines: Sequence[Line]) -> list[Line]:
    matches = patterns.first_in_each(pattern, [" ".join(filter(None, line)) for line in lines])
    return [line for line, match in zip(lines, matches, strict=True) if not match]


def split_blocks(lines: Sequence[Line], width: int) -> list[Line]:
    """Splits each row of a table in which several lists are side by side."""
    blocks = (line[n : n + width] for line in lines for n in range(0, len(line), width))
    return [block for block in blocks if any(block)]


def _split_at_header(
    rows: Sequence[Line], layout: Layout
) -> tuple[Line, Sequence[Line], Sequence[Line]]:
    """The header, the rows below it, and those above it."""
    lines = [line for line in rows if any(line) or _is_read_from_attributes(line, layout)]
    depth, names = headers.row_count(layout), headers.required_keys(layout)
    start = headers.find_start(lines, depth, names) if depth else 0
    head, below = lines[start : start + depth], lines[start + depth :]
    if layout.table.rows:
        below = [line for line in below if isinstance(line, ElementRow) and line.chosen]
    if not head:
        return (), below, ()
    header = headers.join_rows(head)
    if depth > 1 or len(names) < 2:
        below = [line for line in below if line not in head]
    else:
        below = [*_in_header_order(header, below, names)]
    return header, below, lines[:start]


def _is_read_from_attributes(line: Line, layout: Layout) -> bool:
    """A row with no visible text can still have all its values in attributes."""
    return isinstance(line, ElementRow) and all(column.attribute for column in layout.places)


def _in_header_order(
    header: Line, lines: Sequence[Line], names: list[frozenset[str]]
) -> Iterator[Line]:
    """Reorders cells to match the header. Joined files can repeat the header in another order."""
    keys, key_names = [*map(header_key, header)], names[0] | names[1]
    marks = {text for text, key in zip(header, keys, strict=True) if key in key_names}
    if marks.isdisjoint(chain.from_iterable(lines)):
        yield from lines
        return
    order: list[int] = []
    for line in lines:
        if not marks.isdisjoint(line) and headers.count_matches(line, names) == len(names):
            now = [*map(header_key, line)]
            order = [now.index(key) if key in now else -1 for key in keys] if now != keys else []
        elif order and not lone_cell(line) and not isinstance(line, ElementRow):
            others = (text for place, text in enumerate(line) if place not in order)
            yield [line[n] if 0 <= n < len(line) else "" for n in order] + [*filter(None, others)]
        else:
            yield line
