import json
import shutil
from pathlib import Path

import pytest

from marketday import MarketdayError, StoreError, UsageError, Workspace
from marketday.practice import COLUMNS, generate
from tests.support.harness import Harness, by_day

QUOTES = generate(days=4, products=9)
FIRST, SECOND = (
    [q for q in QUOTES if q.market == name] for name in sorted({q.market for q in QUOTES})[:2]
)


def saved(name, quotes, encoding="utf-8", separator=","):
    lines = [COLUMNS.values(), *([getattr(q, field) for field in COLUMNS] for q in quotes)]
    Path(name).write_text("".join(separator.join(line) + "\n" for line in lines), encoding=encoding)
    return name


def load(harness, *files, **options):
    return harness.workspace.import_files(*files, source="files", **options)


@pytest.mark.slow
def test_same_prices_saved_another_way_change_nothing_and_are_archived_only_once(harness):
    first = load(harness, saved("a.csv", QUOTES))
    again = load(harness, saved("b.txt", QUOTES[::-1], "utf-16", "\t"))
    assert (first.days_written, again.days_written, again.rows) == (4, 0, len(QUOTES))
    archive = list(Path(harness.workspace.store, "archive").rglob("*.gz"))
    load(harness, "a.csv")
    load(harness, "b.txt")
    assert list(Path(harness.workspace.store, "archive").rglob("*.gz")) == archive
    assert harness.workspace.status()[0].provisional == ()


@pytest.mark.slow
def test_markets_share_days_and_each_is_replaced_only_when_told_to(harness, tmp_path, market):
    load(harness, saved("a.csv", FIRST + SECOND[9:]))
    assert load(harness, saved("b.csv", SECOND[:18], "gbk")).days_written == 1
    corrected = [FIRST[9]._replace(high="99")]
    with pytest.raises(
        MarketdayError, match=f"c.csv differs .* 2025-06-29 for {FIRST[0].market}.*replace=True"
    ):
        load(
            harness,
            saved("new.csv", [FIRST[0]._replace(date="2020-01-01")]),
            saved("c.csv", corrected),
        )
    assert harness.days() == by_day(FIRST + SECOND)

    load(harness, "c.csv", replace=True)
    assert harness.days() == by_day(FIRST[:9] + corrected + FIRST[18:] + SECOND)
    other = Harness(tmp_path, market, store=tmp_path / "other")
    shutil.copytree(
        Path(harness.workspace.store, "archive"), Path(other.workspace.store, "archive")
    )
    other.workspace.reparse("files")
    assert other.days() == harness.days()


def test_files_of_one_command_that_disagree_are_refused_by_name(harness):
    with pytest.raises(MarketdayError, match=r"b\.csv differs from a\.csv.*disagree on"):
        load(harness, saved("a.csv", FIRST), saved("b.csv", [FIRST[1]._replace(high="99")]))


def test_day_whose_files_are_lost_is_not_overwritten(harness):
    load(harness, saved("a.csv", FIRST))
    shutil.rmtree(Path(harness.workspace.store, "archive"))
    with pytest.raises(StoreError, match="has lost the files"):
        load(harness, saved("b.csv", SECOND))


def test_unknown_names_are_listed_and_a_users_additions_reach_history(harness):
    load(harness, saved("a.csv", [q._replace(product="仙草果", unit="大包") for q in FIRST]))
    (status,) = harness.workspace.status()
    assert (status.unknown_products, status.unknown_units) == ({"仙草果": 36}, {"大包": 36})
    Path("words.toml").write_text(
        '[products]\nfairy_fruit = ["仙草果"]\n[units]\n"大包" = 10', encoding="utf-8"
    )
    Path("marketday.toml").write_text('vocabulary = ["words.toml"]')
    workspace = Workspace(harness.workspace.store)
    assert workspace.reparse("files").days_written == 4
    assert workspace.prices(product="fairy_fruit")["price_per_kg"].count() == 36


def test_file_of_one_product_is_named_by_the_option(harness, run):
    Path("a.csv").write_text("market,date,price\nNorth,2025-06-30,2.5\n")
    assert "--product" in run("import", "a.csv", "--source", "files", status=2).err
    load(harness, "a.csv", product="ramps")
    assert harness.workspace.prices().select("market", "product").rows() == [("North", "ramps")]


def test_crawled_source_takes_no_files(harness):
    harness.crawl()
    with pytest.raises(UsageError, match="crawled"):
        harness.workspace.import_files(saved("a.csv", FIRST), source="mine")


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        (["gone.csv"], 1, "gone.csv cannot be read"),
        (["a.csv", "--column", "avg"], 2, "FIELD=HEADER"),
        (["a.csv", "--column", "prodcut=1"], 2, '"product"'),
        (["a.csv", "--column", "avg=price"], 2, "a.csv"),
        (["a.csv", "--currency", "yuan"], 2, "--currency"),
        (["a.csv", "--date", "today"], 2, "--date"),
        (["a.csv", "--encoding", "chinese-ish"], 2, "--encoding"),
        (["a.csv", "--source", "../up"], 2, "--source"),
    ],
)
def test_mistake_gets_a_message_that_names_it(run, arguments, status, told):
    saved("a.csv", FIRST)
    assert told in run("import", "--source", "files", *arguments, status=status).err


