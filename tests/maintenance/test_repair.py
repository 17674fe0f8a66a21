"""Damaged files, a full disk and a read-only store."""

import json
import os
import random
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from marketday import StoreError, Workspace, schema
from marketday.store import warc
from tests.support.harness import Harness
from tests.support.skips import unavailable

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")


@pytest.fixture
def stored(harness):
    assert harness.crawl().complete
    return Path(harness.workspace.store)


def largest(store, pattern):
    return max(store.rglob(pattern), key=lambda path: path.stat().st_size)


def overwrite(path, at):
    content = bytearray(path.read_bytes())
    content[at : at + 24] = random.Random(at).randbytes(24)
    path.write_bytes(content)


def spoil_record(store, is_chosen):
    for segment in store.rglob("*.warc.gz"):
        for offset, length, record in [*warc.records(segment.read_bytes())]:
            if is_chosen(record):
                overwrite(segment, offset + length // 2)


def spoil_page(store, number):
    spoil_record(store, lambda r: r.type == "response" and f"/{number}.html" in r.response().url)


def rebuilt_elsewhere(harness, folder):
    shutil.copytree(Path(harness.workspace.store, "archive"), folder / "store" / "archive")
    other = Harness(folder, harness.market)
    assert other.workspace.reparse("mine").complete
    return other.days()


DAMAGE = {
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "lost": Path.unlink,
    "overwritten": lambda path: overwrite(path, 8),
}


@pytest.mark.parametrize("group_rows", [1, schema.GROUP_ROWS])
def test_intact_store_is_left_as_it_is(harness, stored, run, monkeypatch, group_rows):
    monkeypatch.setattr(schema, "GROUP_ROWS", group_rows)
    before = harness.workspace.version()
    assert run("mend", "--store", stored).out == "mine: no file is damaged.\n"
    assert harness.workspace.version() == before
    assert "mine" in run("mend", "mien", "--store", stored, status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_table_file_is_named_and_rebuilt_with_no_new_version(harness, stored, run, damage):
    events = harness.workspace.events()
    damage(file := largest(stored / "prices" / "source=mine", "*.parquet"))
    for command in (["export"], ["query", "SELECT max(COLUMNS(*)) FROM prices"]):
        assert "marketday mend" in run(*command, "--store", stored, status=1).err
    told = json.loads(run("mend", "--store", stored, "--json").out)
    assert told["damaged"] == [file.relative_to(stored).as_posix()] and told["rebuilt"]
    assert harness.days() == harness.truth and harness.workspace.events() == events
    first = events[0]
    assert len(harness.workspace.read(first.asset, first.partition, 1)) == first.rows


def test_wrong_price_in_a_file_that_still_reads_is_found(harness, stored):
    file = largest(stored / "prices" / "source=mine", "*.parquet")
    pl.read_parquet(file).with_columns(pl.col("avg").reverse()).write_parquet(file)
    assert harness.days() != harness.truth
    assert harness.workspace.mend()[0].complete and harness.days() == harness.truth


@pytest.mark.slow
def test_damaged_archive_keeps_its_whole_records_and_is_filled_again(
    harness, stored, run, tmp_path
):
    spoil_page(stored, 14)
    assert "marketday mend mine" in run("reparse", "mine", "--store", stored, status=1).err
    (mending,) = harness.workspace.mend()
    on_page = {date.fromisoformat(q.date) for q in harness.market.quotes[260:280]}
    assert set(mending.unarchived) == on_page and not mending.unreadable
    assert all((stored / "damaged" / path).is_file() for path in mending.damaged)
    assert "next crawl" in run("mend", "--store", stored, status=3).out

    assert harness.crawl().days_written == 0 and 14 in harness.asked
    assert harness.workspace.mend()[0].complete
    assert rebuilt_elsewhere(harness, tmp_path / "other") == harness.truth
    harness.crawl()
    assert 14 not in harness.asked


def test_lost_receipt_of_a_correction_does_not_bring_back_the_old_price(harness, market, stored):
    before = set(stored.rglob("*.warc.gz"))
    market.quotes[0] = market.quotes[0]._replace(avg=market.quotes[0].high)
    assert harness.crawl().days_written == 1
    for segment in set(stored.rglob("*.warc.gz")) - before:
        segment.unlink()
    assert harness.workspace.reparse("mine").days_written == 0 and harness.days() == harness.truth
    assert harness.workspace.mend()[0].unarchived == (date.fromisoformat(market.quotes[0].date),)


@pytest.mark.slow
@pytest.mark.parametrize("site_has_it", [True, False])
def test_day_that_table_and_archive_both_lost(harness, stored, run, site_has_it):
    harness.workspace.compact()
    spoil_page(stored, 14)
    for file in stored.glob("prices/source=mine/*.parquet"):
        DAMAGE["cut"](file)
    assert "Still unreadable" in run("mend", "--store", stored, status=3).out
    gone = () if site_has_it else harness.workspace.mend()[0].unarchived
    if site_has_it:
        harness.crawl()
    for day in gone:
        with pytest.raises(StoreError, match="marketday mend"):
            harness.workspace.withdraw("mine", day)
    run("mend", "--store", stored)
    assert harness.days() == {d: v for d, v in harness.truth.items() if d not in map(str, gone)}


@pytest.mark.parametrize("pattern", ["manifests/**/*.gz", "prices/_delta_log/*.json"])
def test_damaged_bookkeeping_is_rebuilt_in_a_new_store(harness, stored, run, tmp_path, pattern):
    for file in stored.glob(pattern):
        DAMAGE["cut"](file)
    assert "marketday reparse" in run("status", "--store", stored, status=1).err
    assert rebuilt_elsewhere(harness, tmp_path / "other") == harness.truth


def crawl_in_a_process(harness, *wrapper):
    command = [*wrapper, sys.executable, "-m", "marketday", *harness.arguments()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@posix_only
@pytest.mark.slow
def test_disk_that_fills_up_is_named_and_the_next_crawl_completes(harness):
    assert "Free some space" in crawl_in_a_process(
        harness, "sh", "-c", 'ulimit -f 40; exec "$@"', "-"
    )
    assert harness.days().items() <= harness.truth.items()
    assert harness.crawl().complete and harness.days() == harness.truth
    assert not harness.workspace.mend()[0].damaged


@posix_only
@pytest.mark.slow
def test_read_only_store_can_be_read_and_refuses_a_crawl_clearly(harness, stored):
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        unavailable("root may write anywhere, and setpriv is absent")
    subprocess.run(["chmod", "-R", "a-w", stored], check=True)
    try:
        assert "Check its permissions" in crawl_in_a_process(harness, *bound)
        export = [*bound, sys.executable, "-m", "marketday", "export", "--store", stored]
        assert subprocess.check_output(export).count(b"\n") == len(harness.market.quotes) + 1
    finally:
        subprocess.run(["chmod", "-R", "u+w", stored], check=True)
    assert len(Workspace(stored).prices()) == len(harness.market.quotes)
