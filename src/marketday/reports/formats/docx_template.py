"""The Word document that a report is put into: a team's own, or an empty one."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import Any, Final
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.opc.packuri import PackURI
from docx.opc.part import XmlPart
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import parse_xml
from docx.package import Package
from docx.parts.document import DocumentPart
from docx.parts.hdrftr import FooterPart
from docx.parts.settings import SettingsPart
from docx.parts.styles import StylesPart

from marketday.errors import UsageError, errors_prefixed, suggestion
from marketday.limits import MAX_OFFICE_XML_BYTES
from marketday.reports.document import Document
from marketday.reports.formats.markup import markup

Element = Any

_PLACEHOLDER: Final = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_NAMES: Final = ("report", "title", "period")
_SAVE_AGAIN: Final = "Open it in Word or WPS, and save it as a plain .docx or .dotx file."
_OLE_SIGNATURE: Final = b"\xd0\xcf\x11\xe0"
_DAMAGE: Final = (BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError)
"""Errors of a bad zip or bad XML."""
_MISSING_PARTS: Final = (KeyError, ValueError, AttributeError, TypeError)
"""What python-docx raises if a zip is not a whole Word document."""
_VALUE: Final = qn("w:val")
_MIN_TEXT_WIDTH: Final = 2835


class Template:
    """A document that has been checked, and the place in it where the report goes."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self.part: Any = package.main_document_part
        self._styles = self.part.styles.element
        self._style_ids = {
            (style.type, style.name_val.lower()): style.styleId
            for style in self._styles.style_lst
            if style.name_val and style.styleId
        }
        self._body = self.part.element.body
        self._roots = {
            part: part.element if isinstance(part, XmlPart) else parse_xml(part.blob)
            for part in package.iter_parts()
            if re.search(r"(main|header|footer|footnotes|endnotes)\+xml$", part.content_type)
            and part.content_type.startswith("application/vnd.openxmlformats-officedocument.word")
        }
        self._place = self._find_place()
        self.text_width = _text_width(self._place)
        """In twips."""

    def add_styles(self, ours: Element) -> dict[str, str]:
        """Add those of our styles that it lacks. Return the id that each of ours has in it.

        Styles are matched by name, because Chinese Word and WPS give them ids such as "a3".
        """
        ids: dict[str, str] = {}
        for style in ours.style_lst:
            our_id, key = style.styleId, (style.type, style.name_val.lower())
            if key not in self._style_ids:
                while self._styles.get_by_id(style.styleId) is not None:
                    style.styleId += "0"
                for link in style.xpath("w:basedOn | w:next"):
                    link.set(_VALUE, ids[link.get(_VALUE)])
                if self._styles.default_for(style.type) is not None:
                    style.default = None
                self._styles.append(style)
            ids[our_id] = self._style_ids.get(key, style.styleId)
        return ids

    def is_numbered(self, style_id: str) -> bool:
        return bool(self._styles.get_by_id(style_id).xpath(".//w:numId[@w:val != '0']"))

    def fill(self, values: Mapping[str, str]) -> set[str]:
        """Replace the placeholders. Return the names of those in the body."""
        in_body = {match[1] for _, _, match in _placeholders(self._body)}
        for part, root in self._roots.items():
            for _, texts, match in reversed(list(_placeholders(root))):
                _replace(texts, *match.span(), values.get(match[1], ""))
            if not isinstance(part, XmlPart):
                part._blob = serialize_part_xml(root)
        return in_body

    def insert(self, elements: Sequence[Element]) -> None:
        """Put them in the report's place. Its paragraph stays if it holds more, such as a break."""
        place = self._place
        if place.xpath("w:r/w:br[following-sibling::w:t or ../following-sibling::w:r/w:t]"):
            for element in reversed(elements):
                place.addnext(element)
            return
        for element in elements:
            place.addprevious(element)
        holds_more = place.xpath(".//w:sectPr | .//w:br | .//w:drawing | .//w:pict")
        if not holds_more and elements and elements[-1].tag != qn("w:tbl"):
            place.getparent().remove(place)

    def to_bytes(self) -> bytes:
        file = BytesIO()
        self._package.save(file)
        return _zipped(_unzipped(file.getvalue()))  # python-docx dates each member with the time

    def _find_place(self) -> Element:
        places = []
        for root in self._roots.values():
            for paragraph, _, match in _placeholders(root):
                if match[1] not in _NAMES:
                    hint = suggestion(match[1], _NAMES)
                    raise UsageError(f"{match[0]} is not a placeholder. {hint}")
                if match[1] == "report":
                    places.append((paragraph, match))
        if not places:
            last = self._body.xpath("*[not(self::w:sectPr)][last()][self::w:p][not(.//w:r)]")
            return last[0] if last and not last[0].xpath(".//w:sectPr") else self._body.add_p()
        for paragraph, match in places:
            outer = {element.tag for element in paragraph.iterancestors()}
            if qn("w:body") not in outer or outer & {qn("w:tc"), qn("w:txbxContent")}:
                raise UsageError(
                    f"{match[0]} is in a table, a text box, a header or a footer. "
                    "Move it to the main text."
                )
            if match.string.strip() != match[0]:
                raise UsageError(f"{match[0]} has other text beside it. Give it its own paragraph.")
        if len(places) > 1:
            raise UsageError(f"{match[0]} is there {len(places)} times. Keep only one.")
        return paragraph


