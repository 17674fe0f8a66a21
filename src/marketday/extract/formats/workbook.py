"""Spreadsheets: xls, xlsx, xlsb, ods and Excel's XML Spreadsheet 2003."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from fnmatch import fnmatchcase
from functools import lru_cache
from io import BytesIO
from xml.etree.ElementTree import Element

from marketday.errors import Cause, PageError
from marketday.extract import compression
from marketday.extract.formats import workbook_size, xml
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import Grid, Numeral, header_key
from marketday.extract.response_body import ResponseBody
from marketday.extract.spans import fill_merged, parse_span
from marketday.extract.table_spec import TableSpec
from marketday.limits import MAX_COLSPAN, MAX_WORKBOOK_BYTES

_OLE = b"\xd0\xcf\x11\xe0"
_ZIP_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"


class SheetFormat(Format):
    name = "sheet"
    has_sheets = True
    combines_tables = True

    def matches_bytes(self, content: bytes) -> bool:
        return is_binary(content)

    def matches_text(self, head: str) -> bool:
        return _is_xml(head)

    def to_text(self, body: ResponseBody) -> str:
        """A line for each row, with tabs between the cells."""
        return "\n".join("\t".join(row) for sheet in body.parsed(_sheets) for row in sheet.rows)

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        filled = [sheet for sheet in body.parsed(_sheets) if any(map(any, sheet.rows))]
        matches = [sheet for sheet in filled if _is_named(sheet.title, table.at or "*")]
        if found := matches if table.all else matches[table.nth - 1 : table.nth]:
            return found
        names = ", ".join(f'"{sheet.title}"' for sheet in filled) or "none"
        wanted = f'"{table.at}"' if table.at and not matches else f"number {table.nth}"
        raise PageError(
            f"has no sheet {wanted}", cause=Cause.CHANGED_LAYOUT, detail=f"its sheets: {names}"
        )

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        sheets = body.parsed(_sheets)
        for sheet in sheets:
            # An only sheet is not selected by name, because the next file may rename it.
            yield Candidate(sheet, {"at": sheet.title} if len(sheets) > 1 else {})

    def settings_for_all(self, candidates: Sequence[Candidate]) -> Mapping[str, object]:
        return {"at": "/".join(candidate.grid.title for candidate in candidates), "all": True}


def is_binary(content: bytes) -> bool:
    """Whether it is an xls, xlsx, xlsb or ods file. Raises PageError if it is too large."""
    if not content.startswith(compression.ZIP):
        return content.startswith(_OLE)
    files = compression.open_zip(content).infolist()
    if _ZIP_PARTS.isdisjoint(file.filename for file in files):
        return False
    if sum(file.file_size for file in files) > MAX_WORKBOOK_BYTES:
        raise compression.too_large_error(MAX_WORKBOOK_BYTES)
    return True


def _is_xml(text: str) -> bool:
    head = text[:4096]
    return _NAMESPACE in head and "Workbook" in head and "<html" not in head.lower()


def _sheets(body: ResponseBody) -> list[Grid]:
    if is_binary(body.content):
        return _parse_binary(body.content)
    if _is_xml(body.text):
        return _parse_xml(body.text)
    raise body.lacks("spreadsheet")


def _parse_binary(content: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

    if content.startswith(compression.ZIP):
        workbook_size.check_zipped(content)
    sheets = []
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        for name in (s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
            sheet = book.get_sheet_by_name(name)
            bottom, right = sheet.end or (0, 0)
            workbook_size.check_extent(right + 1, bottom + 1)
            lines = [[*map(_cell_text, row)] for row in sheet.to_python(skip_empty_area=False)]
            fill_merged(lines, sheet.merged_cell_ranges or ())
            sheets.append(Grid((), lines, name))
    except PasswordError:
        raise PageError("is a spreadsheet that needs a password") from None
    except BaseException as error:
        # Some damage makes the Rust reader panic. That class is not an Exception or importable.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise PageError(
                "is a spreadsheet that is cut short or damaged", cause=Cause.TRUNCATED
            ) from None
        raise
    return sheets


def _parse_xml(text: str) -> list[Grid]:
    sheets = xml.parse(text).iter("Worksheet")
    return [Grid((), _xml_lines(sheet), sheet.get("Name", "")) for sheet in sheets]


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
    text = "" if data is None else "".join(data.itertext()).strip()
    return Numeral(text) if data is not None and data.get("Type") == "Number" else text


@lru_cache(maxsize=1 << 14, typed=True)
def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return Numeral(f"{value:.15g}")  # the digits that Excel shows
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return str(value).replace("\ufeff", "").strip()


def _is_named(name: str, wanted: str) -> bool:
    """ "/" separates names, and * ? [ ] are wildcards. Excel allows none of them in a name."""
    return any(fnmatchcase(header_key(name), header_key(one)) for one in wanted.split("/"))
