"""A folder of documents. It is read twice: to validate every file, and then one file at a time."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from marketday.documents import front_matter
from marketday.documents.markdown_document import InvalidDocument, MarkdownDocument, parse
from marketday.errors import MarketdayError

log = logging.getLogger(__name__)

_CUT_SHORT = (
    '%s: the "<!--" after "%s" is never closed, so the rest of the document is hidden. '
    'Add "-->", or write "\\<!--".'
)
_FILES_PER_TASK = 1000
_MIN_PARALLEL_TASKS = 10


class CheckedFile(NamedTuple):
    """Keeps no document text, so a folder of any size fits in memory."""

    path: str
    fingerprint: str
    size: int
    checksum: bytes

    def read(self) -> MarkdownDocument:
        """The document as it was when it was checked."""
        with suppress(InvalidDocument):
            if _checksum(content := _read(self.path)) == self.checksum:
                return parse(content, is_known_valid=True)
        raise MarketdayError(f"{self.path} changed after it was checked. Run the command again.")


_Outcome = tuple[str, Mapping[str, str], CheckedFile | tuple[str, ...]]
"""A file's path, the values that no other file may have, and the file or else its problems."""
_Task = Callable[[list[str]], list[_Outcome]]


def check_folder(
    folder: Path, parallel_map: Callable[[_Task, list[list[str]]], Iterable[list[_Outcome]]]
) -> dict[str, CheckedFile]:
    """The files by `doc_id`. Raises one `MarketdayError` that lists the errors of all files."""
    if not folder.is_dir():
        what = "is a file" if folder.is_file() else "does not exist"
        raise MarketdayError(f"{folder} {what}. Name the folder that holds the documents.")
    files: dict[str, CheckedFile] = {}
    errors: list[str] = []
    owners: dict[str, dict[str, str]] = {"doc_id": {}, "url": {}}
    paths = list(_markdown_files(folder, errors.append))
    tasks = [paths[n : n + _FILES_PER_TASK] for n in range(0, len(paths), _FILES_PER_TASK)]
    is_large = len(tasks) >= _MIN_PARALLEL_TASKS
    for outcomes in parallel_map(_check, tasks) if is_large else map(_check, tasks):
        for path, unique_values, found in outcomes:
            if isinstance(found, CheckedFile):
                files[unique_values["doc_id"]] = found
            else:
                errors += [f"{path}: {problem}" for problem in found]
            for name, value in unique_values.items():
                if (owner := owners[name].setdefault(value, path)) != path:
                    errors.append(f"{path}: {name}: is the same as in {owner}. Change one of them.")
    if errors:
        count = f"{len(errors):,} error{'s' * (len(errors) > 1)}"
        raise MarketdayError("\n".join([*errors, f"{count} in {folder}. Nothing was changed."]))
    return files


def _check(paths: list[str]) -> list[_Outcome]:
    return list(map(_check_file, paths))


def _check_file(path: str) -> _Outcome:
    try:
        document = parse(content := _read(path))
    except InvalidDocument as invalid:
        return path, invalid.unique_values, invalid.problems
    if document.is_cut_short:
        log.warning(_CUT_SHORT, path, " ".join(document.markdown[-40:].split()))
    file = CheckedFile(path, document.fingerprint, len(content), _checksum(content))
    return path, front_matter.unique_values(document.front), file


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _read(path: str) -> bytes:
    try:
        if not os.path.isfile(path):  # noqa: PTH113
            raise InvalidDocument("is not a file, or is a broken link.")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - faster than a Path
            return file.readall()
    except OSError as error:
        raise InvalidDocument(f"cannot be read: {error.strerror}.") from None


def _markdown_files(folder: Path, on_error: Callable[[str], None]) -> Iterator[str]:
    """An unreadable subfolder is an error: if it were skipped, its documents would seem deleted."""

    def report_unreadable(error: OSError) -> None:
        on_error(f"{error.filename}: cannot be read: {error.strerror}.")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=report_unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # symbolic links can form a cycle
            folders.clear()
            continue
        visited.add(real)
        folders.sort()
        yield from (parent + os.sep + name for name in sorted(names) if name[-3:].lower() == ".md")
