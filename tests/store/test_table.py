"""What a table reads from the log itself must be what the Delta library says."""

import json
import random
from pathlib import Path

import polars as pl
import pytest
from deltalake import DeltaTable

from marketday import StoreError
from marketday.store import Store, translate_errors
from marketday.store.table import LOG, Change, PriceTable
from tests.store.test_store import publish

SOURCES = ("a", "b-2", "市场")
COUNTERS = ("events", "purged:a", *(f"{kind}/{s}" for kind in ("prices", "cpi") for s in SOURCES))


@pytest.fixture
def store(tmp_path):
    (store := Store(str(tmp_path / "store"))).create()
    return store


def assert_agrees_with_the_library(store, table):
    delta = DeltaTable(f"{store.url}/prices", table.version)
    expected = {name: delta.transaction_version(f"marketday/{name}") or None for name in COUNTERS}
    fresh = PriceTable.open(store.files, table.version)
    for each in (table, fresh):
        assert {name: each.counter(name) for name in COUNTERS} == expected
        assert set(each.counters("cpi")) == {s for s in SOURCES if expected[f"cpi/{s}"]}
    assert [list(table.files_of(s)) for s in SOURCES] == [list(fresh.files_of(s)) for s in SOURCES]
    assert len(table.files) == len(delta.file_uris())
    assert table.columns == fresh.columns


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_counters_and_files_after_random_commits_of_two_writers(store, seed):
    chance, writers, seen = random.Random(seed), [store, Store(store.url)], []
    for _ in range(24):
        writer, source = chance.choice(writers), chance.choice(SOURCES)
        if chance.random() < 0.7:
            days = sorted(chance.sample(range(9), chance.randint(1, 3)))
            publish(writer, days, str(chance.random()), source)
        else:
            counters = {chance.choice([f"cpi/{source}", "purged:a"]): chance.randint(0, 2)}
            change = Change([], writer.table().files_of(source)[:1], counters)
            writer.transact(lambda _, change=change: change)
        seen.append(store.table())
    for table in [*chance.sample(seen, 4), seen[-1]]:
        assert_agrees_with_the_library(store, table)


def test_files_follow_an_entry_of_another_program_that_has_few_details(store):
    publish(store, [0], source="a")
    publish(store, [1], source="a")
    gone, kept = store.table().files_of("a")
    remove = {"path": gone.path.removeprefix("prices/"), "dataChange": True}
    store.files.write(f"{LOG}/{3:020}.json", json.dumps({"remove": remove}).encode())
    assert store.table().files == [kept]


def log_that_starts_at_a_checkpoint(store):
    for n, source in enumerate(SOURCES):
        publish(store, [n], source=source)
    DeltaTable(f"{store.url}/prices").create_checkpoint()
    for version in range(3):
        store.files.delete(f"{LOG}/{version:020}.json")
    return Path(store.url, LOG, f"{3:020}.checkpoint.parquet")


def test_counters_are_read_from_a_checkpoint_in_parts(store):
    rows = pl.read_parquet(whole := log_that_starts_at_a_checkpoint(store))
    for n in (1, 2):
        rows[n - 1 :: 2].write_parquet(whole.with_suffix(f".{n:010}.{2:010}.parquet"))
    whole.unlink()
    store.files.delete(f"{LOG}/_last_checkpoint")
    assert Store(store.url).snapshot().sources() == list(SOURCES)


def test_log_with_a_lost_checkpoint_fails_and_hides_no_source(store):
    checkpoint = log_that_starts_at_a_checkpoint(store)
    snapshot = Store(store.url).snapshot()
    checkpoint.write_bytes(b"damaged")
    with pytest.raises(StoreError, match="entry 2 of the log"), translate_errors(store.url):
        snapshot.sources()
