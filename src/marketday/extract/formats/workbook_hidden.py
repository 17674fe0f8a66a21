"""Finds the hidden rows and columns of an xlsx file.

They are read like the others: most are filtered rows or earlier months, and so real data.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from zipfile import ZipFile

from marketday.extract.cell_kinds import is_number
from marketday.extract.formats import office, workbook_size
from marketday.extract.grid import Line
from marketday.spreadsheet import column_letters

_MAX_LISTED = 10
_HIDES = re.compile(rb"""hidden=["'](?:1|true)|(?: ht| width)=["']0(?:\.0*)?["']""")
_ROW_OR_COLUMN = re.compile(rb"<(?:\w+:)?(row|col)( [^<>]*)>")
_POSITION = re.compile(rb""" (r|min|max)=["'](\d{1,7})["']""")


class Hidden(NamedTuple):
    rows: set[int]
    columns: set[range]
    """Both count from 0."""


def find(content: bytes) -> dict[str, Hidden]:
    """By the name of the sheet."""
    if (archive := office.open_xlsx(content)) is None:
        return {}
    return {name: _in_sheet(archive, part) for name, part in office.sheet_parts(archive).items()}


def describe(hidden: Hidden, lines: Sequence[Line]) -> str:
    """Those that have numbers, as in "columns C-E and row 7". Empty if there are none."""
    rows = [n for n in sorted(hidden.rows) if 0 <= n < len(lines) and any(map(is_number, lines[n]))]
    columns = [
        n
        for n in range(len(lines[0]) if lines else 0)
        if any(n in span for span in hidden.columns) and any(is_number(line[n]) for line in lines)
    ]
    parts = _listed("column", columns, column_letters), _listed("row", rows, lambda n: str(n + 1))
    return " and ".join(filter(None, parts))


def _in_sheet(archive: ZipFile, part: str) -> Hidden:
    hidden = Hidden(set(), set())
    with archive.open(part) as file:
        for chunk in filter(_may_hide, workbook_size.chunks(file)):
            for tag, attributes in _ROW_OR_COLUMN.findall(chunk):
                if not _HIDES.search(attributes):
                    continue
                at = {key: int(number) for key, number in _POSITION.findall(attributes)}
                if tag == b"row":
                    hidden.rows.add(at.get(b"r", 0) - 1)
                else:
                    hidden.columns.add(range(at.get(b"min", 1) - 1, at.get(b"max", 0)))
    return hidden


def _may_hide(chunk: bytes) -> bool:
    """Much faster than a search with `_HIDES`."""
    return any(word in chunk for word in (b"hidden=", b' ht="0', b' width="0'))


def _listed(noun: str, places: Sequence[int], name: Callable[[int], str]) -> str:
    spans = [name(a) if a == b else f"{name(a)}-{name(b)}" for a, b in _spans(places)]
    more = f", … ({len(places):,} in all)" if len(spans) > _MAX_LISTED else ""
    plural = "s" if len(places) > 1 else ""
    return f"{noun}{plural} {', '.join(spans[:_MAX_LISTED])}{more}" if places else ""


def _spans(places: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and the last of each run of consecutive numbers."""
    for _, pairs in groupby(enumerate(places), key=lambda pair: pair[1] - pair[0]):
        run = [place for _, place in pairs]
        yield run[0], run[-1]
