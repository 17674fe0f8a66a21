"""Spreadsheets: xls, xlsx, xlsb, ods and Excel's XML Spreadsheet 2003."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from fnmatch import fnmatchcase
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple
from xml.etree.ElementTree import Element

from marketday.errors import Cause, PageError
from marketday.extract import compression, dittos
from marketday.extract.formats import (
    unsupported,
    workbook_formulas,
    workbook_hidden,
    workbook_runs,
    workbook_size,
    xml,
)
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import DateCell, Grid, Numeral, header_key
from marketday.extract.response_body import ResponseBody
from marketday.extract.spans import fill_merged, parse_span
from marketday.extract.table_spec import TableSpec
from marketday.limits import MAX_COLSPAN, MAX_WORKBOOK_BYTES
from marketday.localized import name_list
from marketday.option_names import option

_ZIP_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_NUMBER = re.compile(r"-?\d[\d.,]*")
_XML_TYPES: dict[str | None, type[str]] = {"Number": Numeral, "DateTime": DateCell}


class _Sheet(NamedTuple):
    name: str
    rows: list[list[str]]
    hidden: bool

    @property
    def grid(self) -> Grid:
        return Grid((), self.rows, self.name, place=f'sheet "{self.name}"')

    @property
    def is_filled(self) -> bool:
        return any(map(any, self.rows))


class SheetFormat(Format):
    name = "sheet"
    has_sheets = True
    has_sections = True

    def matches_bytes(self, content: bytes) -> bool:
        return is_binary(content)

    def matches_text(self, head: str) -> bool:
        return _is_xml(head)

    def to_text(self, body: ResponseBody) -> str:
        """A line for each row, with tabs between the cells."""
        return "\n".join("\t".join(row) for sheet in body.parsed(_sheets) for row in sheet.rows)

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        filled = [sheet for sheet in body.parsed(_sheets) if sheet.is_filled]
        matches = [sheet.grid for sheet in filled if _is_selected(sheet, table.at or "*")]
        if found := matches if table.all else matches[table.nth - 1 : table.nth]:
            return found
        names = ", ".join(f'"{s.name}"{" (hidden)" * s.hidden}' for s in filled) or "none"
        wanted = f'"{table.at}"' if table.at and not matches else f"number {table.nth}"
        raise PageError(
            f"has no sheet {wanted}", cause=Cause.CHANGED_LAYOUT, detail=f"its sheets: {names}"
        )

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        shown = [sheet for sheet in body.parsed(_sheets) if not sheet.hidden]
        for sheet in shown:
            # An only sheet is not selected by name, because the next file may rename it.
            yield Candidate(sheet.grid, {"at": sheet.name} if len(shown) > 1 else {})

    def hidden_candidates(self, body: ResponseBody) -> list[Candidate]:
        """They are read only if the user names them."""
        return [Candidate(s.grid, {"at": s.name}) for s in body.parsed(_sheets) if s.hidden]

    def warnings(self, body: ResponseBody) -> Iterator[str]:
        if hidden := [f'"{s.name}"' for s in body.parsed(_sheets) if s.hidden and s.is_filled]:
            yield (
                f"Hidden sheets are read only if you name them with {option('sheet')}: "
                f"{', '.join(hidden)}."
            )
        yield from (text for text, is_number in body.parsed(_formula_notes) if not is_number)
        yield from body.parsed(_hidden_cell_notes)

    def unreadable_parts(self, body: ResponseBody) -> Iterator[str]:
        return (text for text, is_number in body.parsed(_formula_notes) if is_number)


def is_binary(content: bytes) -> bool:
    """Whether it is an xls, xlsx, xlsb or ods file. Raises PageError if it is too large."""
    if not content.startswith(compression.ZIP):
        return content.startswith(unsupported.OLE)
    files = compression.open_zip(content).infolist()
    if _ZIP_PARTS.isdisjoint(file.filename for file in files):
        return False
    if sum(file.file_size for file in files) > MAX_WORKBOOK_BYTES:
        raise compression.too_large_error(MAX_WORKBOOK_BYTES)
    return True


def _is_xml(text: str) -> bool:
    head = text[:4096]
    return _NAMESPACE in head and "Workbook" in head and "<html" not in head.lower()


def _sheets(body: ResponseBody) -> list[_Sheet]:
    unsupported.check(body.content)
    if is_binary(body.content):
        sheets = _parse_binary(body.content)
    elif _is_xml(body.text):
        sheets = _parse_xml(body.text)
    else:
        raise body.lacks("spreadsheet")
    for sheet in sheets:
        dittos.fill_rows(sheet.rows)
    if all(sheet.hidden for sheet in sheets):  # such as the data behind a chart
        return [sheet._replace(hidden=False) for sheet in sheets]
    return sheets


def _hidden_cell_notes(body: ResponseBody) -> list[str]:
    shown = [sheet for sheet in body.parsed(_sheets) if not sheet.hidden]
    hidden = workbook_hidden.find(body.content)
    return [
        f'Sheet "{sheet.name}" has numbers in hidden {places}. They are read like visible cells. '
        "If they are not wanted, delete them from the file, or exclude them in a layout."
        for sheet in shown
        if sheet.name in hidden
        and (places := workbook_hidden.describe(hidden[sheet.name], sheet.rows))
    ]


def _formula_notes(body: ResponseBody) -> list[tuple[str, bool]]:
    """A message for each sheet whose formulas lack values, and whether they lie among numbers."""
    shown = [sheet for sheet in body.parsed(_sheets) if not sheet.hidden]
    formulas, notes = workbook_formulas.without_values(body.content), []
    for sheet in shown:
        if cells := formulas.get(sheet.name):
            message = (
                f'Sheet "{sheet.name}" has formulas with no saved value, in '
                f"{name_list((cell.name for cell in cells), 3)}. "
                "Open the file in a spreadsheet program, and save it."
            )
            notes.append((message, _lie_among_numbers(cells, sheet.rows)))
    return notes


def _lie_among_numbers(cells: Sequence[workbook_formulas.Cell], rows: list[list[str]]) -> bool:
    """Whether a row or a column of one of the cells has a number."""
    in_rows, in_columns = {cell.row for cell in cells}, {cell.column for cell in cells}
    return any(
        _NUMBER.fullmatch(text)
        for number, row in enumerate(rows)
        for column, text in enumerate(row)
        if number in in_rows or column in in_columns
    )


def _parse_binary(content: bytes) -> list[_Sheet]:
    from python_calamine import (
        CalamineError,
        CalamineWorkbook,
        MergedCellsNotSupported,
        PasswordError,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    if content.startswith(compression.ZIP):
        content = workbook_runs.with_joined_runs(content, workbook_size.check_zipped(content))
    sheets = []
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        for entry in (s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
            try:
                sheet = book.get_sheet_by_name(entry.name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:  # in ods
                sheet, merged = book.get_sheet_by_name(entry.name, load_merged_cells=False), []
            bottom, right = sheet.end or (0, 0)
            workbook_size.check_extent(right + 1, bottom + 1)
            lines = [[*map(_cell_text, row)] for row in sheet.to_python(skip_empty_area=False)]
            fill_merged(lines, merged)
            sheets.append(_Sheet(entry.name, lines, entry.visible != SheetVisibleEnum.Visible))
    except PasswordError:
        raise PageError(f"is a spreadsheet {unsupported.NEEDS_PASSWORD}") from None
    except BaseException as error:
        # Some damage makes the Rust reader panic. That class is not an Exception or importable.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise PageError(
                "is a spreadsheet that is cut short or damaged", cause=Cause.TRUNCATED
            ) from None
        raise
    return sheets


def _parse_xml(text: str) -> list[_Sheet]:
    return [
        _Sheet(
            sheet.get("Name", ""),
            _xml_lines(sheet),
            "Hidden" in sheet.findtext("WorksheetOptions/Visible", ""),
        )
        for sheet in xml.parse(text).iter("Worksheet")
    ]


def _xml_lines(sheet: Element) -> list[list[str]]:
    lines: list[list[str]] = []
    merged, width = [], 0
    for top, row in enumerate(sheet.iter("Row")):
        line: list[str] = []
        lines.append(line)
        for cell in row.iter("Cell"):
            line += [""] * (min(parse_span(cell.get("Index")), MAX_COLSPAN) - 1 - len(line))
            across, down = (parse_span(cell.get(key), 0) for key in ("MergeAcross", "MergeDown"))
            if across or down:
                merged.append(((top, len(line)), (top + down, len(line) + across)))
            line += [_xml_text(cell.find("Data")), *[""] * min(across, MAX_COLSPAN - len(line))]
        workbook_size.check_extent(width := max(width, len(line)), top + 1)
    fill_merged(lines, merged)
    return [line + [""] * (width - len(line)) for line in lines]


def _xml_text(data: Element | None) -> str:
    if data is None:
        return ""
    return _XML_TYPES.get(data.get("Type"), str)(workbook_runs.xml_text(data))


@lru_cache(maxsize=1 << 14, typed=True)
def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return Numeral(f"{value:.15g}")  # the digits that Excel shows
    if isinstance(value, date):
        return DateCell(str(value).removesuffix(" 00:00:00"))
    return str(value).replace("\ufeff", "").strip()


def _is_selected(sheet: _Sheet, wanted: str) -> bool:
    """ "/" separates names, and * ? [ ] are wildcards. Excel allows none of them in a name."""
    name, patterns = header_key(sheet.name), [*map(header_key, wanted.split("/"))]
    return name in patterns if sheet.hidden else any(fnmatchcase(name, one) for one in patterns)
