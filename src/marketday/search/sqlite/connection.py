"""Opens and replaces the embedded index's file, and translates SQLite's errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from marketday.errors import MarketdayError
from marketday.search.index import FORMAT, UnusableIndex

_BUSY_TIMEOUT = 60
_CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


@contextmanager
def open_index(path: Path) -> Iterator[sqlite3.Connection]:
    """A new connection for each use, so threads share nothing and see the latest commit."""
    with translate_sqlite_errors(path), closing(_connect(path)) as database:
        if (found := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise UnusableIndex.of_format(path, found)
        yield database


@contextmanager
def replace_index(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield an empty database that replaces the index once filled. The caller holds the lock."""
    temporary = path.with_suffix(".new")
    with translate_sqlite_errors(path):
        _remove(temporary)
        try:
            with closing(sqlite3.connect(temporary, check_same_thread=False)) as database:
                if ("ENABLE_FTS5",) not in database.execute("PRAGMA compile_options"):
                    raise MarketdayError(
                        "This Python's SQLite does not have FTS5. Use another Python, or set "
                        "`search` to an OpenSearch URL."
                    )
                database.execute("PRAGMA journal_mode = OFF")
                database.execute(f"PRAGMA user_version = {FORMAT}")
                with database:
                    yield database
                database.execute("PRAGMA journal_mode = WAL")  # readers never wait for a writer
                if path.exists() and _copy_over(database, path):
                    return
            _remove(path)
            temporary.replace(path)
        finally:
            _remove(temporary)


@contextmanager
def translate_sqlite_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if _is_corruption(error):
            raise UnusableIndex(path, "is damaged") from error
        raise MarketdayError(
            f"The search index at {path} cannot be used: {error}. Check its permissions and the "
            "free disk space, and run the command again."
        ) from error


def _copy_over(database: sqlite3.Connection, path: Path) -> bool:
    """Copy over the old index in one transaction. Returns False if the old one is damaged.

    A rename is not safe while readers have the file open.
    """
    try:
        with closing(_connect(path)) as old:
            database.backup(old)
    except sqlite3.Error as error:
        if _is_corruption(error):
            return False
        raise
    return True


def _connect(path: Path) -> sqlite3.Connection:
    # Even a reader creates the WAL files, unless the database is opened as immutable.
    read_only = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    # SQLite needs an empty authority before the path to accept a Windows network share.
    location = path.as_uri().removeprefix("file:").removeprefix("///")
    address = f"file://{'' if location[0] == '/' else '/'}{location}"
    mode = "immutable=1" if read_only else "mode=rw"
    return sqlite3.connect(
        f"{address}?{mode}", uri=True, timeout=_BUSY_TIMEOUT, check_same_thread=False
    )


def _is_corruption(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _CORRUPTION_CODES


def _remove(path: Path) -> None:
    for ending in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
