"""Reads the files of one import, in other processes too if that pays, and keeps little of each."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from isal import isal_zlib

from marketday.engine.local import LocalEngine
from marketday.errors import MarketdayError
from marketday.importer.imported_file import Overview
from marketday.importer.inputs import InputFile, file_digest, open_file
from marketday.importer.reader import FileReader, ParsedFile
from marketday.ingest.pages import ParsedPage
from marketday.messages import Response
from marketday.option_names import Spelling, current_spelling, spelled

MIN_SECONDS_SPENT, MIN_SECONDS_LEFT = 1.0, 4.0
"""Workers start when enough is read to tell that the rest would repay their start."""


@dataclass(frozen=True, slots=True)
class NewFile:
    """What an import needs of a file, or of a member of a zip."""

    name: str
    page: ParsedPage
    overview: Overview | None
    """Only for prices."""
    warnings: Sequence[str]
    unread: Sequence[str]
    url: str
    size: int
    compressed: bytes

    def response(self) -> Response:
        return Response(self.url, 200, (), isal_zlib.decompress(self.compressed, bufsize=self.size))


@dataclass(frozen=True, slots=True)
class GivenFile:
    """All that one path gave."""

    name: str
    digest: str
    files: list[NewFile]
    notes: Sequence[str]
    unread: Sequence[str]


def read_files(reader: FileReader, paths: Sequence[Path]) -> Iterator[GivenFile]:
    """Results, log messages and the first error come in the order of `paths`."""
    read, spent = partial(_read, replace(reader, has_roles=False), current_spelling()), 0.0
    with LocalEngine() as engine:
        for done, path in enumerate(paths):
            left = len(paths) - done
            if left > 1 and spent >= MIN_SECONDS_SPENT and spent * left >= MIN_SECONDS_LEFT * done:
                yield from map(_or_raise, engine.imap(read, map(_opened, paths[done:])))
                return
            start = time.thread_time()
            given = _or_raise(read(_opened(path)))
            spent += time.thread_time() - start
            yield given


def _opened(path: Path) -> InputFile | MarketdayError:
    """A worker could not open a pipe of this process."""
    try:
        return open_file(path)
    except MarketdayError as error:
        return error


def _or_raise(result: GivenFile | MarketdayError) -> GivenFile:
    if isinstance(result, MarketdayError):
        raise result
    return result


def _read(
    reader: FileReader, spelling: Spelling, file: InputFile | MarketdayError
) -> GivenFile | MarketdayError:
    """An error is returned, so that it waits for its turn, and its file's log messages are kept."""
    if isinstance(file, MarketdayError):
        return file
    try:
        with spelled(spelling):
            reading = reader.read(file)
            files = [_new_file(reader, parsed) for parsed in reading.files]
    except MarketdayError as error:
        return error
    digest = file_digest(file.response.body)
    return GivenFile(file.name, digest, files, reading.notes, reading.unread)


def _new_file(reader: FileReader, parsed: ParsedFile) -> NewFile:
    page, response = parsed.page, parsed.file.response
    return NewFile(
        parsed.file.name,
        page,
        Overview.of(page, reader.vocabulary) if reader.kind == "prices" else None,
        parsed.warnings,
        parsed.account.unread,
        response.url,
        len(response.body),
        isal_zlib.compress(response.body, 1),
    )
