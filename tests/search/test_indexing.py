import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError, Workspace
from marketday.documents import CheckedFile, checked_folder
from marketday.search import entries
from marketday.store.blobs import BlobStore
from tests.support.articles import write

BULLETIN = "/articles/bulletins/town/2025-06-30.html"


def found(workspace, query):
    return sorted(hit.doc_id for hit in workspace.docs.search(query))


def publish(workspace, last="kohlrabi"):
    """A day on which the last product is neither a key price nor a mover."""
    products = [*(f"thing{n}" for n in range(15)), last]
    rows = "".join(f"2025-06-30,{product},1\n" for product in products)
    Path("prices.csv").write_text(f"date,product,avg\n{rows}")
    workspace.import_files("prices.csv", source="town", unit="kg", currency="CNY", replace=True)
    workspace.build()


def test_index_follows_the_folder(workspace):
    for name in "abc":
        write(name, "[cabbage](/old)")
    assert astuple(workspace.docs.index()) == (3, 0, 0, 0)
    assert astuple(workspace.docs.index()) == (0, 0, 0, 3)
    Path("articles/a.md").unlink()
    write("b", "[cabbage](/new)")
    write("d", "cabbage")
    assert astuple(workspace.docs.index(dry_run=True)) == (1, 1, 1, 1)
    assert found(workspace, "cabbage") == ["a", "b", "c"]
    assert astuple(Workspace().docs.index()) == (1, 1, 1, 1)
    assert found(workspace, "cabbage") == ["b", "c", "d"]
    assert workspace.docs.article("/articles/b.html").markdown == "[cabbage](/new)"
    write("b", "cabbage", visibility="internal")
    workspace.docs.index()
    assert found(workspace, "cabbage") == ["c", "d"]


def test_bad_file_or_wrong_folder_changes_nothing(workspace):
    only = write("a", "cabbage")
    workspace.docs.index()
    only.unlink()
    with pytest.raises(MarketdayError, match="use `allow_empty=True`"):
        workspace.docs.index()
    with pytest.raises(MarketdayError, match="artciles does not exist"):
        workspace.docs.index("artciles", allow_empty=True)
    written = [write("b", "cabbage"), write("z", revision=0)]
    with pytest.raises(MarketdayError, match="revision"):
        workspace.docs.index(rebuild=True)
    assert found(workspace, "cabbage") == ["a"]
    for path in written:
        path.unlink()
    assert astuple(workspace.docs.index(allow_empty=True)) == (0, 0, 1, 0)


@pytest.mark.parametrize("rebuild", [False, True])
def test_file_that_changes_during_a_run_stops_it_before_any_deletion(
    workspace, monkeypatch, rebuild
):
    old = write("a", "cabbage")
    workspace.docs.index()
    old.unlink()
    write("b", "cabbage")
    write("c", "cabbage")
    read = CheckedFile.read
    with monkeypatch.context() as patch:
        patch.setattr(CheckedFile, "read", lambda *a: write("c", "Cabbage!") and read(*a))
        with pytest.raises(MarketdayError, match=r"c\.md changed"):
            workspace.docs.index(rebuild=rebuild)
    assert found(workspace, "cabbage") == ["a"]
    workspace.docs.index(rebuild=rebuild)
    assert found(workspace, "cabbage") == ["b", "c"]


@pytest.mark.slow
def test_reading_and_planning_create_nothing(workspace, run):
    write("a")
    library = workspace.docs
    assert astuple(library.index(dry_run=True)) == (1, 0, 0, 0)
    assert (library.search("text"), library.articles(), library.article(BULLETIN)) == ([], [], None)
    assert "`marketday index DIR`" in run("search", "text").err
    assert not library.has_index() and not Path(workspace.store).exists()


def test_first_runs_at_once_make_one_index(workspace):
    for name in "abc":
        write(name, "cabbage")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: Workspace().docs.index(), range(3)))
    assert found(workspace, "cabbage") == ["a", "b", "c"]


@pytest.mark.slow
def test_bulletins_follow_the_store_independently_of_the_folder(workspace, monkeypatch):
    name = "bulletin-town-2025-06-30"
    twin = write(name, "turnip", url=BULLETIN)
    workspace.docs.index()
    publish(workspace)
    assert found(workspace, "kohlrabi") == found(workspace, "turnip") == [name]
    assert "kohlrabi" in workspace.docs.article(BULLETIN).markdown
    assert [info.section for info in workspace.docs.articles()] == ["notes"]

    publish(workspace, "parsnip")
    workspace.compact(keep=0)
    assert (found(workspace, "kohlrabi"), found(workspace, "parsnip")) == ([], [name])
    twin.unlink()
    assert astuple(workspace.docs.index(allow_empty=True)) == (0, 0, 1, 0)
    workspace.docs.index(allow_empty=True, rebuild=True)
    assert found(workspace, "parsnip") == [name]
    monkeypatch.delattr(BlobStore, "get")
    assert astuple(workspace.docs.follow_bulletins()) == (0, 0, 0, 1)


@pytest.mark.slow
def test_withdrawn_day_leaves_the_index(workspace):
    publish(workspace)
    workspace.withdraw("town", "2025-06-30")
    workspace.build()
    assert (found(workspace, "kohlrabi"), workspace.docs.article(BULLETIN)) == ([], None)


