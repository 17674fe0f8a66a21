"""Shared code for xlsx and docx files. Each is a zip of XML parts that refer to each other."""

import posixpath
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from marketday.extract import compression
from marketday.extract.formats import xml
from marketday.limits import MAX_OFFICE_XML_BYTES

WORKBOOK = "xl/workbook.xml"


def parse(archive: ZipFile, part: str) -> Element:
    content = compression.read_member(archive, part, MAX_OFFICE_XML_BYTES)
    codec = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    return xml.parse(content.decode(codec, "replace"))


def related_parts(archive: ZipFile, part: str) -> dict[str, str]:
    """The parts that `part` refers to, by the id that it uses for each."""
    folder, name = posixpath.split(part)
    index, names = f"{folder}/_rels/{name}.rels", set(archive.namelist())
    links = parse(archive, index) if index in names else ()
    paths = {link.get("Id", ""): posixpath.join(folder, link.get("Target", "")) for link in links}
    parts = {id: posixpath.normpath(path).lstrip("/") for id, path in paths.items()}
    return {id: part for id, part in parts.items() if part in names}


def open_xlsx(content: bytes) -> ZipFile | None:
    """None if the file has another format."""
    if not content.startswith(compression.ZIP):
        return None
    archive = compression.open_zip(content)
    return archive if WORKBOOK in archive.namelist() else None


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """The part of each sheet in an xlsx file, by the sheet's name."""
    parts = related_parts(archive, WORKBOOK)
    return {
        sheet.get("name", ""): part
        for sheet in parse(archive, WORKBOOK).iter("sheet")
        if (part := parts.get(sheet.get("id", "")))
    }
