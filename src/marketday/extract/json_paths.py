"""Paths into JSON: keys joined by dots, a number for a list's item, and `*` for every item."""

import json
import re

from marketday.extract import nesting
from marketday.extract.grid import Numeral

# Numbers stay as they were written: a float would round a price.
_DECODER = json.JSONDecoder(parse_float=Numeral, parse_int=str, parse_constant=str, strict=False)
_NESTING = (dict, list)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f]..)|\\.")
_SCRIPT_START = re.compile(
    r"\s*+(?:(?:/\*[^*]*+\*/|//[^\n]*+\n)\s*+)*+"
    r"(?:typeof [\w$.]+ ===? .function. && |(?:var|let|const)\s++)?"
    r"[A-Za-z_$][\w$.]*+\s*+(?:(?P<call>\()|=)\s*+(?=[{\[])"
)


def start(text: str) -> int:
    """Where the JSON starts in JSONP, `callback({…});`, or in `var x = {…};`. Otherwise 0."""
    script = _SCRIPT_START.match(text)
    return script.end() if script else 0


def without_script(text: str) -> str:
    """The JSON in JSONP. A call that is not closed is returned as it is."""
    if not (script := _SCRIPT_START.match(text)):
        return text
    inner = text[script.end() :].rstrip("; \t\r\n")
    if not script["call"]:
        return inner
    return inner[:-1].rstrip() if inner.endswith(")") else text


def parse(text: str) -> object:
    """Parses JSON, JSONP, or JSON Lines as a list. Raises ValueError if it is none of them."""
    try:
        value = _decode(without_script(text))
    except RecursionError:
        raise nesting.too_deep_error("JSON") from None
    nesting.check_tree(value, _containers, "JSON")
    return value


def _containers(parents: list[object]) -> list[object]:
    items = (p.values() if isinstance(p, dict) else p for p in parents if isinstance(p, _NESTING))
    return [child for children in items for child in children if isinstance(child, _NESTING)]


def _decode(text: str) -> object:
    if _SURROGATE.search(text):  # half of a pair is valid JSON, but cannot be stored as UTF-8
        text = _ESCAPE.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], text)
    text = text.strip(" \t\r\n")
    value, end = _DECODER.raw_decode(text)
    if end == len(text):
        return value
    if not isinstance(value, dict):
        raise ValueError("text after the JSON value")
    return [_DECODER.decode(line) for line in text.split("\n") if line.strip()]


def steps(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path.removeprefix("$"))


def find(value: object, path: str) -> list[object]:
    found = [value]
    for step in steps(path):
        found = [child for parent in found for child in _children(parent, step)]
    return found


def text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _children(parent: object, step: str) -> list[object]:
    if isinstance(parent, dict):
        return list(parent.values()) if step == "*" else [parent[step]] if step in parent else []
    if isinstance(parent, list):
        return parent if step == "*" else parent[int(step) :][:1] if step.isdecimal() else []
    return []
