"""Refuses documents that nest too deeply. For HTML, before the parser takes hours over them."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import IO, TypeVar
from xml.parsers.expat import ExpatError, ParserCreate
from zipfile import BadZipFile, ZipFile

from marketday.errors import Cause, PageError
from marketday.extract.spans import whole_number
from marketday.limits import (
    MAX_ATTRIBUTES,
    MAX_CELLS,
    MAX_DATA_DEPTH,
    MAX_HTML_DEPTH,
    MAX_REOPENED_TAGS,
)

T = TypeVar("T")

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)"
    r"""|<(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<rest>(?:[^>=]++|=\s*"[^"]*+"|=\s*'[^']*+'|=)*+)""",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""[^\s/=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|\S*))?""")
_LONG_TAG = re.compile(f"<[^<>]{{{MAX_ATTRIBUTES}}}")
_EMPTY = re.compile("area|base|br|col|embed|frame|hr|im(g|age)|input|link|meta|param|source|wbr")
_CLOSED_BY_THE_NEXT = {"a", "dd", "dt", "form", "li", "option", "p", "td", "th", "tr"}
_LISTS = {"dl", "ol", "table", "ul"}
_CELLS = {"table", "td", "th", "tr"}
_STYLES = {"b", "big", "code", "em", "font", "i", "s", "small", "strike", "strong", "tt", "u"}


def too_deep(format: str, levels: int = MAX_DATA_DEPTH) -> PageError:
    return PageError(
        f"is {format} that is nested more than {levels:,} deep", cause=Cause.OVER_LIMIT
    )


def check_tree(root: T, branches: Callable[[list[T]], Iterable[T]], format: str) -> None:
    """`branches` leads from one level to the next."""
    level = [root]
    for _ in range(MAX_DATA_DEPTH):
        if not (level := list(branches(level))):
            return
    raise too_deep(format)


def check_html(text: str) -> None:
    """Follows the tags roughly as the parser will, whose work grows with the square of depth."""
    can_nest = text.count("<") - sum(map(text.count, ("</", "<td", "<tr")))
    if can_nest < MAX_HTML_DEPTH and not _LONG_TAG.search(text):
        return
    stack: list[tuple[str, str]] = []
    reopened: set[tuple[str, str]] = set()  # the parser copies these into each later paragraph
    copies = 0
    for tag in _TAG.finditer(text.replace("</td><td>", "")):
        if not (name := (tag["name"] or "").lower()):
            continue
        if len(tag["rest"]) > MAX_ATTRIBUTES < len(_ATTRIBUTE.findall(tag["rest"])):
            problem = f"has a tag with more than {MAX_ATTRIBUTES:,} attributes"
            raise PageError(problem, cause=Cause.OVER_LIMIT)
        if (tag["end"] or name in _CLOSED_BY_THE_NEXT) and (at := _open(stack, name)) is not None:
            if name not in _CELLS:
                reopened.update(inner for inner in stack[at + 1 :] if inner[0] in _STYLES)
                copies += len(reopened)
            del stack[at:]
        if not (tag["end"] or _EMPTY.fullmatch(name) or _is_drawn(name, tag["rest"])):
            stack.append((name, tag["rest"]))
        if len(stack) + len(reopened) > MAX_HTML_DEPTH or copies > MAX_REOPENED_TAGS:
            raise too_deep("HTML", MAX_HTML_DEPTH)


def _open(stack: list[tuple[str, str]], name: str) -> int | None:
    """Where the element is that a tag closes. None is closed from within a list of its own."""
    for at in reversed(range(len(stack))):
        if (inner := stack[at][0]) == name:
            return at
        if inner == "table" or (inner in _LISTS and name in ("li", "dd", "dt")):
            break
    return None


def _is_drawn(name: str, rest: str) -> bool:
    """In a drawing, unlike the page around it, a tag can close itself."""
    return rest.endswith("/") and name in ("circle", "line", "path", "polygon", "rect", "use")


_CHUNK = 2**22
# Short of column AA and of row 1,000,000, only the last rows tell anything.
_FAR_OUT = re.compile(rb"""r=["'](?:[A-Za-z]{2,}\d|[A-Za-z]\d{7})""")
# A cell that only has a format costs nothing.
_FILLED = re.compile(
    rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>(?!</)"""
)


def check(content: bytes) -> None:
    """Looks at an xlsx or ods file's cells, since the range that a sheet declares may be false."""
    try:
        with ZipFile(BytesIO(content)) as book:
            for file in book.infolist():
                with book.open(file) as part:
                    (_check_repeats if file.filename == "content.xml" else _check_cells)(part)
    except (BadZipFile, zlib.error, EOFError, ExpatError):
        # Among these is a part that is larger than it declares.
        raise PageError("is not a whole spreadsheet", cause=Cause.TRUNCATED) from None
    except RuntimeError:
        return  # the reader says that it needs a password


def check_reach(columns: int, rows: int) -> None:
    if columns * rows > MAX_CELLS:
        raise PageError(
            f"has a sheet that reaches column {columns:,} and row {rows:,}, which is too "
            "large to read; delete its stray cells, or save it as CSV",
            cause=Cause.OVER_LIMIT,
        )


def _check_cells(sheet: IO[bytes]) -> None:
    columns = rows = 1
    for chunk in _chunks(sheet):
        cells = _FILLED.findall(chunk if _FAR_OUT.search(chunk) else chunk[-4096:])
        columns = max([columns, *map(_number, {letters for letters, _ in cells})])
        rows = max([rows, *(int(digits) for _, digits in cells)])
        check_reach(columns, rows)


def _check_repeats(content: IO[bytes]) -> None:
    """In ods, one row or cell can stand for a million."""
    rows = columns = widest = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal rows, columns, widest
        if tag == "table:table":
            rows = widest = 0
        elif tag == "table:table-row":
            rows, columns = rows + whole_number(attributes.get("table:number-rows-repeated")), 0
        elif tag.endswith("table-cell"):
            columns += whole_number(attributes.get("table:number-columns-repeated"))
            if any(name.startswith("office:") for name in attributes):
                check_reach(widest := max(widest, columns), rows)

    parser = ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(content)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """They overlap, so that each cell is whole in one."""
    tail = b""
    while chunk := file.read(_CHUNK):
        yield tail + chunk
        tail = chunk[-256:]


def _number(letters: bytes) -> int:
    return sum((letter & 31) * 26**place for place, letter in enumerate(reversed(letters)))
