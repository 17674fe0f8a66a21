"""Cuts a sheet or a page into its tables, which may be one below another or side by side."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, takewhile, zip_longest

from marketday.clean import find_dates
from marketday.extract.cell_kinds import is_data_row, is_number, is_text, value_columns
from marketday.extract.grid import (
    Grid,
    Line,
    RowPart,
    count_filled,
    header_key,
    is_title_row,
    lone_cell,
    table_titles,
)
from marketday.extract.packed import columns_of, concatenated, selected

_MAX_INHERITED = 8
"""Lines that are further above a table are seldom its titles."""


def find_tables(grids: Iterable[Grid]) -> list[Grid]:
    """The tables of a document, each with the titles and the header that it inherits."""
    tables: list[Grid] = []
    first = previous = list[str]()
    for grid in grids:
        if grid.title:  # a sheet
            first = previous = []
        for table in _split(_without_stray_header(grid)):
            own = table_titles(table._replace(title=""), [*takewhile(is_title_row, table.rows)])
            # A table's titles replace as many of the last one's, but never the document's title.
            inherited = [*dict.fromkeys([*previous[len(own) :], *first[1:]])]
            table = _with_header_of(tables[-1], table) if tables and not grid.title else table
            tables.append(table._replace(inherited=inherited))
            near = own[:_MAX_INHERITED]
            first, previous = first or near, [*near, *inherited]
    return tables


def _without_stray_header(grid: Grid) -> Grid:
    """A header that is alone at the foot of a page is read as text, but is no title."""
    header = {header_key("".join(line)) for line in grid.rows[:1]}
    return grid._replace(context=[text for text in grid.context if header_key(text) not in header])


def _with_header_of(previous: Grid, table: Grid) -> Grid:
    """A table that starts with numbers continues the one before it, if the columns are alike."""
    values = value_columns(table.rows)
    starts_with_data = any(is_data_row(line, values) for line in table.rows[:1])
    if not starts_with_data or len(table.rows[0]) not in map(len, previous.rows[-1:]):
        return table
    above = takewhile(lambda line: not is_data_row(line, values), previous.rows)
    header = [line for line in above if not is_title_row(line)]
    is_alike = values == value_columns(previous.rows)
    return table._replace(rows=[*header, *table.rows]) if is_alike else table


def _split(grid: Grid) -> list[Grid]:
    """Every row of the grid is in one of the tables. Notes below the last form one of their own."""
    if grid.header:
        return [grid]
    tables = [table for part in _stacked(grid) for table in _side_by_side(part)]
    return tables if len(tables) > 1 else [grid]


def _stacked(grid: Grid) -> Iterator[Grid]:
    """A table ends where rows without numbers have labels in the columns of numbers."""
    values = value_columns(grid.rows)
    runs, stop = [], 0
    for is_data, group in groupby(is_data_row(line, values) for line in grid.rows):
        first, stop = stop, stop + sum(1 for _ in group)
        runs.append((is_data, grid.rows[first:stop]))
    top = runs[0][1] if runs and not runs[0][0] else []
    table, parts = grid, list[Sequence[Line]]()
    for n, (is_data, run) in enumerate(runs):
        end, start = len(run), None
        if n and not is_data:
            end, start = _find_break(run, top, values, is_last=n == len(runs) - 1)
        parts.append(run[:end])
        if start is None:
            continue
        yield table._replace(rows=concatenated(parts))
        if renamed := _with_new_labels(top, run[start], values):
            parts = [renamed, run[end:start], run[start + 1 :]]
        else:
            top = run[end:]
            table, parts = grid._replace(context=()), [top]
    yield table._replace(rows=concatenated(parts))


def _find_break(
    run: Sequence[Line], top: Sequence[Line], values: Collection[int], *, is_last: bool
) -> tuple[int, int | None]:
    """In rows without numbers: where the table ends, and where the next header or the notes start.

    `top` has the rows above the table's first number.
    """
    if is_last:
        blank = next((n for n, line in enumerate(run) if not any(line)), len(run))
        return (blank, blank) if any(map(any, run[blank:])) else (len(run), None)
    header = [n for n, line in enumerate(run) if _is_header(line, top, values)]
    if not header:
        return len(run), None
    end = header[0]
    while end and count_filled(run[end - 1]) < 2:  # the next table's titles
        end -= 1
    is_repeated = all(line in top for line in run[end : header[-1] + 1] if any(line))
    return (len(run), None) if is_repeated else (end, header[0])


def _is_header(line: Line, top: Sequence[Line], values: Collection[int]) -> bool:
    """One word in all its columns of numbers, such as "closed", does not make a row a header."""
    labels = {line[n] for n in values if n < len(line) and _is_header_text(line[n])}
    if not labels or lone_cell(line):
        return False
    name = next(filter(None, line))
    return len(labels) > 1 or name in labels or any(name in above for above in top)


def _is_header_text(text: str) -> bool:
    """A number with a remark, such as "2.70 (est.)", is not."""
    return is_text(text) and (not text[0].isdecimal() or any(find_dates(text)))


def _with_new_labels(top: Sequence[Line], line: Line, values: Collection[int]) -> list[Line]:
    """The rows above the data, if `line` only renames some columns of one header row."""
    spans = _spans(line)
    if not spans or min(spans)[0] < min(values):
        return []
    header = [n for n, above in enumerate(top) if _is_header(above, top, values)]
    for n in reversed(header):
        if spans <= _spans(top[n]):
            renamed = [new or old for new, old in zip_longest(line, top[n], fillvalue="")]
            return [*top[:n], renamed, *top[n + 1 : header[-1] + 1]]
    return []


def _spans(line: Line) -> set[tuple[int, int]]:
    """The first and the last column of each label."""
    runs = ([n for n, _ in run] for text, run in groupby(enumerate(line), lambda c: c[1]) if text)
    return {(places[0], places[-1]) for places in runs}


def _side_by_side(grid: Grid) -> Iterator[Grid]:
    """The right one of two tables has its own column of names."""
    rows = selected(grid.rows, (count_filled(line) > 1 for line in grid.rows))
    columns = columns_of(rows)
    starts = (n for n in range(1, len(columns)) if _may_start_table(columns, n))
    cut = next((n for n in starts if _are_two_tables(columns[:n], columns[n:])), None)
    if cut is None:
        yield grid
        return
    start = grid.rows.index(rows[0])
    titles, lines = grid.rows[:start], grid.rows[start:]
    yield grid._replace(rows=[*titles, *(RowPart(line, 0, cut) for line in lines)])
    right = (RowPart(line, cut) for line in lines)
    yield from _side_by_side(grid._replace(rows=[*titles, *right]))


def _may_start_table(columns: Sequence[Line], n: int) -> bool:
    """It follows an empty column, or has the first column's header below another title."""
    (title, *header), (first_title, *first_header) = columns[n][:2], columns[0][:2]
    is_titled = title != first_title and header == first_header and any(map(is_text, header))
    return any(columns[n]) and (is_titled or not any(columns[n - 1]))


def _are_two_tables(left: Sequence[Line], right: Sequence[Line]) -> bool:
    names, others = (
        next((c for c in side if 2 * sum(map(is_text, c)) > count_filled(c) > 1), None)
        for side in (left, right[:2])
    )
    if not (
        names and others and all(any(any(map(is_number, c)) for c in s) for s in (left, right))
    ):
        return False
    tops = ([*filter(None, column)][:2] for column in (names, others))
    is_same_header = any(a == b for a, b in zip(*tops, strict=True))
    has_own_rows = any(map(is_number, right[-1])) and any(
        bool(name) != any(cells) for name, *cells in zip(names, *right, strict=True)
    )
    return is_same_header or has_own_rows
