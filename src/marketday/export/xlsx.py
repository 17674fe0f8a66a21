"""An Excel workbook, written a row at a time."""

import math
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from io import BytesIO
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Final
from unicodedata import east_asian_width

import polars as pl

from marketday.errors import MarketdayError
from marketday.export.value_text import as_text
from marketday.store.errors import as_os_error

# Excel's limits.
SHEET_ROWS: Final = 1_048_576
SHEET_COLUMNS: Final = 16_384
CELL_CHARACTERS: Final = 32_767
DIGITS: Final = 15
YEARS: Final = range(1900, 10_000)

MIN_COLUMN_WIDTH: Final = 10
MAX_COLUMN_WIDTH: Final = 50
_ADVICE: Final = "Use the format csv, jsonl or parquet instead."


def write_xlsx(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    out: BinaryIO,
    heading: Sequence[str] = (),
    notes: Sequence[str] = (),
    notes_title: str = "Notes",
    percent_columns: Collection[str] = (),
) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(schema) > SHEET_COLUMNS:
        raise MarketdayError(f"A sheet holds at most {SHEET_COLUMNS:,} columns. {_ADVICE}")
    frames = iter(frames)
    first = next(frames, pl.DataFrame(schema=schema))
    packed = BytesIO()  # the library does not close a file that it fails to write
    with TemporaryDirectory(prefix="marketday-") as folder, as_os_error(FileCreateError):
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with Workbook(packed, options) as workbook:
            sheets = _Sheets(workbook, schema.names(), _widths(first), heading, percent_columns)
            for frame in chain([first], frames):
                for row in _excel_types(frame).iter_rows():
                    sheets.append(row)
            if notes:
                sheets.add_notes(notes_title, notes)
    out.write(packed.getbuffer())


class _Sheets:
    """Appends rows to a workbook, and starts another sheet when one is full."""

    def __init__(
        self,
        workbook: Any,
        names: list[str],
        widths: list[int],
        heading: Sequence[str],
        percent_columns: Collection[str],
    ) -> None:
        self._heading = heading
        self._workbook, self._names, self._widths = workbook, names, widths
        self._bold = workbook.add_format({"bold": True})
        self._date = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self._datetime = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        percent = workbook.add_format({"num_format": "0.0%"})
        self._float_styles = [percent if name in percent_columns else None for name in names]
        self._row = 0
        self._start_sheet()

    def append(self, values: tuple[object, ...]) -> None:
        if self._row + 1 == SHEET_ROWS:
            self._start_sheet()
        self._row += 1
        for column, value in enumerate(values):
            if value is not None:
                self._write(column, value)

    def add_notes(self, title: str, notes: Sequence[str]) -> None:
        self._sheet, self._row = self._workbook.add_worksheet(title), 0
        self._write_lines([title, *notes])

    def _write_lines(self, lines: Sequence[str]) -> None:
        """The first line is a title."""
        for number, line in enumerate(lines):
            self._write_text(0, line, *[self._bold] * (number == 0))
            self._row += 1

    def _start_sheet(self) -> None:
        self._sheet, self._row = self._workbook.add_worksheet(), 0
        if self._heading:
            self._write_lines(self._heading)
            self._row += 1
        else:  # a frozen heading would take up most of the window
            self._sheet.freeze_panes(1, 0)
        for column, (name, width) in enumerate(zip(self._names, self._widths, strict=True)):
            self._sheet.set_column(column, column, width)
            self._write_text(column, name, self._bold)

    def _write(self, column: int, value: object) -> None:
        match value:
            case str():
                self._write_text(column, value)
            case bool():
                self._sheet.write_boolean(self._row, column, value)
            case Decimal() | int() if _fits_a_number_cell(value):
                self._sheet.write_number(self._row, column, float(value))
            case float() if math.isfinite(value):
                self._sheet.write_number(self._row, column, value, self._float_styles[column])
            case date() if value.year in YEARS:
                style = self._datetime if isinstance(value, datetime) else self._date
                self._sheet.write_datetime(self._row, column, value, style)
            case _:
                self._write_text(column, str(value))

    def _write_text(self, column: int, text: str, *style: object) -> None:
        length = len(text.encode("utf-16-le")) // 2
        if length > CELL_CHARACTERS:
            raise MarketdayError(
                f'"{self._names[column][:80]}" in row {self._row + 1:,} of {self._sheet.name} has '
                f"{length:,} characters, and a cell holds at most {CELL_CHARACTERS:,}. {_ADVICE}"
            )
        if text:
            write_text(self._sheet, self._row, column, text, *style)


def write_text(sheet: Any, row: int, column: int, text: str, *style: object) -> None:
    """Text is always written as text, never as a formula, a link or a number."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter treats such text as its own markup, and would not escape it.
        sheet.write_rich_string(row, column, "<", "r", text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _fits_a_number_cell(number: Decimal | int) -> bool:
    digits = str(number).replace(".", "").strip("-0")
    return len(digits) <= DIGITS


def _excel_types(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(
        (pl.nth(i) if _is_native(dtype) else as_text(pl.nth(i), dtype)).alias(str(i))
        for i, dtype in enumerate(frame.dtypes)
    )


def _is_native(dtype: pl.DataType) -> bool:
    if isinstance(dtype, pl.Datetime):
        return dtype.time_zone is None  # a cell cannot store a time zone
    return dtype.is_numeric() or dtype in (pl.Boolean, pl.Date)


def _widths(frame: pl.DataFrame) -> list[int]:
    widths = []
    for column in frame.head(200):
        texts = column.to_frame("value").select(as_text(pl.col("value"), column.dtype))
        longest = max(map(_width, [column.name, *texts.to_series().drop_nulls()]))
        widths.append(min(max(longest + 2, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH))
    return widths


def _width(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text[:MAX_COLUMN_WIDTH])
