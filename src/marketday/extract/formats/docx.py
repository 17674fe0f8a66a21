"""Word documents (.docx)."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from marketday.extract import compression
from marketday.extract.formats import office, unsupported
from marketday.extract.formats.blocks import Block, BlockFormat
from marketday.extract.formats.docx_text import TextReader, find_shown, value
from marketday.extract.grid import Grid, check_shape, is_title_row
from marketday.extract.response_body import ResponseBody
from marketday.extract.runs import is_price
from marketday.extract.spans import SpanningCell, expand_spans, parse_span
from marketday.limits import MAX_COLSPAN, MAX_OFFICE_XML_BYTES

_MIN_TAB_ROWS = 3
_MAIN_PART = re.compile(r"word/document\d*\.xml")
_TEXT_PART = re.compile(r"word/(?:document|header|styles)[^/]*\.xml")
_STYLES_PART = "word/styles.xml"


class _Content(NamedTuple):
    blocks: list[Block]
    unreadable: list[str]


class DocxFormat(BlockFormat):
    name = "docx"

    def matches_bytes(self, content: bytes) -> bool:
        return _main_part(content) is not None

    def blocks(self, body: ResponseBody) -> Sequence[Block]:
        return body.parsed(_parse).blocks

    def unreadable_parts(self, body: ResponseBody) -> Iterable[str]:
        return body.parsed(_parse).unreadable


def _main_part(content: bytes) -> str | None:
    return next(filter(_MAIN_PART.fullmatch, compression.members(content)), None)


def _parse(body: ResponseBody) -> _Content:
    unsupported.check(body.content)
    if (main := _main_part(body.content)) is None:
        raise body.lacks("Word document")
    archive = compression.open_zip(body.content)
    sizes = {f.filename: f.file_size for f in archive.infolist() if _TEXT_PART.match(f.filename)}
    if sum(sizes.values()) > MAX_OFFICE_XML_BYTES:
        raise compression.too_large_error(MAX_OFFICE_XML_BYTES)
    document = office.parse(archive, main)
    headers = [part for part in _page_headers(archive, main, document) if part in sizes]
    styles = office.parse(archive, _STYLES_PART) if _STYLES_PART in sizes else None
    reader = _BlockReader(TextReader(styles))
    parts = [*(office.parse(archive, part) for part in headers), document]
    blocks = [block for part in parts for block in _with_tab_tables(reader.blocks(part))]
    return _Content(blocks, [*_unreadable_parts(document, blocks)])


def _with_tab_tables(blocks: Iterable[Block]) -> Iterator[Block]:
    """Lines whose columns are lined up with tabs become a table, if they have numbers."""

    def cells(block: Block) -> list[str]:
        return re.split(r" *\t\s*", block) if isinstance(block, str) else []

    for has_tabs, group in groupby(blocks, lambda block: len(cells(block)) > 1):
        lines = [*group]
        rows = [*map(cells, lines)]
        numbered = sum(any(map(is_price, row[1:])) for row in rows)
        if has_tabs and len(rows) >= _MIN_TAB_ROWS and numbered > len(rows) / 2:
            check_shape(rows)
            yield Grid((), rows, place="the text")
        else:
            yield from lines


def _page_headers(archive: ZipFile, main: str, document: Element) -> Iterable[str]:
    """The parts with headers that are in use. One that is switched off may have an old date."""
    parts = office.related_parts(archive, main)
    return dict.fromkeys(
        parts.get(header.get("id", ""), "")
        for section in document.iter("sectPr")
        for kind in (("default",) if section.find("titlePg") is None else ("first", "default"))
        for header in section.iterfind(f"headerReference[@type='{kind}']")
    )


def _unreadable_parts(document: Element, blocks: Sequence[Block]) -> Iterator[str]:
    if any(node.get("ProgID", "").startswith("Excel.Sheet") for node in document.iter("OLEObject")):
        yield "The document has an embedded spreadsheet. Open that, and save it as its own file."
    if document.find(".//altChunk") is not None:
        yield "Part of the document is in another format. Open the file in Word, and save it."
    has_picture = any(node.tag in ("blip", "imagedata") for node in document.iter())
    if has_picture and not any(isinstance(block, Grid) for block in blocks):
        yield "The document has a picture but no table. Text in a picture cannot be read."


class _BlockReader:
    def __init__(self, text: TextReader) -> None:
        self._text = text
        self._numbers = count(1)

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in find_shown(parent, {"p", "tbl"}):
            if element.tag == "tbl":
                yield from self._table(element)
            else:
                yield from self._text.lines(element)
                yield from self._text_boxes(element)

    def _text_boxes(self, paragraph: Element) -> Iterator[Block]:
        for box in find_shown(paragraph, {"txbxContent"}):
            yield from self.blocks(box)

    def _table(self, table: Element) -> Iterator[Block]:
        """The table, and then those inside it. One that only arranges others is not a table."""
        rows = [row for row in find_shown(table, {"tr"}) if row.find("trPr/del") is None]
        cells = [cell for row in rows for cell in find_shown(row, {"tc"})]
        check_shape(lines := [*expand_spans(self._spanning_cells(rows))])
        has_tables = any(cell.find(".//tbl") is not None for cell in cells)
        if has_tables and all(map(is_title_row, lines)):
            for cell in cells:
                yield from self.blocks(cell)
            return
        if any(map(any, lines)):
            yield Grid((), lines, place=f"table {next(self._numbers)}")
        for inner in (inner for cell in cells for inner in find_shown(cell, {"p", "tbl"})):
            if inner.tag == "p":
                yield from self._text_boxes(inner)
            elif not _is_one_cell(inner):
                yield from self._table(inner)

    def _spanning_cells(self, rows: Iterable[Element]) -> Iterator[list[SpanningCell]]:
        """A cell that continues a merged one gets that cell's text."""
        above: dict[int, str] = {}
        for row in rows:
            column = min(parse_span(value(row, "trPr/gridBefore"), 0), MAX_COLSPAN)
            cells = [SpanningCell("", column)] if column else []
            texts: dict[int, str] = {}
            for cell in find_shown(row, {"tc"}):
                if value(cell, "tcPr/vMerge") in ("", "continue"):
                    texts[column] = above.get(column, "")
                elif cells and value(cell, "tcPr/hMerge") in ("", "continue"):
                    texts[column] = cells[-1].text
                else:
                    texts[column] = self._text.cell([*_own_paragraphs(cell)])
                cells.append(SpanningCell(texts[column], parse_span(value(cell, "tcPr/gridSpan"))))
                column += max(cells[-1].columns, 1)
            above = texts
            yield cells


def _own_paragraphs(cell: Element) -> Iterator[Element]:
    for element in find_shown(cell, {"p", "tbl"}):
        if element.tag == "p":
            yield element
        elif _is_one_cell(element):
            yield from find_shown(element, {"p"})


def _is_one_cell(table: Element) -> bool:
    """Such a table is only a frame around its text."""
    return len(table.findall(".//tc")) == 1
