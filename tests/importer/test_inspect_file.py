import json
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from marketday import UsageError
from marketday.importer import cell_page

PLAIN = "date,product,unit,price\n2025-03-01,Tomato,kg,2.5\n2025-03-01,Onion,kg,1.5\n"


@pytest.fixture(autouse=True)
def plain_file():
    Path("a.csv").write_text(PLAIN)


def drawn(role):
    return [cell.text() for cell in LexborHTMLParser(Path("p.html").read_text("utf-8")).css(role)]


def test_last_line_counts_the_numbers(run, workspace):
    found = workspace.inspect("a.csv")
    assert (found.numbers["price"], found.unread) == (2, ())
    assert "2 prices" in found.summary
    assert run("inspect", "a.csv").err.splitlines()[-1] == found.summary


def test_unread_table_is_named_with_status_3_and_all_output_is_still_given(run, two_tables):
    ran = run("inspect", two_tables, "--json", "--write", "l.toml", "--show", "p.html", status=3)
    assert len(ran.out.splitlines()) == 6
    assert ran.err.splitlines()[-2].startswith("unread: ")
    assert Path("l.toml").exists() and "l.toml leaves out what is unread" in ran.err
    assert drawn("td.unread") == ["3", "4", "1", "2", "5", "6"]
    assert drawn(".alert li") == [ran.err.splitlines()[-2].removeprefix("unread: ")]


def test_import_stores_what_it_read_and_names_the_rest(run, workspace, two_tables):
    ran = run("import", two_tables, "--source", "mine", "--json", status=3)
    line = json.loads(ran.out)
    assert (line["complete"], line["rows"], line["missing"]) == (False, 6, [])
    assert f"mine: unread: {line['unread'][0]}" in ran.err
    assert line["unread"][0].startswith("two.html: ")
    assert len(workspace.prices()) == 6


def test_page_colours_the_prices_and_keeps_markup_as_text(workspace):
    markup = "<script>alert(1)</script><img src=x>"
    Path("a.csv").write_text(PLAIN.replace("Onion", markup))
    workspace.inspect("a.csv", show="p.html")
    assert drawn("td.price") == ["2.5", "1.5"]
    assert markup in drawn("td.label")
    assert drawn("script, img, link") == []
    assert drawn(".legend .price") == ["prices 2"]


def test_page_says_when_a_table_is_cut(workspace, monkeypatch):
    monkeypatch.setattr(cell_page, "MAX_DRAWN_CELLS", 8)
    workspace.inspect("a.csv", show="p.html")
    assert drawn("td.price") == ["2.5"]
    assert drawn(".note")[-1].startswith("Only the first 2 rows are drawn.")


def test_page_overwrites_only_with_force_and_never_the_inspected_file(workspace, two_tables):
    Path("p.html").write_text("mine")
    with pytest.raises(UsageError, match="already exists"):
        workspace.inspect("a.csv", show="p.html")
    workspace.inspect("a.csv", show="p.html", force=True)
    assert drawn("td.price")
    with pytest.raises(UsageError, match="is the file to inspect"):
        workspace.inspect(two_tables, show=two_tables, force=True)


def test_cells_are_drawn_when_the_user_has_to_choose(run):
    Path("a.csv").write_text("Onion,1.5,250\nTomato,2.5,350\n")
    run("inspect", "a.csv", "--show", "a.html", status=2)
    page = Path("a.html").read_text()
    assert "The table has no header" in page
    assert ">350<" in page
