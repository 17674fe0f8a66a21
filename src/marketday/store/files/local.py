"""Files in a folder on this machine."""

import errno
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from marketday.errors import StoreError
from marketday.option_names import option
from marketday.store.files.base import FileInfo, Files

_SYNC_NOT_SUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.EBADF)
_MISREAD_BY_DELTA = re.compile(r"%[0-9a-fA-F]{2}|\\|[\x00-\x1f\x7f]")


class LocalFiles(Files):
    def __init__(self, root: Path) -> None:
        self.scratch = self._root = root.resolve()
        self.url = str(self._root)
        # Any folder below this one may be new. `Path.exists` would raise on a permission error.
        existing = filter(os.path.exists, (self._root, *self._root.parents))
        self._durable_folders = {next(existing, Path(self._root.anchor))}

    def require_fit_for_store(self) -> None:
        if re.search("[\ud800-\udfff]", self.url):
            raise StoreError(
                f"A store cannot be at {self.url}, because that path is not UTF-8. Rename the "
                f"folder, or choose another store with {option('store')}."
            )

    def delta_url(self, folder: str, *, is_new: bool = False) -> str:
        """The library resolves any spelling to the real path, and then decodes that like a URL.

        So it cannot find a table under "my%20prices". It only needs the log, though, and does not
        resolve a link to that.
        """
        table = self._root / folder
        if not _MISREAD_BY_DELTA.search(table.as_posix()):
            return super().delta_url(folder)
        if is_new:
            (table / "_delta_log").mkdir(parents=True, exist_ok=True)
        (alias := Path(_alias_folder(table).name)).mkdir(mode=0o700, exist_ok=True)
        with suppress(FileExistsError):
            (alias / "_delta_log").symlink_to(table / "_delta_log", target_is_directory=True)
        return str(alias)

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


@cache
def _alias_folder(table: Path) -> TemporaryDirectory[str]:
    """One for each table. It is removed when the process ends."""
    return TemporaryDirectory(prefix="marketday-")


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
