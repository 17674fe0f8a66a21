"""Turns a wide table, with a column for each market, date or product, into a long one."""

from collections.abc import Sequence
from typing import NamedTuple

from marketday.errors import Cause, PageError
from marketday.extract import patterns
from marketday.extract.columns import Columns
from marketday.extract.grid import header_key
from marketday.extract.layout import Across, Table


class Unpivoted(NamedTuple):
    """One entry for each cell that is not empty."""

    rows: Sequence[int]
    labels: Sequence[str]
    values: Sequence[str]


def column_labels(columns: Columns, across: Across, table: Table) -> dict[int, str]:
    """The market, date or product of each wide column, by index."""
    chosen = set(map(header_key, across.columns))
    if missing := [name for name in across.columns if header_key(name) not in columns.keys]:
        raise PageError(
            f'has no column "{missing[0]}" for table.across', cause=Cause.CHANGED_LAYOUT
        )
    excluded = {"", *map(header_key, (*table.extra, *table.ignore))}
    names = columns.header
    names = patterns.captured_in_each(across.pattern, names) if across.pattern else names
    found = {
        place: name
        for place, (name, key) in enumerate(zip(names, columns.keys, strict=True))
        if place not in columns.used and (key in chosen if chosen else key not in excluded)
    }
    if not any(found.values()):
        raise PageError("has no columns for table.across", cause=Cause.CHANGED_LAYOUT)
    return {place: label for place, label in found.items() if label}


def unpivot(columns: Columns, labelled: dict[int, str], rejections: Sequence[str]) -> Unpivoted:
    """A ragged row gives at least one entry, so that it is rejected and not lost."""
    cells = []
    for row, texts in enumerate(zip(*(columns.texts[place] for place in labelled), strict=True)):
        pairs = list(zip(labelled.values(), texts, strict=True))
        filled = [pair for pair in pairs if pair[1]]
        cells += [
            (row, *pair) for pair in filled or (pairs[:1] if rejections and rejections[row] else ())
        ]
    return Unpivoted(*zip(*cells, strict=True)) if cells else Unpivoted((), (), ())
