"""Files in a folder on this machine."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from marketday.store.files.base import Entry, Files


class LocalFiles(Files):
    def __init__(self, root: Path) -> None:
        self.scratch = self._root = root.resolve()
        self.url = str(self._root)

    def read(self, path: str, offset: int = 0, length: int = -1) -> bytes:
        with (self._root / path).open("rb") as file:
            file.seek(offset)
            return file.read(length)

    def commit(self, draft: Path, path: str) -> None:
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(self._root / path)

    def append(self, path: str, chunks: Iterable[bytes], at: int) -> None:
        with (self._root / path).open("ab") as file:
            if file.tell() != at:
                raise FileExistsError(f"another process is appending to {path}")
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())

    def truncate(self, path: str, length: int) -> None:
        os.truncate(self._root / path, length)

    def local(self, path: str) -> Path:
        return self._root / path

    def list(self, folder: str) -> Sequence[Entry]:
        entries = []
        for parent, _, names in os.walk(self._root / folder):
            prefix = Path(parent).relative_to(self._root).as_posix()
            for name in names:
                with suppress(FileNotFoundError):  # another process moved it meanwhile
                    found = Path(parent, name).stat()
                    path = f"{prefix}/{name}".removeprefix("./")
                    entries.append(Entry(path, found.st_size, found.st_mtime))
        return sorted(entries)

    def size(self, path: str) -> int | None:
        return (self._root / path).stat().st_size if (self._root / path).exists() else None

    def delete(self, path: str) -> None:
        (self._root / path).unlink(missing_ok=True)
