"""Wide tables, which have a column for each market, date or product."""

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


def labels(columns: Columns, across: Across, table: Table) -> dict[int, str]:
    """What each of the wide columns stands for, by place."""
    chosen = set(map(header_key, across.columns))
    if missing := [name for name in across.columns if header_key(name) not in columns.keys]:
        raise PageError(
            f'has no column "{missing[0]}" for table.across', cause=Cause.CHANGED_LAYOUT
        )
    aside = {"", *map(header_key, (*table.extra, *table.ignore))}
    names = columns.header
    names = patterns.captured_in_each(across.pattern, names) if across.pattern else names
    found = {
        place: name
        for place, (name, key) in enumerate(zip(names, columns.keys, strict=True))
        if place not in columns.used and (key in chosen if chosen else key not in aside)
    }
    if not any(found.values()):
        raise PageError("has no columns for table.across", cause=Cause.CHANGED_LAYOUT)
    return {place: label for place, label in found.items() if label}


def unpivot(columns: Columns, labelled: dict[int, str], misfits: Sequence[str]) -> Unpivoted:
    """A row that does not fit the header stays one row, so that it is rejected and not lost."""
    cells = []
    for row, texts in enumerate(zip(*(columns.texts[place] for place in labelled), strict=True)):
        pairs = list(zip(labelled.values(), texts, strict=True))
        filled = [pair for pair in pairs if pair[1]]
        cells += [
            (row, *pair) for pair in filled or (pairs[:1] if misfits and misfits[row] else ())
        ]
    return Unpivoted(*zip(*cells, strict=True)) if cells else Unpivoted((), (), ())
