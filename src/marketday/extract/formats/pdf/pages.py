"""Reads the words and shapes of each page with pdfium. Import it only when a PDF is read."""

import ctypes
import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice, pairwise
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from marketday.errors import Cause, PageError
from marketday.extract.formats.pdf.geometry import Box, Page, Shade, bounds
from marketday.extract.formats.pdf.words import WHITE, Character, Style, visible_words
from marketday.limits import MAX_PDF_CHARACTERS, MAX_PDF_PAGE_ITEMS, MAX_PDF_PAGES, MAX_PDF_SHAPES

LOCK = threading.Lock()
"""pdfium is not thread-safe, even for different documents."""
_MAX_STROKE_WIDTH = 3.5
_MIN_TEXT_WIDTH = 0.01
_MIN_SCAN_AREA = 0.4
"""The share of the page that a scan covers, allowing for wide margins."""
_BOLD_NAME = re.compile(rb"bold|black|heavy|demi|cmbx", re.IGNORECASE)
_BOLD_WEIGHT = 700
_LINE_END_HYPHEN = 2
"""pdfium's code for a hyphen at the end of a line."""
_END_LENGTH = 2048
"""Readers look for the end marker in about this many bytes."""

_Handle = Any
_Point = tuple[float, float]


class _Object(NamedTuple):
    handle: _Handle
    kind: int
    matrix: PdfMatrix
    """From the coordinates of the page or the form that contains it, to ours."""
    clip: Box
    """The visible part of that page or form."""


def read_pages(content: bytes) -> tuple[list[Page], str]:
    """The pages, and the creation date as the file gives it."""
    with LOCK:
        try:
            with closing(pypdfium2.PdfDocument(content)) as document:
                if b"%%EOF" not in content.rstrip(b"\0")[-_END_LENGTH:]:
                    raise _damaged()  # pdfium would read the part that is there
                return [*_pages(document)], document.get_metadata_value("CreationDate")
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise PageError(
                    "is a PDF that needs a password", detail="save a copy without the password"
                ) from None
            raise _damaged() from None


def _damaged() -> PageError:
    problem = "is a PDF that is cut short or damaged"
    return PageError(problem, cause=Cause.TRUNCATED, detail="download it again")


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise PageError(
            f"is a PDF with more than {limit:,} {what}",
            cause=Cause.OVER_LIMIT,
            detail="save only the pages with prices as a new file",
        )


def _pages(document: pypdfium2.PdfDocument) -> Iterator[Page]:
    _check_limit(len(document), MAX_PDF_PAGES, "pages")
    characters = shapes = 0
    for index in range(len(document)):
        with closing(document[index]) as page:
            _check_limit(raw.FPDFPage_CountObjects(page), MAX_PDF_PAGE_ITEMS, "shapes on a page")
            with closing(page.get_textpage()) as text:
                _check_limit(text.count_chars(), MAX_PDF_PAGE_ITEMS, "characters on a page")
                characters += text.count_chars()
                _check_limit(characters, MAX_PDF_CHARACTERS, "characters")
                matrix = upright_matrix(text)
            area = Box(*matrix.on_rect(*page.get_bbox()))
            objects = [*islice(_objects(page.raw, matrix, area), MAX_PDF_PAGE_ITEMS + 1)]
            _check_limit(len(objects), MAX_PDF_PAGE_ITEMS, "shapes on a page")
            _check_limit(shapes := shapes + len(objects), MAX_PDF_SHAPES, "shapes")
            _keep_missing_glyphs(item for item in objects if item.kind == raw.FPDF_PAGEOBJ_TEXT)
            with closing(page.get_textpage()) as text:
                yield _page(index + 1, area, objects, text.raw, matrix)


def _keep_missing_glyphs(texts: Iterable[_Object]) -> None:
    """pdfium skips text with no width, as when no installed font has it. An outline has one."""
    for handle in (item.handle for item in texts):
        left, _, right, _ = _floats(raw.FPDFPageObj_GetBounds, 4, handle)
        is_filled = raw.FPDFTextObj_GetTextRenderMode(handle) == raw.FPDF_TEXTRENDERMODE_FILL
        is_embedded = raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(handle))
        if right - left < _MIN_TEXT_WIDTH and is_filled and not is_embedded:
            raw.FPDFTextObj_SetTextRenderMode(handle, raw.FPDF_TEXTRENDERMODE_STROKE)
            raw.FPDFPageObj_SetStrokeWidth(handle, 1)
            raw.FPDFPageObj_Transform(handle, 1, 0, 0, 1, 0, 0)  # computes its bounds again