def issue(name, *lines):
    Path(name).write_text("date,market,product,unit,price,change\n" + "\n".join(lines) + "\n")
    return name


def stored(harness):
    rows = harness.workspace.prices().select("date", "product", "avg").rows()
    return sorted((day.day, product, float(price)) for day, product, price in rows)


@pytest.mark.slow
def test_issue_that_repeats_a_day_with_other_extra_cells_adds_only_its_new_day(harness):
    load(harness, issue("a.csv", "2025-03-01,M,Leek,kg,2,+1", "2025-03-02,M,Leek,kg,3,+1"))
    later = issue("b.csv", "2025-03-02,M,Leek,kg,3,", "2025-03-03,M,Leek,kg,5,+2")
    report = load(harness, later)
    assert (report.complete, report.days_written) == (True, 1)
    assert "b.csv repeats the prices on 2025-03-02 for M" in report.notes[-1]
    assert stored(harness) == [(1, "Leek", 2), (2, "Leek", 3), (3, "Leek", 5)]
    assert "+1" in harness.workspace.prices(start="2025-03-02")["extra"][0]
    assert load(harness, later, replace=True).days_written == 1


@pytest.mark.slow
def test_issue_with_fewer_products_needs_replace_which_names_what_is_removed(harness):
    first = issue("a.csv", "2025-03-01,M,Leek,kg,2,", "2025-03-01,M,Kale,kg,3,")
    second = issue("b.csv", "2025-03-01,M,Leek,kg,2.5,")
    with pytest.raises(MarketdayError, match=r"1 rows for that day, not 2.*oldest first"):
        load(harness, first, second)
    assert load(harness, first, second, replace=True).notes[-1] == (
        "b.csv replaces the rows of a.csv on 2025-03-01 for M. These products are removed: Kale."
    )
    assert stored(harness) == [(1, "Leek", 2.5)]


@pytest.mark.slow
@pytest.mark.parametrize("replace", [False, True])
def test_files_of_one_command_join_and_a_shared_row_counts_once(harness, replace):
    leek, kale, fig = (f"2025-03-01,M,{name},kg,2," for name in ("Leek", "Kale", "Fig"))
    files = issue("a.csv", leek, kale, kale), issue("b.csv", kale + "+1", fig, leek)
    load(harness, "a.csv")
    assert load(harness, *files[::-1], replace=replace).rows == 4
    assert load(harness, "a.csv", replace=replace).days_written == 0
    assert harness.workspace.reparse("files").days_written == 0
    assert [row[1] for row in stored(harness)] == ["Fig", "Kale", "Kale", "Leek"]


def test_what_a_file_lacks_is_said_before_anything_is_stored(workspace):
    Path("a.csv").write_text("date,product,unit,price\n2025-03-01,Leek,kg,2\n")
    told = []
    report = workspace.import_files(
        "a.csv", source="files", note=lambda text: told.append((text, workspace.events()))
    )
    (currency, before), (market, _) = told
    assert (before, report.complete, report.notes) == ([], True, ())
    assert '`currency="CODE"` `replace=True`' in currency and '`market="NAME"`' in market


def test_saved_page_of_a_longer_list_gets_a_warning(harness):
    rows = [{"date": "2025-03-01", "product": name, "price": 2} for name in ("Leek", "Kale")]
    Path("page.json").write_text(json.dumps({"total": 600, "rows": rows}))
    assert "one page of a longer list" in " ".join(load(harness, "page.json").notes)


@pytest.mark.parametrize(("first", "then"), [",;", ";,", ",\t", "\t|"])
@pytest.mark.parametrize("has_more", [False, True], ids=["at the end", "in the middle"])
def test_rows_with_another_delimiter_are_named_as_unread(load, first, then, has_more):
    def lines(delimiter, days):
        return [delimiter.join([f"2024-01-{day:02}", "Hall", "leek", "kg", "2.5"]) for day in days]

    header = first.join(["date", "market", "product", "unit", "price"])
    rows = [*lines(first, range(1, 21)), *lines(then, [21, 22]), *lines(first, [23] * has_more)]
    report = load({"joined.csv": "\n".join([header, *rows])})
    assert not report.complete
    assert "2 of its rows have another delimiter, starting at row 22" in str(report.unread)


def test_note_with_commas_is_not_a_row_with_another_delimiter(load):
    text = "date;market;product;price\n2024-01-01;Hall;leek;2.5\n2024-01-02;Hall;leek;2.6\n"
    assert load({"a.csv": f"{text}Source: surveys of 3, 10, 17 and 24 May\n"}).complete
