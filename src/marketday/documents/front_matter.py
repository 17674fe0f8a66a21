"""The nine fields of the front matter. A complaint names its field, and never quotes a value."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from difflib import get_close_matches
from urllib.parse import unquote

_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can escape one, and UTF-8 cannot hold it
_DOC_ID = re.compile("[a-z0-9-]+")
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_URL = re.compile(r"/articles/[^\s?#]+(?<!/)\.html")
_ASTRAY = re.compile(r"\.\.|//|/\./|[\\\x00-\x1f\x7f]")
_MAX_NAME_LENGTH = 40


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not _SURROGATE.search(value)


def _is_filled(value: object) -> bool:
    return _is_text(value) and bool(str(value).strip())


def _is_list(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_doc_id(value: object) -> bool:
    return isinstance(value, str) and bool(_DOC_ID.fullmatch(value))


def _is_url(value: object) -> bool:
    url = str(value)
    return _is_text(value) and bool(_URL.fullmatch(url)) and not _ASTRAY.search(unquote(url))


def _is_revision(value: object) -> bool:
    return type(value) is int and 1 <= value < 2**63  # to `isinstance`, true is a number


def _is_date(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(_DATE.fullmatch(value) and date.fromisoformat(value))
    except ValueError:
        return False


_RULES: dict[str, tuple[Callable[[object], bool], str]] = {
    "doc_id": (_is_doc_id, "text of lower-case letters, digits and hyphens"),
    "title": (_is_filled, "text, and not empty"),
    "url": (_is_url, 'a path such as "/articles/name.html", with no host, query, space or ".."'),
    "section": (_is_filled, "text, and not empty"),
    "tags": (_is_list, 'a list of text, such as ["a", "b"] or []'),
    "identifiers": (_is_list, 'a list of text, such as ["a", "b"] or []'),
    "visibility": (lambda value: value in ("public", "internal"), '"public" or "internal"'),
    "revision": (_is_revision, "a whole number from 1, without quotes"),
    "modified": (_is_date, 'a date of the calendar, such as "2024-06-30"'),
}


def complaints(front: Mapping[str, object]) -> Iterator[str]:
    for name, (is_valid, rule) in _RULES.items():
        if name not in front:
            yield f"{name}: is missing. It is {rule}."
        elif not is_valid(front[name]):
            yield f"{name}: must be {rule}."
    for name in front:
        if name not in _RULES:
            nearest = get_close_matches(name, _RULES, n=1)
            fix = f'Did you mean "{nearest[0]}"?' if nearest else "Remove it."
            yield f"{label(name)}: is not a field of a document. {fix}"


def claims(front: Mapping[str, object]) -> dict[str, str]:
    """The valid values that no other document may have. A url is one however it is escaped."""
    unique = (name for name in ("doc_id", "url") if _RULES[name][0](front.get(name)))
    return {name: unquote(str(front[name])) for name in unique}


def label(name: str) -> str:
    """A key on one short line."""
    return ("".join(name.splitlines()) or '""')[:_MAX_NAME_LENGTH]
