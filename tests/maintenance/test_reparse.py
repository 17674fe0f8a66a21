import shutil
from pathlib import Path

import pytest

from marketday import MarketdayError, StoreError, Workspace, schema
from marketday.ingest import page_cache
from marketday.practice import Fault
from marketday.store import Archive
from tests.support import harness as sites
from tests.support.harness import Harness


def archive_of(harness):
    return Path(harness.workspace.store, "archive")


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.fixture
def import_without_encoding(run, monkeypatch):
    """Imports a.csv as format-1 releases did: the archive does not say what its encoding is."""
    add_file = Archive.add_file

    def import_text(text, encoding):
        Path("a.csv").write_bytes(text.encode(encoding))
        with monkeypatch.context() as patch:
            patch.setattr(
                Archive,
                "add_file",
                lambda self, file, layout, options: add_file(
                    self, file, layout.replace(encoding, "auto"), options
                ),
            )
            run("import", "a.csv", "--source", "old", "--encoding", encoding)

    return import_text


CHINESE = "日期,品名,价格\n2025-06-30,白菜,1\n2025-06-30,土豆,2\n"
SPANISH = "date,product,price\n2025-06-29,Papa,3\n2025-06-30,Limón,1\n2025-06-30,Piña,2\n"


@pytest.mark.slow
def test_file_whose_encoding_was_not_stored_is_reparsed_with_a_warning(
    run, import_without_encoding
):
    import_without_encoding(CHINESE, "gb18030")
    run("import", "a.csv", "--source", "new")
    ran = run("reparse", "old")
    assert "a.csv was imported with no stored encoding, and is now read as gb18030" in ran.err
    assert "0 days written" in ran.out and run("reparse", "new").err == ""


@pytest.mark.slow
def test_new_vocabulary_applies_to_a_file_whose_encoding_was_not_stored(
    run, import_without_encoding
):
    import_without_encoding(CHINESE, "gb18030")
    Path("my.toml").write_text('[products]\nspud = ["土豆"]\n', encoding="utf-8")
    Path("marketday.toml").write_text('vocabulary = ["my.toml"]\n')
    assert "1 day written" in run("reparse", "old").out
    assert "spud" in run("export").out


@pytest.mark.slow
def test_rows_can_be_added_to_a_day_whose_encoding_was_not_stored(run, import_without_encoding):
    import_without_encoding(CHINESE, "gb18030")
    Path("b.csv").write_text("日期,品名,价格\n2025-06-30,菠菜,3\n", encoding="utf-8")
    run("import", "b.csv", "--source", "old", "--market", "North")
    assert sorted(Workspace().prices()["product"]) == sorted(["白菜", "土豆", "菠菜"])


@pytest.mark.slow
def test_wrongly_detected_encoding_does_not_change_stored_names(run, import_without_encoding):
    import_without_encoding(SPANISH, "cp850")
    before = run("export").out
    assert "Limón" in before
    ran = run("reparse", "old", status=3)
    assert "2025-06-30, because its file now gives other names than the stored ones" in ran.err
    assert run("export").out == before
    run("withdraw", "old", "2025-06-30")
    run("import", "a.csv", "--source", "old", "--encoding", "cp850")
    assert "0 days written" in run("reparse", "old").out and "Limón" in run("export").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "encoding", "status"), [(CHINESE, "gb18030", 0), (SPANISH, "cp850", 3)]
)
def test_damaged_file_is_not_rebuilt_with_wrong_names(
    run, import_without_encoding, text, encoding, status
):
    import_without_encoding(text, encoding)
    before = Workspace().prices().drop("page")
    for file in Path(Workspace().store, "prices").rglob("*.parquet"):
        file.write_bytes(b"damaged")
    assert "import it again with --encoding" in run("mend", status=status).err
    if status:
        assert "marketday mend" in run("withdraw", "old", "2025-06-30", status=1).err
        run("mend")
        run("import", "a.csv", "--source", "old", "--encoding", encoding)
    assert Workspace().prices().drop("page").equals(before)
