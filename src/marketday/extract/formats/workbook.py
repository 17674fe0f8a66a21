"""The sheets of a workbook, as text."""

from datetime import date
from fnmatch import fnmatchcase
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from marketday.errors import Cause, PageError
from marketday.extract import compression, size_checks
from marketday.extract.formats import xml
from marketday.extract.grid import Grid, Numeral, header_key
from marketday.extract.layout import Table
from marketday.extract.spans import fill_merged, whole_number
from marketday.limits import MAX_COLSPAN

if TYPE_CHECKING:
    from marketday.extract.document import Document

_OLE = b"\xd0\xcf\x11\xe0"
_NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"


def is_binary(content: bytes) -> bool:
    return content.startswith(_OLE) or (
        content.startswith(compression.ZIP) and compression.is_workbook(content)
    )


def is_xml(text: str) -> bool:
    head = text[:4096]
    return _NAMESPACE in head and "Workbook" in head and "<html" not in head.lower()


def from_binary(content: bytes) -> list[Grid]:
    """xls, xlsx, xlsb or ods."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

    if content.startswith(compression.ZIP):
        size_checks.check(content)
    sheets = []
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        for name in (s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
            sheet = book.get_sheet_by_name(name)
            bottom, right = sheet.end or (0, 0)
            size_checks.check_reach(right + 1, bottom + 1)
            lines = [[*map(_text, row)] for row in sheet.to_python(skip_empty_area=False)]
            fill_merged(lines, sheet.merged_cell_ranges or ())
            sheets.append(Grid((), lines, name))
    except PasswordError:
        raise PageError("is a spreadsheet that needs a password") from None
    except BaseException as error:
        # Some damage makes the Rust reader panic, which is no Exception and cannot be imported.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise PageError("is not a whole spreadsheet", cause=Cause.TRUNCATED) from None
        raise
    return sheets


def from_xml(text: str) -> list[Grid]:
    """Excel's XML Spreadsheet 2003."""
    sheets = xml.parse(text).iter("Worksheet")
    return [Grid((), _xml_lines(sheet), sheet.get("Name", "")) for sheet in sheets]


def _xml_lines(sheet: Element) -> list[list[str]]:
    lines: list[list[str]] = []
    merged, width = [], 0
    for top, row in enumerate(sheet.iter("Row")):
        line: list[str] = []
        lines.append(line)
        for cell in row.iter("Cell"):
            line += [""] * (min(whole_number(cell.get("Index")), MAX_COLSPAN) - 1 - len(line))
            across, down = (whole_number(cell.get(key), 0) for key in ("MergeAcross", "MergeDown"))
            if across or down:
                merged.append(((top, len(line)), (top + down, len(line) + across)))
            line += [_xml_text(cell.find("Data")), *[""] * min(across, MAX_COLSPAN - len(line))]
        size_checks.check_reach(width := max(width, len(line)), top + 1)
    fill_merged(lines, merged)
    return [line + [""] * (width - len(line)) for line in lines]


def _xml_text(data: Element | None) -> str:
    text = "" if data is None else "".join(data.itertext()).strip()
    return Numeral(text) if data is not None and data.get("Type") == "Number" else text


@lru_cache(maxsize=1 << 14, typed=True)
def _text(value: object) -> str:
    if isinstance(value, float):
        return Numeral(f"{value:.15g}")  # the digits that Excel shows
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return str(value).replace("\ufeff", "").strip()


def read(document: "Document", table: Table) -> list[Grid]:
    filled = [sheet for sheet in document.sheets if any(map(any, sheet.rows))]
    matches = [sheet for sheet in filled if _is_named(sheet.title, table.at or "*")]
    if found := matches if table.all else matches[table.nth - 1 : table.nth]:
        return found
    names = ", ".join(f'"{sheet.title}"' for sheet in filled) or "none"
    wanted = f'"{table.at}"' if table.at and not matches else f"number {table.nth}"
    raise PageError(
        f"has no sheet {wanted}", cause=Cause.CHANGED_LAYOUT, detail=f"its sheets: {names}"
    )


def _is_named(name: str, wanted: str) -> bool:
    """Excel allows none of / * ? [ ] in a name, so they are free to list and to match names."""
    return any(fnmatchcase(header_key(name), header_key(one)) for one in wanted.split("/"))
