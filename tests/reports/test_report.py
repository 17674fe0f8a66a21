import io
import json
import random
import shlex
import tomllib
from datetime import date
from pathlib import Path
from statistics import geometric_mean

import pytest

from marketday import IncompleteError, UsageError
from marketday.analysis import TooLittleHistory
from marketday.reports import wording
from marketday.reports.document import format_cell
from tests.support.clock import at

LAST_YEAR, PREVIOUS, NOW = "2023-03-13", "2024-03-04", "2024-03-11"
SALAD = '[baskets.salad]\ntitle = "菜篮子"\nitems = { tomato = 2, cucumber = 1 }\n'


def weeks(builder, product, last_year, previous, now, **other):
    for monday, price in ((LAST_YEAR, last_year), (PREVIOUS, previous), (NOW, now)):
        builder.daily(product, [price] * 5, monday, **other)
    return builder


def report(builder, **options):
    if builder.rows:
        builder.publish()
    return builder.workspace.report(**options)


def blocks(result, kind):
    found = (block for section in result.document.sections for block in section.blocks)
    return [block for block in found if block.type == kind]


def table(result, title):
    (found,) = (block for block in blocks(result, "table") if block.title.startswith(title))
    kinds = [column.kind for column in found.columns]
    return [list(map(format_cell, row, kinds)) for row in found.rows]


def text(result):
    return " ".join(block.text for block in blocks(result, "paragraph"))


@pytest.fixture
def market(builder):
    weeks(builder.configure(SALAD), "番茄", 1, 2, 2.5, unit="斤", currency="CNY")
    weeks(builder, "黄瓜", 4, 2, 1.5, currency="CNY")
    return weeks(builder, "土豆", 2, 1, 1, currency="CNY")


@pytest.mark.slow
def test_headline_in_the_wording_of_the_trade(market):
    assert report(market, language="zh").headline == (
        "本周（2024年3月11日至17日），North监测的3个品种批发均价为2.50元/公斤。"
        "按可比口径，价格环比下跌2.1%，同比下跌22.3%。与上周相比，3个可比品种1涨1跌1平。"
    )
    assert report(market, basket="salad").headline == (
        "From 11 to 17 March 2024, the basket “菜篮子” (2 items) cost 11.50 CNY (3.83 CNY/kg) "
        "at wholesale prices in North. Like for like, its cost rose 15.0% on the week and "
        "43.8% on the year. Of 2 items compared with the previous week, 1 rose, 1 fell and 0 did "
        "not change."
    )


def test_tables_have_both_prices_for_a_kilogram(market):
    result = report(market)
    assert table(result, "Largest rises") == [["Tomato (番茄)", "CNY/kg", "4.00", "5.00", "+25.0%"]]
    assert ["Cucumber (黄瓜)", "1.50", "2.00", "-25.0%", "4.00", "-62.5%"] in table(result, "Mean")


def test_item_is_level_if_its_change_is_printed_as_zero(builder):
    for name, price in (("A", 100.04), ("B", 100.05), ("C", 99.96), ("D", 99.95)):
        weeks(builder, name, None, 100, price)
    result = report(builder)
    assert (result.rose, result.fell, result.unchanged) == (1, 1, 2)
    assert [row[3] for row in table(result, "Mean")] == ["0.0%", "+0.1%", "0.0%", "-0.1%"]


def test_change_that_does_not_show_in_the_prices_gets_more_decimals(builder):
    result = report(weeks(builder, "Kale", None, 1.004, 1.001))
    assert (result.fell, table(result, "Largest falls")[0][-1]) == (1, "-0.3%")
    assert "Kale fell 0.3%, from 1.0040 to 1.0010 EUR/kg" in text(result)


def test_market_that_joins_is_in_the_price_but_not_in_the_change(market):
    result = report(weeks(market, "西红柿", None, None, 9, market="South", currency="CNY"))
    tomato = result.items.filter(product="tomato").row(0, named=True)
    assert [tomato[key] for key in ("price", "compared_price", "before", "change")] == [
        7,
        5,
        4,
        0.25,
    ]
    assert table(result, "Largest rises")[0][2:] == ["4.00", "5.00", "+25.0%"]
    assert "from 4.00 to 5.00 CNY/kg in the markets that have both periods" in text(result)
    assert result.markets["market"].to_list() == ["South", "North"]
    assert "The first was 80.0% above the second" in text(result)


