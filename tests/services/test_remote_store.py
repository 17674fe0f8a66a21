"""A store on HDFS or S3 has the same guarantees as one in a folder."""

import json
import signal
from collections import Counter
from datetime import date

import pytest

from marketday import StoreError, Workspace
from marketday.practice import Quote, generate
from marketday.store.files import open_files
from tests.store.next_format import NextRelease, unpack_fixture
from tests.support.harness import by_day

pytestmark = pytest.mark.slow

DYING_APPEND = """
import os, signal, sys, time
from marketday import Workspace
from marketday.store.files import open_files

store, target, moment = sys.argv[1:]
kind = type(open_files(store))
append = kind.append

def die():
    time.sleep(1)  # so that what was written reaches the server
    os.kill(os.getpid(), signal.SIGKILL)

def first_half(chunks):
    text = b"".join(chunks)
    yield text[: len(text) // 2]
    die()

def append_and_die(files, path, chunks, at):
    append(files, path, first_half(chunks) if moment == "midway" else chunks, at)
    die()

kind.append = append_and_die
Workspace(store).export(target, format="tsv", append=True)
"""


@pytest.fixture(params=["hdfs", "s3"])
def root(request):
    return request.getfixturevalue(f"on_{request.param}")


def paths(harness, folder):
    return [entry.path for entry in open_files(harness.workspace.store).list(folder)]


def crawl_day_by_day(harness, days):
    everything = harness.market.quotes
    for last in sorted(harness.truth)[-days:]:
        harness.market.quotes = [quote for quote in everything if quote.date <= last]
        assert harness.crawl().complete


def test_every_command_works_from_a_machine_that_has_never_seen_the_store(
    harness, market, run, tmp_path, monkeypatch
):
    def on_a_new_machine(*arguments):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"disk-{next(disks)}"))
        out = run(*arguments, "--store", harness.workspace.store, "--json").out
        return [json.loads(line) for line in out.splitlines()]

    disks, rows = iter(range(100)), len(market.quotes)
    crawl = ("crawl", harness.path, "--base-url", market.url, "--rate", 0)
    (tmp_path / "own.csv").write_text("date,product,price\n2025-01-06,leek,1.5\n")
    file = ("own.csv", "--source", "own", "--unit", "kg", "--currency", "EUR")

    assert on_a_new_machine(*crawl)[0]["days_written"] == 20
    assert on_a_new_machine(*crawl)[0]["days_written"] == 0
    assert on_a_new_machine("import", *file)[0]["rows"] == 1
    assert {s["source"]: s["rows"] for s in on_a_new_machine("status")} == {"mine": rows, "own": 1}
    assert on_a_new_machine("query", "SELECT count(*) AS n FROM prices") == [{"n": rows + 1}]
    assert len(on_a_new_machine("export", "--at-version", 1, "--source", "mine")) == rows
    assert on_a_new_machine("compact", "--keep", 0)[0]["oldest_version"] > 1
    (again,) = on_a_new_machine("reparse", harness.path)
    assert (again["rows"], again["days_written"]) == (rows, 0)
    exported = on_a_new_machine("export", "--source", "mine")
    quotes = (Quote(*(str(row[name]) for name in Quote._fields)) for row in exported)
    assert by_day(quotes) == harness.truth


def test_released_store_is_read_and_upgraded_by_the_next_format(root, tmp_path):
    unpack_fixture(tmp_path)
    local, remote = open_files("store"), open_files(root)
    for file in local.list(""):
        remote.write(file.path, local.read(file.path))
    next_release = NextRelease(tmp_path / "next")
    next_release.run(root, "reads_without_writing", "upgrades_and_changes_no_day", "adds_new_rows")
    with pytest.raises(StoreError, match="Upgrade marketday"):
        Workspace(root).prices()


def test_two_machines_at_once_double_no_day(harness, market, machine, other_machine):
    market.delay = 0.1
    both = [(each, each.start(*harness.arguments("--json"))) for each in (machine, other_machine)]
    reports = [json.loads(each.finish(process).stdout) for each, process in both]
    assert harness.asked.count(14) == 2, "they did not overlap"
    assert sum(report["days_written"] for report in reports) == 20
    assert harness.days() == harness.truth


def test_killed_crawl_resumes_where_it_was(harness, market, machine):
    market.delay = 0.05
    process = machine.crawl_until(18, harness, "--concurrency", 1)
    process.kill()
    process.wait()
    assert harness.days().items() <= harness.truth.items()

    market.requests.clear()
    machine.run(*harness.arguments())
    assert harness.days() == harness.truth
    assert len(harness.asked) <= 15
    assert harness.workspace.reparse(harness.path).rows == len(market.quotes)


def test_compaction_keeps_old_versions_until_told_and_then_leaves_one_file_of_each(harness, market):
    crawl_day_by_day(harness, days=4)
    first_version = harness.days(at_version=1)
    harness.workspace.compact()
    assert harness.days(at_version=1) == first_version != harness.truth

    harness.workspace.compact(keep=0)
    assert len(paths(harness, "archive")) == len(paths(harness, "prices/source=mine")) == 1
    assert harness.days() == harness.truth
    report = harness.workspace.reparse(harness.path)
    assert (report.rows, report.days_written) == (len(market.quotes), 0)


def test_compaction_beside_another_machines_crawl_loses_nothing(harness, market, machine):
    crawl_day_by_day(harness, days=2)
    market.quotes = generate(days=30, products=9, seed=1)  # every stored day changes
    market.delay = 0.1
    process = machine.crawl_until(1, harness, "--from", "2025-01-01", "--concurrency", 1)
    while process.poll() is None:
        harness.workspace.compact(keep=0)
    machine.finish(process)
    assert harness.days() == harness.truth
    report = harness.workspace.reparse(harness.path)
    assert (report.rows, report.days_written) == (len(market.quotes), 0)


@pytest.mark.parametrize("moment", ["midway", "before its state is noted"])
def test_append_that_is_killed_adds_each_day_once(harness, market, root, machine, moment):
    store, target = harness.workspace.store, f"{root}/text/prices.tsv"
    harness.crawl()
    harness.workspace.export(target, format="tsv", append=True)
    # Enough that half of it fills several of HDFS's packets.
    market.quotes = generate(days=100, last=date(2025, 9, 18), products=9)
    harness.crawl()

    machine.finish(machine.python("-c", DYING_APPEND, store, target, moment), -signal.SIGKILL)
    added = Workspace(store).export(target, format="tsv", append=True)
    assert (added > 0) == (moment == "midway")

    header, *lines = open_files(f"{root}/text").read("prices.tsv").decode().splitlines()
    rows = [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]
    assert by_day(Quote(*map(row.get, Quote._fields)) for row in rows) == harness.truth
    assert Counter(row["version"] for row in rows) == {"1": len(market.quotes)}


def test_source_is_removed_restored_and_purged(harness):
    workspace = harness.workspace
    harness.crawl()
    workspace.build()
    workspace.remove("mine")
    workspace.compact(keep=0)
    assert (harness.days(), workspace.status()) == ({}, [])
    workspace.restore("mine")
    assert harness.days() == harness.truth
    workspace.remove("mine", purge=True)
    left = [entry.path for entry in open_files(workspace.store).list("") if "mine" in entry.path]
    assert [path.rpartition("/")[0] for path in left] == [
        "manifests/bulletins/mine",
        "manifests/prices/mine",
    ]
    assert harness.crawl().complete and harness.days() == harness.truth