@pytest.mark.slow
def test_rebuild_refuses_to_lose_documents_or_bulletins(workspace):
    publish(workspace)
    write("a")
    Path(workspace.store, "format.json").unlink()
    with pytest.raises(MarketdayError, match="Name the store with `store`"):
        workspace.docs.index(rebuild=True)
    settings = Path("marketday.toml")
    settings.write_text(settings.read_text().replace('documents = "articles"', ""))
    with pytest.raises(UsageError, match="use `allow_empty=True`"):
        Workspace().docs.index(rebuild=True)
    assert found(workspace, "kohlrabi")


@pytest.mark.slow
def test_own_vocabulary_applies_without_indexing_again(workspace_in):
    words = Path("words.toml")
    words.write_text("[products]")
    workspace = workspace_in(Path(), 'vocabulary = ["words.toml"]')
    write("a", "西红柿")
    workspace.docs.index()
    assert found(workspace, "love apple") == []
    words.write_text('[products]\ntomato = ["love apple"]')
    os.utime(words, (1, 1))
    assert found(workspace, "love apple") == ["a"]


@pytest.mark.slow
def test_commands_print_text_that_is_safe_to_show(workspace, run):
    write("a", "`<script>` garlic \x1b[2J", title="\x1b[2JBulbs", tags=["t"])
    assert run("index").out == "Documents: 1 added, 0 updated, 0 deleted, 0 unchanged.\n"
    counts = json.loads(run("index", "articles", "--json").out)
    assert counts == {"added": 0, "updated": 0, "deleted": 0, "unchanged": 1}
    hit = json.loads(run("search", "garlic", "script", "--tag", "t", "--json").out)
    assert hit["snippet"].startswith("&lt;<mark>script</mark>&gt; <mark>garlic</mark>")
    assert list(hit) == [
        "doc_id",
        "title",
        "url",
        "score",
        "snippet",
        "section",
        "modified",
        "kind",
    ]
    shown = run("search", "garlic").out
    assert "<script> [garlic]" in shown and "\x1b" not in shown
    assert run("search", "leek").err == "Nothing was found.\n"
    run("search", status=2)


def import_days(workspace, *days):
    rows = (f"2025-06-{day},North,Leek,Retail,kg,{day}" for day in days)
    Path("days.csv").write_text("\n".join(["date,market,product,spec,unit,price", *rows]))
    workspace.import_files("days.csv", source="town", currency="CNY")
    workspace.build()


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
def test_bulletins_own_words_match_in_both_languages(workspace_in, language):
    workspace = workspace_in(Path(), f'language = "{language}"')
    import_days(workspace, 10, 11)
    write("a", "Largest rises in retail.")
    workspace.docs.index()
    expected = {
        2: ["日报", "零售", "retail", "prices", "全部品种"],
        1: ["涨幅居前", "涨幅", "价格总体变动", '"largest rises"', "overall", "首个交易日 leek"],
        0: ['"跌幅居前"', "largest falls", "批发", "wholesale", "日报 garlic"],
    }
    for count, queries in expected.items():
        found = {query: workspace.docs.count(query)["bulletin"] for query in queries}
        assert found == dict.fromkeys(queries, count)
    (hit,) = workspace.docs.search("涨幅居前")  # and not the article
    assert hit.highlights


@pytest.mark.slow
def test_withdrawn_day_is_not_found_even_before_the_next_build(workspace):
    import_days(workspace, 10, 11)
    assert workspace.docs.count("leek")["bulletin"] == 2
    workspace.withdraw("town", "2025-06-11")
    for hits in (workspace.docs.search("leek", limit=1), workspace.docs.search("", tag="town")):
        assert [hit.doc_id for hit in hits] == ["bulletin-town-2025-06-10"]
    assert workspace.docs.count("leek")["bulletin"] == 1
    workspace.restore("town", "2025-06-11")
    assert workspace.docs.count("leek")["bulletin"] == 2


def test_change_that_keeps_the_size_and_the_time_is_found(workspace):
    before = write("a", "cabbage").stat()
    workspace.docs.index()
    os.utime(write("a", "spinach"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert workspace.docs.index().updated == 1
    assert found(workspace, "spinach") == ["a"]


@pytest.mark.slow
def test_workers_check_and_index_as_one_process_does(workspace, monkeypatch, caplog):
    monkeypatch.setattr(checked_folder, "_FILES_PER_TASK", 1)
    monkeypatch.setattr(entries, "_TASK_BYTES", 1)
    names = [f"n{number:02}" for number in range(20)]
    for name in names:
        write(name, f"turnip 白菜 {name}" + " <!--" * (name == "n07"))
    twin = write("twin", doc_id="n03", revision=0)
    with pytest.raises(MarketdayError, match=r"(?s)twin\.md: revision.*same as in \S*n03\.md"):
        workspace.docs.index()
    assert 'n07.md: the "<!--"' in caplog.text
    twin.unlink()
    assert workspace.docs.index().added == len(names)
    assert [found(workspace, f"白菜 {name}") for name in names] == [[name] for name in names]
