"""Finds the header among a table's first rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest

from marketday.extract.cell_kinds import is_data_row, value_columns
from marketday.extract.grid import Line, count_filled, header_key
from marketday.extract.layout import Column, TableLayout

_MAX_ROWS_SEARCHED = 500
_MAX_TITLE_ROWS = 60


def row_count(layout: TableLayout) -> int:
    """How many rows the header has, in a format without keys."""
    table = layout.table
    if table.header_rows is not None:
        return table.header_rows
    if not table.rows or table.across:
        return 1
    return 1 if any(column.header for column in layout.places) else 0


def required_keys(layout: TableLayout) -> list[frozenset[str]]:
    """For each required column, the keys of its possible headers."""
    choices = [*_required_headers(layout.columns.values())]
    if across := layout.table.across:
        choices += [*_required_headers(filter(None, [across.rows])), *zip(across.columns)]
    return [*map(_keys, choices)]


def find_start(lines: Sequence[Line], rows: int, names: Sequence[frozenset[str]]) -> int:
    """The first row of the first header that has all the names, or else of the one with most."""
    best, most = 0, 0
    for start in range(min(len(lines), _MAX_ROWS_SEARCHED)):
        matches = count_matches(join_rows(lines[start : start + rows]), names)
        if matches == len(names):
            return start
        if matches > most:
            best, most = start, matches
    return best


def find_best_start(
    lines: Sequence[Line], rows: int, names: Sequence[frozenset[str]]
) -> int | None:
    """The first row of the fullest header above the numbers that has all the names.

    Unlike `find_start`, it needs no names, so the number of titles may change between issues.
    """
    windows = {n: lines[n : n + rows] for n in range(min(len(lines), _MAX_TITLE_ROWS))}
    values = value_columns(lines[:_MAX_TITLE_ROWS])
    data = next((n for n, line in enumerate(lines) if is_data_row(line, values)), len(lines))
    fitting = [
        n
        for n, window in windows.items()
        if n + rows <= data and count_matches(join_rows(window), names) == len(names)
    ]
    return max(fitting, key=lambda n: sum(map(count_filled, windows[n])), default=None)


def count_matches(line: Line, names: Sequence[frozenset[str]]) -> int:
    keys = set(map(header_key, line))
    return len(names) - sum(map(keys.isdisjoint, names))


def join_rows(lines: Sequence[Line]) -> Line:
    """One header from several rows: "Price" over "Min" and "Max" gives "Price Min", "Price Max"."""
    if len(lines) == 1:
        return lines[0]
    return [" ".join(labels) for labels in column_labels(lines)]


def column_labels(lines: Sequence[Line]) -> list[tuple[str, ...]]:
    """The labels above each column, from the top."""
    columns = [list(column) for column in zip_longest(*lines, fillvalue="")]
    _spread_centred_labels(columns)
    for left, column in pairwise(columns):
        # Saving as CSV leaves the text of a merged cell in its first column only.
        for level in range(len(lines) - 1):
            if column[level] or not column[-1] or left[-1] in ("", left[level]):
                break
            column[level] = left[level]
    return [tuple(dict.fromkeys(filter(None, column))) for column in columns]


def _spread_centred_labels(columns: Sequence[list[str]]) -> None:
    """A lone label above a group such as "Min Max Avg" that repeats applies to the whole group."""
    last = [column[-1] for column in columns]
    repeated = Counter(filter(None, last))
    first = next((text for text in last if repeated[text] > 1), None)
    starts = [n for n, text in enumerate(last) if text == first]
    if len(widths := {b - a for a, b in pairwise(starts)}) != 1:
        return
    width = widths.pop()
    groups = [columns[start : start + width] for start in starts]
    for level in range(len(columns[0]) - 1):
        labels = [[column[level] for column in group if column[level]] for group in groups]
        if all(len(own) == 1 for own in labels) and not any(group[0][level] for group in groups):
            for group, [label] in zip(groups, labels, strict=True):
                group[0][level] = label


def _required_headers(columns: Iterable[Column]) -> Iterator[tuple[str, ...]]:
    for column in columns:
        if column.optional:
            continue
        if column.header:
            yield column.header
        elif column.join:
            yield from _required_headers(column.join)


@lru_cache(maxsize=1024)
def _keys(headers: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(header_key, headers))
