"""Draws a page as a PNG, with some of its cells outlined. Import it only when a page is drawn."""

import math
import struct
import zlib
from collections.abc import Iterable
from contextlib import closing

import pypdfium2

from marketday.extract.formats.pdf.geometry import Box
from marketday.extract.formats.pdf.pages import LOCK, upright_matrix

_LONG_SIDE = 2000
"""In pixels, whatever the size of the page."""
_COLOUR = (214, 40, 24, 255)
_MARGIN, _THICKNESS = 4, 4


def render_page(content: bytes, number: int, boxes: Iterable[Box]) -> bytes:
    """The page is turned so that its text is upright. `boxes` are as `read_pages` gives them."""
    with LOCK, closing(pypdfium2.PdfDocument(content)) as pdf, closing(pdf[number - 1]) as page:
        with closing(page.get_textpage()) as text:
            matrix = upright_matrix(text)  # a reflection, so it is its own inverse
        turn = round(math.degrees(math.atan2(matrix.b, matrix.a)) - page.get_rotation()) % 360
        scale = _LONG_SIDE / max(*page.get_size(), 1)
        with closing(page.render(scale, turn, rev_byteorder=True, may_draw_forms=False)) as bitmap:
            to_pixels = bitmap.get_posconv(page).to_bitmap
            for x1, y1, x2, y2 in (matrix.on_rect(*box) for box in boxes):
                xs, ys = zip(to_pixels(x1, y1), to_pixels(x2, y2), strict=True)
                _outline(bitmap, min(xs), min(ys), max(xs), max(ys))
            return _as_png(bitmap)


def _outline(bitmap: pypdfium2.PdfBitmap, left: int, top: int, right: int, bottom: int) -> None:
    gap = _MARGIN + _THICKNESS
    left, top, width, height = left - gap, top - gap, right - left + 2 * gap, bottom - top + 2 * gap
    for y in (top, top + height - _THICKNESS):
        bitmap.fill_rect(_COLOUR, left, y, width, _THICKNESS)
    for x in (left, left + width - _THICKNESS):
        bitmap.fill_rect(_COLOUR, x, top, _THICKNESS, height)


def _as_png(bitmap: pypdfium2.PdfBitmap) -> bytes:
    """pypdfium2 needs Pillow to save an image. A bitmap with an opaque background is RGB."""
    pixels, size = bytes(bitmap.buffer), 3 * bitmap.width
    rows = b"".join(b"\0" + pixels[at : at + size] for at in range(0, len(pixels), bitmap.stride))
    header = struct.pack(">2I5B", bitmap.width, bitmap.height, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 3), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
