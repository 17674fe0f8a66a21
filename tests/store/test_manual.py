"""The examples in docs/store.md give the table's current rows."""

import re
from collections import Counter
from pathlib import Path

import pytest

from marketday import Workspace
from tests.store.next_format import unpack_fixture

MANUAL = (Path(__file__).resolve().parents[2] / "docs/store.md").read_text(encoding="utf-8")
ROWS_OF = {
    "Polars": lambda prices: prices.select("source", "product", "high").rows(),
    "pandas": lambda prices: prices[["source", "product", "high"]].itertuples(index=False),
    "DuckDB": lambda prices: prices.select("source, product, high").fetchall(),
}


@pytest.mark.parametrize("tool", ROWS_OF)
def test_example_reads_the_current_rows_and_no_replaced_ones(tool, tmp_path):
    unpack_fixture(tmp_path)
    Path("store").rename("marketday-data")
    names = {}
    exec(re.search(rf"### {tool}\n.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1], names)
    expected = Counter(ROWS_OF["Polars"](Workspace().prices()))
    assert Counter(map(tuple, ROWS_OF[tool](names["prices"]))) == expected
    assert expected.total() == 30
