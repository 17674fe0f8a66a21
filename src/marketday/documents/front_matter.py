"""Validates the nine fields of the front matter.

A message names the field but never quotes its value, which could be private.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from difflib import get_close_matches
from urllib.parse import unquote

_SURROGATE = re.compile("[\ud800-\udfff]")  # valid as a JSON escape, but not in UTF-8
_DOC_ID = re.compile("[a-z0-9-]+")
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_URL = re.compile(r"/articles/[^\s?#]+(?<!/)\.html")
_UNSAFE_PATH = re.compile(r"\.\.|//|/\./|[\\\x00-\x1f\x7f]")
_MAX_KEY_LENGTH = 40


def _is_text(value: object) -> bool:
    return isinstance(value, str) and (value.isascii() or not _SURROGATE.search(value))


def _is_nonblank_text(value: object) -> bool:
    return _is_text(value) and bool(str(value).strip())


def _is_text_list(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_doc_id(value: object) -> bool:
    return isinstance(value, str) and bool(_DOC_ID.fullmatch(value))


def _is_url(value: object) -> bool:
    url = str(value)
    return _is_text(value) and bool(_URL.fullmatch(url)) and not _UNSAFE_PATH.search(unquote(url))


def _is_revision(value: object) -> bool:
    return type(value) is int and 1 <= value < 2**63  # `isinstance` would accept True


def _is_date(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(_DATE.fullmatch(value) and date.fromisoformat(value))
    except ValueError:
        return False


_RULES: dict[str, tuple[Callable[[object], bool], str]] = {
    "doc_id": (_is_doc_id, "lower-case letters, digits and hyphens only"),
    "title": (_is_nonblank_text, "non-empty text"),
    "url": (_is_url, 'a path such as "/articles/name.html", with no host, query, space or ".."'),
    "section": (_is_nonblank_text, "non-empty text"),
    "tags": (_is_text_list, 'a list of strings, such as ["a", "b"] or []'),
    "identifiers": (_is_text_list, 'a list of strings, such as ["a", "b"] or []'),
    "visibility": (lambda value: value in ("public", "internal"), '"public" or "internal"'),
    "revision": (_is_revision, "an integer of 1 or more, without quotes"),
    "modified": (_is_date, 'a valid date, such as "2024-06-30"'),
}


def find_problems(front: Mapping[str, object]) -> Iterator[str]:
    for name, (is_valid, rule) in _RULES.items():
        if name not in front:
            yield f"{name}: is missing. It must be {rule}."
        elif not is_valid(front[name]):
            yield f"{name}: must be {rule}."
    for name in front:
        if name not in _RULES:
            nearest = get_close_matches(name, _RULES, n=1)
            fix = f'Did you mean "{nearest[0]}"?' if nearest else "Remove it."
            yield f"{printable_key(name)}: is not a field of a document. {fix}"


def valid_fields(front: Mapping[str, object]) -> dict[str, object]:
    return {name: v for name, v in front.items() if name in _RULES and _RULES[name][0](v)}


def unique_values(valid: Mapping[str, object]) -> dict[str, str]:
    """The values that no other document may have. URLs are compared after unescaping."""
    return {name: unquote(str(valid[name])) for name in ("doc_id", "url") if name in valid}


def printable_key(name: str) -> str:
    """The key, shortened to fit on one line of a message."""
    return ("".join(name.splitlines()) or '""')[:_MAX_KEY_LENGTH]
