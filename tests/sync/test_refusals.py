"""What `sync` refuses, and what it says then."""

import re
import socket
import sys
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError, Workspace, sync
from marketday.store import Store
from tests.support.postgres import Database, rows_of
from tests.support.store_changes import ChangingStore

slow = pytest.mark.slow


def check(url, folder="store"):
    return sync.check(Store(folder), sync.Target(url, "prices"))


def assert_refused(url, message, folder="store"):
    """By a sync and by the check."""
    for attempt in (lambda: Workspace(folder).sync(url), lambda: check(url, folder)):
        with pytest.raises(MarketdayError, match=message):
            attempt()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@slow
def test_check_writes_nothing(database):
    assert check(database.url) == f"public.prices in {database.url}"
    assert database.value("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 0
    assert not Path("store").exists()


@slow
@pytest.mark.parametrize("replaces_ours", [False, True])
def test_table_of_a_user_is_never_touched(store, database, replaces_ours):
    if replaces_ours:
        store.workspace.sync(database.url)
    database.run("DROP TABLE IF EXISTS prices; CREATE TABLE prices AS SELECT 7 AS mine")
    assert_refused(database.url, "not created by marketday.*`table`")
    with pytest.raises(MarketdayError, match="not created by marketday"):
        store.workspace.sync(database.url, reset=True)
    assert database.run("TABLE prices") == [(7,)]


@slow
def test_other_empty_or_half_rebuilt_store_needs_a_reset(store, database):
    store.publish("b", {1: [1]}).workspace.sync(database.url)
    before = database.rows()
    other = ChangingStore("other").publish("a", {1: [1, 2]}).publish("b", {1: [1]})
    assert_refused(database.url, "filled from another store.*reset=True", "other")
    store.rebuild("a")
    assert_refused(database.url, "has prices of b, which this store lacks.*reparse")
    Store("empty").create()
    for folder, message in (("empty", "has no prices to sync"), ("stoer", "There is no store")):
        with pytest.raises(MarketdayError, match=message):
            Workspace(folder).sync(database.url, reset=True)
    assert database.rows() == before
    other.workspace.sync(database.url, reset=True)
    assert database.rows() == rows_of(other.workspace)


@slow
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("INSERT INTO prices (product) VALUES ('mine')", "rows that marketday did not write"),
        ("INSERT INTO prices SELECT * FROM prices LIMIT 1", 'such as for "a" on 2024-03-01'),
        ("ALTER TABLE prices ALTER avg TYPE integer", "avg as integer, but it must be numeric"),
        ("ALTER DATABASE {} SET default_transaction_read_only = on", "database is read-only"),
    ],
)
def test_edit_that_a_sync_would_lose_or_get_wrong(store, database, edit, message):
    store.workspace.sync(database.url)
    database.run(edit.format(database.name))
    before = database.rows()
    store.publish("a", {1: [9]})
    assert_refused(database.url, message)
    assert database.rows() == before


@slow
def test_each_missing_right_is_named_with_its_grant(store, database, postgres):
    user = f"user_{database.name}"
    database.run(f"CREATE USER {user} PASSWORD '{postgres.password}'")
    database.run("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    url = postgres.url(database.name, user)
    assert_refused(url, f"GRANT USAGE, CREATE ON SCHEMA public TO {user}")
    store.workspace.sync(database.url)
    assert_refused(url, "permission denied.*table's owner")
    database.run(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user}")
    for _ in range(3):
        with pytest.raises(MarketdayError) as refused:
            check(url)
        database.run(re.search(r"(GRANT .*)\.", str(refused.value))[1])
    assert store.publish("a", {1: [9]}).workspace.sync(url).rows_copied == 1
    database.run("ALTER TABLE prices DROP COLUMN region")
    assert_refused(url, "only its owner can add")


@slow
@pytest.mark.parametrize("encoding", ["SQL_ASCII", "EUC_CN"])
def test_database_that_is_not_utf8(store, database, postgres, encoding):
    other = Database(postgres, f"ENCODING '{encoding}' TEMPLATE template0")
    assert_refused(other.url, f"has the encoding {encoding}.*CREATE DATABASE")


@slow
@pytest.mark.parametrize("name", ["", "a b", "a.b.c", "a\0", "x" * 48, '"'])
def test_invalid_table_name(store, database, name):
    with pytest.raises(UsageError, match="is not a valid name"):
        store.workspace.sync(database.url, table=name)


@slow
def test_wrong_password_is_not_printed(store, database, monkeypatch, run):
    monkeypatch.setenv("PGPASSWORD", "s3cret")
    for url in (database.url, database.url.replace("@", ":s3cret@")):
        said = run("-vv", "sync", url, "--store", "store", status=1).err
        assert f"{database.url}: password authentication failed" in said and "s3cret" not in said
    with_password = database.url.replace("@", f":{database.server.password}@")
    ran = run("-vv", "sync", with_password, "--store", "store", "--json")
    assert database.server.password not in ran.out + ran.err


@slow
def test_server_that_does_not_answer(store, monkeypatch):
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "2")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/farm"
        with pytest.raises(MarketdayError, match=f"Cannot connect to {url}: .*timeout"):
            store.workspace.sync(url)


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("postgresql://me:s3cret@{}/farm", 1),
        ("postgresql://me@{}/farm?password=s3cret", 1),
        ("postgresql://me:s3cret%zz@{}/farm", 2),
        ("postgresql://me:x@s3cret@{}/farm", 2),
        ("postgresql://me:s3cret/x@{}/farm", 2),
        ("postgresql://me@{}/farm?s3cret", 2),
        ("mysql://me:s3cret@{}/farm", 2),
    ],
)
def test_password_in_an_address_is_not_printed(closed_port, run, url, status):
    Store("marketday-data").create()
    said = run("-vv", "sync", url.format(f"127.0.0.1:{closed_port}"), status=status).err
    assert "s3cret" not in said and "PGPASSWORD" in said


@pytest.mark.parametrize("url", ["me:s3cret@{}/farm", "me@{}/farm?password=s3cret"])
def test_password_in_the_settings_is_refused(closed_port, run, url):
    url = url.format(f"127.0.0.1:{closed_port}")
    Path("marketday.toml").write_text(f'sync = "postgresql://{url}"')
    said = run("sync", status=2).err
    assert "s3cret" not in said and "set PGPASSWORD" in said


def test_missing_address_or_extra(closed_port, run, monkeypatch):
    Store("marketday-data").create()
    assert "set `sync` in marketday.toml" in run("sync", status=2).err
    monkeypatch.delitem(sys.modules, "marketday.sync.connection", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert '".[postgres]"' in run("sync", f"postgresql://127.0.0.1:{closed_port}/x", status=2).err