def _page(number: int, area: Box, objects: list[_Object], text: _Handle, matrix: PdfMatrix) -> Page:
    styles: dict[int, Style] = {}
    strokes: list[Box] = []
    shades: list[Shade] = []
    pictures: list[Box] = []
    is_image = False
    for item in objects:
        if item.kind == raw.FPDF_PAGEOBJ_TEXT:
            styles[_address(item.handle)] = _style(item)
            continue
        box = Box(*item.matrix.on_rect(*_floats(raw.FPDFPageObj_GetBounds, 4, item.handle)))
        if max(box.width, box.height) <= _MAX_STROKE_WIDTH:
            strokes.append(box)  # There can be very many dots, so look no closer.
        elif not (visible := box.clipped(clip := _clip(item))):
            continue
        elif min(box.width, box.height) <= _MAX_STROKE_WIDTH:
            strokes.append(visible)
        elif item.kind == raw.FPDF_PAGEOBJ_PATH:
            for shape in _path_shapes(item, clip):
                shades.append(shape) if isinstance(shape, Shade) else strokes.append(shape)
            if _colour(item.handle) != WHITE:
                pictures.append(visible)
        else:
            pictures.append(visible)
            is_image |= visible.width * visible.height > _MIN_SCAN_AREA * area.width * area.height
    words, is_ocr = visible_words(_characters(text, styles, matrix), pictures, is_image)
    return Page(number, words, strokes, shades, is_image, is_ocr)


def upright_matrix(text: pypdfium2.PdfTextPage) -> PdfMatrix:
    """Turns the page so that most of its text runs from left to right, and flips y."""
    turns, matrix = Counter({0: 0}), raw.FS_MATRIX()
    for index in range(0, text.count_chars(), 7):
        if not raw.FPDFText_IsGenerated(text, index):
            raw.FPDFText_GetMatrix(text, index, matrix)
            turns[round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4] += 1
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][turns.most_common(1)[0][0]]
    return PdfMatrix(cos, sin, sin, -cos)


def _objects(
    parent: _Handle, matrix: PdfMatrix, clip: Box, *, is_form: bool = False
) -> Iterator[_Object]:
    count = raw.FPDFFormObj_CountObjects if is_form else raw.FPDFPage_CountObjects
    child = raw.FPDFFormObj_GetObject if is_form else raw.FPDFPage_GetObject
    for index in range(count(parent)):
        handle = child(parent, index)
        item = _Object(handle, raw.FPDFPageObj_GetType(handle), matrix, clip)
        if item.kind == raw.FPDF_PAGEOBJ_FORM:
            yield from _objects(handle, _matrix(item), _clip(item), is_form=True)
        else:
            yield item


def _characters(text: _Handle, styles: dict[int, Style], matrix: PdfMatrix) -> Iterator[Character]:
    rect, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    a, b, c, d, _, _ = matrix.get()
    for index in range(raw.FPDFText_CountChars(text)):
        code = raw.FPDFText_GetUnicode(text, index)
        letter = "-" if code == _LINE_END_HYPHEN else chr(min(code, 0x10FFFF))
        if letter.isspace() and raw.FPDFText_IsGenerated(text, index):
            continue
        if not (style := styles.get(_address(raw.FPDFText_GetTextObject(text, index)))):
            continue
        if raw.FPDFText_HasUnicodeMapError(text, index) or (letter < " " and not letter.isspace()):
            letter = "\ufffd"  # The code is only the glyph's number, which may be that of a digit.
        raw.FPDFText_GetLooseCharBox(text, index, rect)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        x1, y1 = a * rect.left + c * rect.top, b * rect.left + d * rect.top
        x2, y2 = a * rect.right + c * rect.bottom, b * rect.right + d * rect.bottom
        origin_x, origin_y = a * x.value + c * y.value, b * x.value + d * y.value
        if turn := style.turn:
            ends, origin, baseline = (turn * y1, turn * y2), turn * origin_y, origin_x
        else:
            ends, origin, baseline = (x1, x2), origin_x, origin_y
        if east_asian_width(letter) in "WF":  # pdfium's box is wrong if the font is missing.
            ends = origin, min(max(ends), origin + style.size)
        yield Character(letter, min(ends), max(ends), baseline, style)


