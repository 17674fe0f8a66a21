"""The rows of a CSV or TSV file."""

import csv
import re
from io import StringIO

from marketday.errors import Cause, PageError
from marketday.extract.document import Document
from marketday.extract.grid import Grid, check_shape
from marketday.extract.layout import Table

_END = "\ue000"
"""Read after the last line. A quote that was left open swallows it."""
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)


def read(document: Document, table: Table) -> list[Grid]:
    if not document.text.strip() or _WEB_PAGE.match(document.text):
        raise document.lacks("CSV")
    return [Grid((), lines(document.text, table.delimiter))]


def lines(text: str, delimiter: str) -> list[list[str]]:
    # Python on Windows doubles the CR, joined files keep their BOMs, and DOS ends with Ctrl-Z.
    text = text.replace("\r\r\n", "\n").replace("\ufeff", "").replace("\x00", "").rstrip("\x1a")
    source = StringIO(f"{text}\n{_END}", newline="")
    found: list[list[str]] = []
    try:
        for row in csv.reader(source, delimiter=delimiter, skipinitialspace=True):
            found.append([*map(str.strip, row)])
    except csv.Error:
        found.append([])
    if found.pop() != [_END]:
        problem = f"is cut short, or has a quote that is never closed, in row {len(found) + 1}"
        raise PageError(problem, cause=Cause.TRUNCATED)
    check_shape(found)
    return found
