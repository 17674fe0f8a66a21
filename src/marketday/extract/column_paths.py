"""Reads each header of a cross-tabulation: its date, its unit, its name and its cells' role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import get_args

from marketday.clean import find_dates, unit_in
from marketday.errors import Cause, PageError
from marketday.extract import patterns
from marketday.extract.cell_kinds import is_year
from marketday.extract.columns import Columns
from marketday.extract.grid import header_key
from marketday.extract.partial_dates import is_bare
from marketday.extract.table_spec import Across, TableSpec, ValueRole

PRICE_ROLES = frozenset({"low", "avg", "high", "range"})
QUOTE_ROLES = PRICE_ROLES | {"volume"}

_LOWER, _UPPER = "a-zß-öø-ÿа-яё", "A-ZÀ-ÖØ-ÞА-ЯЁ"
_WORD_EDGE = rf"(?!(?<=[{_LOWER}])[{_LOWER}]|(?<=[{_UPPER}])[{_LOWER}{_UPPER}])"
"""Fails inside a word. Scripts without case often have no spaces, so there any place will do."""
_EMPTY_BRACKETS = re.compile(r"[(\[（][\W_]*[)\]）]")
_MARKS = " ,:;_/|*†-–.：，"


@dataclass(frozen=True, slots=True)
class ColumnPath:
    """What a column's header says."""

    index: int
    role: ValueRole | None = None
    """None if no word gives one."""
    name: str = ""
    """The value of `across.field`."""
    date: str = ""
    """As written. It may have no year."""
    spec: str = ""
    unit: str = ""


def read_paths(columns: Columns, across: Across, table: TableSpec) -> list[ColumnPath]:
    """A path for each column of the cross-tabulation."""
    chosen = set(map(header_key, across.columns))
    if missing := [name for name in across.columns if header_key(name) not in columns.keys]:
        raise PageError(
            f'has no column "{missing[0]}" for table.across', cause=Cause.CHANGED_LAYOUT
        )
    excluded = {"", *map(header_key, (*table.extra, *table.ignore))}
    names = columns.header
    names = patterns.captured_in_each(across.pattern, names) if across.pattern else names
    paths = [
        parse_header(place, name, across, table.date_format)
        for place, (name, key) in enumerate(zip(names, columns.keys, strict=True))
        if name and place not in columns.used and (key in chosen if chosen else key not in excluded)
    ]
    paths = [replace(path, role=_final_role(path, across)) for path in paths]
    if not any(path.role in PRICE_ROLES for path in paths):
        raise PageError("has no columns for table.across", cause=Cause.CHANGED_LAYOUT)
    return paths


def parse_header(index: int, header: str, across: Across, format: str | None) -> ColumnPath:
    if not across.splits_headers:
        return ColumnPath(index, name=header)
    rest, day, unit = " ".join(header.split()), "", ""
    if across.dates:
        rest, day = take_date(rest, format)
    if across.units:
        rest, unit = take_unit(rest)
    roles = {phrase: role for role, phrases in across.roles.items() for phrase in phrases}
    words = _phrase_pattern((*roles, *across.spec, *across.drop))
    found = {header_key(word): word for word in words.findall(rest)}
    spec = " ".join(word for word in across.spec if header_key(word) in found)
    return ColumnPath(
        index, _first_role(roles, found), tidy_name(words.sub(" ", rest)), day, spec, unit
    )


def row_role(label: str, across: Across) -> ValueRole | None:
    """The role that a cell of `across.rows` gives to its row."""
    return parse_header(0, label, across, None).role


def take_date(header: str, format: str | None) -> tuple[str, str]:
    """The header without its dates, and the last of them, which is the nearest to the cells."""
    if is_bare(header):
        return "", header
    dates = [*find_dates(header, format)]
    rest = _without(header, [(found.start, found.end) for found in dates])
    day = header[dates[-1].start : dates[-1].end] if dates else ""
    years = [word for word in re.finditer(r"[^\s()]+", rest) if is_year(word[0])]
    if years and not (dates and dates[-1].has_year):  # as in "2024" above "Average of 3 May"
        return _without(rest, [year.span() for year in years]), f"{day} {years[-1][0]}".strip()
    return rest, day


def take_unit(header: str) -> tuple[str, str]:
    """The header without its unit, and that unit."""
    span = unit_in(header)
    return (_without(header, [span]), header[slice(*span)]) if span else (header, "")


def tidy_name(text: str) -> str:
    """What is left of a header, without the marks that stood beside its other parts."""
    name = " ".join(_EMPTY_BRACKETS.sub(" ", text).split()).strip(_MARKS)
    return name if any(map(str.isalpha, name)) else ""


def _without(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in reversed(spans):
        text = f"{text[:start]}\t{text[end:]}"
    return text


def _final_role(path: ColumnPath, across: Across) -> ValueRole:
    """A price needs a name if the layout expects one, and must have no unknown words if not."""
    role = path.role or across.value
    return "other" if role in PRICE_ROLES and bool(path.name) != bool(across.field) else role


def _first_role(roles: Mapping[str, ValueRole], found: Iterable[str]) -> ValueRole | None:
    named = {role for phrase, role in roles.items() if header_key(phrase) in found}
    return next((role for role in get_args(ValueRole) if role in named), None)


@lru_cache(maxsize=64)
def _phrase_pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(phrases, key=len, reverse=True)
    choices = "|".join(r"\s*".join(map(re.escape, phrase.split())) for phrase in longest_first)
    return re.compile(f"{_WORD_EDGE}(?i:{choices or '(?!)'}){_WORD_EDGE}")
