"""The format's class, and what it tells the user about pages that it cannot read."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from marketday.errors import PageError
from marketday.extract.formats.base import OutsideText
from marketday.extract.formats.blocks import Block, BlockFormat
from marketday.extract.formats.pdf.geometry import Page
from marketday.extract.formats.pdf.joining import join_pages
from marketday.extract.formats.pdf.layout import lay_out
from marketday.extract.response_body import ResponseBody

_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-")
_DATE = re.compile(r"(?:D:)?(\d{4})(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_MAX_SCAN_WORDS = 25
"""A scanned page can have a few real words, such as a page number or the scanner's stamp."""
_MAX_UNMAPPED_SHARE = 0.2
_USE_OCR = "run OCR on it, for example with ocrmypdf, or ask the publisher for the spreadsheet"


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
    from marketday.extract.formats.pdf.pages import read_pages

    if not _SIGNATURE.match(body.content):
        raise body.lacks("PDF")
    pages, created = read_pages(body.content)
    _check_has_text(pages)
    layouts = [lay_out(page) for page in pages]
    unreadable = []
    for page, layout in zip(pages, layouts, strict=True):
        if _is_scan(page):
            unreadable.append(f"Page {page.number} is an image with no text.")
        elif _is_unmapped(page):
            unreadable.append(f"Page {page.number} has a font whose characters cannot be read.")
        elif layout.has_stray_numbers:
            unreadable.append(f"Page {page.number} has columns of numbers that form no table.")
    return _Pdf(join_pages(layouts), unreadable, any(page.is_ocr for page in pages), created)


def _check_has_text(pages: Sequence[Page]) -> None:
    if any(page.words and not _is_scan(page) and not _is_unmapped(page) for page in pages):
        return
    if any(map(_is_unmapped, pages)):
        raise PageError("is a PDF whose fonts do not name their characters", detail=_USE_OCR)
    kind = "a scanned PDF" if any(map(_is_scan, pages)) else "a PDF"
    raise PageError(f"is {kind} with no text", detail=_USE_OCR)


def _is_scan(page: Page) -> bool:
    return page.is_image and len(page.words) <= _MAX_SCAN_WORDS


def _is_unmapped(page: Page) -> bool:
    return sum("\ufffd" in word.text for word in page.words) > _MAX_UNMAPPED_SHARE * len(page.words)
