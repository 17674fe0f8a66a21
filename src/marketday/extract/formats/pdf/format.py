"""The format's class, and what it tells the user about pages that it cannot read."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from marketday.errors import PageError
from marketday.extract.formats.base import OutsideText
from marketday.extract.formats.blocks import Block, BlockFormat
from marketday.extract.response_body import ResponseBody

if TYPE_CHECKING:  # every command loads the formats, and few read a PDF
    from marketday.extract.formats.pdf.geometry import Page
    from marketday.extract.formats.pdf.layout import PageLayout

_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-")
_DATE = re.compile(r"(?:D:)?(\d{4})(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_MAX_SCAN_WORDS = 25
"""A scanned page can have a few real words, such as a page number or the scanner's stamp."""
_MAX_UNMAPPED_SHARE = 0.2
_USE_OCR = "run OCR on it, for example with ocrmypdf, or ask the publisher for the spreadsheet"


class _Fault(Enum):
    SCAN = "is an image with no text"
    FONT = "has a font whose characters cannot be read"
    STRAY_NUMBERS = "has columns of numbers that form no table"


class _Pdf(NamedTuple):
    blocks: list[Block]
    unreadable: list[str]
    is_ocr: bool
    created: str


class PdfFormat(BlockFormat):
    name = "pdf"

    def matches_bytes(self, content: bytes) -> bool:
        return bool(_SIGNATURE.match(content))

    def blocks(self, body: ResponseBody) -> Sequence[Block]:
        return body.parsed(_parse).blocks

    def outside_texts(self, body: ResponseBody) -> Iterator[OutsideText]:
        yield from super().outside_texts(body)
        if date := _DATE.match(body.parsed(_parse).created):
            text = "-".join(date.groups())
            yield OutsideText(text, "the file's properties", {}, label="created", is_value=True)

    def warnings(self, body: ResponseBody) -> Iterator[str]:
        if body.parsed(_parse).is_ocr:
            yield "It is a scan, and its text comes from OCR. Compare the prices with the image."

    def unreadable_parts(self, body: ResponseBody) -> list[str]:
        return body.parsed(_parse).unreadable


def _parse(body: ResponseBody) -> _Pdf:
    from marketday.extract.formats.pdf.joining import join_pages
    from marketday.extract.formats.pdf.layout import lay_out
    from marketday.extract.formats.pdf.pages import read_pages

    if not _SIGNATURE.match(body.content):
        raise body.lacks("PDF")
    pages, created = read_pages(body.content)
    layouts = [lay_out(page) for page in pages]
    faults = [*map(_fault, pages, layouts)]
    if all(
        fault in (_Fault.SCAN, _Fault.FONT) or not page.words
        for page, fault in zip(pages, faults, strict=True)
    ):
        if _Fault.FONT in faults:
            raise PageError("is a PDF whose fonts do not name their characters", detail=_USE_OCR)
        kind = "a scanned PDF" if _Fault.SCAN in faults else "a PDF"
        raise PageError(f"is {kind} with no text", detail=_USE_OCR)
    unreadable = [f"Page {n} {fault.value}." for n, fault in enumerate(faults, 1) if fault]
    return _Pdf(join_pages(layouts), unreadable, any(page.is_ocr for page in pages), created)


def _fault(page: "Page", layout: "PageLayout") -> _Fault | None:
    from marketday.extract.formats.pdf.tables import Table

    has_table = any(isinstance(item, Table) for item in layout.items)
    if page.is_image and len(page.words) <= _MAX_SCAN_WORDS and not has_table:
        return _Fault.SCAN
    if sum("\ufffd" in word.text for word in page.words) > _MAX_UNMAPPED_SHARE * len(page.words):
        return _Fault.FONT
    return _Fault.STRAY_NUMBERS if layout.has_stray_numbers else None
