"""JSON and JSON Lines."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat

from marketday.errors import Cause
from marketday.extract import json_paths
from marketday.extract.formats.base import OutsideText
from marketday.extract.formats.records import RecordFormat, to_grid
from marketday.extract.grid import Grid
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec

# How far inference searches for lists and values.
_MAX_DEPTH = 6
_MAX_KEYS = 50

_Context = Mapping[str, str]


class JsonFormat(RecordFormat):
    name = "json"

    def matches_text(self, head: str) -> bool:
        return bool(re.match(r"""\{\s*["}]|\[\s*[\[\]{"]""", head))

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        found = [*_follow_path(body.json, json_paths.steps(table.at), {})]
        if found and table.at.endswith("*") and all(isinstance(value, dict) for value, _ in found):
            found = [([value], context) for value, context in found]
        lists = [(value, context) for value, context in found if isinstance(value, list)]
        if not found or len(lists) < len(found):
            error = body.lacks(f'list at "{table.at}"' if table.at else "JSON list")
            if found and all(value is None for value, _ in found):
                error.cause = Cause.NULL_LIST
            raise error
        if any(_has_records(items) for items, _ in lists) and table.at.endswith("*"):
            lists = [(items, context) for items, context in lists if _has_records(items)]
        return [
            to_grid([{**_flatten(item), **context} for items, context in lists for item in items])
        ]

    def record_paths(self, body: ResponseBody) -> Iterable[str]:
        return dict.fromkeys(_list_paths(body.json, ()))

    def outside_texts(self, body: ResponseBody) -> Iterator[OutsideText]:
        for path, text in _scalars(body.json):
            yield OutsideText(text, f'the key "{path}"', {"json": path}, path, is_value=True)


def _follow_path(
    value: object, steps: Sequence[str], context: _Context
) -> Iterator[tuple[object, _Context]]:
    """Each value at the path, with the `../key` and `../NAME` values of each `*` on the way."""
    if not steps:
        yield value, context
        return
    step, *rest = steps
    if step != "*":
        for child in json_paths.find(value, step):
            yield from _follow_path(child, rest, context)
        return
    keys = value if isinstance(value, dict) else repeat("")
    for key, child in zip(keys, json_paths.find(value, step), strict=False):
        passed = {"key": key} if key else {}
        if rest and isinstance(child, dict):
            plain = (pair for pair in child.items() if not isinstance(pair[1], dict | list))
            passed |= _flatten(dict(plain))
        further = {f"../{name}": text for name, text in context.items()}
        yield from _follow_path(
            child, rest, further | {f"../{n}": text for n, text in passed.items()}
        )


def _has_records(items: list[object]) -> bool:
    """False for a list of plain values, such as the coordinates beside an API's rows."""
    return any(isinstance(item, dict | list) for item in items)


def _flatten(item: object, prefix: str = "") -> dict[str, str]:
    if not isinstance(item, dict):
        values = item if isinstance(item, list) else [item]
        item = {str(number): value for number, value in enumerate(values, 1)}
    flat = {}
    for key, value in item.items():
        if isinstance(value, str):
            flat[prefix + key] = value
        elif isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = json_paths.text(value)
    return flat


def _list_paths(value: object, path: tuple[str, ...]) -> Iterator[str]:
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield ".".join(path)
        if isinstance(value[0], dict):
            yield from _list_paths(value[0], (*path, "*"))
    elif isinstance(value, dict):
        kinds = set(map(type, value.values()))
        if len(value) > 1 and (kinds == {dict} or (kinds == {list} and _are_alike(value.values()))):
            yield ".".join((*path, "*"))
        for key, child in list(value.items())[:_MAX_KEYS]:
            yield from _list_paths(child, (*path, key))


def _are_alike(lists: Iterable[list[object]]) -> bool:
    """False if one list has none of the others' keys, as with the links beside an API's rows."""
    keys = [set(items[0]) for items in lists if items and isinstance(items[0], dict)]
    return not keys or bool(set.intersection(*keys))


def _scalars(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """The path and the text of each value that is not inside a list."""
    if isinstance(value, str):
        yield ".".join(path), value
    elif isinstance(value, dict) and len(path) < _MAX_DEPTH:
        for key, child in list(value.items())[:_MAX_KEYS]:
            yield from _scalars(child, (*path, key))
