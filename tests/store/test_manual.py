"""The examples in docs/store.md give the table's current rows."""

import re
from collections import Counter
from pathlib import Path

import pytest

from marketday import Workspace
from tests.store.next_format import NextRelease, unpack_fixture

MANUAL = (Path(__file__).resolve().parents[2] / "docs/store.md").read_text(encoding="utf-8")
ROWS_OF = {
    "Polars": lambda prices: prices.select("source", "product", "high").rows(),
    "pandas": lambda prices: prices[["source", "product", "high"]].itertuples(index=False),
    "DuckDB": lambda prices: prices.select("source, product, high").fetchall(),
}


@pytest.fixture(autouse=True)
def released_store(tmp_path):
    unpack_fixture(tmp_path)
    Path("store").rename("marketday-data")


def run_example(tool):
    names = {}
    exec(re.search(rf"### {tool}\n.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1], names)
    return names["prices"]


@pytest.mark.parametrize("tool", ROWS_OF)
def test_example_reads_the_current_rows_and_no_replaced_ones(tool):
    expected = Counter(ROWS_OF["Polars"](Workspace().prices()))
    assert Counter(map(tuple, ROWS_OF[tool](run_example(tool)))) == expected
    assert expected.total() == 30


@pytest.mark.slow
def test_examples_read_an_upgraded_store_with_files_of_both_formats(tmp_path):
    NextRelease(tmp_path / "next").run("marketday-data", "adds_a_day_in_hall_8")
    halls = Counter({None: 30, "8": 1})
    assert Counter(run_example("Polars")["hall"]) == halls
    assert list(run_example("pandas")["hall"].dropna()) == ["8"]
    assert Counter(hall for (hall,) in run_example("DuckDB").select("hall").fetchall()) == halls
