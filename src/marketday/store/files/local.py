"""Files in a folder on this machine."""

import errno
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from marketday.store.files.base import FileInfo, Files

_SYNC_NOT_SUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.EBADF)


class LocalFiles(Files):
    def __init__(self, root: Path) -> None:
        self.scratch = self._root = root.resolve()
        self.url = str(self._root)
        # Any folder below this one may be new. `Path.exists` would raise on a permission error.
        existing = filter(os.path.exists, (self._root, *self._root.parents))
        self._durable_folders = {next(existing, Path(self._root.anchor))}

    def read(self, path: str, offset: int = 0, length: int = -1) -> bytes:
        with (self._root / path).open("rb") as file:
            file.seek(offset)
            return file.read(length)

    def commit(self, temp: Path, path: str) -> None:
        target = self._root / path
        _sync_file(temp)
        temp.replace(target)
        self._sync_folders(target.parent)

    def make_durable(self, *paths: str) -> None:
        written = [self._root / path for path in paths if (self._root / path).exists()]
        for file in written:
            _sync_file(file)
        for folder in {file.parent for file in written}:
            self._sync_folders(folder)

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

    def list(self, folder: str) -> Sequence[FileInfo]:
        entries = []
        for parent, _, names in os.walk(self._root / folder):
            prefix = Path(parent).relative_to(self._root).as_posix()
            for name in names:
                with suppress(FileNotFoundError):  # another process moved it meanwhile
                    found = Path(parent, name).stat()
                    path = f"{prefix}/{name}".removeprefix("./")
                    entries.append(FileInfo(path, found.st_size, found.st_mtime))
        return sorted(entries)

    def size(self, path: str) -> int | None:
        return (self._root / path).stat().st_size if (self._root / path).exists() else None

    def delete(self, path: str) -> None:
        (self._root / path).unlink(missing_ok=True)

    def _sync_folders(self, folder: Path) -> None:
        """Make a folder's entries durable and, the first time, also the path to the folder.

        Parents are synced here and not where a folder is created, because the Delta library and
        the locks create folders too, and because fetching a page must not wait for the disk.
        """
        _sync_folder(folder)
        chain = (folder, *folder.parents)
        new = list(takewhile(lambda path: path not in self._durable_folders, chain))
        for path in new:
            _sync_folder(path.parent)
        self._durable_folders.update(new)


def _sync_file(path: Path) -> None:
    _fsync(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)  # Windows needs write access


def _sync_folder(path: Path) -> None:
    """Without this, a power failure can undo a rename or lose a new folder."""
    try:
        _fsync(path, os.O_RDONLY)
    except PermissionError:  # Windows cannot open a folder
        pass
    except OSError as error:
        if error.errno not in _SYNC_NOT_SUPPORTED:  # some network file systems cannot sync one
            raise


def _fsync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
