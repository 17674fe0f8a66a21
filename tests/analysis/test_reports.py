"""Movers, averages, seasons and the comparison of markets."""

from datetime import date
from pathlib import Path

import openpyxl
import pytest

from marketday import Workspace
from marketday.analysis import TooLittleHistory


def moves(rows):
    return rows.select("product", "change").rows()


def test_movers_compare_the_same_series_and_need_a_price_on_the_latest_day(builder):
    builder.daily("up", [2] * 7 + [3]).daily("more", [1] * 7 + [2]).daily("down", [4] + [2] * 7)
    builder.daily("still", [1] * 8).daily("gone", [1] * 6 + [3]).daily("new", [None] * 6 + [1, 1])
    builder.daily("slip", [1] * 7 + [10]).daily("back", [None, 4, *[None] * 5, 5])
    builder.daily("boxed", [1] * 7).daily("boxed", [None] * 7 + [3], unit="box")
    analyst = builder.publish()
    assert moves(analyst.movers()) == [("more", 1), ("up", 0.5), ("back", 0.25), ("down", -0.5)]
    assert moves(analyst.movers(limit=1)) == [("more", 1), ("down", -0.5)]
    assert moves(analyst.movers("day")) == [("more", 1), ("up", 0.5)]
    assert moves(analyst.movers("day", end="2024-01-07")) == [("gone", 2)]
    with pytest.raises(TooLittleHistory, match="a year earlier"):
        analyst.movers("year")


def test_each_market_uses_its_own_latest_day_and_a_stale_one_is_reported(builder):
    builder.daily("leek", [1, None, None, 2], "2024-03-01")
    builder.quote("leek", "2023-02-28", 4, market="South").quote(
        "leek", "2024-02-29", 5, market="South"
    )
    analyst, notes = builder.monthly("leek", [1, 3], market="Old").publish(), []
    assert moves(analyst.movers("day", note=notes.append)) == [("leek", 1)]
    assert "Skipped Old:" in notes[0]
    assert moves(analyst.movers("year")) == [("leek", 0.25)]
    assert moves(analyst.movers("month", market="Old")) == [("leek", 2)]


def test_averages_are_compared_with_the_previous_period_and_year(builder):
    builder.daily("leek", [4] * 28, "2023-02-01").daily("leek", [2] * 31 + [2, 4, 3])
    builder.daily("plum", [1] * 31, "2023-12-01").daily("plum", [2], "2024-02-01")
    analyst = builder.daily("leek", [6], "2023-01-30").publish()
    figures = ("product", "price", "change", "year_change", "days")
    assert analyst.average().select(figures).rows() == [
        ("leek", 3, 0.5, -0.25, 3),
        ("plum", 2, None, None, 1),
    ]
    week = analyst.average("week", product="leek").row(0, named=True)
    assert (week["period"], week["days"]) == (date(2024, 1, 29), 6)
    assert week["year_change"] == pytest.approx(2.5 / (26 / 6) - 1)
    assert len(analyst.average(start="2023-12-31", end="2024-01-31")) == 2


def test_the_excel_report_has_products_by_markets_and_text_as_text(builder):
    builder.monthly("=1+1", [2, 3]).monthly("=1+1", [None, 4], market="南市")
    builder.monthly("leek", [1, 1], market="南市").publish().average(to="report.xlsx")
    sheet = openpyxl.load_workbook("report.xlsx").active
    header, *rows = sheet.values
    assert header[5:7] == ("North: average", "North: % on last month")
    assert header[9] == "南市: average"
    assert [row[5:] for row in rows] == [
        (3, 50, None, 1, 4, None, None, 1),
        (None, None, None, None, 1, 0, None, 1),
    ]
    assert (sheet["B2"].value, sheet["B2"].data_type) == ("=1+1", "s")


@pytest.mark.slow
def test_the_normal_year_is_the_median_of_the_five_before(builder):
    levels = [100, 10, 11, 12, 13, 30]
    prices = [level + month for level in levels for month in range(12)]
    builder.monthly("leek", [*prices, 18, 13]).monthly("plum", [1] * 14, year=2020)
    analyst, notes = builder.publish(), []
    rows = analyst.seasons(note=notes.append)
    figures = rows.select("month", "normal", "low", "high", "years", "year", "price", "change")
    assert len(rows) == 12
    assert figures.head(3).rows() == [
        (1, 12, 10, 30, 5, 2021, 18, 0.5),
        (2, 13, 11, 31, 5, 2021, 13, 0),
        (3, 14, 12, 32, 5, 2021, None, None),
    ]
    assert "Skipped: plum at North" in notes[0]
    with pytest.raises(TooLittleHistory, match="2 years before 2021"):
        analyst.seasons(product="plum")


def test_markets_are_compared_per_kilogram_by_the_rates_of_their_own_day(builder):
    tomato = {"commodity": "tomato"}
    builder.daily("Tomatoes", [9, 2], **tomato).daily("Tomatoes", [5], spec="Retail", **tomato)
    builder.daily(
        "西红柿", [4, 5], market="京", unit="斤", currency="CNY", price_per_kg=8, **tomato
    )
    builder.daily("Tomato", [30], market="Crates", unit="crate", price_per_kg=None, **tomato)
    builder.daily("Tomato", [99], market="Nairobi", currency="KES", **tomato)
    analyst = builder.daily("Tomato", [1], "2023-12-01", market="Late", **tomato).publish()
    Path("fx.csv").write_text("date,currency,rate,base\n2024-01-02,CNY,8,EUR\n")
    Workspace(builder.store.url).import_files("fx.csv", source="fx", kind="rates")
    notes = []
    rows = analyst.compare("eur", product="tomato", note=notes.append)
    assert rows.select(
        "trade", "market", "price_per_kg", "spread", "premium", "missing"
    ).rows() == [
        ("retail", "North", 5, 0, 0, None),
        ("wholesale", "京", 1, 0, 0, None),
        ("wholesale", "North", 2, 1, 1, None),
        ("wholesale", "Crates", None, None, None, "weight"),
        ("wholesale", "Nairobi", None, None, None, "rate"),
    ]
    assert rows.filter(market="京")["date"].item() == date(2024, 1, 2)
    assert all(word in note for word, note in zip(["Late", "crate", "KES"], notes, strict=True))
    assert "Late" in analyst.compare(within=40)["market"]
