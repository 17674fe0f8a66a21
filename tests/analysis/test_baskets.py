import json
import random
import tomllib
from datetime import date, timedelta
from statistics import fmean

import pytest

from marketday import IncompleteError, UsageError, Workspace
from marketday.analysis import TooLittleHistory

SALAD = "[baskets.salad]\nitems = { tomato = 2, cucumber = 1 }\n"
MONDAYS = ("2024-01-01", "2024-01-08", "2024-01-15", "2024-01-22")


def weekly(builder, product, prices, **other):
    for monday, price in zip(MONDAYS, prices, strict=False):
        builder.quote(product, monday, price, **other)
    return builder


def costs(analyst, *columns, name="salad", by="week", **options):
    notes = []
    rows = analyst.basket(name, by, note=notes.append, **options).select(columns)
    return rows.rows() if len(columns) > 1 else rows.to_series().to_list(), " ".join(notes)


def test_item_is_the_mean_in_each_market_and_then_of_the_markets(builder):
    builder.configure(SALAD).daily("Tomato", [2, 4, 6]).daily("番茄", [8], spec="large")
    builder.daily("西红柿", [5], market="South", unit="500 g").daily("Cucumber", [3])
    assert costs(builder.publish(), "cost", "per_kg")[0] == [(19, pytest.approx(19 / 3))]


def test_market_or_variety_that_joins_or_leaves_is_no_change(builder):
    weekly(weekly(builder.configure(SALAD), "Tomato", [4, 4, 4, 4]), "Cucumber", [2, 2, 2, 2])
    weekly(builder, "Tomato", [None, 10, None], market="South")
    weekly(builder, "Tomato", [None, None, None, 20], spec="organic")
    found, notes = costs(builder.publish(), "cost", "change")
    assert found == [(10, None), (16, 0), (10, 0), (26, 0)]
    assert "for 2024-01-22 leaves out the products or specs of tomato" in notes


def test_cost_does_not_depend_on_how_often_each_variety_is_quoted(builder):
    builder.configure("[baskets.salad]\nitems = { tomato = 1 }").daily("Tomato", [2] * 7 + [3] * 7)
    builder.daily("Tomato", [10] + [None] * 6 + [8] * 7, spec="small")
    found, _ = costs(builder.publish(), "cost", "change")
    assert found == [(6, None), (5.5, pytest.approx(5.5 / 6 - 1))]


def test_held_back_days_are_named(builder):
    weekly(weekly(builder.configure(SALAD), "Tomato", [4, 4]), "Cucumber", [2, 2])
    analyst = builder.publish()
    assert "held back" not in costs(analyst, "cost")[1]
    builder.hold_back("2024-01-03", "2024-01-04")
    assert "are missing: mine, 2024-01-03 to 2024-01-04" in costs(analyst, "cost")[1]
    with pytest.raises(IncompleteError, match="held back"):
        analyst.basket("salad", "week")
    assert "held back" not in costs(analyst, "cost", start=MONDAYS[1])[1]


def test_variety_that_replaces_another_is_compared_with_a_note(builder):
    weekly(weekly(builder.configure(SALAD), "Tomato", [4], spec="box"), "Cucumber", [2, 2])
    found, notes = costs(weekly(builder, "Tomato", [None, 5], spec="bag").publish(), "change")
    assert found == [None, 0.2]
    assert "compares different products or specs for tomato" in notes


def test_period_that_lacks_an_item_has_no_cost_and_an_empty_one_is_skipped(builder):
    weekly(builder.configure(SALAD), "Tomato", [4, 5, None, 6])
    found, notes = costs(
        weekly(builder, "Cucumber", [2, None, None, 2]).publish(),
        "period",
        "cost",
        "change",
        "missing",
    )
    assert [(str(period), *rest) for period, *rest in found] == [
        ("2024-01-01", 10, None, []),
        ("2024-01-08", None, 0.25, ["cucumber"]),
        ("2024-01-22", 14, None, []),
    ]
    assert "no cost for 2024-01-08: there is no price for cucumber" in notes


def test_fill_uses_a_recent_price_only_and_shows_it(builder):
    weekly(builder.configure(SALAD + 'fill = "7d"'), "Tomato", [4, 5, 5])
    analyst = weekly(builder, "Cucumber", [2]).publish()
    found, notes = costs(analyst, "cost", "change", "filled", "missing")
    assert found == [(10, None, [], []), (12, 0.25, ["cucumber"], []), (None, 0, [], ["cucumber"])]
    assert "uses an earlier price for cucumber" in notes
    items, _ = costs(analyst, "item", "price", "filled_from", items=True, start=MONDAYS[1])
    assert items[1] == ("cucumber", 2, date(2024, 1, 1))


