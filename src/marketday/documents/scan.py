"""A folder of documents, read twice: first to check all of it, then to hand them out one by one."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from marketday.documents import front_matter
from marketday.documents.article import Document, Invalid, parse
from marketday.errors import MarketdayError


@dataclass(frozen=True, slots=True)
class CheckedFolder:
    """Holds no text, so a folder of any size fits in memory."""

    paths: dict[str, str]
    fingerprints: dict[str, str]
    """Both by `doc_id`."""

    @classmethod
    def of(cls, folder: Path) -> Self:
        """Raises `MarketdayError`, with every error of every file."""
        if not folder.is_dir():
            what = "is a file" if folder.is_file() else "does not exist"
            raise MarketdayError(f"{folder} {what}. Name the folder that holds the documents.")
        checked = cls({}, {})
        errors: list[str] = []
        owners: dict[str, dict[str, str]] = {"doc_id": {}, "url": {}}
        for path in _markdown_files(folder, errors.append):
            try:
                document = _read(path)
            except Invalid as invalid:
                errors += [f"{path}: {complaint}" for complaint in invalid.complaints]
                claims = invalid.claims
            else:
                claims = front_matter.claims(document.front)
                checked.paths[claims["doc_id"]] = path
                checked.fingerprints[claims["doc_id"]] = document.fingerprint
            for name, value in claims.items():
                if (owner := owners[name].setdefault(value, path)) != path:
                    errors.append(f"{path}: {name}: is also that of {owner}. Change one.")
        if errors:
            count = f"{len(errors):,} error{'s' * (len(errors) > 1)}"
            raise MarketdayError("\n".join([*errors, f"{count} in {folder}. Nothing was changed."]))
        return checked

    def read(self, doc_id: str) -> Document:
        """The document as it was when it was checked."""
        path = self.paths[doc_id]
        try:
            if (document := _read(path)).fingerprint == self.fingerprints[doc_id]:
                return document
        except Invalid:
            pass
        raise MarketdayError(f"{path} changed after it was checked. Run the command again.")


def _read(path: str) -> Document:
    try:
        if not os.path.isfile(path):  # noqa: PTH113
            raise Invalid("is not a file, or is a link to none.")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path costs more than the read
            return parse(file.readall())
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror}.") from None


def _markdown_files(folder: Path, complain: Callable[[str], None]) -> Iterator[str]:
    """A subfolder that was passed over would look as if its documents had been deleted."""

    def unreadable(error: OSError) -> None:
        complain(f"{error.filename}: cannot be read: {error.strerror}.")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # links can lead in a circle
            folders.clear()
            continue
        visited.add(real)
        folders.sort()
        yield from (parent + os.sep + name for name in sorted(names) if name[-3:].lower() == ".md")
