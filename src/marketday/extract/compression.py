"""The file inside a zip or a gzip."""

import lzma
import zlib
from fnmatch import fnmatchcase
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from marketday.errors import Cause, PageError
from marketday.extract.encoding import decompress, too_large
from marketday.limits import MAX_BODY_BYTES, MAX_WORKBOOK_BYTES

ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_packed(content: bytes) -> bool:
    return content.startswith(_GZIP) or (content.startswith(ZIP) and not is_workbook(content))


def is_workbook(content: bytes) -> bool:
    files = _open(content).infolist()
    if _WORKBOOK_PARTS.isdisjoint(file.filename for file in files):
        return False
    if sum(file.file_size for file in files) > MAX_WORKBOOK_BYTES:
        raise too_large(MAX_WORKBOOK_BYTES)
    return True


def members(content: bytes) -> list[str]:
    """A zip's files, without the hidden ones that macOS adds."""
    names = _open(content).namelist() if content.startswith(ZIP) else []
    return [name for name in names if name.rpartition("/")[2][:1] not in ("", ".")]


def unpack(content: bytes, member: str | None) -> bytes:
    if content.startswith(_GZIP):
        return decompress(content, "gzip")
    names = members(content)
    chosen = [member] if member in names else [n for n in names if fnmatchcase(n, member or "*")]
    if len(chosen) != 1:
        detail = f"its files: {', '.join(names[:20]) or 'none'}"
        problem = f"has {len(chosen) or 'no'} files that match table.member"
        raise PageError(problem, cause=Cause.CHANGED_LAYOUT, detail=detail)
    archive = _open(content)
    if (info := archive.getinfo(str(chosen[0]))).file_size > MAX_BODY_BYTES:
        raise too_large(MAX_BODY_BYTES)
    try:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)  # without a size, it unpacks past the declared one
    except (BadZipFile, EOFError, OSError, ValueError, zlib.error, lzma.LZMAError):
        raise PageError("is a zip that is cut short or broken", cause=Cause.TRUNCATED) from None
    except RuntimeError:
        raise PageError("is a zip that needs a password, or is of an unknown kind") from None


def _open(content: bytes) -> ZipFile:
    try:
        return ZipFile(BytesIO(content))
    except (BadZipFile, ValueError, NotImplementedError):
        raise PageError("is a zip that is cut short or broken", cause=Cause.TRUNCATED) from None
