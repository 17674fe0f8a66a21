"""The default back end: one SQLite file, searched with FTS5."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from sqlite3 import SQLITE_LIMIT_VARIABLE_NUMBER, Connection
from typing import Any

from filelock import FileLock

from marketday.search.index import BULLETINS, DOCUMENTS, SHOWN, TITLE_WEIGHT, Entry, as_article
from marketday.search.query import Query
from marketday.search.results import Article
from marketday.search.sqlite.connection import opened, replacing, translate_sqlite_errors

_KEPT = ("collection", "key", "fingerprint", "path", "visibility", *SHOWN)
_SOUGHT = ("title_terms", "body_terms", "facets")
SCHEMA = f"""
CREATE TABLE entries (id INTEGER PRIMARY KEY, {" TEXT NOT NULL, ".join(_KEPT)} TEXT NOT NULL);
CREATE INDEX by_key ON entries (collection, key, fingerprint);
CREATE INDEX by_path ON entries (path);
CREATE INDEX by_date ON entries (collection, visibility, modified DESC, doc_id);
CREATE VIRTUAL TABLE words USING fts5 ({", ".join(_SOUGHT)}, tokenize = "ascii tokenchars '_#+'");
"""
_ROWS = 1000
_CHARACTERS = 2_000_000

_Row = dict[str, Any]


@lru_cache(maxsize=1024)
def facet(field: str, value: str) -> str:
    """An exact value as a term that no word can be, so that filtering needs no join."""
    return "_" + hashlib.blake2b(f"{field}={value}".encode(), digest_size=10).hexdigest()


def put(database: Connection, entries: Iterable[Entry]) -> None:
    """SQLite writes one batch, without the interpreter's lock, while Python prepares the next."""
    most = min(_ROWS, database.getlimit(SQLITE_LIMIT_VARIABLE_NUMBER) // (1 + len(_KEPT)))
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(lambda: None)
        for batch in _batches(entries, most):
            writing.result()
            writing = writer.submit(_write, database, batch)
        writing.result()


def delete(database: Connection, collection: str, keys: Iterable[str]) -> None:
    ids = "SELECT id FROM entries WHERE collection = ? AND key IN (SELECT value FROM json_each(?))"
    values = collection, json.dumps(list(keys), ensure_ascii=False)
    for table in ("words", "entries"):
        database.execute(f"DELETE FROM {table} WHERE rowid IN ({ids})", values)


def _batches(entries: Iterable[Entry], most: int) -> Iterator[list[_Row]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(_row(entry))
        size += len(entry.document.markdown)
        if size >= _CHARACTERS or len(batch) == most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _row(entry: Entry) -> _Row:
    fields = entry.fields()
    facets = [facet(name, fields[name]) for name in ("section", "visibility")]
    facets += [facet(name, value) for name in ("tags", "identifiers") for value in fields[name]]
    return fields | {"tags": json.dumps(fields["tags"]), "facets": " ".join(facets)}


def _write(database: Connection, rows: Sequence[_Row]) -> None:
    """One statement a table: after each, this thread must wait for the interpreter's lock."""
    for collection, own in groupby(rows, itemgetter("collection")):
        delete(database, collection, (row["key"] for row in own))
    (first,) = database.execute("SELECT coalesce(max(id), 0) + 1 FROM entries").fetchone()
    for table, names in (("entries", _KEPT), ("words", _SOUGHT)):
        places = ", ".join([f"(?{', ?' * len(names)})"] * len(rows))
        values = [v for id, row in enumerate(rows, first) for v in (id, *map(row.get, names))]
        database.execute(f"INSERT INTO {table} (rowid, {', '.join(names)}) VALUES {places}", values)


_SHOWN = ", ".join(SHOWN)
_BEST = f"""
SELECT score, {_SHOWN} FROM (
    SELECT rowid AS id, -bm25(words, {TITLE_WEIGHT}, 1, 0) AS score FROM words WHERE words MATCH ?
    ORDER BY score DESC, id DESC LIMIT ?
) JOIN entries USING (id) ORDER BY score DESC, id DESC
"""
_NEWEST = f"""
SELECT 1, {_SHOWN} FROM entries WHERE id IN (SELECT rowid FROM words WHERE words MATCH ?)
ORDER BY modified DESC, doc_id LIMIT ?
"""


class Embedded:
    def __init__(self, folder: Path) -> None:
        self._path = folder.absolute() / "index.sqlite"

    def exists(self) -> bool:
        with translate_sqlite_errors(self._path):
            return self._path.exists()

    @contextmanager
    def turn(self) -> Iterator[None]:
        lock = FileLock(self._path.with_suffix(".lock"))
        with translate_sqlite_errors(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def fingerprints(self, collection: str) -> dict[str, str]:
        sql = "SELECT key, fingerprint FROM entries WHERE collection = ?"
        return dict(self._rows(sql, collection))

    def apply(self, collection: str, entries: Iterable[Entry], gone: Collection[str]) -> None:
        if not self.exists():
            self.replace(entries)
            return
        with opened(self._path) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            put(connection, entries)
            delete(connection, collection, gone)

    def replace(self, entries: Iterable[Entry]) -> None:
        with replacing(self._path) as connection:
            connection.executescript(SCHEMA)
            put(connection, entries)

    def find(self, query: Query, limit: int, *, in_title: bool) -> list[tuple[float, Article]]:
        rows = self._rows(_BEST if query.clauses else _NEWEST, _match(query, in_title), limit)
        return [(score, _article(shown)) for score, *shown in rows]

    def article(self, path: str) -> Article | None:
        sql = f"SELECT {_SHOWN} FROM entries WHERE path = ? AND visibility = 'public'"
        rows = self._rows(f"{sql} ORDER BY collection != ? LIMIT 1", path, BULLETINS)
        return _article(rows[0]) if rows else None

    def newest(self, limit: int) -> list[Article]:
        sql = f"SELECT {_SHOWN} FROM entries WHERE collection = ? AND visibility = 'public'"
        rows = self._rows(f"{sql} ORDER BY modified DESC, doc_id LIMIT ?", DOCUMENTS, limit)
        return list(map(_article, rows))

    def _rows(self, sql: str, *values: object) -> list[Any]:
        if not self.exists():
            return []
        with opened(self._path) as connection:
            return connection.execute(sql, values).fetchall()


def _match(query: Query, in_title: bool) -> str:
    """In FTS5's language. No term holds a quotation mark, so none can be taken for syntax."""
    either = (" OR ".join(f'"{" ".join(p)}"' for p in clause) for clause in query.clauses)
    needed = [f"{'title_terms:' * in_title}({phrases})" for phrases in either]
    needed += [f'"{facet(*pair)}"' for pair in query.facets]
    hidden = "" if query.internal else f' NOT "{facet("visibility", "internal")}"'
    return f"({' AND '.join(needed)}){hidden}"


def _article(row: Iterable[Any]) -> Article:
    fields = dict(zip(SHOWN, row, strict=True))
    return as_article(fields | {"tags": json.loads(fields["tags"])})
