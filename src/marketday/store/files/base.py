"""The interface that the store needs from a file system."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from marketday.store.files.locks import file_lock

TEMP_SUFFIX = ".open"
CHUNK_BYTES = 8 * 2**20

T = TypeVar("T")


class FileInfo(NamedTuple):
    path: str
    size: int
    modified: float


class Files(ABC):
    """Paths are relative to `url`, with forward slashes. A write is atomic."""

    url: str
    scratch: Path
    """A local folder for temporary files and locks."""
    delta_options: Mapping[str, str] = {}

    @abstractmethod
    def read(self, path: str, offset: int = 0, length: int = -1) -> bytes: ...

    @abstractmethod
    def commit(self, temp: Path, path: str) -> None:
        """Move a local temporary file to `path`, atomically and durably."""

    @abstractmethod
    def append(self, path: str, chunks: Iterable[bytes], at: int) -> None:
        """Append to a file that is `at` bytes long. A crash may leave a partial addition."""

    @abstractmethod
    def local(self, path: str) -> Path:
        """A local path from which an immutable file can be read."""

    @abstractmethod
    def list(self, folder: str) -> Sequence[FileInfo]:
        """Every file in a folder and its subfolders, sorted by path."""

    @abstractmethod
    def size(self, path: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def delete(self, path: str) -> None: ...

    def require_fit_for_store(self) -> None:  # noqa: B027
        """Raise StoreError if the libraries that read a table cannot use this address."""

    def delta_url(self, folder: str, *, is_new: bool = False) -> str:
        """The address at which the Delta library finds the log of the table in `folder`."""
        return f"{self.url}/{folder}"

    def with_retries(self, operation: Callable[[], T]) -> T:
        """Run an operation on these files, with the retries that this file system needs."""
        return operation()

    def recover_lease(self, path: str) -> None:  # noqa: B027
        """Get the right to append to a file, even if a dead process still has it."""

    def make_durable(self, *paths: str) -> None:  # noqa: B027
        """Make files that the Delta library wrote as durable as our own. Skip missing ones."""

    def write(self, path: str, content: bytes) -> None:
        self.write_chunks(path, [content])

    def write_chunks(self, path: str, chunks: Iterable[bytes]) -> None:
        with self.atomic_write(path) as temp, temp.open("wb") as file:
            file.writelines(chunks)

    def chunks(self, path: str, start: int, stop: int) -> Iterator[bytes]:
        return (
            self.read(path, at, min(CHUNK_BYTES, stop - at))
            for at in range(start, stop, CHUNK_BYTES)
        )

    def truncate(self, path: str, length: int) -> None:
        self.write_chunks(path, self.chunks(path, 0, length))

    def temp_path(self, path: str) -> Path:
        """A local file in which to write what will become `path`. It survives a crash."""
        temp = self.scratch / (path + TEMP_SUFFIX)
        temp.parent.mkdir(parents=True, exist_ok=True)
        return temp

    def temp_files(self, folder: str) -> Iterator[tuple[Path, str]]:
        """This machine's temporary files under a folder, each with its final path."""
        for temp in sorted((self.scratch / folder).rglob(f"*{TEMP_SUFFIX}")):
            yield temp, temp.relative_to(self.scratch).as_posix().removesuffix(TEMP_SUFFIX)

    @contextmanager
    def atomic_write(self, path: str) -> Iterator[Path]:
        """A temporary file that becomes `path` on success, and is deleted on failure."""
        temp = self.temp_path(hidden_sibling(path))
        try:
            yield temp
            self.commit(temp, path)
        finally:
            temp.unlink(missing_ok=True)

    def lock(
        self, name: str, on_wait: Callable[[], None] | None = None
    ) -> AbstractContextManager[None]:
        """Exclude the other processes on this machine. See `file_lock`."""
        return file_lock(self.scratch / name, on_wait)


def hidden_sibling(path: str) -> str:
    """A new name in the same folder. It starts with a dot, so Hadoop's tools ignore it."""
    folder, slash, _ = path.rpartition("/")
    return f"{folder}{slash}.{uuid.uuid4().hex}"
