from pathlib import Path

import pytest

from marketday import Workspace
from marketday.cli import demo


@pytest.fixture(autouse=True)
def one_year(monkeypatch):
    monkeypatch.setattr(demo, "_YEARS", 1)


def test_demo_ignores_the_configured_store_and_can_be_repeated(run, monkeypatch):
    Path("marketday.toml").write_text('store = "from-file"')
    monkeypatch.setenv("MARKETDAY_STORE", "from-variable")
    run("demo")
    demo.demo(store=None)  # what typer before 0.26 passes if the `default_map` has a None
    assert set(Workspace("marketday-demo").prices()["source"]) == {"practice"}
    assert [s for s in ("from-file", "from-variable", "marketday-data") if Path(s).exists()] == []


@pytest.mark.parametrize("arguments", ["demo", "--store marketday-demo demo"])
def test_demo_refuses_a_store_that_has_other_sources(run, arguments):
    Path("a.csv").write_text("date,product,avg\n2025-06-30,leek,1\n")
    workspace = Workspace("marketday-demo")
    workspace.import_files("a.csv", source="town", unit="kg", currency="CNY")
    before = workspace.version()
    assert "has other sources" in run(*arguments.split(), status=2).err
    assert workspace.version() == before
