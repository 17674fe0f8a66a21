"""The table follows the store."""

import json
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from marketday import StoreError, Workspace, schema
from marketday.store import Store
from tests.store.next_format import NextRelease, unpack_fixture
from tests.support.postgres import Database, rows_of
from tests.support.store_builder import StoreBuilder
from tests.support.store_changes import ChangingStore, day

pytestmark = pytest.mark.slow


def synced(store, database, **options):
    """Syncs, checks the table, and returns the days copied and the days removed."""
    workspace = store.workspace
    done, expected = workspace.sync(database.url, **options), rows_of(workspace)
    assert database.rows(done.table) == expected and done.rows == expected.total()
    return done.days_copied, done.days_removed


def test_only_the_days_that_changed_are_moved(store, database, run):
    sync = ("sync", database.url, "--store", "store")
    assert run(*sync).out == (
        f"public.prices in {database.url}: copied 3 days (5 rows). It has 5 rows.\n"
    )
    untouched = database.run("SELECT xmin FROM prices WHERE date = '2024-03-01'")
    assert "nothing has changed. It has 5 rows." in run(*sync).out
    store.publish("a", {2: [7, 7]}).workspace.withdraw("a", day(3))
    assert "copied 1 day (2 rows), removed 1 day. It has 4 rows." in run(*sync).out
    assert database.rows() == rows_of(store.workspace)
    store.workspace.restore("a", day(3))
    assert json.loads(run(*sync, "--json").out)["rows_copied"] == 2
    assert database.run("SELECT xmin FROM prices WHERE date = '2024-03-01'") == untouched
    types = ", ".join(f"pg_typeof({name})::text" for name in ("date", "avg", "flags", "extra"))
    assert database.run(f"SELECT DISTINCT {types} FROM prices") == [
        ("date", "numeric", "text[]", "jsonb")
    ]


def test_backup_rename_and_rebuild(store, database):
    store.back_up()
    assert synced(store.publish("a", {3: [6, 7], 4: [8]}), database) == (4, 0)
    store.restore_backup()
    assert synced(store.publish("a", {3: [8, 9]}), database) == (1, 1)  # version 2 once more
    store.rename("a", "b")
    assert synced(store, database) == (3, 3)
    store.rebuild()
    assert synced(store, database) == (0, 0)
    for number in (1, 2, 3):
        store.workspace.withdraw("b", day(number))
    assert synced(store, database) == (0, 3)


@pytest.mark.parametrize("seed", range(2))
def test_random_changes(store, database, seed):
    rng = random.Random(seed)
    store.publish("b", {1: [1]}).back_up()
    for _ in range(12):
        store.change_at_random(rng)
        if rng.random() < 0.6:
            synced(store, database)
    synced(store, database)
    assert synced(store, database) == (0, 0)


def test_every_value_arrives_as_it_is(tmp_path, database):
    texts = ["", None, "\\N", "\\.", "a\tb\nc\r\\", "'\"--;%s{}", "=1+1", "NULL", "番茄 🍅"]
    builder = StoreBuilder(tmp_path)
    for text in texts:
        extra = text and json.dumps({text: text, "not NUL": "\\u0000"}, ensure_ascii=False)
        builder.quote("leek", "0987-01-02", 12345678901.5, spec=text, flags=[text], extra=extra)
    builder.quote("leek", "2024-01-01", 0.0001, flags=None).quote("leek", "2024-01-01", 1).publish()
    for setting in ("DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'"):
        database.run(f"ALTER DATABASE {database.name} SET {setting}")
    assert [synced(builder, database) for _ in range(2)] == [(2, 0), (0, 0)]


def test_nul_is_replaced_with_a_warning(tmp_path, database, caplog):
    builder = StoreBuilder(tmp_path)
    builder.quote("leek", "2024-01-01", 1, spec="a\0b", extra=json.dumps({"\0": "\\\0"})).publish()
    builder.workspace.sync(database.url)
    assert database.run("SELECT spec, extra FROM prices") == [("a\ufffdb", {"\ufffd": "\\\ufffd"})]
    assert "U+FFFD replaces it in 1 row(s) of 2024-01-01" in caplog.text


def test_released_store_is_only_read_and_the_next_format_adds_a_column(tmp_path, database):
    unpack_fixture(tmp_path)
    store, files = ChangingStore(), Store("store").files
    before = files.list("")
    synced(store, database)
    assert files.list("") == before
    database.run("CREATE VIEW mine AS SELECT product FROM prices")
    Path("new.csv").write_text("market,date,product,unit,price\nHall 7,2025-07-01,leek,kg,3")
    variables = os.environ | {"PYTHONPATH": str(NextRelease(tmp_path / "next").folder)}
    for arguments in ("import new.csv --source files --currency EUR", f"sync {database.url}"):
        command = [sys.executable, "-m", "marketday", *arguments.split(), "--store", "store"]
        said = subprocess.check_output(command, env=variables, text=True)
    assert "copied 1 day (1 row)" in said
    assert database.run("SELECT market, hall FROM prices WHERE hall > ''") == [("Hall 7", "7")]


def test_what_a_user_removed_is_filled_again(store, database, caplog):
    synced(store, database)
    for damage, days in [
        ("DELETE FROM prices WHERE avg = 4", 1),
        ("TRUNCATE prices", 3),
        ("ALTER TABLE prices DROP COLUMN unit", 3),
        ("DROP TABLE prices", 3),
        ("ALTER TABLE prices RENAME TO kept", 3),
    ]:
        database.run(damage)
        assert synced(store, database) == (days, 0)
    assert "1 row(s) were deleted from public.prices" in caplog.text
    assert database.rows("kept") == database.rows()


