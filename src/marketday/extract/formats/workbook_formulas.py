"""Finds the formulas of an xlsx file that have no saved value.

A program that writes a workbook does not calculate it. Excel does that when it opens the file, so
the user sees numbers in cells that are empty in the file.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from zipfile import ZipFile

from marketday.extract.formats import office, workbook_size

_HAS_FORMULA = re.compile(rb"[<:]f[ >/]")
_FORMULA_CELL = re.compile(
    rb"""<(?:\w+:)?c(?=[^<>]*\br=["'](?P<column>[A-Z]{1,3})(?P<row>\d{1,7})["'])"""
    rb"(?P<attributes> [^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*"
    rb"(?:<(?:\w+:)?v\b[^<>]*>(?P<value>[^<]*)|(?=</))"
)
_TEXT_RESULT = re.compile(rb"""\bt=["']str["']""")


class Cell(NamedTuple):
    row: int
    column: int
    """Both count from 0."""
    name: str


def without_values(content: bytes) -> dict[str, list[Cell]]:
    """By the name of the sheet."""
    if (archive := office.open_xlsx(content)) is None:
        return {}
    book, parts = office.parse(archive, office.WORKBOOK), office.sheet_parts(archive)
    is_stale = any(node.get("fullCalcOnLoad") in ("1", "true") for node in book.iter("calcPr"))
    return {name: _in_sheet(archive, part, is_stale=is_stale) for name, part in parts.items()}


def _in_sheet(archive: ZipFile, part: str, *, is_stale: bool) -> list[Cell]:
    """Some programs save 0 for every formula, and mark the workbook as stale."""
    missing, zeros, has_results = set(), set(), False
    for formula in _formulas(archive, part):
        if not formula["value"] and not _TEXT_RESULT.search(formula["attributes"]):
            missing.add(_cell(formula))
        elif is_stale and formula["value"] == b"0":
            zeros.add(_cell(formula))
        else:
            has_results = True
    return sorted(missing if has_results else missing | zeros)


def _formulas(archive: ZipFile, part: str) -> Iterator[re.Match[bytes]]:
    with archive.open(part) as file:
        for chunk in workbook_size.chunks(file):
            if _HAS_FORMULA.search(chunk):
                found = _FORMULA_CELL.finditer(chunk)
                yield from (formula for formula in found if formula.end() < len(chunk))


def _cell(formula: re.Match[bytes]) -> Cell:
    column, row = formula["column"], formula["row"]
    return Cell(int(row) - 1, workbook_size.column_number(column) - 1, (column + row).decode())
