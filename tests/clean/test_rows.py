import json
from datetime import date
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from marketday.clean import Vocabulary
from marketday.clean.rows import clean
from marketday.fields import FIELDS
from marketday.schema import CELLS, REJECTED, ROW

DAY = date(2022, 6, 18)
USUAL = {"date": "2022-06-18", "product": "番茄", "unit": "斤", "page": "p1", "day": DAY}
VOCABULARY = Vocabulary.load()


def cleaned(*rows, date_format=None, decimal="."):
    cells = pl.DataFrame([dict.fromkeys(CELLS) | USUAL | row for row in rows], CELLS)
    result = clean(
        cells, source="mine", date_format=date_format, decimal=decimal, vocabulary=VOCABULARY
    )
    assert (result.rows.schema, result.rejected.schema) == (ROW, REJECTED)
    assert len(result.rows) + len(result.rejected) == len(rows)
    return result


def row(**cells):
    return cleaned(cells).rows.row(0, named=True)


def test_a_row_is_typed_and_its_text_only_tidied():
    assert row(
        market="\ufeff 新发地\u3000市场 ",
        product=" 番茄（精品） ",
        spec=" ",
        origin="N/A",
        low="1",
        avg="1.5",
        high="2",
        currency="cny",
        volume="0",
        extra='{"id": "7"}',
        region=" 北京 ",
    ) == {
        "source": "mine",
        "market": "新发地 市场",
        "date": DAY,
        "product": "番茄（精品）",
        "category": None,
        "spec": None,
        "origin": "N/A",
        "unit": "斤",
        "low": 1,
        "avg": Decimal("1.5"),
        "high": 2,
        "currency": "CNY",
        "volume": 0,
        "commodity": "tomato",
        "price_per_kg": 3,
        "flags": [],
        "extra": '{"id": "7"}',
        "page": "p1",
        "region": "北京",
    }


def test_no_cells_give_empty_tables():
    assert cleaned().rows.is_empty()


def test_the_format_and_the_mark_are_applied():
    cells = {"date": "03/04/2022", "avg": "1,5", "volume": "1.200"}
    rows = cleaned(cells, date_format="%d/%m/%Y", decimal=",").rows
    assert rows.select("date", "avg", "volume").row(0) == (date(2022, 4, 3), Decimal("1.5"), 1200)


def test_a_range_fills_low_and_high():
    found = row(avg="2.5-3.0")
    assert (found["low"], found["avg"], found["high"]) == (Decimal("2.5"), None, 3)


def test_a_price_supplies_the_unit_and_currency_that_the_row_lacks():
    found = row(avg="NT$30/斤", unit="")
    assert (found["unit"], found["currency"], found["price_per_kg"]) == ("斤", "TWD", 50)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"low": "1", "avg": "4", "high": "5"}, "8"),
        ({"low": "1.0001", "high": "1.0002"}, "2.0003"),
        ({"avg": "26.8", "currency": "HKD"}, "44.3129"),
        ({"avg": "6", "currency": "元"}, "12"),
        ({"avg": "6", "unit": "元/吨"}, "0.006"),
        ({"avg": "6元/500克"}, "12"),
        ({"low": "1"}, None),
        ({"avg": "6", "unit": "个"}, None),
        ({"avg": "6", "currency": "KRW"}, None),
        ({"avg": "6", "currency": "$"}, None),
        ({"avg": "6", "unit": "$/斤"}, None),
        ({"avg": "0.01", "unit": "吨"}, None),
        ({"avg": "99999999999999", "unit": "g"}, None),
    ],
)
def test_price_per_kilogram_is_exact_or_null(cells, expected):
    assert row(**cells)["price_per_kg"] == (expected and Decimal(expected))


