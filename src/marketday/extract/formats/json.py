"""JSON, JSONP and JSON Lines."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat, zip_longest

from marketday.errors import Cause, PageError
from marketday.extract import json_paths
from marketday.extract.formats import json_headers
from marketday.extract.formats.base import Candidate, OutsideText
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
        return bool(re.match(r"""\{\s*["}]|\[\s*[\[\]{"]""", head[json_paths.start(head) :]))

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
        rows = [(item, context) for items, context in lists for item in items]
        if table.header_at and rows:
            return [_with_names(rows, json_headers.read(body, table.header_at))]
        return [to_grid([{**_flatten(item), **context} for item, context in rows])]

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        lists = dict(_lists(body.json))
        headers = {path: names for path in lists if (names := json_headers.find(path, lists))}
        not_tables = {names.path for names in headers.values()}
        for candidate in super().candidates(body):
            path = str(candidate.settings.get("at", ""))
            if names := headers.get(path.replace("*", "0")):  # a * over a list of one object
                yield self._with_header(body, candidate, names.header_at)
            elif not any(_includes(path, other) for other in not_tables):
                yield candidate

    def _with_header(self, body: ResponseBody, rows: Candidate, header_at: str) -> Candidate:
        settings = {**rows.settings, "header_at": header_at}
        try:
            (grid,) = self.read(body, TableSpec.model_validate(settings))
        except PageError:  # the names do not fit every row
            return rows
        return Candidate(grid, settings)

    def record_paths(self, body: ResponseBody) -> Iterable[str]:
        return dict.fromkeys(_list_paths(body.json, ()))

    def outside_texts(self, body: ResponseBody) -> Iterator[OutsideText]:
        found = sorted(_scalars(body.json), key=lambda pair: "0" in pair[0].split("."))
        for path, text in found:  # those inside a list come last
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


def _with_names(rows: Sequence[tuple[object, _Context]], names: Sequence[str]) -> Grid:
    grid = to_grid(
        [{**_flatten(json_headers.row_texts(row, names)), **context} for row, context in rows]
    )
    header = [name or key for key, name in zip_longest(grid.header, names)]
    return grid._replace(header=header)


def _includes(pattern: str, path: str) -> bool:
    """Whether `pattern` leads to `path` or into it."""
    wanted, steps = json_paths.steps(pattern), json_paths.steps(path)
    pairs = zip(wanted, steps, strict=False)
    return len(wanted) >= len(steps) and all(one in ("*", step) for one, step in pairs)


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
    if isinstance(value, list) and _is_envelope(value):
        yield from _list_paths(value[1], (*path, "1"))
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield ".".join(path)
        if isinstance(value[0], dict):
            yield from _list_paths(value[0], (*path, "*"))
    elif isinstance(value, dict):
        kinds = set(map(type, value.values()))
        if len(value) > 1 and (kinds == {dict} or (kinds == {list} and _are_alike(value.values()))):
            yield ".".join((*path, "*"))
        for key, child in list(value.items())[:_MAX_KEYS]:
            yield from _list_paths(child, (*path, key))


def _is_envelope(items: list[object]) -> bool:
    """Whether it is `[{metadata}, [rows]]`."""
    match items:
        case [dict(), [dict() | list(), *_]]:
            return True
    return False


def _are_alike(lists: Iterable[list[object]]) -> bool:
    """False if one list has none of the others' keys, as with the links beside an API's rows."""
    keys = [set(items[0]) for items in lists if items and isinstance(items[0], dict)]
    return not keys or bool(set.intersection(*keys))


def _scalars(root: object) -> Iterator[tuple[str, str]]:
    return ((path, value) for path, value in _single_values(root) if isinstance(value, str))


def _lists(root: object) -> Iterator[tuple[str, list[object]]]:
    return ((path, value) for path, value in _single_values(root) if isinstance(value, list))


def _single_values(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, object]]:
    """The path of each value that is not inside one of several rows, and that value."""
    yield ".".join(path), value
    if len(path) >= _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for key, child in list(value.items())[:_MAX_KEYS]:
            yield from _single_values(child, (*path, key))
    elif isinstance(value, list) and (_is_envelope(value) or [*map(type, value[:2])] == [dict]):
        yield from _single_values(value[0], (*path, "0"))
