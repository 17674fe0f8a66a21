"""Recognises office files that cannot be read, to tell the user what they are and what to do."""

import re
from collections.abc import Iterable

from marketday.errors import PageError
from marketday.extract import compression
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import Grid
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec

OLE = b"\xd0\xcf\x11\xe0"
"""The container of old Office files, and of new ones that have a password."""
NEEDS_PASSWORD = "that needs a password; open it, and save a copy without the password"

_SAVE_AS_DOCX = "which is not supported; open it, and save it as .docx"
_SLIDES = "is a presentation, which is not supported; save it as PDF, or copy its table to a sheet"
_RTF = "{\\rtf"
_OLE_STREAMS = {
    "Workbook": None,
    "Book": None,
    "WordDocument": f"is an old Word document (.doc), {_SAVE_AS_DOCX}",
    "PowerPoint Document": _SLIDES,
    "EncryptedPackage": f"is an Office file {NEEDS_PASSWORD}",
}
_OLE_STREAM = re.compile(b"|".join(f"{name}\0".encode("utf-16-le") for name in _OLE_STREAMS))
_OLE_ENTRY_BYTES = 128
_OPEN_DOCUMENTS = {
    b"application/vnd.oasis.opendocument.text": f"is an OpenDocument text (.odt), {_SAVE_AS_DOCX}",
    b"application/vnd.oasis.opendocument.presentation": _SLIDES,
}


class UnsupportedFormat(Format):
    """It is not a value of `table.format`. Reading it raises the explanation."""

    name = "unsupported"

    def matches_bytes(self, content: bytes) -> bool:
        return _binary_problem(content) is not None

    def matches_text(self, head: str) -> bool:
        return head.startswith(_RTF)

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        check(body.content)
        raise body.lacks("table")

    def candidates(self, body: ResponseBody) -> Iterable[Candidate]:
        check(body.content)
        return ()


def check(content: bytes) -> None:
    """Raises PageError if it is such a file."""
    if content[:64].lstrip().startswith(_RTF.encode()):
        raise PageError(f"is a Rich Text document (.rtf), {_SAVE_AS_DOCX}")
    if problem := _binary_problem(content):
        raise PageError(problem)


def _binary_problem(content: bytes) -> str | None:
    if content.startswith(OLE):
        # The file's own stream is listed before those of any file that is embedded in it.
        entries = (s for s in _OLE_STREAM.finditer(content) if s.start() % _OLE_ENTRY_BYTES == 0)
        first = next(entries, None)
        return _OLE_STREAMS[first[0].decode("utf-16-le").rstrip("\0")] if first else None
    names = compression.members(content)
    if "mimetype" in names and "content.xml" in names:
        kind = compression.read_member(compression.open_zip(content), "mimetype", 2**20)
        return _OPEN_DOCUMENTS.get(kind.strip())
    return _SLIDES if "ppt/presentation.xml" in names else None
