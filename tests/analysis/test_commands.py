import csv
import json
import math
import re
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command

from marketday.analysis import geks, plots
from marketday.cli.analyze import analyze
from marketday.cli.analyze_options import SharedOptions, message
from marketday.cli.analyze_table import print_result
from marketday.localized import localized
from marketday.read.notes import IncompleteNote

COMMANDS = {
    "index": [],
    "movers": ["--over", "month"],
    "average": [],
    "seasons": [],
    "alerts": ["--normal"],
    "forecast": [],
    "compare": [],
}
NAME = "白菜 $\\x{$ \x1b[2J"
NAMES = {"South", "mine", "EUR", "kg", "WFP", "ALPS", "FAO"}


def texts_in(svg):
    """matplotlib draws text as shapes, and writes it in a comment before them."""
    return re.findall("<!-- (.*?) -->", Path(svg).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def store(shared_builder):
    for market, level in (("北京", 5), ("South", 7)):
        prices = [round(level + math.sin(t * level), 2) for t in range(52)]
        shared_builder.monthly(NAME, prices, market=market)
    shared_builder.publish()
    return shared_builder.store.url


@pytest.fixture
def analyze_cli(run, store):
    return lambda *args, **expected: run("analyze", *args, "--store", store, **expected)


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_prints_a_table_and_json(analyze_cli, command):
    lines = [
        json.loads(line)
        for line in analyze_cli(command, *COMMANDS[command], "--json").out.splitlines()
    ]
    table = analyze_cli(command, *COMMANDS[command]).out
    assert len(table.rpartition("─\n")[2].splitlines()) == len(lines) > 0
    assert "\x1b" not in table
    if command == "index":
        assert lines[0] == {"period": "2015-01-01", "index": 100}
    else:
        assert {line["product"] for line in lines} == {NAME}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", [*COMMANDS, "average --from 2018-01-01"])
def test_each_command_draws_a_plot(analyze_cli, command):
    ran = analyze_cli(*command.split(), *COMMANDS.get(command, ()), "--plot", "plot.png")
    assert ran.out == "" and "Wrote plot.png" in ran.err
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_plot_uses_a_chinese_font_or_reports_that_none_is_installed(analyze_cli, monkeypatch):
    if any("CJK" in family for family in plots._installed_families()):
        assert "font" not in analyze_cli("compare", "--plot", "plot.svg").err
        assert re.search(r'id="\w*CJK', Path("plot.svg").read_text(encoding="utf-8"))
    monkeypatch.setattr(plots, "_installed_families", lambda: iter(["DejaVu Sans"]))
    assert "No installed font has 京北白菜" in analyze_cli("compare", "--plot", "plot.pdf").err


@pytest.mark.parametrize(
    ("args", "status", "text"),
    [
        ("index --by year", 2, "day, week, month"),
        ("movers --limit 0", 2, "--limit"),
        ("alerts --method zscore", 2, "alps, ifpa, spike"),
        ("forecast --level 100", 2, "50 to 95"),
        ("compare --currency euros", 2, "--currency"),
        ("average -o report.doc", 2, ".xlsx"),
        ("average -o absent/report.xlsx", 1, "cannot be written"),
        ("seasons --to 2016-01-31 -o a.doc", 2, "-o: a.doc must end in one of .csv, .tsv"),
        ("seasons --to 2016-01-31 -o absent/a.csv", 1, "there is no folder absent"),
        ("seasons --to 2016-01-31 --plot absent/a.png", 1, "there is no folder absent"),
        ("index --lang fr", 2, "en, zh"),
        ("seasons --to 2016-01-31 --language zh", 1, "需要 2016 年以前至少 2 年"),
        ("index --market Sooth --lang zh", 2, '您要找的是不是 "South"'),
        ("index --plot plot.bmp", 2, ".png"),
        ("seasons --to 2016-01-31", 1, "2 years before 2016"),
        ("alerts --from 2030-01-01", 1, "The latest price is from 2019-04-15"),
        ("average --from 2030-01-01", 1, "The latest price is from 2019-04-15"),
        ("index --from 2030-01-01", 1, "needs two months"),
    ],
)
def test_invalid_request_gets_a_message_and_no_output(analyze_cli, args, status, text):
    ran = analyze_cli(*args.split(), status=status)
    assert ran.out == "" and text in ran.err


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_files_for_programs_equal_the_json_in_any_language(analyze_cli, command):
    asked = command, *COMMANDS[command], "--json"
    english = analyze_cli(*asked, "-o", "en.parquet").out
    assert analyze_cli(*asked, "-o", "zh.jsonl", "--lang", "zh").out == english
    lines = list(map(json.loads, english.splitlines()))
    assert list(map(json.loads, Path("zh.jsonl").read_bytes().splitlines())) == lines
    assert json.loads(pl.read_parquet("en.parquet").write_json()) == lines


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_chinese_table_and_file_have_no_english_but_the_names(analyze_cli, command):
    asked = command, *COMMANDS[command], "--lang", "zh"
    saved = analyze_cli(*asked, "-o", "a.csv")
    assert saved.out == "" and saved.err.endswith("已写入 a.csv。\n")
    for text in (analyze_cli(*asked).out, Path("a.csv").read_text(encoding="utf-8")):
        assert set(re.findall("[A-Za-z]{2,}", text)) <= NAMES


@pytest.mark.slow
def test_language_setting_does_not_change_the_output(analyze_cli):
    Path("marketday.toml").write_text('language = "zh"')
    assert analyze_cli("index").out.split()[:2] == ["period", "index"]
    analyze_cli("index", "-o", "a.csv")
    lines = Path("a.csv").read_text(encoding="utf-8-sig").splitlines()
    assert list(csv.reader(lines))[:2] == [["period", "index"], ["2015-01-01", "100.0"]]


def test_incomplete_result_is_saved_and_exits_with_status_3(analyze_cli, monkeypatch):
    note = IncompleteNote.of(localized({"en": "A gap.", "zh": "有缺口。"}))
    monkeypatch.setattr(geks, "note_left_out", lambda prices, *_: prices.note(note))
    assert "有缺口。" in analyze_cli("index", "-o", "a.csv", "--lang", "zh", status=3).err
    assert pl.read_csv("a.csv")["指数"][0] == 100


@pytest.mark.slow
@pytest.mark.parametrize("command", [*COMMANDS, "average --from 2018-01-01"])
def test_chinese_plot_has_no_english_but_the_names(analyze_cli, command):
    analyze_cli(*command.split(), *COMMANDS.get(command, ()), "--lang", "zh", "--plot", "a.svg")
    assert set(re.findall("[A-Za-z]{2,}", " ".join(texts_in("a.svg")))) <= NAMES


@pytest.mark.slow
def test_forecast_plot_names_each_model_and_says_that_prices_are_real(builder):
    analyst = builder.daily("leek", [1, 2, 3] * 60).publish()
    rows = analyst.forecast(horizon=2).with_columns(model=pl.Series(["last price", "pooled"]))
    shared = SharedOptions(plot=Path("a.svg"), real="2024-02")
    shared.show(
        "forecast", rows, plots.forecast(analyst.history()), message("forecast_title", level=80)
    )
    texts = texts_in("a.svg")
    assert "model: last price, pooled" in texts
    assert "Forecast, with 80% intervals (real prices, in the money of 2024-02)" in texts


def test_table_joins_lists_and_hides_those_that_are_all_empty(capsys):
    rows = pl.DataFrame({"cost": [2.0, None], "missing": [[], ["eggs", "oil"]], "filled": [[], []]})
    print_result("basket", rows, "zh")
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], *lines[2:]) == ("成本  缺价品种", "2.00", "      eggs, oil")


def test_missing_exchange_rate_exits_with_status_3(analyze_cli):
    assert (
        "No exchange rate to USD for EUR"
        in analyze_cli("compare", "--currency", "USD", status=3).err
    )


def test_a_plot_names_the_extra_that_it_needs(analyze_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert '".[plot]"' in analyze_cli("index", "--plot", "plot.png", status=1).err


def test_every_command_has_a_section_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "analysis.md").read_text(encoding="utf-8")
    assert [name for name in get_command(analyze).commands if f"## {name}" not in manual] == []
