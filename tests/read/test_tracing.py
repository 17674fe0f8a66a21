"""A row's id leads to that row and no other, whatever happens to the store or the settings."""

import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.practice import PracticeMarket, Response, generate
from marketday.read.provenance import PageNotFound, Records
from marketday.read.tracing import checksum
from tests.support.document_sites import DAYS, html, pdf
from tests.support.harness import Harness

HEADER = "date,market,product,spec,origin,unit,price\n"
LEEK = "2024-03-04,North,leek,big,Kent,kg,2\n"
DEFINITION = """
keeps_history = false
[request]
url = "SITE/prices?token=hunter2hunter2"
[table]
encoding = "gbk"
ignore = ["today", "before"]
[columns]
product = "name"
avg = "today"
[values]
date = "2024-03-04"
market = "M"
"""
TABLE = "<html><table><tr><td>name<td>today<td>before<tr><td>葱<td>2<td>2<tr><td>蒜<td>3<td>4"


def take(text, **options):
    Path("a.csv").write_text(HEADER + text, encoding="utf-8")
    (workspace := Workspace("store")).import_files("a.csv", source="a", **options)
    return workspace


def ids_of(workspace):
    return workspace.originals.ids(workspace.quotes().to_dicts())


def lines(workspace, ids):
    return [workspace.originals.trace(id).excerpt.place.number for id in ids]


def price_header(trace):
    pairs = zip(trace.excerpt.rows[0].cells, trace.excerpt.columns, strict=True)
    return next(cell.text for cell, column in pairs if column.has_price)


def assert_all_are_traced(workspace):
    rows = workspace.quotes().to_dicts()
    assert rows
    for row, id in zip(rows, workspace.originals.ids(rows), strict=True):
        trace = workspace.originals.trace(id)
        marks = {c.field: c.text for line in trace.excerpt.rows for c in line.cells if c.field}
        assert (marks["product"], float(marks["avg"])) == (row["product"], float(row["avg"]))


@pytest.fixture
def crawled(portal):
    """The definition is listed in the settings, so that a change to it applies."""
    portal.pages["/prices?token=hunter2hunter2"] = Response(
        f"{TABLE}</table></html>".encode("gbk"), content_type="text/html; charset=big5"
    )
    portal.define(DEFINITION)
    Path("marketday.toml").write_text(f"sources = [{str(portal.path)!r}]", encoding="utf-8")
    portal.workspace = Workspace(portal.workspace.store)
    assert portal.crawl().complete
    return portal


@pytest.mark.slow
def test_similar_and_identical_rows_each_lead_to_their_own_line():
    changes = [("Kent", "Fife"), ("big", "small"), ("kg", "box"), (",2\n", ",3\n"), ("North", "S")]
    workspace = take(LEEK + "".join(LEEK.replace(*change) for change in changes) + LEEK * 2)
    assert lines(workspace, ids_of(workspace)) == [*range(2, 10)]


@pytest.mark.slow
def test_ids_depend_on_neither_aliases_nor_the_vocabulary_nor_compaction():
    workspace = take(LEEK + LEEK.replace("North", "South") + LEEK.replace("North", "East"))
    ids = ids_of(workspace)
    Path("names.toml").write_text('[products]\nallium = ["leek"]', encoding="utf-8")
    Path("marketday.toml").write_text(
        'vocabulary = ["names.toml"]\n[markets]\nNorth = "South"\nSouth = "North"\nEast = "North"'
    )
    assert lines(Workspace("store"), ids) == [2, 3, 4]
    workspace = take(LEEK.replace("03-04", "03-05"))
    assert workspace.reparse("a").complete
    workspace.compact(keep=0)
    assert ids_of(workspace)[:3] == ids
    assert lines(workspace, ids) == [2, 3, 4]


def test_quote_that_was_given_a_region_leads_to_its_stored_row():
    workspace = take(LEEK + LEEK.replace("North", "South"))
    quotes = [row | {"region": "Kent"} for row in workspace.quotes().to_dicts()]
    assert workspace.originals.ids(quotes) == ids_of(workspace)


def test_checksum_never_changes():
    assert checksum(take(LEEK).prices().row(0, named=True)) == "9c7f69d55ac1b785"


