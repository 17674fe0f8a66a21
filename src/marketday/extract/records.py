"""Rows that name their own cells: those of a JSON list, of XML, and of a pattern's matches."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat

from marketday.extract import json_paths, patterns
from marketday.extract.document import Document
from marketday.extract.formats import xml
from marketday.extract.grid import Grid, check_shape
from marketday.extract.layout import Table

_Context = Mapping[str, str]


def read_json(document: Document, table: Table) -> list[Grid]:
    found = [*_reach(document.json, json_paths.steps(table.at), {})]
    if found and table.at.endswith("*") and all(isinstance(value, dict) for value, _ in found):
        found = [([value], context) for value, context in found]
    lists = [(value, context) for value, context in found if isinstance(value, list)]
    if not found or len(lists) < len(found):
        raise document.lacks(f'list at "{table.at}"' if table.at else "JSON list")
    return [_grid([{**_flat(item), **context} for items, context in lists for item in items])]


def read_xml(document: Document, table: Table) -> list[Grid]:
    if not re.match(r"\s*<(?!html|!doctype html)", document.text, re.IGNORECASE):
        raise document.lacks("XML")
    root = xml.parse(document.text)
    steps = [step.rpartition(":")[2] for step in table.at.split("/") if step]
    found = xml.records(root, steps)
    if not found and not (steps[:-1] and xml.records(root, steps[:-1])):
        raise document.lacks(f'elements at "{table.at}"')
    return [_grid(found)]


def read_matches(document: Document, table: Table) -> list[Grid]:
    matches = [match.groupdict("") for match in patterns.all_in(table.at, [document.text])]
    if not matches:
        raise document.lacks("text that matches table.at")
    document.check_page_ends()
    return [_grid([{name: text.strip() for name, text in match.items()} for match in matches])]


def _grid(records: Sequence[Mapping[str, str]]) -> Grid:
    header = list(dict.fromkeys(chain.from_iterable(records)))
    check_shape(records, len(header))
    return Grid(header, [[*map(record.get, header, repeat(""))] for record in records])


def _reach(
    value: object, steps: Sequence[str], context: _Context
) -> Iterator[tuple[object, _Context]]:
    """What a path leads to, with what each `*` on the way passed: `../key` and `../NAME`."""
    if not steps:
        yield value, context
        return
    step, *rest = steps
    if step != "*":
        for child in json_paths.find(value, step):
            yield from _reach(child, rest, context)
        return
    keys = value if isinstance(value, dict) else repeat("")
    for key, child in zip(keys, json_paths.find(value, step), strict=False):
        passed = {"key": key} if key else {}
        if rest and isinstance(child, dict):
            plain = (pair for pair in child.items() if not isinstance(pair[1], dict | list))
            passed |= _flat(dict(plain))
        further = {f"../{name}": text for name, text in context.items()}
        yield from _reach(child, rest, further | {f"../{n}": text for n, text in passed.items()})


def _flat(item: object, prefix: str = "") -> dict[str, str]:
    if not isinstance(item, dict):
        values = item if isinstance(item, list) else [item]
        item = {str(number): value for number, value in enumerate(values, 1)}
    flat = {}
    for key, value in item.items():
        if isinstance(value, str):
            flat[prefix + key] = value
        elif isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = json_paths.text(value)
    return flat
