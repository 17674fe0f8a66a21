"""An Excel workbook: its sheets, and the zip file around them."""

import shutil
from collections.abc import Collection, Iterable, Sequence
from html import escape
from itertools import chain
from tempfile import TemporaryFile
from typing import BinaryIO, Final
from unicodedata import east_asian_width
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from marketday.errors import MarketdayError
from marketday.export.value_text import as_text
from marketday.export.xlsx_rows import ADVICE, STYLES, Style, rows_xml, style_of
from marketday.spreadsheet import column_letters

# Excel's limits.
SHEET_ROWS: Final = 1_048_576
SHEET_COLUMNS: Final = 16_384

MIN_COLUMN_WIDTH: Final = 10
MAX_COLUMN_WIDTH: Final = 50
_CELL_PADDING: Final = 0.7109375
"""Five pixels, in characters."""
_BATCH_ROWS: Final = 10_000
_COMPRESSION_LEVEL: Final = 4
"""The default, 6, saves 6% of the size and takes 40% longer."""
_ZIP64_BYTES: Final = 2 * 10**9
"""Only a larger sheet is marked as Zip64, which some spreadsheet programs cannot open."""

_XML: Final = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_MAIN: Final = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE: Final = "http://schemas.openxmlformats.org/package/2006"
_RELATIONSHIPS: Final = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_FROZEN_HEADER: Final = (
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    '<selection pane="bottomLeft"/>'
)


def write_xlsx(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    out: BinaryIO,
    heading: Sequence[str] = (),
    notes: Sequence[str] = (),
    notes_title: str = "Notes",
    percent_columns: Collection[str] = (),
) -> None:
    """Nothing reaches `out` before the workbook is complete."""
    if len(schema) > SHEET_COLUMNS:
        raise MarketdayError(f"A sheet holds at most {SHEET_COLUMNS:,} columns. {ADVICE}")
    frames = iter(frames)
    first = next(frames, pl.DataFrame(schema=schema))
    widths = _widths(first)
    styles = [style_of(dtype, name in percent_columns) for name, dtype in schema.items()]
    header = pl.DataFrame([pl.Series(name, [name]) for name in schema])

    def start_sheet() -> None:
        # A frozen heading would take up most of the window.
        book.start_sheet(f"Sheet{len(book.sheets) + 1}", widths, freeze_header=not heading)
        if heading:
            book.append_lines([*heading, ""])
        book.append(header, [Style.BOLD] * len(schema))

    with TemporaryFile() as packed, TemporaryFile() as rows:
        with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as package:
            book = _Workbook(package, rows)
            start_sheet()
            for frame in chain([first], frames):
                while not frame.is_empty():
                    if book.row_count >= SHEET_ROWS:
                        start_sheet()
                    count = min(SHEET_ROWS - book.row_count, _BATCH_ROWS)
                    book.append(frame.head(count), styles)
                    frame = frame.slice(count)
            if notes:
                book.start_sheet(notes_title)
                book.append_lines([notes_title, *notes])
            book.finish()
        packed.seek(0)
        shutil.copyfileobj(packed, out)


class _Workbook:
    """A sheet starts with its size, so its rows wait in the file `rows` until it is complete."""

    def __init__(self, package: ZipFile, rows: BinaryIO) -> None:
        self._package, self._rows = package, rows
        self.sheets: list[str] = []
        self.row_count = 0

    def start_sheet(
        self, name: str, widths: Sequence[int] = (), freeze_header: bool = False
    ) -> None:
        if self.sheets:
            self._pack_sheet()
        self.sheets.append(name)
        self.row_count, self._widths, self._freeze_header = 0, widths, freeze_header

    def append(self, frame: pl.DataFrame, styles: Sequence[Style]) -> None:
        self._rows.write(rows_xml(frame, styles, self.row_count + 1, self.sheets[-1]))
        self.row_count += len(frame)

    def append_lines(self, lines: Sequence[str]) -> None:
        """The first line is a title."""
        text = pl.DataFrame({lines[0]: lines})
        self.append(text.head(1), [Style.BOLD])
        self.append(text.slice(1), [Style.PLAIN])

    def finish(self) -> None:
        self._pack_sheet()
        for path, xml in _other_parts(self.sheets).items():
            with self._package.open(path, "w") as part:
                part.write((_XML + xml).encode())

    def _pack_sheet(self) -> None:
        last_cell = f"{column_letters(max(len(self._widths) - 1, 0))}{self.row_count}"
        columns = "".join(
            f'<col min="{n}" max="{n}" width="{width + _CELL_PADDING}" customWidth="1"/>'
            for n, width in enumerate(self._widths, 1)
        )
        start = (
            f'{_XML}<worksheet xmlns="{_MAIN}"><dimension ref="A1:{last_cell}"/><sheetViews>'
            f'<sheetView tabSelected="{int(len(self.sheets) == 1)}" workbookViewId="0">'
            f"{_FROZEN_HEADER if self._freeze_header else ''}</sheetView></sheetViews>"
            f'<sheetFormatPr defaultRowHeight="15"/>{columns and f"<cols>{columns}</cols>"}'
            "<sheetData>"
        )
        path, size = f"xl/worksheets/sheet{len(self.sheets)}.xml", self._rows.tell()
        with self._package.open(path, "w", force_zip64=size > _ZIP64_BYTES) as part:
            part.write(start.encode())
            self._rows.seek(0)
            shutil.copyfileobj(self._rows, part)
            part.write(b"</sheetData></worksheet>")
        self._rows.seek(0)
        self._rows.truncate()


def _other_parts(sheets: Sequence[str]) -> dict[str, str]:
    """All files of a workbook except its sheets, by path."""
    kinds = {f"worksheets/sheet{n}.xml": "worksheet" for n in range(1, len(sheets) + 1)}
    kinds["styles.xml"] = "styles"
    listed = "".join(
        f'<sheet name="{escape(name)}" sheetId="{n}" r:id="rId{n}"/>'
        for n, name in enumerate(sheets, 1)
    )
    types = "".join(
        f'<Override PartName="/xl/{path}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for path, kind in {"workbook.xml": "sheet.main", **kinds}.items()
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_PACKAGE}/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>'
        ),
        "_rels/.rels": _relationships({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _relationships(kinds),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONSHIPS}">'
            f"<bookViews><workbookView/></bookViews><sheets>{listed}</sheets></workbook>"
        ),
        "xl/styles.xml": f'<styleSheet xmlns="{_MAIN}">{STYLES}</styleSheet>',
    }


def _relationships(kinds: dict[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATIONSHIPS}/{kind}" Target="{path}"/>'
        for n, (path, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{listed}</Relationships>'


def _widths(frame: pl.DataFrame) -> list[int]:
    widths = []
    for column in frame.head(200):
        texts = column.to_frame("value").select(as_text(pl.col("value"), column.dtype))
        longest = max(map(_width, [column.name, *texts.to_series().drop_nulls()]))
        widths.append(min(max(longest + 2, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH))
    return widths


def _width(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text[:MAX_COLUMN_WIDTH])
