"""Finds a table's data rows. A row is skipped only for a reason that the layout gives."""

from collections.abc import Sequence
from itertools import chain, islice
from operator import not_
from typing import NamedTuple

from marketday.extract import headers, patterns
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import ElementRow, Grid, Line, header_key, lone_cell, table_titles
from marketday.extract.headings import Headings, read_headings
from marketday.extract.layout import TableLayout
from marketday.extract.packed import selected

_BATCH_ROWS = 100_000


class DataRows(NamedTuple):
    skipped: Sequence[Line]
    """The rows of `skip_rows`."""
    above: Sequence[Line]
    """The titles above the header."""
    head: Sequence[Line]
    """The rows of the header. Empty if the format has keys."""
    header: Line
    rows: Sequence[Line]
    headings: Headings


class Block(list[str]):
    """Some cells of a row, in which several lists are side by side or the columns have moved."""

    def __init__(self, line: Line, places: Sequence[int]) -> None:
        super().__init__(line[n] if 0 <= n < len(line) else "" for n in places)
        self.line, self.places = line, places


def find_data_rows(grid: Grid, layout: TableLayout) -> DataRows:
    table = layout.table
    lines = grid.rows[table.skip_rows :]
    above: Sequence[Line] = ()
    head: Sequence[Line] = ()
    if grid.header and not table.header_rows:
        header = grid.header
    else:
        above, head, lines = _split_at_header(lines, layout)
        header = headers.join_rows(head) if head else ()
    if table.block_width:
        header, lines = header[: table.block_width], split_blocks(lines, table.block_width)
    if table.wrapped:
        lines = _join_wrapped(lines)
    for pattern in table.skip:
        lines = _drop_matching(pattern, lines)
    if len(lines) == 1 and len(lines[0]) == 1 < len(header) and FORMATS[table.format].has_elements:
        lines = []  # a message such as "No data" that spans the table
    skipped = [*filter(any, grid.rows[: table.skip_rows])]
    return DataRows(skipped, above, head, header, *read_headings(lines, above, table))


def find_titles(grid: Grid, layout: TableLayout) -> list[str] | None:
    """The table's titles, or None if its header does not have the layout's columns."""
    lines = grid.rows[layout.table.skip_rows :]
    lines = selected(lines, map(any, lines))
    start = headers.find_best_start(lines, headers.row_count(layout), headers.required_keys(layout))
    skipped = filter(any, grid.rows[: layout.table.skip_rows])
    return None if start is None else table_titles(grid, [*skipped, *lines[:start]])


def continues_name(line: Line, above: Line) -> bool:
    """Whether the row has only the rest of a name that begins with a capital in the row above."""
    if not (text := lone_cell(line)) or lone_cell(above):
        return False
    start = "".join(above[line.index(text) :][:1])
    return start[:1].isupper() and (text[0].islower() or text[0] == "(")


def shares_name(line: Line, above: Line) -> bool:
    """Whether the row begins as "- Small" does below "Pineapple - Large"."""
    return bool(line and above) and line[0].startswith("- ") and " - " in above[0]


def _join_wrapped(lines: Sequence[Line]) -> list[Line]:
    joined: list[Line] = []
    for line in lines:
        if joined and continues_name(line, joined[-1]):
            place, text = next((n, text) for n, text in enumerate(line) if text)
            joined[-1] = row = Block(joined[-1], range(len(joined[-1])))
            row[place] += f" {text}"
        elif joined and shares_name(line, joined[-1]):
            stem = joined[-1][0].rpartition(" - ")[0]
            joined.append(row := Block(line, range(len(line))))
            row[0] = f"{stem} {row[0]}"
        else:
            joined.append(line)
    return joined


def _drop_matching(pattern: str, lines: Sequence[Line]) -> Sequence[Line]:
    texts = (" ".join(filter(None, line)) for line in lines)
    batches = iter(lambda: [*islice(texts, _BATCH_ROWS)], [])
    matches = (match for batch in batches for match in patterns.first_in_each(pattern, batch))
    return selected(lines, map(not_, matches))


def split_blocks(lines: Sequence[Line], width: int) -> list[Line]:
    """Splits each row of a table in which several lists are side by side."""
    blocks = (
        Block(line, range(len(line))[n : n + width])
        for line in lines
        for n in range(0, len(line), width)
    )
    return [block for block in blocks if any(block)]


def _split_at_header(
    rows: Sequence[Line], layout: TableLayout
) -> tuple[Sequence[Line], Sequence[Line], Sequence[Line]]:
    """The rows above the header, those of the header, and those below it."""
    lines = selected(rows, (any(line) or _is_read_from_attributes(line, layout) for line in rows))
    depth, names = headers.row_count(layout), headers.required_keys(layout)
    find_start = headers.find_best_start if layout.table.matching else headers.find_start
    start = (find_start(lines, depth, names) or 0) if depth else 0
    head, below = [*lines[start : start + depth]], lines[start + depth :]
    if layout.table.rows:
        below = [line for line in below if isinstance(line, ElementRow) and line.chosen]
    if not head:
        return (), (), below
    if depth > 1 or len(names) < 2:
        below = selected(below, (line not in head for line in below))
    else:
        below = _in_header_order(head[0], below, names)
    return lines[:start], head, below


def _is_read_from_attributes(line: Line, layout: TableLayout) -> bool:
    """A row with no visible text can still have all its values in attributes."""
    return isinstance(line, ElementRow) and all(column.attribute for column in layout.places)


def _in_header_order(
    header: Line, lines: Sequence[Line], names: list[frozenset[str]]
) -> Sequence[Line]:
    """Reorders cells to match the header. Joined files can repeat the header in another order."""
    keys, key_names = [*map(header_key, header)], names[0] | names[1]
    marks = {text for text, key in zip(header, keys, strict=True) if key in key_names}
    if marks.isdisjoint(chain.from_iterable(lines)):
        return lines
    repeats = {
        n: [*map(header_key, line)]
        for n, line in enumerate(lines)
        if not marks.isdisjoint(line) and headers.count_matches(line, names) == len(names)
    }
    if all(now == keys for now in repeats.values()):
        return selected(lines, (n not in repeats for n in range(len(lines))))
    found, order = list[Line](), list[int]()
    for n, line in enumerate(lines):
        if now := repeats.get(n):
            order = [now.index(key) if key in now else -1 for key in keys] if now != keys else []
        elif order and not lone_cell(line) and not isinstance(line, ElementRow):
            others = (place for place, text in enumerate(line) if text and place not in order)
            found.append(Block(line, [*order, *others]))
        else:
            found.append(line)
    return found
