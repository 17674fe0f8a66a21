"""JSON whose rows are lists, and whose column names are in a separate list."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from marketday.errors import Cause, PageError
from marketday.extract import json_paths
from marketday.extract.response_body import ResponseBody

_LIST_KEY = re.compile("col|field|head|key|label|meta|name|schema|title", re.IGNORECASE)
_NAME_KEYS = ("colname", "columnname", "name", "label", "title", "text", "fieldname", "field", "id")
"""In order of preference."""
_GOOGLE_DATE = re.compile(r"Date\((\d{4}),(\d\d?),(\d\d?)[\d,]*\)")


class NameList(NamedTuple):
    path: str
    header_at: str
    length: int


def find(rows_path: str, lists: Mapping[str, list[object]]) -> NameList | None:
    """The nearest of `lists` that has a name for each cell of the rows at `rows_path`."""
    rows = lists.get(rows_path, [])
    widths = {len(cells) if (cells := _cells(row)) else 0 for row in rows}
    fitting = (
        names for names in _name_lists(lists) if names.path != rows_path and names.length in widths
    )
    if 0 in widths:
        return None
    return max(fitting, key=lambda names: _shared_steps(names.path, rows_path), default=None)


def read(body: ResponseBody, header_at: str) -> list[str]:
    found = json_paths.find(body.json, header_at)
    names = found[0] if len(found) == 1 and isinstance(found[0], list) else found
    if not names or any(isinstance(name, dict | list) for name in names):
        raise body.lacks(f'list of column names at "{header_at}"')
    return [" ".join(json_paths.text(name).split()) for name in names]


def row_texts(row: object, names: Sequence[str]) -> list[str]:
    """Raises PageError unless each name has a cell, because values may be in the wrong columns."""
    cells = _cells(row)
    if len(cells) != len(names):
        raise PageError(
            f"has {len(names)} column names at table.header_at, but a row of {len(cells)} values",
            cause=Cause.CHANGED_LAYOUT,
        )
    return [*map(_cell_text, cells)]


def _shared_steps(path: str, other: str) -> int:
    return sum(map(str.__eq__, json_paths.steps(path), json_paths.steps(other)))


def _name_lists(lists: Mapping[str, list[object]]) -> Iterator[NameList]:
    for path, items in lists.items():
        if not items or not _LIST_KEY.search(path.rpartition(".")[2]):
            continue
        if all(isinstance(item, str) for item in items):
            yield NameList(path, path, len(items))
        elif key := _name_key(items):
            yield NameList(path, f"{path}.*.{key}", len(items))


def _name_key(items: list[object]) -> str | None:
    """The key under which every item has its name."""
    keys = (set(item) if isinstance(item, dict) else set() for item in items)
    shared = {key.lower().replace("_", ""): key for key in sorted(set.intersection(*keys))}
    return next((shared[name] for name in _NAME_KEYS if name in shared), None)


def _cells(row: object) -> list[object]:
    """Google's tables write a row as {"c": [...]}."""
    cells = row.get("c") if isinstance(row, dict) else row
    return cells if isinstance(cells, list) else []


def _cell_text(cell: object) -> str:
    """Google's tables write a cell as {"v": ...}, and count months from 0."""
    if not (isinstance(cell, dict) and "v" in cell):
        return json_paths.text(cell)
    text = json_paths.text(cell["v"])
    if day := _GOOGLE_DATE.fullmatch(text):
        return f"{day[1]}-{int(day[2]) + 1:02}-{int(day[3]):02}"
    return text
