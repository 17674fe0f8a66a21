"""Spreadsheet cells whose text has several styles, such as a price with a raised footnote mark.

The xlsx reader joins the runs of such a cell as they are, so they are joined here before it starts.
"""

import re
from collections.abc import Collection, Iterator
from functools import partial
from html import escape
from io import BytesIO
from shutil import copyfileobj
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZipFile

from marketday.extract import compression, runs
from marketday.extract.formats import office, xml
from marketday.extract.runs import Run

_STYLES = "xl/styles.xml"
# A shared or an inline string that has runs.
_RICH_STRING = re.compile(
    rb"<(?P<tag>(?P<prefix>\w+:|)(?:si|is))>(?=\s*<(?P=prefix)r>)"
    rb"(?:[^<]++|<(?!/?(?P=tag)>))*+</(?P=tag)>"
)
_PREFIX = re.compile(rb"(</?)\w+:")
_OFF = ("0", "false")
_BLACK = {("theme", "1"), ("indexed", "8"), ("indexed", "64"), ("rgb", "FF000000"), ("auto", "1")}


def with_joined_runs(content: bytes, parts: Collection[str]) -> bytes:
    """The xlsx file, in which each string of these parts is the text that a reader sees."""
    if not parts:
        return content
    archive = compression.open_zip(content)
    join = partial(_joined, may_inherit=_has_marked_font(archive))
    sources = ((part, archive.read(part)) for part in parts)
    changed = {part: new for part, old in sources if (new := _RICH_STRING.sub(join, old)) != old}
    if not changed:
        return content
    with ZipFile(result := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in dict.fromkeys(archive.namelist()):
            if name in changed:
                copy.writestr(name, changed[name])
            else:
                with archive.open(name) as source, copy.open(name, "w") as target:
                    copyfileobj(source, target)
    return result.getvalue()


def xml_text(data: Element) -> str:
    """The text of a cell in XML Spreadsheet 2003, which marks its runs with HTML tags."""
    return runs.join([*_xml_runs(data, Run(""))]) if len(data) else (data.text or "").strip()


def _xml_runs(node: Element, outer: Run) -> Iterator[Run]:
    style = outer._replace(
        struck=outer.struck or node.tag == "S", raised=outer.raised or node.tag == "Sup"
    )
    yield style._replace(text=node.text or "")
    for child in node:
        yield from _xml_runs(child, style)
        yield style._replace(text=child.tail or "")


def _joined(string: re.Match[bytes], *, may_inherit: bool) -> bytes:
    item = xml.parse(_PREFIX.sub(rb"\1", string[0]).decode(errors="replace"))
    found = [_run(run, may_inherit=may_inherit) for run in item.iterfind("r")]
    if (text := runs.join(found)) == "".join(run.text for run in found).strip():
        return string[0]
    tag, prefix = string["tag"].decode(), string["prefix"].decode()
    return f"<{tag}><{prefix}t>{escape(text, quote=False)}</{prefix}t></{tag}>".encode()


def _run(run: Element, *, may_inherit: bool) -> Run:
    text, font = run.findtext("t", ""), run.find("rPr")
    if font is None:
        # It has the cell's font. If that may be struck out, its digits must not join the next ones.
        return Run(text, None if may_inherit else frozenset())
    colour = frozenset(pair for node in font.iterfind("color") for pair in node.items()) - _BLACK
    return Run(text, colour, struck=_is_struck(font), raised=_is_raised(font))


def _has_marked_font(archive: ZipFile) -> bool:
    """Whether the font of any whole cell is struck out or raised."""
    if _STYLES not in archive.namelist():
        return False
    fonts = office.parse(archive, _STYLES).iterfind("fonts/font")
    return any(_is_struck(font) or _is_raised(font) for font in fonts)


def _is_struck(font: Element) -> bool:
    return any(node.get("val") not in _OFF for node in font.iterfind("strike"))


def _is_raised(font: Element) -> bool:
    return font.find("vertAlign[@val='superscript']") is not None
