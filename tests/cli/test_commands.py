import csv
import json
from pathlib import Path

import polars as pl
import pytest

from marketday.practice import Fault


def json_lines(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


@pytest.fixture
def crawled(harness, monkeypatch):
    monkeypatch.setenv("MARKETDAY_STORE", harness.workspace.store)
    harness.crawl()


@pytest.mark.slow
def test_crawl_prints_the_documented_json_and_exits_with_3_when_incomplete(run, harness, market):
    market.spoil(13, Fault.EMPTY)
    ran = run(*harness.arguments("--json", "--retries", 0), status=3)
    (line,) = json_lines(ran)
    keys = "source complete proof declared rows rejected pages days_written store_version missing"
    assert list(line) == keys.split()
    assert line["missing"] == [
        {"from": "2025-06-21", "to": "2025-06-22", "reason": "page 13 is empty"}
    ]
    assert "page 13 is empty" in ran.err
    assert "page 13 is empty" in run("status", "--store", harness.workspace.store).out
    assert "complete. 540 rows on 20 days" in run(*harness.arguments()).out


@pytest.mark.slow
def test_escape_sequences_from_a_site_are_not_printed(run, harness, market):
    market.quotes[0] = market.quotes[0]._replace(product="\x1b[2J葱")
    harness.crawl()
    out = run("--store", harness.workspace.store, "query", "SELECT product FROM prices").out
    assert "[2J葱" in out and "\x1b" not in out


def test_export_filters_and_takes_its_format_from_the_name(run, market, crawled):
    first = market.quotes[0]
    run(
        "export",
        "--market",
        first.market,
        "--product",
        "tomato",
        "--from",
        "2025-06-29",
        "-o",
        "t.parquet",
    )
    assert pl.read_parquet("t.parquet")["commodity"].to_list() == ["tomato"] * 2
    rows = list(csv.DictReader(run("export").out.removeprefix("\ufeff").splitlines()))
    assert len(rows) == 540 and [row["date"] for row in rows] == sorted(row["date"] for row in rows)


def test_failed_export_leaves_the_old_file(run, harness, crawled):
    Path("out.csv").write_text("precious")
    next(Path(harness.workspace.store).rglob("source=*/*.parquet")).write_bytes(b"damaged")
    assert "store" in run("export", "-o", "out.csv", status=1).err
    assert Path("out.csv").read_text() == "precious"


@pytest.mark.slow
def test_query_reads_and_cannot_write(run, crawled):
    assert json_lines(run("query", "SELECT count(*) AS n FROM prices", "--json")) == [{"n": 540}]
    run("query", "DELETE FROM prices", status=2)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["crawl", "xinfady"], 2, 'Did you mean "xinfadi"?'),
        (["crawl"], 2, "Name a source"),
        (["crawl", "gone.toml"], 2, "gone.toml"),
        (["crawl", "mine.toml", "--from", "2022-13-01"], 2, "--from"),
        (["crawl", "mine.toml", "--from", "2022-02-01", "--to", "2022-01-01"], 2, "is after"),
        (["crawl", "mine.toml", "--rate", "-1"], 2, "--rate"),
        (["crawl", "mine.toml", "--base-url", "localhost:1"], 2, "--base-url"),
        (["export", "--format", "xls"], 2, '"xlsx"'),
        (["export", "--source", "mien"], 2, '"mine"'),
        (["export", "--at-version", "99"], 2, "no version 99"),
        (["export", "-o", "no/such/folder.csv"], 1, "cannot be written"),
        (["export", "--store", "elsewhere"], 1, "no store"),
        (["status", "--store", "ftp://127.0.0.1/x"], 2, "ftp://"),
    ],
)
def test_mistake_gets_a_message_that_names_it(run, crawled, arguments, status, message):
    assert message in run(*arguments, status=status).err


def test_init_writes_settings_that_work_and_never_overwrites(run):
    run("init")
    assert [line["source"] for line in json_lines(run("status", "--json"))] == ["xinfadi"]
    assert "already" in run("init", status=2).err


def test_sources_says_what_each_was_checked_against(run):
    checked = {line["name"]: line["checked"] for line in json_lines(run("sources", "--json"))}
    assert (checked["xinfadi"], checked["xinfadi-html"]) == ("recorded reply", "description only")


def test_flag_beats_variable_beats_file(run, monkeypatch):
    Path("marketday.toml").write_text('store = "from-file"')
    assert "from-file" in run("status").err
    monkeypatch.setenv("MARKETDAY_STORE", "from-variable")
    assert "from-variable" in run("status").err
    assert "from-flag" in run("status", "--store", "from-flag").err


def test_misspelt_setting_is_named_with_the_nearest(run, monkeypatch):
    monkeypatch.setenv("MARKETDAY_STOR", "x")
    assert "MARKETDAY_STORE" in run("status", status=2).err
    Path("marketday.toml").write_text('sorces = ["xinfadi"]')
    assert '"sorces". Did you mean "sources"?' in run("status", status=2).err
