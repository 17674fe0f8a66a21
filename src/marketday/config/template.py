"""Text with `{placeholders}` and `${VARIABLES}`, as a definition's requests are written."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date

Value = str | int | date | None
"""None is a bound left open, such as `{from}` on a first crawl."""

_HOLE = re.compile(r"\$\{(?P<variable>\w+)\}|\{(?P<name>[A-Za-z_]\w*)(?::(?P<format>%[^}]*))?\}")
_ROC_EPOCH = 1911


def placeholders(template: object) -> set[str]:
    return {hole["name"] for hole in _holes(template) if hole["name"]}


def variables(template: object) -> set[str]:
    return {hole["variable"] for hole in _holes(template) if hole["variable"]}


def fill(template: str, values: Mapping[str, Value], quote: Callable[[str], str] = str) -> str:
    """Fill every hole in one pass, so that a site's text is never itself read as a template."""

    def text(hole: re.Match[str]) -> str:
        if hole["variable"]:
            return secret_placeholder(hole["variable"])
        value = values.get(hole["name"])
        if isinstance(value, date):
            return quote(_format_date(value, hole["format"] or "%Y-%m-%d"))
        return quote("" if value is None else str(value))

    return _HOLE.sub(text, template) if "{" in template else template


def secret_placeholder(variable: str) -> str:
    """What takes a key's place until the request is sent. It needs no escaping anywhere."""
    return f"SECRET.{variable}.HIDDEN"


def _format_date(day: date, format: str) -> str:
    """strftime, plus unpadded `%-m` and `%-d` (which Windows lacks) and Taiwan's year, `%K`."""
    for directive, number in (("%-m", day.month), ("%-d", day.day), ("%K", day.year - _ROC_EPOCH)):
        format = format.replace(directive, str(number))
    return re.sub("%.", lambda directive: day.strftime(directive[0]), format)


def _holes(template: object) -> Iterator[re.Match[str]]:
    if isinstance(template, str):
        yield from _HOLE.finditer(template)
    elif isinstance(template, Mapping):
        yield from _holes(list(template.values()))
    elif isinstance(template, list | tuple):
        for item in template:
            yield from _holes(item)