def _style(item: _Object) -> Style:
    a, b, c, d, _, _ = _matrix(item).get()
    [size] = _floats(raw.FPDFTextObj_GetFontSize, 1, item.handle)
    font, name = raw.FPDFTextObj_GetFont(item.handle), ctypes.create_string_buffer(128)
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    mode = raw.FPDFTextObj_GetTextRenderMode(item.handle)
    is_bold = (
        bool(_BOLD_NAME.search(name.value))
        or raw.FPDFFont_GetWeight(font) >= _BOLD_WEIGHT
        or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    )
    return Style(
        size=abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1),
        angle=math.degrees(math.atan2(b, a)),
        is_bold=is_bold,
        colour=None if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE else _colour(item.handle),
        clip=_clip(item),
    )


def _path_shapes(item: _Object, clip: Box) -> Iterator[Box | Shade]:
    """The straight horizontal and vertical strokes of a path, and its filled rectangles."""
    fill_mode, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(item.handle, fill_mode, is_stroked)
    colour = _colour(item.handle) if fill_mode.value else None
    for points, edges in _subpaths(item):
        if is_stroked.value:
            yield from filter(None, (edge.clipped(clip) for edge in edges))
        if colour and len(edges) >= 3 and (box := _points_box(points).clipped(clip)):
            if min(box.width, box.height) <= _MAX_STROKE_WIDTH:
                yield box
            elif len(edges) == len(points) - 1 <= 5:
                yield Shade(box, colour)


def _subpaths(item: _Object) -> Iterator[tuple[list[_Point], list[Box]]]:
    """The points of each part of a path, and its horizontal and vertical edges."""
    count, matrix = raw.FPDFPath_CountSegments(item.handle), _matrix(item)
    _check_limit(count, MAX_PDF_SHAPES, "shapes")
    parts: list[list[tuple[_Point, bool]]] = []
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(item.handle, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not parts:
            parts.append([])
        parts[-1].append((_point(segment, matrix), kind == raw.FPDF_SEGMENT_LINETO))
    for part in parts:
        lines = (_points_box([a, b]) for (a, _), (b, is_line) in pairwise(part) if is_line)
        yield [point for point, _ in part], [box for box in lines if min(box.width, box.height) < 1]


def _clip(item: _Object) -> Box:
    clip, paths = item.clip, raw.FPDFPageObj_GetClipPath(item.handle)
    for path in range(raw.FPDFClipPath_CountPaths(paths)):
        count = raw.FPDFClipPath_CountPathSegments(paths, path)
        if 0 < count <= 5:  # a rectangle
            segments = (raw.FPDFClipPath_GetPathSegment(paths, path, n) for n in range(count))
            box = _points_box([_point(segment, item.matrix) for segment in segments])
            clip = clip.clipped(box) or Box(0, 0, -1, -1)
    return clip


def _points_box(points: list[_Point]) -> Box:
    return bounds(Box(x, y, x, y) for x, y in points)


def _point(segment: _Handle, matrix: PdfMatrix) -> _Point:
    x, y = matrix.on_point(*_floats(raw.FPDFPathSegment_GetPoint, 2, segment))
    return x, y


def _matrix(item: _Object) -> PdfMatrix:
    """From the object's own coordinates to ours."""
    raw.FPDFPageObj_GetMatrix(item.handle, own := raw.FS_MATRIX())
    return PdfMatrix.from_raw(own).multiply(item.matrix)


def _colour(handle: _Handle) -> tuple[int, ...] | None:
    """The fill's red, green and blue, or None if it is transparent."""
    *colour, alpha = channels = [ctypes.c_uint(value) for value in (0, 0, 0, 255)]
    raw.FPDFPageObj_GetFillColor(handle, *channels)
    return tuple(channel.value for channel in colour) if alpha.value else None


def _floats(function: Callable[..., int], count: int, handle: _Handle) -> list[float]:
    """Calls a function that returns its results through pointers."""
    results = [ctypes.c_float() for _ in range(count)]
    function(handle, *results)
    return [result.value for result in results]


def _address(handle: _Handle) -> int:
    return ctypes.addressof(handle.contents) if handle else 0
