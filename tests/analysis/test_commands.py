import json
import math
import re
from pathlib import Path

import pytest
from typer.main import get_command

from marketday.analysis import models, plots
from marketday.cli.analyze import analyze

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


@pytest.fixture(scope="module")
def store(shared_builder):
    for market, level in (("北京", 5), ("South", 7)):
        prices = [round(level + math.sin(t * level), 2) for t in range(52)]
        shared_builder.monthly(NAME, prices, market=market)
    shared_builder.publish()
    return shared_builder.store.url


@pytest.fixture
def analyze_cli(run, store, monkeypatch):
    monkeypatch.setattr(models, "are_installed", lambda: False)  # statsforecast is slow to import
    return lambda *args, **expected: run("analyze", *args, "--store", store, **expected)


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
    ("args", "status", "message"),
    [
        ("index --by year", 2, "day, week, month"),
        ("movers --limit 0", 2, "--limit"),
        ("alerts --method zscore", 2, "alps, ifpa, spike"),
        ("forecast --level 100", 2, "50 to 95"),
        ("compare --currency euros", 2, "--currency"),
        ("average -o report.doc", 2, ".xlsx"),
        ("average -o absent/report.xlsx", 1, "cannot be written"),
        ("index --plot plot.bmp", 2, ".png"),
        ("seasons --to 2016-01-31", 1, "2 years before 2016"),
        ("alerts --from 2030-01-01", 1, "The latest price is from 2019-04-15"),
        ("average --from 2030-01-01", 1, "The latest price is from 2019-04-15"),
        ("index --from 2030-01-01", 1, "needs two months"),
    ],
)
def test_invalid_request_gets_a_message_and_no_output(analyze_cli, args, status, message):
    ran = analyze_cli(*args.split(), status=status)
    assert ran.out == "" and message in ran.err


def test_missing_exchange_rate_exits_with_status_3(analyze_cli):
    assert (
        "No exchange rate to USD for EUR"
        in analyze_cli("compare", "--currency", "USD", status=3).err
    )


def test_a_plot_names_the_extra_that_it_needs(analyze_cli, monkeypatch):
    monkeypatch.setattr(plots, "find_spec", lambda _: None)
    assert "marketday[plot]" in analyze_cli("index", "--plot", "plot.png", status=1).err


def test_every_command_and_option_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "analysis.md").read_text(encoding="utf-8")
    for name, command in get_command(analyze).commands.items():
        assert f"## {name}" in manual
        assert [p.opts[0] for p in command.params if p.opts[0] not in manual] == []