def test_day_is_compared_with_the_previous_day_that_has_prices(builder):
    builder.configure(SALAD).daily("Tomato", [4, None, None, 5]).daily(
        "Cucumber", [2, None, None, 2]
    )
    assert costs(builder.publish(), "change", by="day")[0] == [None, 0.2]


def test_week_can_start_on_any_weekday(builder):
    builder.configure(SALAD).daily("Tomato", [1, 1, 1, 1, 3, 3, 3]).daily("Cucumber", [1] * 7)
    found, _ = costs(builder.publish(), "period", "cost", week_start="Friday")
    assert found == [(date(2023, 12, 29), 3), (date(2024, 1, 5), 7)]


@pytest.mark.parametrize(
    ("item", "unit", "price", "cost"),
    [
        ('{ quantity = 1.5, unit = "litre" }', "500 ML", 2, 6),
        ('{ quantity = 2, unit = "升" }', "5 L bottle", 10, 4),
        ('{ quantity = 6, unit = "eggs" }', "dozen", 4, 2),
        ('{ quantity = 1, unit = "dozen" }', "tray of 30 eggs", 10, 4),
        ('{ quantity = 3, unit = "bunch" }', "Bunches", 2, 6),
        ('{ quantity = 3, unit = "斤" }', "kg", 4, 6),
        ("3", "90 KG", 180, 6),
    ],
)
def test_units_are_converted(builder, item, unit, price, cost):
    builder.configure(f"[baskets.salad]\nitems = {{ Thing = {item} }}")
    analyst = builder.daily("Thing", [price], unit=unit, currency="CNY").publish()
    assert costs(analyst, "cost")[0] == [pytest.approx(cost)]


def test_price_in_a_unit_that_cannot_be_converted_is_left_out_and_named(builder):
    builder.configure(SALAD).daily("Tomato", [4]).daily("Tomato", [50], unit="box")
    found, notes = costs(builder.daily("Cucumber", [1], unit="piece").publish(), "missing")
    assert found == [["cucumber"]]
    assert "tomato is counted by kg, so its prices by box are left out" in notes


def test_basket_with_an_item_that_has_no_weight_has_no_price_per_kg(builder):
    builder.configure('[baskets.salad]\nitems = { tomato = 1, egg = {quantity = 2, unit = "个"} }')
    builder.daily("Tomato", [4]).daily("Eggs", [1], unit="piece")
    assert costs(builder.publish(), "cost", "per_kg")[0] == [(6, None)]


@pytest.mark.parametrize(
    ("items", "cost"),
    [
        ("maize = 1", 4),
        ('"Maize (white)" = 1', 6),
        ("maize = { quantity = 1, exact = true }", 3),
        ('maize = { quantity = 1, spec = "DRY" }', 4),
    ],
)
def test_id_means_the_commodity_and_a_stored_name_means_that_product(builder, items, cost):
    builder.configure(f"[baskets.salad]\nitems = {{ {items} }}").daily("Maize (white)", [6])
    builder.daily("Maize", [2]).daily("Maize", [4], spec="dry")
    assert costs(builder.publish(), "cost")[0] == [cost]


@pytest.mark.slow
def test_trades_and_currencies_are_never_added_up(builder):
    builder.configure(SALAD).daily("Tomato", [4]).daily("Cucumber", [2])
    found, notes = costs(
        builder.daily("Tomato", [900], currency="KES", market="B").publish(), "cost"
    )
    assert found == [10]
    assert "uses wholesale prices in EUR" in notes

    builder.daily("Tomato", [8], spec="retail").daily("Cucumber", [4], spec="retail")
    with pytest.raises(UsageError, match=r"retail prices in EUR, wholesale prices in EUR.*`trade`"):
        costs(builder.publish("shops"), "cost")
    assert costs(builder.configure(SALAD + 'trade = "retail"').workspace.analyze, "cost")[0] == [20]


def test_basket_keeps_to_its_markets(builder):
    builder.configure(SALAD + 'markets = ["Old"]\n[markets]\nOld = "North"')
    analyst = (
        builder.daily("Tomato", [4])
        .daily("Cucumber", [2])
        .daily("Tomato", [9], market="B")
        .publish()
    )
    assert costs(analyst, "cost")[0] == [10]
    with pytest.raises(UsageError, match='"B" is not among the markets'):
        costs(analyst, "cost", market="B")
    with pytest.raises(UsageError, match=r'"Nort".*Did you mean "North"'):
        costs(builder.configure(SALAD + 'markets = "Nort"').workspace.analyze, "cost")


