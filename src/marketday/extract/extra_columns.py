"""What a layout does not name: the other columns, and rows that do not fit the header."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from marketday.clean import MISFIT
from marketday.extract.columns import Columns
from marketday.extract.data_rows import Body
from marketday.extract.grid import header_key
from marketday.extract.layout import Table

_ESSENTIAL = ("product", "date", "low", "avg", "high")
_encode = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode


def other_columns(columns: Columns, table: Table) -> dict[str, Sequence[str]]:
    if len(columns.used) == len(columns.texts):
        return {}
    ignored = set(map(header_key, table.ignore))
    return {
        columns.name(place): texts
        for place, texts in enumerate(columns.texts)
        if place not in columns.used
        and any(texts)
        and ignored.isdisjoint((columns.keys[place], header_key(columns.name(place))))
    }


def misfits(body: Body, columns: Columns) -> dict[str, Sequence[str]]:
    """For each row whose cells may have slid sideways, the reason for cleaning to reject it."""
    if set(map(len, body.rows)) <= {len(body.header)}:
        return {}
    lengths = Counter(map(len, body.rows))
    width = len(body.header) or max(lengths, key=lengths.__getitem__, default=0)
    # A header may leave out the name of a last column, but only if hardly a row lacks the cell.
    usual, times = lengths.most_common(1)[0]
    if usual > width and times >= max(3, 0.95 * len(body.rows)):
        width = usual
    # Spreadsheets drop empty cells from the end of a row, so only a needed one is missed.
    needed = max((n + 1 for n, field in columns.used.items() if field in _ESSENTIAL), default=0)
    reasons = [
        f"the row has {len(row)} of {width} cells"
        if len(row) < min(needed, width)
        else f"the row has {len(row)} cells, not {width}"
        if any(row[width:])
        else ""
        for row in body.rows
    ]
    return {MISFIT: reasons} if any(reasons) else {}


def as_json(others: Mapping[str, Sequence[str]]) -> list[str]:
    """An object for each row, of the cells that are not empty."""
    rows = list(zip(*others.values(), strict=True))
    encoded = {
        row: _encode({name: text for name, text in zip(others, row, strict=True) if text})
        for row in set(rows)
        if any(row)
    }
    return [encoded.get(row, "") for row in rows]
