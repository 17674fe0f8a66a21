from pathlib import Path

import pytest

from marketday import Workspace
from marketday.cli import demo


@pytest.fixture(autouse=True)
def one_year(monkeypatch):
    monkeypatch.setattr(demo, "_YEARS", 1)


@pytest.mark.slow
def test_demo_ignores_the_configured_store_and_can_be_repeated(run, monkeypatch):
    Path("marketday.toml").write_text('store = "from-file"')
    monkeypatch.setenv("MARKETDAY_STORE", "from-variable")
    run("demo")
    demo.demo(store=None)  # what typer before 0.26 passes if the `default_map` has a None
    assert set(Workspace("marketday-demo").prices()["source"]) == {"practice", "practice-pdfs"}
    assert [s for s in ("from-file", "from-variable", "marketday-data") if Path(s).exists()] == []
