"""Printing. Results go to standard output, and messages to standard error."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal

from typer import Exit

INCOMPLETE = 3
"""The exit status when some of the work could not be done."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class NotePrinter:
    """Prints notes, and remembers whether one of them makes the result incomplete."""

    def __init__(self) -> None:
        self._is_incomplete = False

    def print(self, note: str) -> None:
        from marketday.read.notes import IncompleteNote

        self._is_incomplete |= isinstance(note, IncompleteNote)
        print_stderr(note)

    def exit_if_incomplete(self) -> None:
        if self._is_incomplete:
            raise Exit(INCOMPLETE)


def print_stderr(message: str) -> None:
    print(without_control_characters(message), file=sys.stderr)


def print_stdout(result: str) -> None:
    print(without_control_characters(result))


def print_json(line: Mapping[str, object]) -> None:
    text = json.dumps(line, ensure_ascii=False, default=_date_as_json)
    print(re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> None:
    """Each column is as wide as its text, so no price is ever truncated to fit the terminal."""
    from rich.cells import cell_len

    lines = [list(header), *([_format_cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])
    for line in lines:
        padded = (
            " " * (width - cell_len(text)) + text
            if name in right
            else text + " " * (width - cell_len(text))
            for name, width, text in zip(header, widths, line, strict=True)
        )
        print_stdout("  ".join(padded).rstrip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def without_control_characters(text: str) -> str:
    """Text from a site must not be able to send escape sequences to the terminal."""
    return _CONTROL.sub("\ufffd", text)


def _format_cell(value: object) -> str:
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return text.rstrip("0").removesuffix(".") if "." in text else text
    if isinstance(value, list):
        return ", ".join(map(_format_cell, value))
    return "" if value is None else " ".join(str(value).split())


def _date_as_json(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(value)
