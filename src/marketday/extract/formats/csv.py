"""CSV, TSV and other delimited text."""

import csv
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import chain, islice, pairwise, repeat, zip_longest
from statistics import mode
from typing import NamedTuple

from marketday.errors import Cause, PageError
from marketday.extract import dittos
from marketday.extract.formats import csv_ditto
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import Grid, Line, check_shape, lone_cell
from marketday.extract.packed import ColumnPacker, PackedRows, column_of, columns_of, interned
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec
from marketday.limits import MAX_CELLS, MAX_COLUMNS

_END = "\ue000"
"""Added as a last row. If that row is missing after parsing, a quote was never closed."""
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
# In order of preference. The comma is late, because numbers and names contain commas too.
_DELIMITERS = "\t;|,， "
_PRICE = re.compile(r"(?!(?:19|20)\d\d$)\d[\d.,]*")
_SAMPLE_LENGTH = 30_000
_BATCH_ROWS = 2_000


class CsvFormat(Format):
    name = "csv"
    has_sections = True

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        head = body.head(_SAMPLE_LENGTH)
        if not head.strip() or _WEB_PAGE.match(head):
            raise body.lacks("CSV")
        return [Grid((), _rows(body, table.delimiter))]

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        delimiter = _guess_delimiter(body.head(_SAMPLE_LENGTH))
        settings = {} if delimiter == "," else {"delimiter": delimiter}
        yield Candidate(Grid((), _rows(body, delimiter)), settings)

    def unreadable_parts(self, body: ResponseBody) -> Iterator[str]:
        """Joined files may differ in their delimiter. Such rows would pass for notes."""
        readings = body.parsed(_by_delimiter).values()
        if numbers := min(map(_unsplit_rows, readings), key=len, default=None):
            yield (
                f"{len(numbers):,} of its rows have another delimiter, starting at row "
                f"{numbers[0] + 1:,}. Save them as a file of their own."
            )


def _unsplit_rows(rows: Sequence[Line]) -> list[int]:
    firsts = column_of(rows, 0)
    found = set(filter(_is_delimited, set(firsts)))
    return [n for n, text in enumerate(firsts) if text in found and lone_cell(rows[n])]


def _is_delimited(text: str) -> bool:
    """Whether it splits into words and a number, and is no sentence with commas."""
    for delimiter in "\t;|,":
        if text.count(delimiter) >= 2 and (delimiter != "," or ", " not in text):
            cells = [cell.strip('" ') for cell in text.split(delimiter)]
            if any(map(_PRICE.fullmatch, cells)) and any(map(str.isalpha, text)):
                return True
    return False


def line_numbers(text: str, delimiter: str) -> list[int]:
    """The line on which each row starts. A quoted cell can have several lines."""
    source = StringIO(f"{csv_ditto.mark(_tidied(text), delimiter)}\n", newline="")
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    return [1, *(reader.line_num + 1 for _ in reader)]


def _tidied(text: str) -> str:
    # Python on Windows doubles the CR, joined files keep their BOMs, and DOS ends with Ctrl-Z.
    return text.replace("\r\r\n", "\n").replace("\ufeff", "").replace("\x00", "").rstrip("\x1a")


def _rows(body: ResponseBody, delimiter: str) -> Sequence[Line]:
    """Inference and extraction both ask for them."""
    parsed = body.parsed(_by_delimiter)
    if delimiter not in parsed:
        packed = _parse_packed(body, delimiter) if body.is_large else None
        parsed[delimiter] = packed or _parse(body.text, delimiter)
    return parsed[delimiter]


def _by_delimiter(_: ResponseBody) -> dict[str, Sequence[Line]]:
    return {}


def _parse_packed(body: ResponseBody, delimiter: str) -> PackedRows | None:
    """The rows of `_parse`. None if it would refuse them or fill in ditto marks."""
    if any(csv_ditto.may_have_marks(_tidied(part), delimiter) for part in body.text_parts()):
        return None
    rows = csv.reader(_lines(body), delimiter=delimiter, skipinitialspace=True)
    packers, lengths = list[ColumnPacker[str]](), ColumnPacker[int]()
    count, cells, last = 0, 0, list[str]()
    try:
        while batch := [*islice(rows, _BATCH_ROWS)]:
            width, last = max(len(packers), *map(len, batch)), batch[-1]
            cells += sum(map(len, batch))
            if width > MAX_COLUMNS or width * (count + len(batch)) - cells > MAX_CELLS:
                return None
            while len(packers) < width:
                packers.append(ColumnPacker())
                packers[-1].add(repeat("", count))
            for packer, column in zip_longest(packers, columns_of(batch)):
                packer.add(column or repeat("", len(batch)))
            lengths.add(map(len, batch))
            count += len(batch)
    except csv.Error:
        return None
    columns = [interned(map(str.strip, packer.values), packer.codes) for packer in packers]
    if last != [_END] or not all(dittos.MARKS.isdisjoint(column.values) for column in columns):
        return None
    return PackedRows(columns, interned(lengths.values, lengths.codes), range(count - 1))


def _lines(body: ResponseBody) -> Iterator[str]:
    for part, following in pairwise(chain(map(_tidied, body.text_parts()), [None])):
        yield from StringIO(f"{part}\n{_END}" if following is None else part, newline="")


def _parse(text: str, delimiter: str) -> list[list[str]]:
    text = _tidied(text)
    marked = csv_ditto.mark(text, delimiter)
    source = StringIO(f"{marked}\n{_END}", newline="")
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
    if marked != text:
        csv_ditto.fill(found)
    dittos.fill_rows(found)
    return found


def _guess_delimiter(text: str) -> str:
    if declared := re.match(r'"?sep=(.)"?\s', text):
        return declared[1]
    sample = text[:_SAMPLE_LENGTH].splitlines()[:200]
    cuts = {delimiter: _count_cuts(sample, delimiter) for delimiter in _DELIMITERS}
    regular = {delimiter: cuts[delimiter].regular_lines for delimiter in _DELIMITERS}
    best = max(regular[delimiter] for delimiter in _DELIMITERS[:-1])
    enough = 0.6 * best if best else max(regular[" "], 1)
    likely = [delimiter for delimiter in _DELIMITERS if regular[delimiter] >= enough]
    rivals = [cuts[delimiter] for delimiter in likely if delimiter != " "]
    return next((d for d in likely if not any(map(cuts[d].misses_header_of, rivals))), ",")


class _Cuts(NamedTuple):
    """How often a delimiter occurs in each line, and in most lines."""

    counts: list[int]
    usual: int

    @property
    def regular_lines(self) -> int:
        return self.counts.count(self.usual) if self.usual else 0

    def misses_header_of(self, other: "_Cuts") -> bool:
        """Whether `other` splits the same rows, and also a header that lacks this delimiter."""
        first = self.counts.index(self.usual)
        return (
            first > 0
            and not self.counts[first - 1]
            and other.counts[first - 1] == other.counts[first] == other.usual >= self.usual
            and other.regular_lines > self.regular_lines
        )


def _count_cuts(sample: list[str], delimiter: str) -> _Cuts:
    unquoted = (re.sub(r'"[^"]*"', "x", line).strip(" ") for line in sample if line.strip())
    pattern = " +" if delimiter == " " else f"[{delimiter}]"
    counts = [len(re.findall(pattern, line)) for line in unquoted]
    return _Cuts(counts, mode([*filter(None, counts)] or [0]))