def test_misspelt_item_gets_the_nearest_names(builder):
    builder.configure("[baskets.salad]\nitems = { tomato = 1, Cucumbre = 1 }")
    analyst = builder.daily("Tomato", [4]).daily("Cucumber", [2]).publish()
    assert 'Did you mean "Cucumber"' in costs(analyst, "cost")[1]
    with pytest.raises(UsageError, match=r'no \[baskets.salat\]. Did you mean "salad"'):
        analyst.basket("salat")
    with pytest.raises(TooLittleHistory, match="no prices on or after 2025"):
        analyst.basket("salad", start="2025-01-01")


@pytest.mark.parametrize(
    ("items", "complaint"),
    [
        ("{ tomato = 0 }", "greater than"),
        ("{ tomato = true }", "valid number"),
        ("{ tomato = nan }", "tomato.quantity"),
        ('{ tomato = "2 kg" }', "write kilograms as a number"),
        ("{ tomato = { amount = 2 } }", 'unknown key "amount"'),
        ('{ tomato = 1 }\nfill = "1m"', 'a number of days, such as "30d"'),
        ("{}", "at least 1 item"),
        ("{ tomato = 1, 黄瓜 = 1 }", "A key such as 黄瓜 needs quotes"),
    ],
)
def test_bad_basket_is_refused_with_the_cause(builder, items, complaint):
    builder.configure(f"[baskets.salad]\nitems = {items}")
    with pytest.raises(UsageError, match=complaint):
        Workspace(folder=builder.folder)


def test_costs_equal_a_plain_calculation(builder):
    generator, quoted = random.Random(7), {}
    quantities = {"tomato": 2, "cucumber": 1}
    for n in range(0, 420, 3):
        day = date(2023, 1, 2) + timedelta(n)
        for key in ((item, market) for item in quantities for market in "ABC"):
            if generator.random() < 0.4:
                builder.quote(key[0], day, price := generator.randint(30, 60) / 10, market=key[1])
                quoted.setdefault(day - timedelta(day.weekday()), {}).setdefault(key, []).append(
                    price
                )

    def cost(week, keys):
        means = {
            item: [fmean(quoted[week][k]) for k in keys if k[0] == item] for item in quantities
        }
        return sum(quantities[item] * fmean(own) for item, own in means.items() if own)

    def change(week, back):
        base = week - timedelta(weeks=back)
        common = quoted[week].keys() & quoted.get(base, {}).keys()
        return cost(week, common) / cost(base, common) - 1 if common else None

    rows, _ = costs(builder.configure(SALAD).publish(), "period", "cost", "change", "year_change")
    assert [row[0] for row in rows] == sorted(quoted)
    for week, *figures in rows:
        whole = cost(week, quoted[week]) if len({k[0] for k in quoted[week]}) == 2 else None
        assert figures == pytest.approx([whole, change(week, 1), change(week, 52)], abs=1e-8)


@pytest.mark.slow
def test_command_exits_with_3_if_a_period_lacks_an_item(builder, run, monkeypatch):
    weekly(weekly(builder.configure(SALAD), "Tomato", [4, 5]), "Cucumber", [None, 2]).publish()
    monkeypatch.chdir(builder.folder)
    command = ("analyze", "basket", "salad", "--by", "week", "--store", builder.store.url)
    assert json.loads(run(*command, "--json", status=3).out.splitlines()[0])["missing"] == [
        "cucumber"
    ]
    assert "12.00" in run(*command, "--from", MONDAYS[1]).out


@pytest.mark.slow
def test_proposed_basket_can_be_appended_to_the_settings(builder, run, monkeypatch):
    for product in ("Okra", "Potato", "Tomato"):
        weekly(builder, product, [2, 2, 2, 2])
    weekly(weekly(builder, "Onion", [2, 2, 2]), "Eggs", [1, 1, 1, 1], unit="piece").publish()
    monkeypatch.chdir(builder.configure(taken := SALAD.replace("salad", "staples")).folder)
    ran = run("analyze", "basket", "--store", builder.store.url)
    assert "[baskets.NAME]" in ran.err
    assert list(tomllib.loads(ran.out)["baskets"]["staples-2"]["items"]) == [
        "potato",
        "tomato",
        "okra",
    ]
    analyst = builder.configure(taken + ran.out).workspace.analyze
    assert costs(analyst, "cost", name="staples-2")[0] == [6] * 4
