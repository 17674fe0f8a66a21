from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import polars as pl
import pytest
from deltalake import DeltaTable, Field

from marketday import StoreError, UsageError
from marketday.schema import ROW
from marketday.store import Draft, Store, translate_errors
from marketday.store.publication import Publication
from marketday.store.table import Change


def day(number):
    return date(2024, 1, 1) + timedelta(days=number)


def publish(store, days, product="葱", source="mine", base=None):
    rows = pl.DataFrame([{"date": day(n), "product": product} for n in days], schema=ROW)
    drafts = [Draft(day(n), 1, (), product, "counted", True, datetime.now(UTC)) for n in days]
    base = base or store.snapshot().ledger(source)
    return store.commit(base, drafts, [store.stage(source, rows)])


def products(store, source="mine", version=None):
    return store.snapshot(version).scan(source).sort("date").collect()["product"].to_list()


@pytest.fixture
def store(tmp_path):
    store = Store(str(tmp_path / "a [store] 100%"))
    store.create()
    return store


def test_replacing_a_day_leaves_its_neighbours_and_raises_its_version(store):
    publish(store, [0, 1, 2])
    publish(store, [1], "蒜")
    assert products(store) == ["葱", "蒜", "葱"]
    assert products(store, version=1) == ["葱"] * 3
    days = store.snapshot().ledger("mine").days
    assert [(d.version, d.store_version, d.event) for d in days.values()] == [
        (1, 1, 1),
        (2, 2, 4),
        (1, 1, 3),
    ]


def test_writer_that_missed_a_commit_of_its_source_is_refused(store):
    stale = store.snapshot().ledger("mine")
    assert publish(Store(store.url), [0])
    assert not publish(store, [0], base=stale)
    assert products(store) == ["葱"]


def test_publications_share_a_commit_and_fail_alone(store):
    def publication(source, days, **options):
        rows = pl.DataFrame([{"date": day(n), "product": "蒜"} for n in days], schema=ROW)
        drafts = [Draft(day(n), 1, (), "蒜", "counted", True, datetime.now(UTC)) for n in days]
        ledger = store.snapshot().ledger(source)
        return Publication(ledger, drafts, [store.stage(source, rows)], **options)

    stale = publication("stale", [0])
    for source in ("stale", "a", "broken"):
        publish(store, [0, 1], source=source)
    broken = publication("broken", [1], trim=lambda *_: 1 / 0)
    a, b, b_again = publication("a", [1, 2]), publication("b", [0]), publication("b", [1])
    store.commit_all([stale, a, broken, b, b_again])
    assert [each.result.result() for each in (stale, a, b, b_again)] == [False, True, True, False]
    assert isinstance(broken.result.exception(), ZeroDivisionError)
    snapshot = (store := Store(store.url)).snapshot()
    found = {source: "".join(products(store, source)) for source in snapshot.sources()}
    assert found == {"a": "葱蒜蒜", "b": "蒜", "broken": "葱葱", "stale": "葱葱"}
    new = [*snapshot.ledger("a").versions[2:], *snapshot.ledger("b").versions]
    assert [(v.event, v.store_version) for v in new] == [(7, 4), (8, 4), (9, 4)]
    assert snapshot.version == 4


@pytest.mark.slow
def test_threads_of_machines_that_race_lose_and_double_nothing(store):
    machines = [store, Store(store.url)]

    def thread(number):
        for n in range(2):
            while not publish(machines[number % 2], [n], source=f"source-{number % 5}"):
                pass

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(thread, range(10)))
    snapshot = store.snapshot()
    assert [products(store, source) for source in snapshot.sources()] == [["葱"] * 2] * 5
    versions = [v for source in snapshot.sources() for v in snapshot.ledger(source).versions]
    in_order = sorted(versions, key=lambda version: (version.store_version, version.event))
    assert [version.event for version in in_order] == [*range(1, 21)]


@pytest.mark.slow
def test_machines_that_race_lose_and_double_nothing(store):
    def machine(number):
        own = Store(store.url)
        for n in range(3):
            while not publish(own, [n], source=f"source-{number % 2}"):
                pass

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(machine, range(4)))
    snapshot = store.snapshot()
    assert [products(store, source) for source in snapshot.sources()] == [["葱"] * 3] * 2
    versions = [v for source in snapshot.sources() for v in snapshot.ledger(source).versions]
    assert sorted((v.event, v.store_version) for v in versions) == [(n, n) for n in range(1, 13)]


@pytest.mark.slow
def test_history_outlives_the_delta_log_in_few_manifests(store):
    for n in range(21):
        publish(store, [n], source="市场" if n else "early")
    for old in Path(store.url, "prices/_delta_log").glob("*.json"):
        if int(old.stem) < 19:
            old.unlink()
    snapshot = Store(store.url).snapshot()
    assert list(snapshot.ledger("early").days) == [day(0)]
    assert len(snapshot.ledger("市场").days) == len(products(store, "市场")) == 20
    assert len(snapshot.ledger("市场").manifests) == 2


def test_table_opens_without_marketday(tmp_path):
    (store := Store(str(tmp_path / "plain"))).create()
    publish(store, [0, 1], source="市场")
    publish(store, [1], "蒜", source="市场")
    table = DeltaTable(f"{store.url}/prices").to_pyarrow_table(engine="datafusion")
    assert sorted(duckdb.from_arrow(table).select("source, product").fetchall()) == [
        ("市场", "葱"),
        ("市场", "蒜"),
    ]
    assert pl.read_delta(f"{store.url}/prices").schema == ROW


def test_newer_format_is_refused(store):
    Path(store.url, "format.json").write_text('{"format": 99}')
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        store.snapshot()


@pytest.mark.parametrize("content", ["", "[]", '{"format": "csv"}', '{"format": 0}'])
def test_format_file_of_another_program_is_refused_and_kept(store, content):
    (path := Path(store.url, "format.json")).write_text(content)
    with pytest.raises(StoreError, match="is not a store"):
        store.create()
    assert path.read_text() == content


def test_writer_stops_if_a_newer_version_adds_a_column_before_its_commit(store):
    def upgrade_first(_):
        DeltaTable(f"{store.url}/prices").alter.add_columns([Field("from_the_future", "string")])
        return Change([], [], {"events": 1})

    with pytest.raises(StoreError, match=r"from_the_future\. Upgrade"):
        store.transact(upgrade_first)
    assert store.table().counter("events") is None


def test_version_that_does_not_exist_is_refused(store):
    with pytest.raises(UsageError, match="its latest is 0"):
        store.snapshot(5)


def test_store_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "file").touch()
    store = Store(str(tmp_path / "file" / "store"))
    with pytest.raises(StoreError, match="`store`"), translate_errors(store.url):
        store.create()
