"""Templates with `{placeholders}` and `${VARIABLES}`, as used in a definition's requests."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta

Value = str | int | date | None
"""None means no value, such as `{from}` on a first crawl, which has no start date."""

_FIELD = re.compile(
    r"\$\{(?P<variable>\w+)\}"
    r"|\{(?P<name>[A-Za-z_]\w*)(?P<days>[+-]\d{1,3})?(?::(?P<format>%[^}]*?))?(?P<number>\|number)?\}"
)
_DIRECTIVE = re.compile(r"%(?P<seconds>[+-]\d{1,6})?s|%-?.")
_NUMBER_FORMAT = re.compile(r"%0\dd")
_UNIX_EPOCH = date(1970, 1, 1)
YEAR_OFFSETS = {"%K": -1911, "%E": 543}
"""The year in Taiwan's calendar, and in the Buddhist calendar of Thailand."""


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
            day = value + timedelta(days=int(match["days"] or 0))
            return quote(format_date(day, match["format"] or "%Y-%m-%d"))
        if isinstance(value, int) and _NUMBER_FORMAT.fullmatch(match["format"] or ""):
            return quote(match["format"] % value)
        return quote("" if value is None else str(value))

    return _FIELD.sub(text, template) if "{" in template else template


def fill_json(template: str, values: Mapping[str, Value]) -> str | int:
    """A lone placeholder gives a number if it ends in `|number`, or is a plain count."""
    text, field = fill(template, values), _FIELD.fullmatch(template)
    if not field or not re.fullmatch(r"-?[0-9]{1,30}", text):
        return text
    is_count = isinstance(values.get(field["name"]), int) and not field["format"]
    return int(text) if is_count or field["number"] else text


def map_literals(template: str, change: Callable[[str], str]) -> str:
    """Apply `change` to the text between the placeholders."""
    parts, end = [], 0
    for field in _FIELD.finditer(template):
        parts += [change(template[end : field.start()]), field[0]]
        end = field.end()
    return "".join([*parts, change(template[end:])])


def secret_placeholder(variable: str) -> str:
    """The text used in place of a key until the request is sent. It never needs escaping."""
    return f"SECRET.{variable}.HIDDEN"


def format_date(day: date, format: str) -> str:
    """strftime, plus other calendars' years, and `%-m`, `%-d` and `%s`, which Windows lacks."""
    own = {"%-m": day.month, "%-d": day.day}
    own |= {directive: day.year + offset for directive, offset in YEAR_OFFSETS.items()}

    def text(directive: re.Match[str]) -> str:
        if directive[0].endswith("s"):
            return str(int((day - _UNIX_EPOCH).total_seconds()) + int(directive["seconds"] or 0))
        return str(own.get(directive[0]) or day.strftime(directive[0]))

    return _DIRECTIVE.sub(text, format)


def _find_fields(template: object) -> Iterator[re.Match[str]]:
    if isinstance(template, str):
        yield from _FIELD.finditer(template)
    elif isinstance(template, Mapping):
        yield from _find_fields(list(template.values()))
    elif isinstance(template, list | tuple):
        for item in template:
            yield from _find_fields(item)