def test_varieties_and_packages_that_a_market_quotes_side_by_side_stay_apart(builder):
    weeks(weeks(builder, "Tomato", 1, 1, 2, spec="small"), "Tomato", 1, 1, 4, spec="large")
    weeks(weeks(builder, "Salt", 1, 1, 1), "Salt", 1, 1, 1, unit="500 g")
    weeks(weeks(builder, "Kale", 1, 1, 3, unit="bunch"), "Kale", 1, 1, 50, unit="50 kg", market="B")
    rows = report(builder).items.select("product", "spec", "unit", "price").rows()
    assert set(rows) == {
        *(("Tomato", "small", "kg", 2), ("Tomato", "large", "kg", 4)),
        *(("Salt", "kg", "kg", 1), ("Salt", "500 g", "kg", 2)),
        *(("Kale", None, "bunch", 3), ("Kale", None, "kg", 1)),
    }


@pytest.mark.slow
def test_trades_and_currencies_have_averages_of_their_own(builder):
    weeks(weeks(builder, "Maize", 1, 1, 2), "Maize", 1, 4, 2, spec="Retail")
    result = report(weeks(builder, "Maize", 1, 90, 90, currency="KES", market="B"))
    assert (result.average, result.trade, result.currency, result.change) == (None, None, None, 0)
    assert "retail price of 1 item was 2.00 EUR/kg" in result.headline
    assert "wholesale price of 1 item was 90.00 KES/kg" in result.headline
    assert (
        "Retail prices in EUR fell 50.0% on the week and rose 100.0% on the year" in result.headline
    )
    assert report(builder, trade="retail").change == -0.5


@pytest.mark.slow
def test_one_market_agrees_with_the_average_analysis(builder):
    generator = random.Random(3)
    for product in map(str, range(12)):
        prices = [generator.choice([None, generator.randint(20, 60) / 10]) for _ in range(430)]
        builder.daily(product, prices, "2023-01-01")
    means = builder.publish().average("month", start="2024-02-01", end="2024-02-29")
    result = report(builder, by="month", date="2024-02-10")
    for column in ("price", "change", "year_change"):
        assert result.items.sort("product")[column].to_list() == pytest.approx(
            means[column].to_list()
        )
    assert 1 + result.year_change == pytest.approx(geometric_mean(1 + means["year_change"]))