def test_views_grants_indexes_and_columns_of_users_survive_a_reset(store, database):
    synced(store, database)
    database.run(
        "CREATE VIEW total AS SELECT sum(avg) FROM prices; GRANT SELECT ON prices TO PUBLIC;"
        "CREATE INDEX mine ON prices (product); ALTER TABLE prices ADD note text DEFAULT 'new';"
        "UPDATE prices SET avg = 0"
    )
    catalog = "SELECT relname, oid, relacl::text FROM pg_class WHERE oid > 16383 ORDER BY 1"
    before = database.run(catalog)
    assert synced(store, database, reset=True) == (3, 0)
    assert database.run(catalog) == before and database.value("TABLE total") == 15


def test_tables_of_other_names_are_independent(store, database):
    database.run('CREATE SCHEMA "农 %s"; CREATE TABLE prices (mine int)')
    other = ChangingStore("other").publish("b", {1: [9]})
    for expected in ([3, 1], [0, 0]):
        copied = [synced(store, database, table='"农 %s".Prices')[0]]
        copied += [synced(other, database, table='"x\'; DROP TABLE prices; {}"')[0]]
        assert copied == expected
    assert database.run("SELECT mine FROM prices") == []


def test_database_that_is_restored_from_a_dump_goes_on(store, database, postgres):
    synced(store, database)
    dump = subprocess.check_output([postgres.programs / "pg_dump", database.url])
    restored = Database(postgres)
    subprocess.run([postgres.programs / "psql", "-Xq", restored.url], input=dump, check=True)
    assert synced(store.publish("a", {4: [1]}), restored) == (1, 0)


def test_reader_sees_only_whole_versions_while_several_syncs_run(tmp_path, database, monkeypatch):
    monkeypatch.setattr(schema, "GROUP_ROWS", 300)
    database.run(f"ALTER DATABASE {database.name} SET default_transaction_isolation = serializable")
    builder, seen, stop = StoreBuilder(tmp_path), set(), threading.Event()

    def publish_and_sync(price):
        for product in range(200):
            builder.daily(f"leek {product}", [price] * 5)
        builder.publish()
        runs = pool.map(lambda workspace: workspace.sync(database.url), [builder.workspace] * 3)
        assert sorted(done.rows_copied for done in runs) == [0, 0, 1000]

    def read():
        with database.connect() as connection:
            while not stop.wait(0.002):
                seen.update(connection.execute("SELECT count(*), min(avg), max(avg) FROM prices"))
                connection.commit()

    with ThreadPoolExecutor(4) as pool:
        publish_and_sync(1)
        reader = pool.submit(read)
        try:
            for price in (2, 3, 4):
                publish_and_sync(price)
        finally:
            stop.set()
        reader.result()
    assert len(seen) > 1 and seen <= {(1000, price, price) for price in (1, 2, 3, 4)}


def test_reader_in_a_long_transaction_neither_blocks_a_reset_nor_sees_it(store, database):
    synced(store, database)
    with database.connect() as reader:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        total = reader.execute("SELECT sum(avg) FROM prices").fetchall()
        synced(store.publish("a", {1: [50]}), database, reset=True)
        assert reader.execute("SELECT sum(avg) FROM prices").fetchall() == total == [(15,)]


def test_damaged_store_changes_nothing(store, database):
    synced(store, database)
    before = database.rows()
    store.publish("a", {1: [7]}).publish("b", {1: [8, 9]})
    (path,) = Store("store").snapshot().local_files("b")
    pl.read_parquet(path.read_bytes()).head(1).write_parquet(path)
    for _ in ("a row is missing", "the file is unreadable"):
        with pytest.raises(StoreError, match="marketday mend"):
            store.workspace.sync(database.url)
        assert database.rows() == before
        path.write_bytes(b"not Parquet")


def test_update_syncs_and_goes_on_if_that_fails(harness, market, database, run):
    settings = f'store = "store"\nsources = ["mine.toml"]\nsync = "{database.url}"\n'
    Path("marketday.toml").write_text(f'{settings}sync_table = "farm.prices"')
    failed = Workspace().update(base_url=market.url, rate=0)
    assert failed.builds and failed.sync is None and "CREATE SCHEMA" in failed.failures[0]
    database.run("CREATE SCHEMA farm")
    assert "copied 20 days (540 rows)" in run("update", "--base-url", market.url, "--rate", 0).out
    assert database.rows("farm.prices") == rows_of(Workspace())


@pytest.mark.parametrize("command", [["export"], ["query", "FROM prices"]])
@pytest.mark.parametrize(("name", "options"), [("x.csv", "FORMAT csv"), ("x.tsv", "NULL ''")])
def test_verbatim_export_loads_with_copy(tmp_path, database, run, command, name, options):
    products = ["-18℃ 番茄", "=1+1", "@a\\b", '+"c",\td\ne', "'f"]
    builder = StoreBuilder(tmp_path)
    for product in products:
        builder.quote(product, "2024-01-01", 1.5)
    builder.publish()
    run(*command, "--store", "store", "--verbatim", "-o", name)
    assert Path(name).read_bytes().startswith(b"source")
    with database.connect() as connection:
        connection.execute(f"CREATE TABLE loaded ({', '.join(f'{c} text' for c in schema.ROW)})")
        with connection.cursor().copy(f"COPY loaded FROM STDIN ({options}, HEADER)") as copy:
            copy.write(Path(name).read_bytes())
    loaded = database.run("SELECT product, date::date, avg, spec FROM loaded")
    assert loaded == [(product, date(2024, 1, 1), "1.5", None) for product in products]
