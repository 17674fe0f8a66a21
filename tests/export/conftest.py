from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from marketday.schema import ROW


@pytest.fixture
def quotes() -> pl.DataFrame:
    cabbage = {
        "source": "practice",
        "date": date(2025, 6, 30),
        "product": "大白菜",
        "low": Decimal("0.65"),
        "avg": Decimal("100"),
        "flags": ["avg_outside_range", "unknown_unit"],
        "extra": '{"id": 7, "rate": 0.10}',
    }
    eggs = {"source": "practice", "date": date(2025, 6, 29), "product": "鸡蛋", "flags": []}
    return pl.DataFrame([cabbage, eggs], schema=ROW)
