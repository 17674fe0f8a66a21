"""The default back end: one SQLite file, searched with FTS5."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from sqlite3 import SQLITE_LIMIT_VARIABLE_NUMBER, Connection
from typing import Any

from marketday.search.entries import IndexEntry, prepared
from marketday.search.index import ARTICLE_FIELDS, BULLETINS, DOCUMENTS, TITLE_WEIGHT, as_article
from marketday.search.query import SearchQuery
from marketday.search.results import Article
from marketday.search.sqlite.connection import open_index, replace_index, translate_sqlite_errors
from marketday.search.sqlite.rows import SEARCHED_COLUMNS, STORED_COLUMNS, Row, as_row, facet_term
from marketday.store.files import file_lock

_STORED_DEFINITIONS = ", ".join(f"{name} TEXT NOT NULL" for name in STORED_COLUMNS)
_SEARCHED_NAMES = ", ".join(SEARCHED_COLUMNS)
_SCHEMA = f"""
CREATE TABLE entries (id INTEGER PRIMARY KEY, {_STORED_DEFINITIONS});
CREATE INDEX by_key ON entries (collection, key, fingerprint);
CREATE INDEX by_path ON entries (path);
CREATE INDEX by_date ON entries (collection, visibility, modified DESC, doc_id);
CREATE VIRTUAL TABLE words USING fts5 ({_SEARCHED_NAMES}, tokenize = "ascii tokenchars '_#+'");
"""
_MAX_BATCH_ROWS = 1000
_MAX_BATCH_CHARACTERS = 2_000_000
_ARTICLE_COLUMNS = ", ".join(ARTICLE_FIELDS)
# The "+" makes SQLite search once, and not once for each id.
_MATCHES = """words WHERE words MATCH ? AND +rowid IN (
    SELECT id FROM entries WHERE collection = ? AND key NOT IN (SELECT value FROM json_each(?))
)"""
_SELECT_BEST = f"""
SELECT score, {_ARTICLE_COLUMNS} FROM (
    SELECT rowid AS id, -bm25(words, {TITLE_WEIGHT}, 1, 0) AS score FROM {_MATCHES}
    ORDER BY score DESC, id DESC LIMIT ?
) JOIN entries USING (id) ORDER BY score DESC, id DESC
"""
_SELECT_NEWEST = f"""
SELECT 1, {_ARTICLE_COLUMNS} FROM entries WHERE id IN (SELECT rowid FROM {_MATCHES})
ORDER BY modified DESC, doc_id LIMIT ?
"""


class SqliteBackend:
    def __init__(self, folder: Path) -> None:
        self._path = folder.absolute() / "index.sqlite"

    def exists(self) -> bool:
        with translate_sqlite_errors(self._path):
            return self._path.exists()

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        with ExitStack() as stack:
            with translate_sqlite_errors(self._path):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(file_lock(self._path.with_suffix(".lock")))
            yield

    def fingerprints(self, collection: str) -> dict[str, str]:
        sql = "SELECT key, fingerprint FROM entries WHERE collection = ?"
        return dict(self._select(sql, collection))

    def apply(
        self, collection: str, entries: Iterable[IndexEntry], removed: Collection[str]
    ) -> None:
        if not self.exists():
            self.replace(entries)
            return
        with open_index(self._path) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            _upsert(connection, entries)
            _delete(connection, collection, removed)

    def replace(self, entries: Iterable[IndexEntry]) -> None:
        with replace_index(self._path) as connection:
            connection.executescript(_SCHEMA)
            _upsert(connection, entries)

    def find(
        self, query: SearchQuery, limit: int, *, in_title: bool
    ) -> list[tuple[float, Article]]:
        rows = self._select(
            _SELECT_BEST if query.clauses else _SELECT_NEWEST,
            *_match_values(query, in_title),
            limit,
        )
        return [(score, _row_as_article(columns)) for score, *columns in rows]

    def count(self, query: SearchQuery) -> int:
        values = _match_values(query, in_title=False)
        rows = self._select(f"SELECT count(*) FROM {_MATCHES}", *values)
        return int(rows[0][0]) if rows else 0

    def article(self, path: str) -> Article | None:
        sql = f"SELECT {_ARTICLE_COLUMNS} FROM entries WHERE path = ? AND visibility = 'public'"
        rows = self._select(f"{sql} ORDER BY collection != ? LIMIT 1", path, BULLETINS)
        return _row_as_article(rows[0]) if rows else None

    def newest(self, limit: int) -> list[Article]:
        sql = (
            f"SELECT {_ARTICLE_COLUMNS} FROM entries WHERE collection = ? AND visibility = 'public'"
        )
        rows = self._select(f"{sql} ORDER BY modified DESC, doc_id LIMIT ?", DOCUMENTS, limit)
        return list(map(_row_as_article, rows))

    def _select(self, sql: str, *values: object) -> list[Any]:
        if not self.exists():
            return []
        with open_index(self._path) as connection:
            return connection.execute(sql, values).fetchall()


def _match_values(query: SearchQuery, in_title: bool) -> tuple[str, str, str]:
    """The parameters of `_MATCHES`."""
    return _match_expression(query, in_title), query.collection, json.dumps(query.excluded)


def _match_expression(query: SearchQuery, in_title: bool) -> str:
    """The query in FTS5 syntax. No term contains a quotation mark, so none needs escaping."""
    either = (" OR ".join(f'"{" ".join(p)}"' for p in clause) for clause in query.clauses)
    needed = [f"{'title_terms:' * in_title}({phrases})" for phrases in either]
    needed += [f'"{facet_term(*pair)}"' for pair in query.filters]
    hidden = "" if query.internal else f' NOT "{facet_term("visibility", "internal")}"'
    return f"({' AND '.join(needed)}){hidden}"


def _row_as_article(row: Iterable[Any]) -> Article:
    fields = dict(zip(ARTICLE_FIELDS, row, strict=True))
    return as_article(fields | {"tags": json.loads(fields["tags"])})


def _upsert(database: Connection, entries: Iterable[IndexEntry]) -> None:
    """SQLite writes one batch, with the GIL released, while Python prepares the next."""
    max_rows = min(
        _MAX_BATCH_ROWS,
        database.getlimit(SQLITE_LIMIT_VARIABLE_NUMBER) // (1 + len(STORED_COLUMNS)),
    )
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(lambda: None)
        for batch in _batches(prepared(as_row, entries), max_rows):
            writing.result()
            writing = writer.submit(_write_batch, database, batch)
        writing.result()


def _delete(database: Connection, collection: str, keys: Iterable[str]) -> None:
    ids = "SELECT id FROM entries WHERE collection = ? AND key IN (SELECT value FROM json_each(?))"
    values = collection, json.dumps(list(keys), ensure_ascii=False)
    for table in ("words", "entries"):
        database.execute(f"DELETE FROM {table} WHERE rowid IN ({ids})", values)


def _batches(rows: Iterable[Row], max_rows: int) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row["markdown"])
        if size >= _MAX_BATCH_CHARACTERS or len(batch) == max_rows:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _write_batch(database: Connection, rows: Sequence[Row]) -> None:
    """One INSERT per table, because this thread must wait for the GIL after each statement."""
    for collection, group in groupby(rows, itemgetter("collection")):
        _delete(database, collection, (row["key"] for row in group))
    (first,) = database.execute("SELECT coalesce(max(id), 0) + 1 FROM entries").fetchone()
    for table, names in (("entries", STORED_COLUMNS), ("words", SEARCHED_COLUMNS)):
        placeholders = ", ".join([f"(?{', ?' * len(names)})"] * len(rows))
        values = [v for id, row in enumerate(rows, first) for v in (id, *map(row.get, names))]
        database.execute(
            f"INSERT INTO {table} (rowid, {', '.join(names)}) VALUES {placeholders}", values
        )
