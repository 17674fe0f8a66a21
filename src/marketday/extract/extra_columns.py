"""What a layout does not cover: the other columns, and rows that do not fit the header."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from marketday.extract.columns import Columns
from marketday.extract.data_rows import DataRows
from marketday.extract.grid import check_text_size, header_key
from marketday.extract.layout import Table

_ESSENTIAL = ("product", "date", "low", "avg", "high")
encode = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode


def other_columns(columns: Columns, table: Table) -> dict[str, Sequence[str]]:
    taken = columns.used.keys() - columns.of_region
    if len(taken) == len(columns.texts):
        return {}
    ignored = set(map(header_key, table.ignore))
    return {
        columns.name(place): texts
        for place, texts in enumerate(columns.texts)
        if place not in taken
        and any(texts)
        and ignored.isdisjoint((columns.keys[place], header_key(columns.name(place))))
    }


def ragged_row_reasons(data: DataRows, columns: Columns) -> Sequence[str]:
    """Why each row must be rejected, or "". Empty if every row fits the header.

    In a row with too few or too many cells, values may be in the wrong columns.
    """
    if set(map(len, data.rows)) <= {len(data.header)}:
        return ()
    lengths = Counter(map(len, data.rows))
    width = len(data.header) or max(lengths, key=lengths.__getitem__, default=0)
    # The last column may have no header, but only if nearly every row has a cell in it.
    usual, times = lengths.most_common(1)[0]
    if usual > width and times >= max(3, 0.95 * len(data.rows)):
        width = usual
    # Spreadsheets drop empty cells from the end of a row, so only required cells must be there.
    needed = max((n + 1 for n, field in columns.used.items() if field in _ESSENTIAL), default=0)
    reasons = [
        f"the row has {len(row)} of {width} cells"
        if len(row) < min(needed, width)
        else f"the row has {len(row)} cells, not {width}"
        if any(row[width:])
        else ""
        for row in data.rows
    ]
    return reasons if any(reasons) else ()


def as_json(others: Mapping[str, Sequence[str]]) -> list[str]:
    """A JSON object for each row, with the cells that are not empty."""
    count = len(next(iter(others.values())))
    names = sum(len(name) * (count - texts.count("")) for name, texts in others.items())
    check_text_size(names, count)
    encoded = {
        row: encode({name: text for name, text in zip(others, row, strict=True) if text})
        for row in set(zip(*others.values(), strict=True))
        if any(row)
    }
    return [encoded.get(row, "") for row in zip(*others.values(), strict=True)]
