"""The two kinds of result, their pages, and the product names that a query can use."""

import json
import os
from pathlib import Path

import pytest

from marketday import UsageError
from tests.support.articles import write

PRICES = "date,market,product,unit,price\n" + "".join(
    f"2025-06-{day},North,{product},元/斤,2\n"
    for day in (26, 27, 28)
    for product in ("大白菜", "玉桃王")
)


@pytest.fixture(scope="module")
def library(workspace_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    within = folder / "articles"
    write("titled", "行情。", within, title="大白菜行情")
    write("passing", "其他。" * 300 + "大白菜 <!-- unclosed\n\nmargin", within, section="bulletins")
    write("both", "白菜和白菜花。" + "其他。" * 900, within)
    write("cauliflower", "白菜花，白菜花。", within, title="白菜花")
    write("tomato", "番茄 by the crate as of May", within)
    write("hidden", "大白菜", within, visibility="internal")
    (folder / "prices.csv").write_text(PRICES, encoding="utf-8")
    workspace = workspace_in(folder)
    workspace.import_files(folder / "prices.csv", source="town", currency="CNY")
    workspace.build()
    workspace.docs.index()
    return workspace.docs


def found(library, query, **options):
    return [hit.doc_id for hit in library.search(query, **options)]


def test_articles_come_before_bulletins_and_each_kind_is_counted(library):
    assert [hit.kind for hit in library.search("大白菜")] == ["article"] * 2 + ["bulletin"] * 3
    assert library.count("大白菜") == {"article": 2, "bulletin": 3}
    assert library.count("大白菜", internal=True) == {"article": 3, "bulletin": 3}
    assert library.count("", tag="town") == {"article": 0, "bulletin": 3}
    assert library.count("") == library.count("margin") == {"article": 0, "bulletin": 0}


@pytest.mark.parametrize("kind", [None, "article", "bulletin"])
def test_pages_list_each_result_once(library, kind):
    pages = [found(library, "白菜", kind=kind, limit=3, offset=n) for n in (0, 3, 6, 9)]
    assert [doc_id for page in pages for doc_id in page] == found(library, "白菜", kind=kind)


def test_bad_kind_or_offset_is_explained(library):
    with pytest.raises(UsageError, match="article or bulletin"):
        library.search("a", kind="notes")
    with pytest.raises(UsageError, match="from 0 to 9,990"):
        library.search("a", offset=-1)


def test_name_of_another_product_ranks_last(library):
    hits = library.search("白菜", kind="article")
    assert (hits[0].doc_id, hits[-1].doc_id, len(hits)) == ("titled", "cauliflower", 4)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert found(library, "白菜花")[0] == "cauliflower"


@pytest.mark.slow
def test_pinyin_stands_for_the_names_in_the_vocabulary_and_the_store(library):
    for query in ("dabaicai", "Da Bai Cai", "dbc"):
        assert found(library, query, kind="article") == ["titled", "passing"]
    assert library.search("xhs")[0].marked("[", "]", str).startswith("[番茄]")
    assert library.count("yutaowang") == library.count("ytw") == {"article": 0, "bulletin": 3}
    assert found(library, "by the crate as of May") == ["tomato"]
    assert found(library, "by as of at my we bc hg xc sc hb quince") == []
    assert library.nearest("玉桃皇") == ["玉桃王"]


def test_comment_is_not_in_the_index(library):
    assert "margin" not in library.article("/articles/passing.html").markdown


def test_running_library_follows_a_changed_vocabulary(workspace_in):
    (words := Path("words.toml")).write_text("")
    write("a", "tomato")
    library = workspace_in(Path(), 'vocabulary = ["words.toml"]').docs
    library.index()
    assert found(library, "洋茄果") == []
    words.write_text('[products]\ntomato = ["洋茄果"]', encoding="utf-8")
    os.utime(words, (0, words.stat().st_mtime + 1))
    assert found(library, "洋茄果") == ["a"]


@pytest.mark.slow
def test_command_counts_each_kind_and_says_how_to_go_on(workspace, run):
    for name in "abc":
        write(name, "大白菜")
    Path("prices.csv").write_text(PRICES, encoding="utf-8")
    workspace.import_files("prices.csv", source="town", currency="CNY")
    workspace.build()
    workspace.docs.index()
    first = run("search", "大白菜", "--limit", 2)
    assert first.out.startswith("1 to 2 of 3 articles:")
    assert first.err.splitlines() == [
        "1 more article. To list them, use --kind article --offset 2.",
        "3 more bulletins. To list them, use --kind bulletin.",
    ]
    rest = run("search", "大白菜", "--offset", 2, "--json").out.splitlines()
    assert [json.loads(line)["kind"] for line in rest] == ["article", *["bulletin"] * 3]
