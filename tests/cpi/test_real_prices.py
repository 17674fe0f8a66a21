"""A real price is its price times the base month's index, over the index of its own month."""

import json
from datetime import date
from decimal import Decimal

import pytest

from marketday import IncompleteError, UsageError
from marketday.read.notes import IncompleteNote

MONTHS = [f"{2022 + n // 12}-{n % 12 + 1:02}" for n in range(15)]
INDEX = {month: 100 + 2 * n for n, month in enumerate(MONTHS[:14]) if month != "2022-06"}
FEBRUARY = {"source": "market", "real": "2023-02", "end": "2023-02-28"}


@pytest.fixture(scope="module")
def workspace(shared_desk):
    """Maize always costs 60. The index lacks 2022-06, the last month, and Uganda."""
    shared_desk.prices([f"{month}-15,North,Maize,kg,60" for month in MONTHS])
    shared_desk.prices(["2023-01-15,Gulu,Maize,kg,1500"], "uganda", "UGX")
    shared_desk.index("|".join(["month,index", *(f"{m},{v}" for m, v in INDEX.items())]))
    rates = "date,currency,rate|2023-01-15,UGX,30"
    shared_desk.take(rates, source="fx", kind="rates", currency="KES")
    return shared_desk.workspace


def incomplete(notes):
    return " ".join(note for note in notes if isinstance(note, IncompleteNote))


def test_an_export_has_exact_prices_and_names_what_it_leaves_out(workspace, run):
    options = "--real", "2023-02", "--from", "2023-01-01", "--store", workspace.store
    ran = run("export", "--json", *options, status=3)
    january, february = (json.loads(line, parse_float=Decimal) for line in ran.out.splitlines())
    assert january["avg"] == january["price_per_kg"] == Decimal("60.9677")
    added = [*january.items()][-3:]
    factor = Decimal("1.016129032258")
    assert added == [("real_factor", factor), ("real_month", "2023-02"), ("cpi_source", "cpi")]
    assert (february["avg"], february["real_factor"]) == (60, 1)
    assert "in KES of 2023-03, which" in ran.err
    assert "in UGX of 2023-01, which" in ran.err


def test_with_a_currency_the_days_rate_comes_first_and_then_that_currencys_index(workspace):
    rows = workspace.prices(source="uganda", currency="KES", real="2023-02")
    assert rows.select("avg", "currency").rows() == [(Decimal("50.8065"), "KES")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"real": "2023-03"}, "its months: 2022-01 to 2022-05, 2022-07 to 2023-02"),
        ({"real": "Feb 2023"}, "Write it as 2023-02"),
        ({"real": "2023-02", "rejected": True}, "converts only prices"),
        ({"real": "2023-02", "source": "cpi"}, "converts only prices"),
        ({"real": "2023-02", "append": True}, "as they are stored"),
        ({"source": ["cpi", "market"]}, "Export them separately"),
    ],
)
def test_an_export_without_a_meaning_is_refused(workspace, tmp_path, options, cause):
    with pytest.raises(UsageError, match=cause):
        workspace.export(tmp_path / "out.tsv", **options)
    assert not (tmp_path / "out.tsv").exists()


def test_a_caller_without_notes_gets_an_error_instead_of_fewer_months(workspace):
    with pytest.raises(IncompleteError) as error:
        workspace.prices(source="market", real="2023-02")
    assert error.value.days == (date(2022, 6, 15), date(2023, 3, 15))
    for analysis in (workspace.analyze.history, workspace.analyze.series, workspace.analyze.quotes):
        with pytest.raises(IncompleteError, match="2022-06, 2023-03"):
            analysis(source="market", real="2023-02")


def test_every_frame_of_an_analysis_is_real_and_lacks_the_same_months(workspace):
    expected = {date.fromisoformat(f"{m}-15"): 60 * 126 / value for m, value in INDEX.items()}
    with workspace._parts.price_reader.open({"real": "2023-02"}, date.max) as prices:
        assert dict(prices.days().select("date", "avg").rows()) == pytest.approx(expected)
        quotes = {day: float(avg) for day, avg in prices.quotes(date.min)["date", "avg"].rows()}
        assert quotes == pytest.approx(expected, abs=5e-5)
        for by in ("week", "month"):
            assert dict(prices.means(by)["first", "price"].rows()) == pytest.approx(expected)
            assert sorted(prices.market_periods(by)["first"]) == [*expected]
        assert prices.latest == date(2023, 2, 15)
        assert prices.current().select("market", "days", "price").rows() == [("North", 13, 60)]


