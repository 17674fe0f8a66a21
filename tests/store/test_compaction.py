import os
import random
import threading
from datetime import date, timedelta
from itertools import count, product
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

from marketday import StoreError, Workspace
from marketday.ingest import page_cache
from marketday.practice import generate
from marketday.schema import ROW
from marketday.store import Store, compaction, table
from marketday.store.files.local import LocalFiles
from tests.store.test_store import products, publish
from tests.support import harness as sites
from tests.support.harness import by_day


def files(harness, pattern="*"):
    return [path for path in Path(harness.workspace.store).rglob(pattern) if path.is_file()]


def record_ids(harness):
    ids = []
    for path in files(harness, "*.warc.gz"):
        with path.open("rb") as file:
            ids += [
                r.rec_headers["WARC-Record-ID"]
                for r in ArchiveIterator(file, check_digests="raise")
            ]
    return sorted(ids)


def crawl_daily(harness, days, after_each=lambda: None):
    """Each crawl finds one more day, and the store's files are a day older afterwards."""
    for n in range(days):
        harness.market.quotes = generate(
            days=n + 1, last=date(2025, 3, 1) + timedelta(n), markets=1, products=3
        )
        harness.crawl()
        after_each()
        for path in files(harness):
            os.utime(path, (then := path.stat().st_mtime - 86_400, then))


@pytest.mark.slow
def test_small_files_are_merged_and_nothing_is_lost(harness):
    crawl_daily(harness, 4)
    before, archived = harness.workspace.prices(), record_ids(harness)
    harness.workspace.compact(keep=0)
    assert len(files(harness, "*.warc.gz")) == len(files(harness, "source=*/*")) == 1
    assert harness.workspace.prices().equals(before) and record_ids(harness) == archived
    assert harness.workspace.reparse("mine").days_written == harness.crawl().days_written == 0


@pytest.mark.slow
def test_versions_stay_readable_for_keep_days_and_then_expire(harness):
    crawl_daily(harness, 5)
    assert harness.workspace.compact(keep=3.5).oldest_version == 2
    assert harness.days(at_version=2) == by_day(harness.market.quotes[-6:])
    with pytest.raises(StoreError, match="expired"):
        harness.days(at_version=1)


@pytest.mark.slow
def test_number_of_files_does_not_grow_with_the_number_of_crawls(harness, monkeypatch):
    monkeypatch.setattr(compaction, "MIN_SMALL_FILES", 4)
    done = []
    crawl_daily(harness, 45, lambda: done.append(harness.workspace.compact(keep=2, if_due=True)))
    assert done[0] is None
    assert harness.workspace.compact(keep=0).files_after < 55  # it would be over 180
    assert not files(harness, f"{0:020}.json")
    assert harness.days() == harness.truth


def rows_in(store, *files):
    return pl.concat(table.scan_file(store.files, file) for file in files).collect()


