"""What the store needs of a place to keep files."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import FileLock, Timeout

UNFINISHED = ".open"
CHUNK = 8 * 2**20

T = TypeVar("T")


class Entry(NamedTuple):
    path: str
    size: int
    modified: float


class Files(ABC):
    """Paths are relative to `url`, with forward slashes. A file appears whole or not at all."""

    url: str
    scratch: Path
    """A local folder for drafts and locks."""
    delta_options: Mapping[str, str] = {}

    @abstractmethod
    def read(self, path: str, offset: int = 0, length: int = -1) -> bytes: ...

    @abstractmethod
    def commit(self, draft: Path, path: str) -> None:
        """Move a draft into its place, durably."""

    @abstractmethod
    def append(self, path: str, chunks: Iterable[bytes], at: int) -> None:
        """Add to a file that is `at` bytes long. A crash may leave a part of the addition."""

    @abstractmethod
    def local(self, path: str) -> Path:
        """A local file with the content of one that never changes."""

    @abstractmethod
    def list(self, folder: str) -> Sequence[Entry]:
        """Every file below a folder, in order of path."""

    @abstractmethod
    def size(self, path: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def delete(self, path: str) -> None: ...

    def attempt(self, operation: Callable[[], T]) -> T:
        """Run something that reaches these files, with whatever patience their place calls for."""
        return operation()

    def reclaim(self, path: str) -> None:  # noqa: B027
        """Take a file over from an appender that may have died."""

    def adopt(self, path: str) -> None:  # noqa: B027
        """Give a file that the Delta library wrote the same care as our own."""

    def write(self, path: str, content: bytes) -> None:
        self.write_chunks(path, [content])

    def write_chunks(self, path: str, chunks: Iterable[bytes]) -> None:
        with self.atomic_write(path) as draft, draft.open("wb") as file:
            file.writelines(chunks)

    def chunks(self, path: str, start: int, stop: int) -> Iterator[bytes]:
        return (self.read(path, at, min(CHUNK, stop - at)) for at in range(start, stop, CHUNK))

    def truncate(self, path: str, length: int) -> None:
        self.write_chunks(path, self.chunks(path, 0, length))

    def temp_path(self, path: str) -> Path:
        """A local file in which to write what will become `path`. It outlives a crash."""
        draft = self.scratch / (path + UNFINISHED)
        draft.parent.mkdir(parents=True, exist_ok=True)
        return draft

    def drafts(self, folder: str) -> Iterator[tuple[Path, str]]:
        """This machine's unfinished files below a folder, and the path that each was meant for."""
        for draft in sorted((self.scratch / folder).rglob(f"*{UNFINISHED}")):
            yield draft, draft.relative_to(self.scratch).as_posix().removesuffix(UNFINISHED)

    @contextmanager
    def atomic_write(self, path: str) -> Iterator[Path]:
        """A draft that becomes `path` if all goes well, and is dropped if not."""
        draft = self.temp_path(hidden_beside(path))
        try:
            yield draft
            self.commit(draft, path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def lock(self, name: str, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Take turns with the other processes on this machine."""
        lock = FileLock(self.scratch / name)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                while_waiting()
        try:
            yield
        finally:
            lock.release()


def hidden_beside(path: str) -> str:
    """A new name in the same folder, of a kind that Hadoop's tools pass over."""
    folder, slash, _ = path.rpartition("/")
    return f"{folder}{slash}.{uuid.uuid4().hex}"
