"""Finds the parts of its date that a request repeats, such as the folders in `/2024/03/`."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from marketday.clean import parse_date
from marketday.config.template import format_date
from marketday.infer_source.dates import words
from marketday.infer_source.request_fields import Field, fields_of, with_values
from marketday.sources import RequestTemplate

_YEARS = ("%Y", "%E")
_MONTH_NAMES = ("%B", "%b")
_MONTHS = ("%m", "%-m")
_DAYS = ("%d", "%-d")
_MONTHS_OF_YEARS = tuple(
    mark.join(order)
    for month in ("%m", *_MONTH_NAMES)
    for order in (("%Y", month), (month, "%Y"))
    for mark in ("", "-", "_")
)
_FORMATS_BY_PART = {"year": (*_YEARS, "%K", "%y"), "month": (*_MONTHS, *_MONTH_NAMES), "day": _DAYS}


def with_repeated_parts(request: RequestTemplate, day: date) -> RequestTemplate:
    """`request` has placeholders for its date, which was `day`. Its other parts get `{date}`."""
    texts = {
        field: _in_parameter(field, day) if field.name else "/".join(_in_path(field.text, day))
        for field in fields_of(request)
    }
    return with_values(request, {f: text for f, text in texts.items() if text != f.text})


def fixed_month(request: RequestTemplate, day: date | None) -> str | None:
    """A name of that day's month that the request still spells out, such as "marzo"."""
    for field in fields_of(request) if day else ():
        is_month = not field.name or words.PARTS["month"].search(words.split(field.name))
        for text in filter(str.isalpha, field.text.split("/")) if is_month else ():
            if day and parse_date(f"{day.day} {text} {day.year}", None) == day:
                return text
    return None


def _in_parameter(field: Field, day: date) -> str:
    name = words.split(field.name)
    named = (
        formats for part, formats in _FORMATS_BY_PART.items() if words.PARTS[part].search(name)
    )
    formats = [format for formats in named for format in formats]
    return _placeholder(field.text, day, [*formats, *_MONTHS_OF_YEARS] if formats else ())


def _in_path(path: str, day: date) -> Iterator[str]:
    """A small number counts only after the larger part, because it may be an id or a version."""
    following: tuple[str, ...] = ()
    for segment in path.split("/"):
        text = _placeholder(segment, day, (*following, *_YEARS, *_MONTH_NAMES, *_MONTHS_OF_YEARS))
        has_month = re.search("%-?[mbB]", text)
        following = () if text == segment else _DAYS if has_month else _MONTHS
        yield text


def _placeholder(text: str, day: date, formats: Iterable[str]) -> str:
    """The text itself, if none of the formats gives it."""
    return next((f"{{date:{f}}}" for f in formats if format_date(day, f) == text), text)