def read_template(path: Path) -> Template:
    with errors_prefixed(f"The template {path}"):
        try:
            return Template(_open_package(path.read_bytes()))
        except OSError as error:
            raise UsageError(f"it cannot be read ({error.strerror}). Check its path.") from None
        except (*_DAMAGE, *_MISSING_PARTS) as error:
            cause = f"it is not a Word document, or is damaged ({error})."
            raise UsageError(f"{cause} {_SAVE_AGAIN}") from None


def built_in_template(document: Document) -> Template:
    """An empty A4 page. The one in python-docx has the look and the settings of Word 2011."""
    package = Package()

    def load(kind: type[XmlPart], name: str, content_type: str) -> Any:
        xml = markup(f"{name}.xml", document).encode()
        return kind.load(PackURI(f"/word/{name}.xml"), content_type, xml, package)

    main = load(DocumentPart, "document", CONTENT_TYPE.WML_DOCUMENT_MAIN)
    package.relate_to(main, RELATIONSHIP_TYPE.OFFICE_DOCUMENT)
    main.load_rel(
        RELATIONSHIP_TYPE.FOOTER, load(FooterPart, "footer", CONTENT_TYPE.WML_FOOTER), "rId1"
    )
    main.relate_to(load(StylesPart, "styles", CONTENT_TYPE.WML_STYLES), RELATIONSHIP_TYPE.STYLES)
    main.relate_to(
        load(SettingsPart, "settings", CONTENT_TYPE.WML_SETTINGS), RELATIONSHIP_TYPE.SETTINGS
    )
    return Template(package)


def _open_package(content: bytes) -> Package:
    if content.startswith(_OLE_SIGNATURE):
        raise UsageError(f"it is in an old format (.doc, .wps), or has a password. {_SAVE_AGAIN}")
    members = _unzipped(content, MAX_OFFICE_XML_BYTES)
    types = members["[Content_Types].xml"].replace(b"ml.template.main+", b"ml.document.main+")
    if re.search(rb"ms-word\.\w+\.macroEnabled\w*\.main", types):
        raise UsageError(f"it has macros. {_SAVE_AGAIN}")
    package = Package.open(BytesIO(_zipped(members | {"[Content_Types].xml": types})))
    if not isinstance(package.main_document_part, DocumentPart):
        raise UsageError(
            "it is an Office file, but not a Word document. Use a .docx or .dotx file."
        )
    return package


def _unzipped(content: bytes, limit: int | None = None) -> dict[str, bytes]:
    with ZipFile(BytesIO(content)) as archive:
        if limit and sum(member.file_size for member in archive.infolist()) > limit:
            raise UsageError(f"it unpacks to over {limit // 2**20} MiB. Use smaller pictures.")
        return {name: archive.read(name) for name in archive.namelist()}


def _zipped(members: Mapping[str, bytes]) -> bytes:
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return file.getvalue()


def _placeholders(root: Element) -> Iterator[tuple[Element, list[Element], re.Match[str]]]:
    """Each one with its paragraph and that paragraph's pieces of text, which Word splits freely."""
    paragraphs = defaultdict(list)
    for text in root.iter(qn("w:t")):
        paragraphs[next(text.iterancestors(qn("w:p")), None)].append(text)
    for paragraph, texts in paragraphs.items():
        for match in _PLACEHOLDER.finditer("".join(text.text or "" for text in texts)):
            yield paragraph, texts, match


def _replace(texts: Sequence[Element], start: int, end: int, value: str) -> None:
    """Replace a range of the joined texts. The value gets the look of the range's first letter."""
    pieces = [text.text or "" for text in texts]
    for text, piece, offset in zip(
        texts, pieces, accumulate(map(len, pieces), initial=0), strict=False
    ):
        if offset < end and start < offset + len(piece):
            text.text = piece[: max(start - offset, 0)] + value + piece[end - offset :]
            text.set(qn("xml:space"), "preserve")
            value = ""


def _text_width(paragraph: Element) -> int:
    """The width of a column of text in the paragraph's section. Word's own defaults fill in."""
    sections = paragraph.xpath("w:pPr/w:sectPr | following::w:sectPr")

    def size(tag: str, name: str, default: int) -> int:
        element = sections[0].find(f"w:{tag}", nsmap) if sections else None
        return default if element is None else round(float(element.get(qn(f"w:{name}"), default)))

    margins = (
        size("pgMar", "left", 1440) + size("pgMar", "right", 1440) + size("pgMar", "gutter", 0)
    )
    columns, gap = max(size("cols", "num", 1), 1), size("cols", "space", 720)
    width = (size("pgSz", "w", 11906) - margins + gap) // columns - gap
    if width < _MIN_TEXT_WIDTH:
        raise UsageError("its text is less than 5 cm wide. Use smaller margins or fewer columns.")
    return width