@pytest.mark.slow
def test_trend_compares_each_period_directly_with_the_report(builder):
    builder.configure(SALAD).monthly("Tomato", [n // 12 + 1 for n in range(48)], 2020)
    builder.monthly("Cucumber", [2] * 48, 2020)
    (chart,) = blocks(report(builder, by="month", basket="salad"), "line_chart")
    assert (chart.unit, [line.values[-1] for line in chart.lines]) == ("EUR", [10, 8, 6])

    builder.quote("Tomato", "2023-12-16", 40, market="South").publish("south")
    (chart,) = blocks(report(builder, by="month", basket="salad"), "line_chart")
    assert chart.unit == "index, this month = 100"
    assert [line.values[-1] for line in chart.lines] == [100, 80, 60]


def test_markets_with_the_whole_basket_are_ranked_by_its_cost(market):
    for name, tomato, cucumber in (("B", 6, 2), ("C", 20, None)):
        weeks(market, "Tomato", None, None, tomato, market=name, currency="CNY")
        weeks(market, "Cucumber", None, None, cucumber, market=name, currency="CNY")
    ranking = report(market, basket="salad").markets
    assert ranking.select("market", "cost").rows() == [("B", 14), ("North", 11.5)]


def test_volumes_are_compared_in_the_markets_that_have_both_periods(builder):
    builder.daily("Kale", [1] * 5, PREVIOUS, volume=10).daily("Kale", [1] * 5, NOW, volume=12)
    result = report(builder.daily("Kale", [1] * 5, NOW, volume=100, market="South"))
    assert result.volumes.select("volume", "before", "change").rows() == [(560, 50, 0.2)]
    assert "The total volume was 560. Like for like, it rose 20.0% on the week." in text(result)


def test_day_without_a_volume_is_no_fall_of_the_volume(builder):
    builder.daily("Kale", [1] * 5, PREVIOUS, volume=10).daily("Kale", [1] * 2, NOW, volume=10)
    result = report(builder.daily("Kale", [1] * 3, "2024-03-13"))
    assert result.volumes.select("volume", "change", "blank_days").rows() == [(20, None, 3)]


@pytest.mark.slow
def test_headline_says_that_a_change_is_of_a_part_of_the_basket(builder):
    weeks(
        weeks(builder.configure(SALAD + 'fill = "30d"'), "Tomato", 10, 10, 11),
        "Cucumber",
        50,
        50,
        None,
    )
    result = report(builder, basket="salad")
    assert "rose 10.0% on the week (over 1 of 2 items)" in result.headline
    assert table(result, "Mean")[1][:3] == ["Cucumber\N{NO-BREAK SPACE}*", "1", "50.00"]


@pytest.mark.slow
def test_headline_says_that_different_varieties_are_compared(builder):
    weeks(weeks(builder.configure(SALAD), "Tomato", None, 4, None, spec="big"), "Cucumber", 5, 5, 5)
    result = report(weeks(builder, "Tomato", None, None, 12, spec="small"), basket="salad")
    assert "For Tomato, different varieties are compared" in result.headline


def test_headline_says_that_a_period_has_few_days_or_markets(builder):
    for market in "BC":
        builder.daily("Kale", [1] * 29, "2024-02-01", market=market)
    builder.daily("Kale", [1] * 30, "2024-02-01").quote("Kale", "2024-03-31", 1)
    assert report(builder, by="month").headline.endswith(
        "only 2 days of this month. The number of markets with prices fell from 3 to 1."
    )


def test_alerts_are_in_the_unit_of_their_item(builder):
    result = report(builder.daily("Kale", [1] * 33 + [2, 2], "2024-02-12", unit="500 g"))
    assert result.alerts.select("level", "price", "expected").rows() == [("spike", 4, 2)]


@pytest.mark.slow
def test_default_is_the_last_whole_period(market):
    notes = []
    result = report(market.daily("土豆", [1, 1], "2024-03-18", currency="CNY"), note=notes.append)
    assert result.period == date(2024, 3, 11)
    assert "prices only up to 2024-03-19" in notes[0]
    assert "its prices end on 19 March 2024" in report(market, date="2024-03-18").headline
    with at("2024-03-16"):
        assert report(market).period == date(2024, 3, 4)


def test_monthly_market_does_not_make_a_daily_one_whole(builder):
    builder.monthly("Maize", [1] * 70, 2018, market="Far").daily("Kale", [1] * 20, "2022-06-01")
    builder.quote("Kale", "2024-02-06", 1).quote("Kale", "2024-03-06", 1)
    assert report(builder, by="month").period == date(2024, 2, 1)


def test_week_can_start_on_any_weekday(market):
    result = report(market, date="2024-03-13", week_start="周五")
    assert (result.period, result.last) == (date(2024, 3, 8), date(2024, 3, 14))
    assert result.items.filter(product="番茄")["price"].item() == pytest.approx(4.8)


def test_held_back_day_is_named_and_makes_the_report_incomplete(market):
    market.publish(provisional=["2024-03-12"])
    market.hold_back("2024-03-16", "2024-03-16")
    result = report(market, date=NOW)
    assert (result.held_back, result.provisional) == ([date(2024, 3, 16)], [date(2024, 3, 12)])
    assert not result.complete
    assert "Prices are missing for 16 March 2024" in result.headline
    assert "Provisional, and not used: mine, 12 March 2024" in text(result)


def test_held_back_day_of_a_compared_period_is_named(market):
    market.publish()
    market.hold_back("2024-03-09", "2024-03-09")
    result = report(market)
    assert result.complete
    assert result.notes == ["The changes are from periods of which mine lacks 2024-03-09."]
    assert "Prices are missing for 9 March 2024" in result.headline


@pytest.mark.slow
def test_older_period_is_not_sent_in_silence_when_the_latest_is_held_back(market):
    market.configure("[reports.weekly]").publish()
    market.hold_back("2024-03-18", "2024-03-26")
    with at("2024-03-24"):
        assert report(market).complete
    with at("2024-03-26"):
        result, builds = report(market), market.workspace.build()
        with pytest.raises(IncompleteError, match="mine, 2024-03-18 to 2024-03-24"):
            report(market, date="2024-03-20")
    assert (result.period, result.complete) == (date(2024, 3, 11), False)
    assert "mine, 2024-03-18 to 2024-03-24" in result.notes[-1]
    assert (builds[-1].partition, builds[-1].state) == (date(2024, 3, 18), "waiting")


def test_week_is_not_whole_until_each_weekly_market_has_had_its_day(builder):
    builder.daily("Kale", [1, None, None, None, None, None, None] * 4, "2024-01-01")
    builder.daily("Kale", [2, None, None, None, None, None, None] * 3, "2024-01-05", market="B")
    assert report(builder).period == date(2024, 1, 15)


def test_markets_and_series_that_are_gone_are_named(market):
    weeks(weeks(market, "Kale", 1, 1, None, currency="CNY"), "Okra", 1, 1, None, market="South")
    shown = text(report(market))
    assert "none in this one: South" in shown
    assert "is left out: Kale at North" in shown


@pytest.mark.parametrize(
    ("options", "error", "complaint"),
    [
        ({"by": "year"}, UsageError, "'week' or 'month'"),
        ({"week_start": "someday"}, UsageError, "not a weekday"),
        ({"market": "Nort"}, UsageError, 'Did you mean "North"'),
        ({"basket": "salat"}, UsageError, 'Did you mean "salad"'),
        ({"name": "weekly"}, UsageError, r"no \[reports.weekly\]"),
        ({"to": "r.pdf"}, UsageError, "print the .html file"),
        ({"to": "r.html", "template": "t.docx"}, UsageError, "is for a .docx file"),
        ({"date": "2020-01-01"}, TooLittleHistory, "2023-03-13 to 2024-03-15"),
        ({"date": "9999-12-31"}, TooLittleHistory, "that week has no prices"),
        ({"date": "2023-08-01"}, TooLittleHistory, "no usable prices for 2023-07-31"),
        ({"date": "2023-08-01", "basket": "salad"}, TooLittleHistory, "no usable prices"),
        ({"trade": "retail"}, TooLittleHistory, "no prices"),
    ],
)
def test_what_cannot_be_reported_is_refused_with_the_cause(market, options, error, complaint):
    with pytest.raises(error, match=complaint):
        report(market, **options)


@pytest.mark.slow
def test_named_report_gives_the_defaults(market):
    market.configure(SALAD + '[reports.weekly]\nbasket = "salad"\nlanguage = "zh"')
    assert report(market, name="weekly").title == "North菜篮子价格周报"
    assert (
        report(market, name="weekly", language="en").title == "Weekly price report: North, 菜篮子"
    )


@pytest.mark.slow
@pytest.mark.parametrize("format", ["docx", "xlsx", "html"])
def test_its_own_command_makes_the_same_file_after_a_correction(market, run, monkeypatch, format):
    options = {"basket": "salad", "title": "Tom's 周报", "week_start": "fri", "language": "zh"}
    result = report(market, to=(first := io.BytesIO()), format=format, **options)
    market.daily("番茄", [9] * 5, NOW, market="South", currency="CNY").publish("other")
    (command,) = (p.text for p in blocks(result, "paragraph") if p.role == "code")
    monkeypatch.chdir(market.folder)
    run(*shlex.split(command)[1:], "-o", f"again.{format}", "--store", market.store.url)
    assert Path(f"again.{format}").read_bytes() == first.getvalue()


@pytest.mark.slow
def test_command_writes_the_report_of_a_basket_that_lacks_an_item(market, run, monkeypatch):
    market.configure(SALAD.replace("tomato", "garlic = 1, tomato")).publish()
    monkeypatch.chdir(market.folder)
    options = ("--basket", "salad", "-o", "r.html", "--json", "--store", market.store.url)
    line = json.loads(run("report", *options, status=3).out)
    assert (line["cost"], line["missing"], line["change"]) == (None, ["garlic"], 0.15)
    assert "there is no price for Garlic" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_real_prices_name_the_months_that_have_no_index(builder, run, monkeypatch):
    builder.configure(SALAD).monthly("Tomato", [60] * 3, 2023).monthly("Cucumber", [60] * 3, 2023)
    builder.monthly("Tomato", [1] * 3, 2023, currency="CNY", market="Far").publish()
    monkeypatch.chdir(builder.folder)
    Path("cpi.csv").write_text("month,index\n2023-01,100\n2023-02,120\n", encoding="utf-8")
    builder.workspace.import_files("cpi.csv", source="cpi", kind="cpi", currency="EUR")
    options = ("--by", "month", "--basket", "salad", "--real", "2023-02", "--json")
    ran = run("report", *options, "--store", builder.store.url, status=3)
    line = json.loads(ran.out)
    assert (line["change"], line["complete"]) == (pytest.approx(60 / 72 - 1), False)
    assert "to the money of February 2023" in line["headline"]
    assert "in EUR of 2023-03" in ran.err
    assert "CNY" not in ran.err.partition("Left out")[2].partition("\n")[0]
    result = report(builder, by="month", basket="salad", real="2023-02", date="2023-02-01")
    assert (result.complete, result.document.subtitle) == (
        True,
        "February 2023, in the money of February 2023",
    )


@pytest.mark.slow
def test_monthly_report_says_that_fao_s_indicator_lacks_its_index(builder, monkeypatch):
    builder.monthly("Maize", [60] * 3, 2023).publish()
    monkeypatch.chdir(builder.folder)
    Path("cpi.csv").write_text("month,index\n2023-01,100\n2023-02,101\n", encoding="utf-8")
    builder.workspace.import_files("cpi.csv", source="cpi", kind="cpi", currency="EUR")
    result = report(builder, by="month")
    assert "Its alerts are therefore missing" in text(result)
    assert result.notes[-1].endswith("the months that have no index: 2023-03.")
    assert "missing" not in text(report(builder, by="month", date="2023-02-01"))
    with pytest.raises(IncompleteError, match=r"^Left out the prices in EUR of 2023-03"):
        report(builder, by="month", date="2023-03-01", real="2023-01")


def test_each_text_is_in_both_languages():
    texts = tomllib.loads(wording.message.path.read_text(encoding="utf-8"))
    assert {key for key in texts["en"] if not key.endswith("_one")} == texts["zh"].keys()
