"""Fixtures for a real PostgreSQL. A test module or a conftest.py imports both of them."""

import os
import uuid
from collections import Counter

import psycopg
import pytest

import services
from marketday.clean.extra import extra_cells
from marketday.schema import ROW
from tests.support.skips import unavailable


class Database:
    """A new, empty database."""

    def __init__(self, server, options=""):
        self.server, self.name = server, f"test_{uuid.uuid4().hex}"
        self.url = server.url(self.name)
        self._administer(f"CREATE DATABASE {self.name} {options}")

    def drop(self):
        self._administer(f"DROP DATABASE {self.name} WITH (FORCE)")

    def connect(self):
        return psycopg.connect(self.url)

    def run(self, statement):
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def value(self, statement):
        ((value,),) = self.run(statement)
        return value

    def rows(self, table="prices"):
        return _counted(self.run(f"SELECT {', '.join(ROW)} FROM {table}"))

    def _administer(self, statement):
        url, password = self.server.url(), self.server.password
        with psycopg.connect(url, password=password, autocommit=True) as connection:
            connection.execute(statement)


def rows_of(workspace):
    """What `Database.rows` must be after a sync."""
    rows = workspace.prices().iter_rows(named=True)
    return _counted((row | {"extra": extra_cells(row["extra"]) or None}).values() for row in rows)


def _counted(rows):
    return Counter(
        tuple(repr(sorted(v.items())) if isinstance(v, dict) else repr(v) for v in row)
        for row in rows
    )


@pytest.fixture(scope="session")
def postgres():
    try:
        with services.postgres_server() as server:
            yield server
    except services.Unavailable as error:
        unavailable(str(error))


@pytest.fixture
def database(postgres, monkeypatch):
    """A developer's own PG* variables must not lead to another server."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    yield (made := Database(postgres))
    made.drop()
