"""The embedded index's file: opening it, replacing it, and explaining its faults."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from marketday.errors import MarketdayError
from marketday.search.index import FORMAT, UnusableIndex

_WAIT = 60
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection for each use, so threads share nothing and all see the latest commit."""
    with translate_sqlite_errors(path), closing(_connect(path)) as database:
        if (found := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise UnusableIndex.of_format(path, found)
        yield database


@contextmanager
def replacing(path: Path) -> Iterator[sqlite3.Connection]:
    """An empty database that takes the place of the file once it is filled. One at a time."""
    draft = path.with_suffix(".new")
    with translate_sqlite_errors(path):
        _remove(draft)
        try:
            with closing(sqlite3.connect(draft, check_same_thread=False)) as database:
                if ("ENABLE_FTS5",) not in database.execute("PRAGMA compile_options"):
                    raise MarketdayError(
                        "This Python's SQLite lacks FTS5. Use another Python, or set `search` "
                        "to an OpenSearch URL."
                    )
                database.execute("PRAGMA journal_mode = OFF")
                database.execute(f"PRAGMA user_version = {FORMAT}")
                with database:
                    yield database
                database.execute("PRAGMA journal_mode = WAL")  # readers never wait for a writer
                if path.exists() and _copied(database, path):
                    return
            _remove(path)
            draft.replace(path)
        finally:
            _remove(draft)


@contextmanager
def translate_sqlite_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if _is_damage(error):
            raise UnusableIndex(path, "is damaged") from error
        raise MarketdayError(
            f"The search index at {path} cannot be used: {error}. Check its permissions and the "
            "free space, and run the command again."
        ) from error


def _copied(database: sqlite3.Connection, path: Path) -> bool:
    """Pages are copied in one transaction: a file that readers have open cannot be swapped."""
    try:
        with closing(_connect(path)) as old:
            database.backup(old)
    except sqlite3.Error as error:
        if _is_damage(error):
            return False
        raise
    return True


def _connect(path: Path) -> sqlite3.Connection:
    # Even a reader makes the log's files, unless told that nothing will write.
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    # An empty authority before the path lets a Windows share's name through.
    location = path.as_uri().removeprefix("file:").removeprefix("///")
    address = f"file://{'' if location[0] == '/' else '/'}{location}"
    mode = "immutable=1" if frozen else "mode=rw"
    return sqlite3.connect(f"{address}?{mode}", uri=True, timeout=_WAIT, check_same_thread=False)


def _is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED


def _remove(path: Path) -> None:
    for ending in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
