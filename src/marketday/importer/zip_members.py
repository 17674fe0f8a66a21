"""Takes a zip of several files apart, so that each is read as if the user had given it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from urllib.parse import unquote

from marketday.errors import Cause, PageError, UsageError, suggestion
from marketday.extract import Document, compression
from marketday.extract.encoding import AUTO
from marketday.extract.formats.registry import find_binary_format
from marketday.importer.inputs import InputFile, file_response
from marketday.limits import MAX_ZIP_BYTES, MAX_ZIP_DEPTH, MAX_ZIP_MEMBERS
from marketday.option_names import option

_IMAGE_OR_README = re.compile(
    r"(?i).*\.(bmp|gif|ico|jpe?g|png|svg|webp)|thumbs\.db|desktop\.ini"
    r"|(read[ _-]?me|licen[cs]e|copyright|notes?|说明)(\.(md|rst|txt|html?))?"
)
_YEAR_OR_DATE = re.compile(r"\b(?:19|20)\d\d(?:[-/.]\d\d?){0,2}\b")


def has_several(file: InputFile) -> bool:
    return len(_names(Document(file.response))) > 1


def unpack(file: InputFile, wanted: str | None) -> list[InputFile]:
    """The zip's files, or only those with the name `wanted`, in which `*` is a wildcard."""
    names = _names(Document(file.response))
    if wanted is None:
        return list(_Unpacker().members(file, names, depth=1))
    chosen = [wanted] if wanted in names else [n for n in names if fnmatchcase(n, wanted)]
    if not chosen:
        raise UsageError(f'{option("sheet")}: it has no "{wanted}". {suggestion(wanted, names)}')
    members = list(_Unpacker().members(file, chosen, depth=1))
    return [_named_after_both(members[0], file)] if len(members) == 1 else members


def may_have_prices(member: InputFile) -> bool:
    """For a member that could not be read. It is harmless only if it clearly has no prices."""
    if _IMAGE_OR_README.fullmatch(unquote(member.response.url.removeprefix("file:"))):
        return False
    document = Document(member.response, AUTO)
    try:
        format = find_binary_format(document.content)
        if format and (any(format.unreadable_parts(document)) or not document.text.strip()):
            return True
        return bool(re.search(r"[\d\x00]", _YEAR_OR_DATE.sub("", document.text)))
    except PageError:
        return True


@dataclass
class _Unpacker:
    """The limits apply to the sum of a zip and of all the zips in it."""

    count: int = 0
    size: int = 0

    def members(self, packed: InputFile, names: Sequence[str], depth: int) -> Iterator[InputFile]:
        self.count += len(names)
        if self.count > MAX_ZIP_MEMBERS:
            raise _over_limit(f"has more than {MAX_ZIP_MEMBERS:,} files")
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise PageError(f'has two files that are both named "{repeated[0]}"')
        for name in names:
            body = self._counted(compression.unpack(packed.response.body, name))
            response = file_response(PurePosixPath(name).name, body)
            yield from self._opened(InputFile(f"{packed.name}: {name}", response), depth)

    def _opened(self, member: InputFile, depth: int) -> Iterator[InputFile]:
        document = Document(member.response)
        if not document.is_packed:
            yield member
        elif depth >= MAX_ZIP_DEPTH:
            raise _over_limit(f"has more than {MAX_ZIP_DEPTH} levels of zips")
        elif len(names := _names(document)) > 1:
            yield from self.members(member, names, depth + 1)
        else:
            response = document.opened().response
            self._counted(response.body)
            yield from self._opened(replace(member, response=response), depth + 1)

    def _counted(self, body: bytes) -> bytes:
        self.size += len(body)
        if self.size > MAX_ZIP_BYTES:
            raise _over_limit(f"unpacks to more than {MAX_ZIP_BYTES >> 20:,} MB")
        return body


def _names(document: Document) -> list[str]:
    return compression.members(document.content) if document.is_packed else []


def _named_after_both(member: InputFile, packed: InputFile) -> InputFile:
    """The zip's name may give the date or the product of the one file that the user chose."""
    url = f"{member.response.url}#{packed.response.url.removeprefix('file:')}"
    return replace(member, response=replace(member.response, url=url))


def _over_limit(problem: str) -> PageError:
    return PageError(problem, cause=Cause.OVER_LIMIT, detail="unpack it, and give its files")
