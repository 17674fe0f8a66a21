"""A folder of documents. It is read twice: to validate every file, and then one file at a time."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from marketday.documents import front_matter
from marketday.documents.markdown_document import InvalidDocument, MarkdownDocument, parse
from marketday.errors import MarketdayError

log = logging.getLogger(__name__)

_CUT_SHORT = (
    '%s: the "<!--" after "%s" is never closed, so the rest of the document is hidden. '
    'Add "-->", or write "\\<!--".'
)


@dataclass(frozen=True, slots=True)
class CheckedFolder:
    """Keeps no document text, so a folder of any size fits in memory."""

    paths: dict[str, str]
    fingerprints: dict[str, str]
    """Both are keyed by `doc_id`."""

    @classmethod
    def of(cls, folder: Path) -> Self:
        """Validate the folder. Raises one `MarketdayError` that lists the errors of all files."""
        if not folder.is_dir():
            what = "is a file" if folder.is_file() else "does not exist"
            raise MarketdayError(f"{folder} {what}. Name the folder that holds the documents.")
        checked = cls({}, {})
        errors: list[str] = []
        owners: dict[str, dict[str, str]] = {"doc_id": {}, "url": {}}
        for path in _markdown_files(folder, errors.append):
            try:
                document = _read(path)
            except InvalidDocument as invalid:
                errors += [f"{path}: {problem}" for problem in invalid.problems]
                unique_values = invalid.unique_values
            else:
                unique_values = front_matter.unique_values(document.front)
                if document.is_cut_short:
                    log.warning(_CUT_SHORT, path, " ".join(document.markdown[-40:].split()))
                checked.paths[unique_values["doc_id"]] = path
                checked.fingerprints[unique_values["doc_id"]] = document.fingerprint
            for name, value in unique_values.items():
                if (owner := owners[name].setdefault(value, path)) != path:
                    errors.append(f"{path}: {name}: is the same as in {owner}. Change one of them.")
        if errors:
            count = f"{len(errors):,} error{'s' * (len(errors) > 1)}"
            raise MarketdayError("\n".join([*errors, f"{count} in {folder}. Nothing was changed."]))
        return checked

    def read(self, doc_id: str) -> MarkdownDocument:
        """The document as it was when it was checked."""
        path = self.paths[doc_id]
        try:
            if (document := _read(path)).fingerprint == self.fingerprints[doc_id]:
                return document
        except InvalidDocument:
            pass
        raise MarketdayError(f"{path} changed after it was checked. Run the command again.")


def _read(path: str) -> MarkdownDocument:
    try:
        if not os.path.isfile(path):  # noqa: PTH113
            raise InvalidDocument("is not a file, or is a broken link.")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - faster than a Path
            return parse(file.readall())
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
