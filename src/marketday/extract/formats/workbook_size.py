"""Refuses a spreadsheet that would take too much memory, before it is loaded."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import IO
from xml.parsers.expat import ExpatError, ParserCreate
from zipfile import BadZipFile, ZipFile

from marketday.errors import Cause, PageError
from marketday.extract.spans import parse_span
from marketday.limits import MAX_CELLS

_CHUNK_BYTES = 2**22
_CELL_PART = re.compile(r"xl/(?:sharedStrings|worksheets/[^/]+)\.xml", re.IGNORECASE)
# If no cell is in column AA or row 1,000,000 or beyond, only the last rows need checking.
_DISTANT_CELL = re.compile(rb"""r=["'](?:[A-Za-z]{2,}\d|[A-Za-z]\d{7})""")
# A cell with formatting but no value takes no memory.
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>(?!</)"""
)


def check_zipped(content: bytes) -> list[str]:
    """Scans the cells of an xlsx or ods file, because a sheet's declared range may be wrong.

    Returns the parts that have styled runs. A second scan for them would slow every workbook.
    """
    styled = []
    try:
        with ZipFile(BytesIO(content)) as book:
            for file in book.infolist():
                with book.open(file) as part:
                    if file.filename == "content.xml":
                        _check_ods_repeats(part)
                    elif _scan_xlsx_cells(part) and _CELL_PART.fullmatch(file.filename):
                        styled.append(file.filename)
    except (BadZipFile, zlib.error, EOFError, ExpatError):
        # This includes a part that is larger than its declared size.
        raise PageError(
            "is a spreadsheet that is cut short or damaged", cause=Cause.TRUNCATED
        ) from None
    except RuntimeError:
        return []  # it needs a password, which the reader reports
    return styled


def check_extent(columns: int, rows: int) -> None:
    if columns * rows > MAX_CELLS:
        raise PageError(
            f"has a sheet that reaches column {columns:,} and row {rows:,}, which is too "
            "large to read; delete its stray cells, or save it as CSV",
            cause=Cause.OVER_LIMIT,
        )


def _scan_xlsx_cells(sheet: IO[bytes]) -> bool:
    """Checks the extent, and returns whether the part has styled runs."""
    columns = rows = 1
    has_runs = False
    for chunk in chunks(sheet):
        cells = _FILLED_CELL.findall(chunk if _DISTANT_CELL.search(chunk) else chunk[-4096:])
        columns = max([columns, *map(column_number, {letters for letters, _ in cells})])
        rows = max([rows, *(int(digits) for _, digits in cells)])
        check_extent(columns, rows)
        has_runs = has_runs or b"rPr>" in chunk
    return has_runs


def _check_ods_repeats(content: IO[bytes]) -> None:
    """In ods, one row or cell can be marked as repeated a million times."""
    rows = columns = widest = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal rows, columns, widest
        if tag == "table:table":
            rows = widest = 0
        elif tag == "table:table-row":
            rows, columns = rows + parse_span(attributes.get("table:number-rows-repeated")), 0
        elif tag.endswith("table-cell"):
            columns += parse_span(attributes.get("table:number-columns-repeated"))
            if any(name.startswith("office:") for name in attributes):
                check_extent(widest := max(widest, columns), rows)

    parser = ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(content)


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The chunks overlap, so that each cell is complete in at least one of them."""
    tail = b""
    while chunk := file.read(_CHUNK_BYTES):
        yield tail + chunk
        tail = chunk[-256:]


def column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**place for place, letter in enumerate(reversed(letters)))
