import shutil
from pathlib import Path

import pytest

from marketday import MarketdayError, StoreError, schema
from marketday.ingest import page_cache
from marketday.practice import Fault
from marketday.store import Archive
from tests.support import harness as sites
from tests.support.harness import Harness


def archive_of(harness):
    return Path(harness.workspace.store, "archive")


def test_archive_alone_rebuilds_the_latest_days_even_without_the_definition(
    harness, market, tmp_path
):
    market.spoil(3, Fault.SHORT)
    harness.crawl()
    market.quotes[0] = market.quotes[0]._replace(high="99")
    harness.crawl()
    market.requests.clear()
    other = Harness(tmp_path, market, store=tmp_path / "other")
    shutil.copytree(archive_of(harness), archive_of(other))
    report = other.workspace.reparse("mine")
    assert (report.complete, report.rows, market.requests) == (True, 540, [])
    assert other.workspace.prices().equals(harness.workspace.prices())
    assert harness.workspace.reparse("mine").days_written == 0


def test_corrected_definition_is_applied_to_history(harness):
    harness.define(sites.HTML.replace("CNY", "USD"))
    harness.crawl()
    harness.define(sites.HTML)
    assert harness.workspace.reparse(harness.path).days_written == 20
    assert harness.workspace.prices()["currency"].to_list() == ["CNY"] * 540


def test_definition_that_no_longer_reads_the_archive_changes_nothing(harness):
    harness.crawl()
    harness.define(sites.HTML.replace("table#prices", "table#grid"))
    (held,) = harness.workspace.reparse(harness.path).missing
    assert "table#grid" in held.reason and harness.days() == harness.truth


def test_list_too_large_for_memory_goes_through_the_archive_and_the_disk(harness, monkeypatch):
    monkeypatch.setattr(page_cache, "_ROWS_IN_MEMORY", 50)
    monkeypatch.setattr(schema, "GROUP_ROWS", 100)
    harness.define(sites.UNORDERED)
    assert harness.crawl().store_version == 1
    assert harness.days() == harness.truth


def test_damaged_archive_is_named(harness):
    harness.crawl()
    segment = max(archive_of(harness).rglob("*.gz"), key=lambda path: path.stat().st_size)
    content = segment.read_bytes()
    segment.write_bytes(content[:5000] + bytes(50) + content[5050:])
    with pytest.raises(StoreError, match=f"{segment.name}.* damaged"):
        harness.workspace.reparse("mine")


def test_unknown_source_is_named_with_the_nearest(harness):
    harness.crawl()
    with pytest.raises(MarketdayError, match='Did you mean "mine"'):
        harness.workspace.reparse("mien")


def test_definition_of_a_reparse_is_the_one_that_later_rebuilds_use(harness):
    harness.define(sites.HTML.replace("CNY", "USD"))
    harness.crawl()
    harness.define(sites.HTML)
    harness.workspace.reparse(harness.path)
    for file in Path(harness.workspace.store, "prices").rglob("*.parquet"):
        file.write_bytes(b"damaged")
    assert len(harness.workspace.mend()[0].rebuilt) == 20
    assert harness.workspace.reparse("mine").days_written == 0
    assert harness.workspace.prices()["currency"].to_list() == ["CNY"] * 540


def test_file_whose_encoding_was_not_stored_is_reparsed_with_a_warning(run, monkeypatch):
    Path("a.csv").write_bytes(
        "日期,品名,价格\n2025-06-30,白菜,1\n2025-06-30,土豆,2\n".encode("gbk")
    )
    add_file = Archive.add_file
    with monkeypatch.context() as patch:  # as format-1 releases archived it
        patch.setattr(
            Archive,
            "add_file",
            lambda self, file, layout, options: add_file(
                self, file, layout.replace("gb18030", "auto"), options
            ),
        )
        run("import", "a.csv", "--source", "old")
    run("import", "a.csv", "--source", "new")
    ran = run("reparse", "old")
    assert "a.csv was imported with no stored encoding, and is now read as gb18030" in ran.err
    assert "0 days written" in ran.out and run("reparse", "new").err == ""
