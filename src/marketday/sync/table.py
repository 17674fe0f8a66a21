"""The table of prices in PostgreSQL, and the two tables beside it that say what it holds."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl
import psycopg
from psycopg import sql
from xxhash import xxh32_intdigest

from marketday.errors import MarketdayError, UsageError
from marketday.export.copies import Content, DayKey, by_source
from marketday.option_names import option
from marketday.sync.copy_text import COLUMNS, copy_text

log = logging.getLogger(__name__)

_NAMES = {"prices": "{}", "days": "marketday_{}_days", "state": "marketday_{}_state"}
_MAX_NAME_BYTES = 63 - len(_NAMES["state"].format(""))  # PostgreSQL truncates a longer name
_INDEXES = (("source", "date"), ("commodity", "date"), ("date",))
_RIGHTS = {
    "prices": ("SELECT", "INSERT", "DELETE"),
    "days": ("SELECT", "INSERT", "DELETE"),
    "state": ("SELECT", "UPDATE"),
}
_SLICE_ROWS = 20_000
"""The server loads one slice while the next is converted."""

_SESSION = """
    SET LOCAL lock_timeout = '10min';
    SET LOCAL row_security = off; -- an error, instead of rows that cannot be counted or deleted
    SET LOCAL DateStyle = ISO;
    SET LOCAL TimeZone = UTC;
"""
_CREATE = """
    DROP TABLE IF EXISTS {days}, {state};
    CREATE TABLE {prices} ({columns});
    CREATE TABLE {days} (
        source text, date date, digest text NOT NULL, read_at timestamptz NOT NULL,
        rows bigint NOT NULL, PRIMARY KEY (source, date)
    );
    CREATE TABLE {state} (
        prices regclass PRIMARY KEY, store text, store_version bigint, synced_at timestamptz
    );
    INSERT INTO {state} (prices) VALUES ({name});
"""
_DAYS = """
    SELECT source, date, digest, read_at, rows, coalesce(present, 0)
    FROM {days}
    FULL JOIN (SELECT source, date, count(*) AS present FROM {prices} GROUP BY 1, 2) AS counted
    USING (source, date)
