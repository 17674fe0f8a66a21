"""Templates with `{placeholders}` and `${VARIABLES}`, as used in a definition's requests."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date

Value = str | int | date | None
"""None means no value, such as `{from}` on a first crawl, which has no start date."""

_FIELD = re.compile(r"\$\{(?P<variable>\w+)\}|\{(?P<name>[A-Za-z_]\w*)(?::(?P<format>%[^}]*))?\}")
_ROC_EPOCH = 1911


def placeholders(template: object) -> set[str]:
    return {match["name"] for match in _find_fields(template) if match["name"]}


def variables(template: object) -> set[str]:
    return {match["variable"] for match in _find_fields(template) if match["variable"]}


def fill(template: str, values: Mapping[str, Value], quote: Callable[[str], str] = str) -> str:
    """Fill the template in one pass, so that text from a site is never read as a template."""

    def text(match: re.Match[str]) -> str:
        if match["variable"]:
            return secret_placeholder(match["variable"])
        value = values.get(match["name"])
        if isinstance(value, date):
            return quote(_format_date(value, match["format"] or "%Y-%m-%d"))
        return quote("" if value is None else str(value))

    return _FIELD.sub(text, template) if "{" in template else template


def secret_placeholder(variable: str) -> str:
    """The text used in place of a key until the request is sent. It never needs escaping."""
    return f"SECRET.{variable}.HIDDEN"


def _format_date(day: date, format: str) -> str:
    """strftime, plus unpadded `%-m` and `%-d` (which Windows lacks) and Taiwan's year, `%K`."""
    for directive, number in (("%-m", day.month), ("%-d", day.day), ("%K", day.year - _ROC_EPOCH)):
        format = format.replace(directive, str(number))
    return re.sub("%.", lambda directive: day.strftime(directive[0]), format)


def _find_fields(template: object) -> Iterator[re.Match[str]]:
    if isinstance(template, str):
        yield from _FIELD.finditer(template)
    elif isinstance(template, Mapping):
        yield from _find_fields(list(template.values()))
    elif isinstance(template, list | tuple):
        for item in template:
            yield from _find_fields(item)
