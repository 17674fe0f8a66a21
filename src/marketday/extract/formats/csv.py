"""CSV, TSV and other delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO

from marketday.errors import Cause, PageError
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import Grid, check_shape
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec

_END = "\ue000"
"""Added as a last row. If that row is missing after parsing, a quote was never closed."""
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
# In order of preference. The comma is late, because numbers and names contain commas too.
_DELIMITERS = "\t;|,， "


class CsvFormat(Format):
    name = "csv"

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        if not body.text.strip() or _WEB_PAGE.match(body.text):
            raise body.lacks("CSV")
        return [Grid((), _parse(body.text, table.delimiter))]

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        delimiter = _guess_delimiter(body.text)
        settings = {} if delimiter == "," else {"delimiter": delimiter}
        yield Candidate(Grid((), _parse(body.text, delimiter)), settings)


def _parse(text: str, delimiter: str) -> list[list[str]]:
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


def _guess_delimiter(text: str) -> str:
    if declared := re.match(r'"?sep=(.)"?\s', text):
        return declared[1]
    sample = text[:30_000].splitlines()[:200]
    regular = {delimiter: _count_regular_rows(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(regular[delimiter] for delimiter in _DELIMITERS[:-1])
    enough = 0.6 * best if best else max(regular[" "], 1)
    return next((delimiter for delimiter in _DELIMITERS if regular[delimiter] >= enough), ",")


def _count_regular_rows(sample: list[str], delimiter: str) -> int:
    """How many lines the delimiter splits into the most common number of cells."""
    unquoted = (re.sub(r'"[^"]*"', "x", line).strip(" ") for line in sample)
    cuts = Counter(
        len(re.findall(" +" if delimiter == " " else f"[{delimiter}]", line)) for line in unquoted
    )
    return max((lines for count, lines in cuts.items() if count), default=0)
