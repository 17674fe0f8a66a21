"""An HTML table whose rows hold tables of their own, so that a reader sees one table."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from marketday.extract.formats import html_rows
from marketday.extract.grid import ElementRow, Line, check_shape
from marketday.extract.spans import SpanningCell, check_copies, expand_spans

_INNER = "\x00"
"""Stands for the inner table while the spans of the outer one are expanded."""
_NUMBER = re.compile(r"\W{0,2}\d[\d\s]*(?:[.,]\d+)*|-+")


def inner_tables(table: LexborNode) -> list[LexborNode]:
    """The tables that are parts of this one. Empty if they are tables in their own right.

    Parts have the same width, and one header: either the first part or a row of the outer table.
    """
    rows = [*html_rows.direct_rows(table)]
    inner = [found for row in rows if (found := _inner_table(row))]
    if len(inner) < 2 or any(len(part.css("table")) > 1 for part in inner):
        return []
    first, *others = parts = [[*filter(any, html_rows.lines(part))] for part in inner]
    if not all(parts) or len({max(map(len, part)) for part in parts}) > 1 or len(first[-1]) < 2:
        return []
    if not all(_has_number(part[0]) and part[0] != first[0] for part in others):
        return []
    if not any(map(_has_number, first)):
        return inner
    lines = flatten(table)
    own = {row.mem_id for row in rows}
    header = next(line for line in lines if len(line) > 1)
    has_header = header.element.mem_id in own and len(header) == max(map(len, lines))
    return inner if has_header and _has_number(first[0]) else []


def flatten(table: LexborNode) -> list[ElementRow]:
    """A row for each row of an inner table, with copies of the outer cells beside it."""
    found: list[ElementRow] = []
    rows, copies = [*html_rows.direct_rows(table)], 0
    for row, line in zip(rows, expand_spans(map(_outer_cells, rows)), strict=True):
        if (inner := _inner_table(row)) is None or _INNER not in line:
            found.append(ElementRow([text.strip(_INNER) for text in line], row, chosen=True))
            continue
        start = line.index(_INNER)
        left, right = line[:start], [text for text in line[start:] if text != _INNER]
        parts = html_rows.element_rows(inner)
        width = max(map(len, parts), default=0) if right else 0
        check_copies(copies := copies + len(parts) * (len(line) + width))
        for part in filter(any, parts):
            cells = [*left, *part, *[""] * (width - len(part)), *right]
            found.append(ElementRow(cells, part.element, chosen=True))
    check_shape(found)
    return found


def _inner_table(row: LexborNode) -> LexborNode | None:
    """The table in a row, if there is only one and it is alone in its cell."""
    cells = [*_cells_with_tables(row)]
    if len(cells) != 1:
        return None
    ((cell, table),) = cells
    return table if cell.text(strip=True) == table.text(strip=True) else None


def _cells_with_tables(row: LexborNode) -> Iterator[tuple[LexborNode, LexborNode]]:
    return ((cell, table) for cell in row.iter() if (table := cell.css_first("table")))


def _outer_cells(row: LexborNode) -> Sequence[SpanningCell]:
    has_inner = _inner_table(row) is not None
    return [
        cell._replace(text=_INNER) if has_inner and node.css_first("table") else cell
        for node, cell in zip(html_rows.cell_nodes(row), html_rows.cells(row), strict=True)
    ]


def _has_number(line: Line) -> bool:
    return any(map(_NUMBER.fullmatch, line))