@pytest.mark.parametrize(
    ("cells", "flags"),
    [
        ({"low": "0", "avg": "-", "high": "0.00"}, ["no_price"]),
        ({"low": "0", "avg": "5", "high": "0"}, []),
        ({"low": "3", "avg": "2.5", "high": "2"}, ["low_above_high"]),
        ({"low": "3", "avg": "9", "high": "2"}, ["low_above_high", "avg_outside_range"]),
        ({"low": "2", "avg": "1"}, ["avg_outside_range"]),
        ({"avg": "1", "unit": "个"}, []),
        ({"avg": "1", "unit": "堆儿"}, ["unknown_unit"]),
        ({"unit": None}, ["no_price", "unknown_unit"]),
    ],
)
def test_doubtful_rows_are_kept_and_flagged(cells, flags):
    assert row(**cells)["flags"] == flags


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"avg": "1.2.3"}, 'avg "1.2.3" is not a number'),
        ({"low": "-1"}, 'low "-1" is negative'),
        ({"volume": "-1"}, 'volume "-1" is negative'),
        ({"volume": "lots"}, 'volume "lots" is not a number'),
        ({"high": "2-3"}, 'high "2-3" is a range, not one price'),
        ({"low": "1", "avg": "2-3"}, 'avg "2-3" is a range, but the row has its own low or high'),
        ({"avg": "2元/个"}, 'unit is both "斤" and "个"'),
        ({"avg": "2 €", "currency": "USD"}, 'currency is both "USD" and "EUR"'),
        ({"date": "03/04/2022"}, 'date "03/04/2022" needs a format, such as %d/%m/%Y or %m/%d/%Y'),
        ({"date": None, "product": " "}, "date is empty; product is empty"),
    ],
)
def test_unreadable_rows_are_rejected_with_the_reason(cells, reason):
    assert cleaned(cells).rejected["reason"].to_list() == [reason]


def test_a_rejected_row_keeps_its_cells_its_day_and_its_page():
    cells = {"date": "soon", "spec": "", "extra": '{"备注": "新"}'}
    source, day, _, kept, page = cleaned(cells).rejected.row(0)
    assert (source, day, page) == ("mine", DAY, "p1")
    assert "番茄" in kept
    expected = {"date": "soon", "product": "番茄", "unit": "斤", "extra": {"备注": "新"}}
    assert json.loads(kept) == expected


def test_a_long_table_is_read_as_its_rows_are_and_keeps_their_order():
    rows = [{"avg": "2"}, {"avg": "x1"}, {"avg": "1-2", "unit": None}, {"low": "3", "spec": "大"}]
    few, many = cleaned(*rows), cleaned(*rows * 500)
    assert many.rows.equals(pl.concat([few.rows] * 500))
    assert many.rejected.equals(pl.concat([few.rejected] * 500))


CELL = st.none() | st.text(max_size=8) | st.sampled_from(["0", "2.5", "1-2", "3€/kg", "1e13", "g"])


@seed(7)
@settings(deadline=None, database=None, max_examples=60)
@given(st.lists(st.dictionaries(st.sampled_from(FIELDS), CELL), max_size=6))
@pytest.mark.slow
def test_any_cells_are_accounted_for_in_their_order(rows):
    kept, rejected = cleaned(*(cells | {"page": str(n)} for n, cells in enumerate(rows)))
    assert kept["page"].is_sorted()
    assert sorted([*kept["page"], *rejected["page"]]) == [str(n) for n in range(len(rows))]


def test_a_computed_average_is_rounded_half_up_and_flagged():
    rounded, noise = row(avg="1.23445"), row(avg="0.30000000000000004")
    assert (rounded["avg"], rounded["flags"]) == (Decimal("1.2345"), ["rounded"])
    assert (noise["avg"], noise["flags"]) == (Decimal("0.3"), [])


def test_a_row_that_does_not_fit_its_header_is_rejected_even_if_its_cells_parse():
    reason, extra = "the row has 4 cells, not 3", '{"4": "x", "note": "y"}'
    result = cleaned({"avg": "1", "extra": extra, "rejection": reason}, {"rejection": ""})
    # These cells are in the day's checksum, so they must stay as the first release wrote them.
    cells = (
        '{"date": "2022-06-18", "product": "番茄", "unit": "斤", "avg": "1", '
        f'"extra": {{"4": "x", "_misfit": "{reason}", "note": "y"}}}}'
    )
    assert result.rejected.select("reason", "cells").rows() == [(reason, cells)]


def test_nothing_in_extra_rejects_a_row():
    assert row(avg="1", extra='{"_misfit": "text"}')["avg"] == 1


@pytest.mark.slow
@seed(8)
@settings(deadline=None, database=None, max_examples=20)
@given(st.lists(st.from_regex(r"\A[0-9]{1,15}([.,][0-9]{0,5})?\Z"), max_size=30), st.booleans())
def test_bare_numbers_read_in_bulk_are_what_each_reads_as_alone(texts, comma):
    rows = [{"avg": text, "low": text} for text in ["0", "0,00", "007.50", *texts]]
    padded = [{name: f" {text}" for name, text in row.items()} for row in rows]
    bulk, alone = (cleaned(*some, decimal="," if comma else ".") for some in (rows, padded))
    assert bulk.rows.equals(alone.rows)
    assert bulk.rejected["reason"].equals(alone.rejected["reason"])