"""


class Table:
    """Opening it checks that marketday may fill it. It is used within one transaction."""

    def __init__(
        self, connection: psycopg.Connection, database: str, name: str, *, lock: bool
    ) -> None:
        self._connection, self.database = connection, database
        self._identifiers: dict[str, sql.Identifier] = {}
        self._run(_SESSION)
        self._schema, table = self._resolve(name)
        for role, form in _NAMES.items():
            self._identifiers[role] = sql.Identifier(self._schema, form.format(table))
        self.name: str = self._value("format('%I.%I', {s}, {t})", s=self._schema, t=table)
        if lock:
            self._lock()
        self._is_new = not self._exists("prices")
        self.store_id = None if self._is_new else self._read_store_id()
        self.missing_columns = [] if self._is_new else self._compare_columns()
        self._require_rights()

    def days(self) -> dict[DayKey, tuple[Content | None, int]]:
        """For each day, what marketday wrote, and the number of rows that are there now."""
        return {
            (source, day): (Content(digest, read_at, rows) if rows else None, present)
            for source, day, digest, read_at, rows, present in (
                () if self._is_new else self._run(_DAYS)
            )
        }

    def prepare(self) -> None:
        """Create the tables, or add the columns that are missing."""
        if self._is_new:
            columns = sql.SQL(", ").join(map(_definition, COLUMNS))
            self._run(_CREATE, columns=columns, name=self.name)
        for name in self.missing_columns:
            self._run("ALTER TABLE {prices} ADD COLUMN {column}", column=_definition(name))

    def clear(self) -> None:
        """Not TRUNCATE, which would block readers, and show some of them an empty table."""
        self._run("DELETE FROM {prices}; DELETE FROM {days}")

    def delete(self, days: Iterable[DayKey]) -> None:
        for source, dates in by_source(days).items():
            for table in ("prices", "days"):
                self._run(
                    "DELETE FROM {table} WHERE source = {source} AND date = ANY({dates})",
                    table=self._identifiers[table],
                    source=source,
                    dates=dates,
                )

    def insert(self, days: Mapping[DayKey, Content], batches: Iterable[pl.DataFrame]) -> None:
        cursor = self._connection.cursor()
        statement = self._compose("COPY {prices} ({columns}) FROM STDIN", columns=_listed(COLUMNS))
        for batch in batches:
            with cursor.copy(statement) as copy:
                for rows in batch.iter_slices(_SLICE_ROWS):
                    copy.write(copy_text(rows))
            if cursor.rowcount != len(batch):
                raise self.refusal(
                    f"took only {cursor.rowcount:,} of {len(batch):,} rows, so nothing is changed. "
                    "Remove the trigger that skips rows"
                )
        with cursor.copy(self._compose("COPY {days} FROM STDIN")) as copy:
            for key, content in days.items():
                copy.write_row((*key, *content))

    def finish(self, store_id: str, store_version: int) -> None:
        if self._is_new:  # an index is built much faster than it is kept up to date
            for index in _INDEXES:
                self._run("CREATE INDEX ON {prices} ({columns})", columns=_listed(index))
            self._run("ANALYZE {prices}")
        self._run(
            "UPDATE {state} SET store = {id}, store_version = {version}, synced_at = now()",
            id=store_id,
            version=store_version,
        )

    def refusal(self, reason: str) -> MarketdayError:
        return MarketdayError(f"The table {self.name} in {self.database} {reason}.")

    def _resolve(self, name: str) -> tuple[str, str]:
        """The schema and the table that `name` would mean in a query."""
        try:
            *schemas, table = self._value("parse_ident({name})", name=name)
        except (psycopg.DataError, UnicodeError):
            schemas, table = [], ""
        if len(schemas) > 1 or not 0 < len(table.encode()) <= _MAX_NAME_BYTES:
            raise UsageError(
                f'{option("table")}: "{name}" is not a valid name. Write it as in SQL, such as '
                f"prices or farm.prices, with at most {_MAX_NAME_BYTES} bytes after the dot."
            )
        schema = self._value(
            "(SELECT nspname FROM pg_namespace WHERE nspname = coalesce({given}, ("
            "  SELECT nspname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
            "  WHERE pg_class.oid = to_regclass({name})), current_schema()))",
            given=schemas[0] if schemas else None,
            name=name,
        )
        if not schema:
            raise MarketdayError(
                f"{self.database} has no schema for the table {name}. Make one with CREATE SCHEMA, "
                f"or name another, as in {option('table', 'public.prices')}."
            )
        return schema, table

    def _lock(self) -> None:
        """Exclude other syncs until the transaction ends. Readers are not affected."""
        key = xxh32_intdigest(f"marketday {self.name}".encode())
        if not self._value("pg_try_advisory_xact_lock({key})", key=key):
            log.warning("Waiting for another sync of %s.", self.name)
            self._value("pg_advisory_xact_lock({key})", key=key)

    def _exists(self, role: str) -> bool:
        """Not `to_regclass`, whose cache may not yet know what another sync has just created."""
        return bool(
            self._value(
                "EXISTS (SELECT FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
                "  WHERE ARRAY[nspname, relname]::text[] = parse_ident({name}))",
                name=self._identifiers[role].as_string(),
            )
        )

    def _read_store_id(self) -> str:
        """A `regclass` names one table, and not a later one with its name. pg_dump keeps it."""
        if self._exists("state") and self._exists("days"):
            query = "(SELECT store FROM {state} WHERE prices = {name}::regclass)"
            if store_id := self._value(query, name=self.name):
                return str(store_id)
        raise self.refusal(
            "was not created by marketday, or has lost the two tables that marketday keeps beside "
            f"it. It is left as it is. Name another table with {option('table')}, or rename or "
            "drop this one"
        )

    def _compare_columns(self) -> list[str]:
        """Return the columns that are missing. Those that a user has added do not matter."""
        found = dict(
            self._run(
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
                " WHERE attrelid = {name}::regclass AND NOT attisdropped",
                name=self.name,
            )
        )
        for name, type in COLUMNS.items():
            if found.get(name, type) != type:
                raise self.refusal(
                    f"has the column {name} as {found[name]}, but it must be {type}. Drop or "
                    "rename that column, and the next sync fills it again"
                )
        return [name for name in COLUMNS if name not in found]

    def _require_rights(self) -> None:
        if self._value("current_setting('transaction_read_only')::bool"):
            raise self.refusal("cannot be written, because the database is read-only")
        user = self._value("quote_ident(current_user)")
        if self._is_new:
            if not self._value("has_schema_privilege({schema}, 'CREATE')", schema=self._schema):
                schema = self._value("quote_ident({schema})", schema=self._schema)
                raise self.refusal(
                    f"cannot be created by {user}. An administrator can allow it with: "
                    f"GRANT USAGE, CREATE ON SCHEMA {schema} TO {user}"
                )
            return
        for role, rights in _RIGHTS.items():
            name = self._identifiers[role].as_string()
            for right in rights:
                if not self._value("has_table_privilege({name}, {right})", name=name, right=right):
                    raise self.refusal(
                        f"cannot be written by {user}. Connect as its owner, or ask for: "
                        f"GRANT {', '.join(rights)} ON {name} TO {user}"
                    )
        owns = "(SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = {name}::regclass)"
        if self.missing_columns and not self._value(owns, name=self.name):
            raise self.refusal(
                f"lacks the column {self.missing_columns[0]}, which only its owner can add. "
                "Run one sync as its owner"
            )

    def _value(self, expression: str, **values: object) -> Any:
        return self._run(f"SELECT {expression}", **values)[0][0]

    def _run(self, statement: str, **values: object) -> list[tuple[Any, ...]]:
        cursor = self._connection.execute(self._compose(statement, **values))
        return cursor.fetchall() if cursor.description else []

    def _compose(self, statement: str, **values: object) -> sql.Composed:
        """psycopg quotes each value, and the names of the three tables."""
        return sql.SQL(statement).format(**self._identifiers, **values)


def _listed(columns: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, columns))


def _definition(column: str) -> sql.Composed:
    return sql.SQL("{} {}").format(sql.Identifier(column), sql.SQL(COLUMNS[column]))