def test_a_month_between_those_that_are_compared_is_not_missed(workspace):
    notes = []
    (row,) = workspace.analyze.average(**FEBRUARY, note=notes.append).to_dicts()
    assert (row["change"], row["year_change"]) == pytest.approx((124 / 126 - 1, 102 / 126 - 1))
    assert notes == [
        'Prices are real: they are in the money of 2023-02, by the KES price index of "cpi".'
    ]
    moves = workspace.analyze.movers("year", **FEBRUARY)
    assert moves["change"].to_list() == pytest.approx([102 / 126 - 1])


def test_the_previous_month_and_the_newest_one_are_missed(workspace):
    notes = []
    workspace.analyze.average(**FEBRUARY | {"end": "2022-07-31"}, note=notes.append)
    assert "of 2022-06, which" in incomplete(notes)
    workspace.analyze.average(**FEBRUARY | {"end": None}, note=(notes := []).append)
    assert "of 2023-03, which" in incomplete(notes)


def test_an_analysis_with_no_real_prices_blames_the_index(workspace):
    with pytest.raises(IncompleteError, match="in UGX of 2023-01"):
        workspace.analyze.index(source="uganda", real="2023-02", note=print)
    with pytest.raises(UsageError, match="Choose one of its months"):
        workspace.analyze.index(real="2024-01")


def test_real_prices_are_not_converted_at_a_days_rate(workspace):
    options = {"product": "Maize", "real": "2023-02", "end": "2023-01-31", "note": print}
    assert workspace.analyze.compare(**options)["price_per_kg"].to_list() == [
        pytest.approx(60 * 126 / 124)
    ]
    with pytest.raises(UsageError, match="different currencies"):
        workspace.analyze.compare("UGX", **options)


def test_one_source_is_used_for_a_currency_and_never_filled_from_another(desk):
    desk.prices([f"2023-0{n}-15,North,Maize,kg,60" for n in (1, 2, 3)])
    with pytest.raises(UsageError, match="the store has none"):
        desk.workspace.prices(real="2023-02")
    desk.index("month,index|2023-01,200|2023-02,210", source="bank")
    desk.index("month,index|2023-01,100|2023-02,150|2023-03,150", source="bureau")
    notes = []
    assert desk.workspace.prices(real="2023-02", note=notes.append)["avg"].to_list() == [90, 60, 60]
    assert '"bureau" (not that of bank' in notes[0]
    assert "from 100 in 2023-01 to 150 in 2023-02" in notes[1]
    (desk.folder / "marketday.toml").write_text('precedence = ["bank"]')
    with pytest.raises(IncompleteError, match="of 2023-03"):
        desk.workspace.prices(real="2023-02")


@pytest.mark.slow
def test_ifpa_uses_real_prices_whenever_the_store_has_an_index(desk):
    months = [f"{2015 + n // 12}-{n % 12 + 1:02}" for n in range(63)]
    real = [50 + n * n % 11 for n in range(63)]
    index = [100 + max(n - 50, 0) * 5 for n in range(63)]
    rows = [*zip(months, real, index, strict=True)]
    desk.prices([f"{m}-15,North,Maize,kg,{price * level / 100}" for m, price, level in rows])
    desk.prices([f"{m}-15,Gulu,Maize,kg,{price}" for m, price, _ in rows[:-1]], "steady", "UGX")
    desk.index("|".join(["month,index", *(f"{m},{level}" for m, _, level in rows[:-1])]))
    notes, options = [], {"method": "ifpa", "normal": True}
    scores = desk.workspace.analyze.alerts(**options, note=notes.append).sort("currency")
    assert scores["date"].to_list() == [date(2020, 2, 1)] * 2
    assert scores["score"][0] == pytest.approx(scores["score"][1])
    assert scores["price"][0] == pytest.approx(real[61] * 1.55)
    assert any("uses real prices" in note and "no index: 2020-03." in note for note in notes)
    assert any("nominal prices for UGX" in note for note in notes)
    assert not incomplete(notes)
    assert not any("If its base changed" in note for note in notes)
    rebased = desk.workspace.analyze.alerts(**options, real="2015-01", note=notes.append)
    assert rebased["score"].to_list() == [pytest.approx(scores["score"][0])]
    desk.index("month,index|2020-03,100")
    desk.workspace.analyze.alerts(**options, note=notes.append)
    assert any("from 155 in 2020-02 to 100 in 2020-03" in note for note in notes)