def store_of(folder, *days_of_files):
    """Each day has three rows, whose products are not in order."""
    (store := Store(str(folder))).create()
    staged = []
    for days in days_of_files:
        rows = [
            {"date": date(2025, 1, 1) + timedelta(day), "product": product, "flags": [str(day)]}
            for day in days
            for product in "bca"
        ]
        staged.append(store.stage("mine", pl.DataFrame(rows, ROW)))
    store.transact(lambda _: table.Change(staged, [], {}))
    return store, staged


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_files_with_overlapping_dates_merge_into_the_order_of_a_stable_sort(
    tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(table, "_ROW_GROUP_ROWS", 16)
    monkeypatch.setattr(compaction, "SORT_ROWS", (2, 25)[seed % 2])
    rng, days = random.Random(seed), [[] for _ in range(6)]
    for day in range(60):
        days[day // 10 if day % 10 == 0 or rng.random() > seed / 4 else rng.randrange(6)].append(
            day
        )
    store, staged = store_of(tmp_path, *days)
    expected = rows_in(store, *staged).sort("date", maintain_order=True)

    compaction.compact(store, timedelta(0))

    (merged,) = store.table().files
    assert rows_in(store, merged).equals(expected)
    assert (merged.first, merged.last, merged.rows) == (*expected["date"][[0, -1]], 180)
    groups = pq.read_metadata(tmp_path / merged.path).to_dict()["row_groups"]
    assert [group["columns"][1]["statistics"]["min"] for group in groups] == [
        *expected["date"][::16]
    ]


def test_file_that_another_program_left_unsorted_is_sorted(tmp_path):
    store, staged = store_of(tmp_path, [0, 2, 4], [1, 3])
    expected = rows_in(store, *staged).sort("date")["date"]
    rows_in(store, staged[0]).reverse().write_parquet(tmp_path / staged[0].path)
    compaction.compact(store, timedelta(0))
    assert rows_in(store, store.table().files[0])["date"].equals(expected)


def test_file_that_has_lost_rows_is_not_merged(tmp_path):
    store, staged = store_of(tmp_path, [0], [1])
    rows_in(store, staged[0]).head(2).write_parquet(tmp_path / staged[0].path)
    with pytest.raises(StoreError, match="have 5 rows, but 6 were published"):
        compaction.compact(store, timedelta(0))
    assert set(store.table().files) == set(staged)


def test_sources_share_a_commit_but_not_a_replaced_file(tmp_path, monkeypatch):
    (store := Store(str(tmp_path / "store"))).create()
    for source, day in product("abc", range(2)):
        publish(store, [day], source=source)
    commit_merges = compaction._commit_merges

    def after_a_correction(*arguments):
        publish(store, [1], "蒜", source="b")
        commit_merges(*arguments)

    monkeypatch.setattr(compaction, "_commit_merges", after_a_correction)
    compaction.compact(store, timedelta())
    assert ["".join(products(store, source)) for source in "abc"] == ["葱葱", "葱蒜", "葱葱"]
    assert store.table().version == 8
    assert len(store.table().files) == len([*Path(store.url).glob("prices/source=*/*")]) == 4


def test_commits_compaction_and_vacuum_are_logged(harness, caplog):
    caplog.set_level("INFO", "marketday.store")
    crawl_daily(harness, 2)
    harness.workspace.compact(keep=0)
    assert "prices/mine: committed 1 day(s) (2025-03-02)" in caplog.messages
    assert "mine: merged 2 data files with 6 rows" in caplog.messages
    assert caplog.messages[-1] == "Deleted 3 unused files; the oldest readable version is 3"


@pytest.mark.slow
def test_large_files_are_left_alone(harness, monkeypatch):
    monkeypatch.setattr(compaction, "FILE_ROWS", 10)
    crawl_daily(harness, 7)
    harness.workspace.compact(keep=0)
    merged = files(harness, "source=*/*")
    harness.workspace.compact(keep=0)
    assert files(harness, "source=*/*") == merged and len(merged) == 3


@pytest.mark.slow
def test_compaction_stopped_at_any_step_loses_and_doubles_nothing(harness, monkeypatch):
    crawl_daily(harness, 3)
    archived, steps = record_ids(harness), count()

    def stopping(operation):
        def step(*args):
            operation(*args)
            if next(steps) % 3 == 0:
                raise KeyboardInterrupt

        return step

    monkeypatch.setattr(LocalFiles, "delete", stopping(LocalFiles.delete))
    for _ in range(30):
        try:
            harness.workspace.compact(keep=0)
            break
        except KeyboardInterrupt:
            assert harness.days() == harness.truth and set(record_ids(harness)) == set(archived)
    assert record_ids(harness) == archived and len(files(harness, "*.warc.gz")) == 1


def test_vacuum_deletes_only_old_files_that_the_store_wrote(harness):
    crawl_daily(harness, 1)
    folder = Path(harness.workspace.store, "prices/source=mine")
    old, pending, foreign = (folder / f"{name}.parquet" for name in ("a" * 32, "b" * 32, "notes"))
    for path in (old, pending, foreign):
        path.touch()
    for path in (old, foreign):
        os.utime(path, (0, 0))
    harness.workspace.compact(keep=0)
    assert [path.exists() for path in (old, pending, foreign)] == [False, True, True]


@pytest.mark.slow
def test_compaction_beside_crawls_that_correct_and_reread(harness, market, monkeypatch):
    # A small cache, so that pages are read back from the archive.
    monkeypatch.setattr(page_cache, "_ROWS_IN_MEMORY", 20)
    harness.define(sites.UNORDERED)
    harness.crawl()
    stop, failures = threading.Event(), []

    def compact():
        other = Workspace(harness.workspace.store)
        try:
            while not stop.is_set():
                other.compact(keep=0)
        except Exception as error:
            failures.append(error)

    (thread := threading.Thread(target=compact)).start()
    try:
        for n in range(4):
            market.quotes[n * 100] = market.quotes[n * 100]._replace(high="99")
            assert harness.crawl().days_written == 1
    finally:
        stop.set()
        thread.join()
    assert failures == [] and harness.days() == harness.truth
    assert harness.workspace.reparse("mine").days_written == 0
