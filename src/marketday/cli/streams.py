"""Standard output and standard error, which may be closed or on a full disk."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from marketday.cli.console import print_stderr


class _OutputLost(Exception):
    """Not an OSError, which the code below would report as a fault of the store."""


class _Watched(io.BufferedIOBase):
    """Keeps the first error of a stream, and discards what is written after it."""

    def __init__(self, text: TextIO, *, stops_command: bool) -> None:
        self._text, self._stream, self._stops_command = text, text.buffer, stops_command
        self.error: OSError | None = None

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._text.fileno()

    def isatty(self) -> bool:
        return self._text.isatty()

    def write(self, data: Any) -> int:
        with self._watching():
            rest = memoryview(data).cast("B")
            while rest:  # an unbuffered stream may take only a part
                rest = rest[self._stream.write(rest) or 0 :]
        return len(data)

    def flush(self) -> None:
        with self._watching():
            self._stream.flush()

    def close(self) -> None:
        """The stream belongs to the process."""

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = error
            with Path(os.devnull).open("wb") as nowhere:  # also for Python's own flush at exit
                os.dup2(nowhere.fileno(), self.fileno())
            if self._stops_command:
                raise _OutputLost from error


@contextmanager
def checked_streams() -> Iterator[None]:
    """Write UTF-8 on every system, and never end with status 0 if some output was lost.

    A command stops when its result cannot be written, but goes on without its messages.
    """
    before = sys.stdout, sys.stderr
    sys.stdout, output = _watch(sys.stdout, is_result=True)
    sys.stderr, messages = _watch(sys.stderr, is_result=False)
    status: str | int | None = None
    try:
        yield
    except SystemExit as end:
        status = end.code
    except _OutputLost:
        pass
    finally:
        with suppress(_OutputLost):
            sys.stdout.flush()
        if output.error and output.error.errno != errno.EPIPE:  # `| head` needs no message
            print_stderr(_problem(output.error))
        sys.stderr.flush()
        sys.stdout, sys.stderr = before
    sys.exit(1 if output.error or (messages.error and not status) else status)


def _watch(stream: TextIO | None, *, is_result: bool) -> tuple[TextIO, _Watched]:
    if stream is None:
        # It was closed before Python started. This takes its number, so that no file of the store
        # gets it, and fails every write.
        stream = open(os.open(os.devnull, os.O_RDONLY), "w", closefd=False)  # noqa: SIM115
    watched = _Watched(stream, stops_command=is_result)
    text = io.TextIOWrapper(
        watched,  # type: ignore[type-var]
        encoding="utf-8",
        errors="backslashreplace",
        line_buffering=bool(stream.line_buffering or getattr(stream, "write_through", False)),
        write_through=True,
    )
    return text, watched


def _problem(error: OSError) -> str:
    if error.errno == errno.EBADF:
        return "Standard output is closed, so the output is incomplete."
    return (
        f"Standard output cannot be written: {error.strerror}. The output is incomplete. "
        "Free some space, or send it elsewhere."
    )
