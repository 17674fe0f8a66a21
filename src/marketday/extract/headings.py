"""Headings: rows with one cell, which give a field to the rows below them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from marketday.clean import is_unit, unit_in
from marketday.clean.units import is_package
from marketday.extract.grid import Emphasis, Line, header_key, lone_cell
from marketday.extract.table_spec import TableSpec

BULLETS = "*-–•·>"
_AFTER_LABEL = re.compile(r"[:：]\s*(?=\S)")
_NOTE_MARK = r"\*+|[†‡]"
_NOTE = re.compile(rf"(?m)^\(?({_NOTE_MARK})\)?[ :=-]*(?:(?i:prices?|sold) )?(.{{2,30}}?)[.\s]*$")


class Headings(NamedTuple):
    """The headings' rows, and what they give to each data row."""

    lines: Sequence[Line] = ()
    groups: Sequence[str] = ()
    products: Sequence[str] = ()
    units: Sequence[str] = ()


def find_headings(lines: Sequence[Line]) -> dict[int, str]:
    """By row. Where some lone cells are bold, the others are products that have no price."""
    lone = {n: text for n, line in enumerate(lines) if (text := lone_cell(line))}
    return {n: text for n, text in lone.items() if isinstance(text, Emphasis)} or lone


def read_headings(
    lines: Sequence[Line], above: Sequence[Line], table: TableSpec
) -> tuple[Sequence[Line], Headings]:
    """The data rows and their headings. The first heading may be just above the header."""
    if not table.groups:
        return lines, Headings()
    headings = find_headings(lines)
    names = _without_shared_label(headings)
    state = ((lone_cell(above[-1]) if above else None) or "", "", "")
    if table.groups == "region":  # it is a part of a market's identity, even if there is only one
        names = {n: without_label(text) for n, text in headings.items()}
        state = without_label(state[0]), "", ""
    rows, states, stacked = [], [], list[str]()
    first, is_skipped = "", False
    for n, line in enumerate(lines):
        if n in headings:
            stacked.append(names[n])
            continue
        name = next(filter(None, line), "")
        if stacked:
            is_skipped = header_key(stacked[-1]) in map(header_key, table.skip_groups)
            state, stacked, first = _apply(stacked, state[0], table), [], name
        elif state[1] and ends_varieties(name, first):
            state = state[0], "", ""
        if not is_skipped:
            rows.append(line)
            states.append(state)
    return rows, Headings([lines[n] for n in headings], *zip(*states, strict=True))


def ends_varieties(name: str, first: str) -> bool:
    """Whether the name is in bold type, or lacks a bullet, unlike the first of the varieties."""
    is_bolder = isinstance(name, Emphasis) and not isinstance(first, Emphasis)
    return is_bolder or bool(bullet_of(first) and not bullet_of(name))


def bullet_of(name: str) -> str:
    """The mark before a variety, as in "- Red"."""
    return name[0] if name.startswith(tuple(BULLETS)) else ""


def note_units(text: str) -> dict[str, str]:
    """By its mark, the unit in each footnote such as "* per piece"."""
    notes = (match.groups() for match in _NOTE.finditer(text))
    return {mark: unit for mark, unit in notes if is_per_unit(unit) and is_unit(unit)}


def note_mark(name: str) -> str:
    return match[0] if (match := re.search(_NOTE_MARK, name)) else ""


def split_unit(text: str) -> tuple[str, str]:
    """ "Rice (Rs/kg)" gives "Rice" and "Rs/kg"."""
    if not (span := unit_in(text)):
        return text, ""
    start, end = span
    brackets = (m.span() for m in re.finditer(r"[(\[（][^()]*[)\]）]", text))
    left, right = next(((a, b) for a, b in brackets if a < start and end <= b), span)
    whole = text[left:right].strip("()[]（） ")
    unit = whole if is_unit(whole) else text[start:end]
    return f"{text[:left].rstrip(' ,')} {text[right:].lstrip()}".strip(), unit


def is_per_unit(unit: str) -> bool:
    """Whether it is what the price is for. "5 kg" or "box" may only be the package."""
    is_single = re.fullmatch(r"(?:1 ?)?\D+", unit) and not is_package(unit)
    return bool(is_single or re.search(r"(?i)^(?:per|l[ae]s?|por)\b|^[每元]|^each|^\D+/", unit))


def without_label(text: str) -> str:
    return _AFTER_LABEL.split(text, maxsplit=1)[-1]


def _without_shared_label(headings: Mapping[int, str]) -> Mapping[int, str]:
    """Removes a label such as "Market:", if several headings have it and no other."""
    parts = {n: _AFTER_LABEL.split(text, maxsplit=1) for n, text in headings.items()}
    labels = [pieces[0] for pieces in parts.values() if len(pieces) > 1]
    is_label = len(labels) > 1 and len(set(labels)) == 1
    return {n: pieces[-1] for n, pieces in parts.items()} if is_label else headings


def _apply(stacked: Sequence[str], group: str, table: TableSpec) -> tuple[str, str, str]:
    """The group, the product and the unit after some headings that follow each other."""
    parts = [split_unit(text) if table.heading_units else (text, "") for text in stacked[-2:]]
    *upper, name = (name for name, _ in parts)
    unit = parts[-1][1] or parts[0][1]
    if header_key(name) in map(header_key, table.categories):
        return name, "", unit
    if table.varieties is True:
        return upper[0] if upper else group, name, unit
    if header_key(name) in map(header_key, table.varieties or ()):
        return upper[0] if upper else "", name, unit
    return name, "", unit