@pytest.mark.slow
def test_row_of_a_replaced_day_still_leads_to_its_own_file():
    [old] = ids_of(take(LEEK))
    workspace = take(LEEK.replace("leek", "kale") + LEEK, replace=True)
    trace = workspace.originals.trace(old)
    assert (trace.is_published, trace.excerpt.place.number) == (False, 2)
    assert lines(workspace, ids_of(workspace)) == [2, 3]


def test_id_of_no_row_marks_nothing():
    workspace = take(LEEK)
    [id] = ids_of(workspace)
    for wrong in (id._replace(nth=2), id._replace(checksum="0"), id._replace(date=DAYS[0])):
        assert workspace.originals.trace(wrong).excerpt is None


def test_only_pages_with_prices_are_given_out(crawled):
    [id, _] = ids_of(workspace := crawled.workspace)
    for ref, _ in workspace._store.archive("portal").scan():
        if ref.id != id.page:
            with pytest.raises(PageNotFound):
                workspace.originals.file("portal", ref.id)


def test_crawled_page_is_read_in_its_definitions_encoding_and_hides_its_key(crawled):
    [id, _] = ids_of(workspace := crawled.workspace)
    assert_all_are_traced(workspace)
    assert "葱" in workspace.page("portal", id.page).text
    assert workspace.originals.trace(id).file.address == f"{crawled.url}/prices?token=***"


def test_changed_definition_does_not_move_the_mark_to_an_equal_cell(crawled):
    [id, _] = ids_of(workspace := crawled.workspace)
    crawled.define(DEFINITION.replace('avg = "today"', 'avg = "before"'))
    assert price_header(workspace.originals.trace(id)) == "today"
    workspace.reparse(crawled.path)
    assert price_header(workspace.originals.trace(ids_of(workspace)[0])) == "before"


def test_row_that_no_definition_gives_is_not_marked(crawled, monkeypatch):
    [id, _] = ids_of(workspace := crawled.workspace)
    crawled.path.unlink()
    assert price_header(workspace.originals.trace(id)) == "today"  # by the archived definition
    monkeypatch.setattr(Records, "_definitions", lambda *_: iter(()))
    trace = workspace.originals.trace(id)
    assert (trace.excerpt, trace.is_published, trace.row["product"]) == (None, True, "葱")


@pytest.mark.slow
def test_identical_rows_across_the_pages_of_a_list(tmp_path):
    quotes = generate(days=2, markets=2, products=6)
    quotes[19:20] = [quotes[19]] * 3
    with PracticeMarket(quotes, page_size=20) as market:
        harness = Harness(tmp_path, market)
        assert harness.crawl().complete
    ids = ids_of(workspace := harness.workspace)
    assert len({*zip((id.page for id in ids), lines(workspace, ids), strict=True)}) == len(quotes)


def test_identical_row_that_the_receipt_leaves_out_is_passed_over(tmp_path):
    quotes = generate(days=1, markets=1, products=3)
    with PracticeMarket([quotes[0], *quotes], page_size=20) as market:
        harness = Harness(tmp_path, market)
        assert harness.crawl().complete
    first = ids_of(workspace := harness.workspace)[0]
    receipts = workspace.originals._records.notes("mine").receipts
    receipts[:] = [replace(r, spans=[(first.page, 1, 4)]) for r in receipts]
    assert lines(workspace, [first]) == [3]


@pytest.mark.slow
def test_listed_documents_are_read_with_their_links(portal):
    links = "".join(f'<li><a href="/{day}.pdf">Prices {day}</a>' for day in DAYS[:2])
    portal.pages = {"/list": html(f"<ul>{links}</ul>")}
    portal.pages |= {f"/{day}.pdf": pdf(day, title="Wholesale prices") for day in DAYS[:2]}
    portal.define(
        '[request]\nurl = "SITE/list"\n[documents]\nlinks = "ul a"\n'
        '[table]\nformat = "pdf"\nmatching = true\n[columns]\nproduct = "Product"\n'
        'avg = "Average"\n[values]\ndate = "{link_date}"\nmarket = "m"'
    )
    assert portal.crawl().complete
    assert_all_are_traced(portal.workspace)


@pytest.mark.slow
def test_rows_of_the_released_format_are_traced(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "store/fixtures/format-1.tar.gz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    assert_all_are_traced(Workspace(tmp_path / "old/store"))
