"""Each crossing is sent once, with the figures of the analyses."""

import random
import subprocess
import sys
import threading
from datetime import date, timedelta
from itertools import groupby

import pytest

from marketday import UsageError, Workspace
from marketday.practice import Response
from marketday.store.renaming import rename

slow = pytest.mark.slow

ABOVE = 'above = 5\nunit = "kg"'


@pytest.fixture
def watch(shop, settings, channel):
    """Adds an alert. The function that it returns runs `notify`, and lists the new crossings."""

    def watch(rule=ABOVE):
        def news(*keys):
            start = len(robot.bodies)
            Workspace().notify()
            found = [[body.get(key) for key in keys or ["date"]] for body in robot.bodies[start:]]
            return [tuple(each) if keys[1:] else each[0] for each in found]

        news.robot = robot = channel("webhook", 'send = "alerts"')
        settings(f'[alerts.tomato]\nproduct = "tomato"\n{rule}')
        return news

    return watch


def test_first_run_sends_only_what_is_true_now(shop, watch):
    shop.daily("tomato", [6, 4, 6, 4, 6, 7]).daily("tomato", [6, 4, 4], market="South")
    shop.daily("tomato", [9], "2020-01-01", market="Closed").publish()
    news = watch()
    assert news("text") == [
        "marketday: tomato at North went above 5 EUR/kg on 2024-01-05: 6.00 EUR/kg. "
        "Latest, on 2024-01-06: 7.00 EUR/kg."
    ]
    assert news() == []


@slow
def test_each_crossing_is_sent_once_also_between_runs(shop, watch):
    shop.daily("tomato", [4, 5]).publish()
    news = watch(f"{ABOVE}\nbelow = 3")
    assert news() == []
    shop.daily("tomato", [6, 7, 4, 2, 6], "2024-01-03").publish()
    assert news("date", "event", "price") == [
        ("2024-01-03", "above", 6),
        ("2024-01-06", "below", 2),
        ("2024-01-07", "above", 6),
    ]
    shop.daily("tomato", [7] * 50, "2024-01-08").publish()
    assert news() == []
    shop.daily("tomato", [7] * 50, "2024-02-27").publish()
    assert news() == []


@slow
def test_crossing_while_the_channel_is_down_is_not_lost(shop, watch):
    shop.daily("tomato", [4, 6]).publish()
    news = watch()
    for first in (date(2024, 1, 3) + timedelta(40 * n) for n in range(3)):
        news.robot.replies.append(Response(status=403))
        assert news() == []
        shop.daily("tomato", [4] * 40, str(first)).publish()
    assert news() == ["2024-01-02"]


@slow
def test_changes_to_the_store_repeat_nothing(shop, watch):
    news = watch()
    shop.daily("tomato", [4, 6], market=None).publish(provisional=["2024-01-02"])
    assert news() == []
    shop.daily("tomato", [4, 6], market=None).publish()
    assert news() == ["2024-01-02"]
    shop.daily("tomato", [4, 6.5, 7], market=None).publish()
    assert news() == []
    rename(shop.store, "mine", "ours")  # which is also the name of its market
    Workspace().compact(keep=0)
    assert news() == []
    shop.daily("tomato", [3.5], "2024-01-04", market=None, unit="500 g").publish("ours")
    assert news() == []


@slow
def test_backfill_floods_nobody_but_a_late_day_counts(shop, watch):
    shop.daily("tomato", [6, 4] * 20, "2020-01-01").publish()
    news = watch()
    assert news() == []
    shop.daily("tomato", [6, 4] * 200, "2020-02-10").publish()
    assert news() == []
    shop.daily("tomato", [6, 4] * 20, "2019-01-01").publish()
    shop.daily("tomato", [6, 4] * 200, "2020-02-10", market="South").publish("other")
    shop.daily("tomato", [4, None, 4], "2021-03-16").publish()
    assert news() == []
    shop.daily("tomato", [6], "2021-03-17").publish()
    assert news() == ["2021-03-17"]


@slow
def test_correction_that_crosses_is_sent(shop, watch):
    shop.daily("tomato", [4, 4]).publish()
    news = watch()
    assert news() == []
    shop.daily("tomato", [6], "2024-01-02").publish()
    assert news() == ["2024-01-02"]


@slow
@pytest.mark.parametrize("typed", [4, 6])
@pytest.mark.parametrize("mistyped", ["2024-04-20", "2024-12-03"])
def test_alerts_go_on_after_a_mistyped_date_is_withdrawn(shop, watch, mistyped, typed):
    shop.daily("tomato", [4, 6], "2024-03-10").publish()
    news = watch()
    assert news() == ["2024-03-11"]
    shop.quote("tomato", mistyped, typed).publish()
    news()
    shop.workspace.withdraw("mine", mistyped)
    assert news() == []
    shop.daily("tomato", [4, 7, 4], "2024-03-12").publish()
    assert news() == ["2024-03-13"]


@slow
@pytest.mark.parametrize("rule", [ABOVE, 'rise = 10\nover = "week"'])
def test_withdrawn_crossing_hides_no_other_and_returns_unannounced(shop, watch, rule):
    shop.daily("tomato", [4] * 8 + [9]).publish()
    news, workspace = watch(rule), shop.workspace
    assert news() == ["2024-01-09"]
    workspace.withdraw("mine", "2024-01-09")
    assert news() == []
    shop.quote("tomato", "2024-01-09", 9).publish()
    assert news() == []
    workspace.withdraw("mine", "2024-01-01", end="2024-01-09")
    assert news("kind") == ["problem"]
    shop.daily("tomato", [4] * 8 + [9]).publish()
    assert news() == []
    workspace.withdraw("mine", "2024-01-09")
    assert news() == []
    shop.quote("tomato", "2024-01-10", 7).publish()
    assert news() == ["2024-01-10"]


@slow
def test_history_stays_unsent_through_a_withdrawal_and_its_restoration(shop, watch):
    shop.daily("tomato", [6, 4] * 45).publish()
    news = watch()
    assert news() == []
    shop.workspace.withdraw("mine", "2024-02-10", end="2024-03-30")
    assert news() == []
    shop.daily("tomato", [6, 4] * 25, "2024-02-10").publish()
    assert news() == []


@slow
def test_late_day_counts_after_the_first_run_but_a_backfill_does_not(shop, watch):
    shop.daily("tomato", [4, None, 4], "2024-04-10").publish()
    news = watch()
    assert news() == []
    shop.daily("tomato", [6, 4] * 50).quote("tomato", "2024-04-11", 7).publish()
    assert (news(), news()) == (["2024-04-11"], [])


@slow
@pytest.mark.parametrize("seed", range(2))
def test_alerts_follow_a_model_of_the_store(shop, watch, seed):
    """A run of days above the threshold is due if no alert has covered any of its days."""
    chance, days = random.Random(seed), [f"2024-01-{n:02}" for n in range(2, 10)]
    prices, covered = {}, set()
    shop.daily("tomato", [4]).publish()
    news = watch()
    assert news() == []
    for _ in range(30):
        if (day := chance.choice(days)) in prices and chance.random() < 0.4:
            shop.workspace.withdraw("mine", day)
            del prices[day]
        else:
            prices[day] = chance.choice([4, 6])
            shop.quote("tomato", day, prices[day]).publish()
        if chance.random() < 0.7:
            runs = [list(run) for price, run in groupby(sorted(prices), prices.get) if price > 5]
            assert news() == [run[0] for run in runs if covered.isdisjoint(run)]
            covered.update(*runs)
    assert covered


@pytest.mark.parametrize("rule", [ABOVE, "rise = 10\nfall = 10"])
def test_typing_error_or_mistyped_year_raises_no_alert(shop, watch, rule):
    shop.daily("tomato", [4, 4, 40]).quote("tomato", "2999-01-01", 9).publish()
    assert watch(rule)() == []


def test_threshold_is_converted_to_the_unit_of_the_prices(shop, settings, channel):
    for market, price in (("甲", 2.6), ("乙", 2.5)):
        shop.daily("西红柿", [price], market=market, unit="元/斤", currency="CNY")
    shop.daily("西红柿", [80], market="丙", unit="箱", currency="CNY").publish()
    settings(f'language = "zh"\n[alerts.tomato]\nproduct = "tomato"\n{ABOVE}')
    robot = channel()
    Workspace().notify()
    assert robot.texts == [
        "[marketday] 价格提醒：tomato\n"
        "甲的西红柿 2024-01-01 的价格为 2.60 元/斤 = 5.20 元/公斤，高于 5 元/公斤。"
    ]


@slow
@pytest.mark.parametrize(
    ("over", "days"),
    [("day", ["09", "10"]), ("week", ["09"]), ("3d", ["09"])],
)
def test_change_is_that_of_the_movers(shop, watch, over, days):
    shop.daily("tomato", [2] * 8).publish()
    news = watch(f'rise = 10\nover = "{over}"')
    assert news() == []
    analyst = shop.daily("tomato", [2.2, 3, 3], "2024-01-09").publish()
    found = news("date", "change")
    assert [day[-2:] for day, _ in found] == days
    if over != "3d":
        assert [(d, analyst.movers(over, end=d)["change"].item()) for d, _ in found] == found


@pytest.mark.parametrize(
    ("rule", "prices", "text"),
    [
        (ABOVE, [5.001], "above 5 EUR/kg on 2024-01-01: 5.001 EUR/kg."),
        ('below = 5\nunit = "kg"', [4.9996], ": 4.9996 EUR/kg."),
        ("rise = 0.1", [3, 3.004], "to 3.004 EUR/kg on 2024-01-02, from 3.00 on"),
    ],
)
def test_price_has_the_decimals_that_show_the_crossing(shop, watch, rule, prices, text):
    shop.daily("tomato", prices).publish()
    assert text in watch(rule)("text")[0]


def test_chinese_alert_has_the_names_of_the_reports(shop, settings, watch):
    shop.daily("tomato", [6], market="甲", currency="CNY").publish()
    settings('language = "zh"')
    (text,) = watch()("text")
    assert text.startswith("marketday: 甲的番茄") and text.endswith(
        "6.00 元/公斤，高于 5 元/公斤。"
    )


@slow
@pytest.mark.parametrize(
    ("rule", "south", "warning"),
    [
        ("rise = 10", {"2023-12-02": "kg", "2024-01-02": "kg"}, 'over = "day"'),
        ('rise = 10\nover = "year"', {"2024-01-02": "kg"}, 'over = "year"'),
        (ABOVE, {"2024-01-01": "kg", "2024-01-02": "box"}, "box cannot be converted to kg"),
        (f'{ABOVE}\nmarket = ["North", "South"]', {}, "no price that it selects at South"),
        (ABOVE, {"2024-01-01": "box", "2024-01-02": "kg"}, None),
        (ABOVE, {"2020-01-01": "box"}, None),
        ("rise = 10", {"2024-01-02": "kg"}, None),
    ],
)
def test_series_that_cannot_raise_the_alert_is_a_warning(shop, watch, run, rule, south, warning):
    for day, unit in south.items():
        weight = {"price_per_kg": None} if unit == "box" else {}
        shop.quote("tomato", day, 4, market="South", unit=unit, **weight)
    shop.daily("tomato", [4, 4]).daily("pork", [9], market="South").publish()
    watch(rule)
    printed, warnings = run("notify").err, []
    assert Workspace()._parts.notifier().check_alerts(warnings.append) == []
    if warning:
        assert "South" in warnings[0] and warning in warnings[0] and warnings[0] in printed
    else:
        assert (printed, warnings) == ("", [])


@slow
@pytest.mark.parametrize(
    ("names", "lacking"),
    [
        ('market = ["North", "South"]', "South"),
        ('source = ["mine", "other"]', "other"),
        ('source = ["mine", "mistyped"]', "mistyped"),
    ],
)
def test_name_that_matches_nothing_stops_no_other(shop, watch, run, names, lacking):
    shop.daily("tomato", [4], market="South").publish("other")
    shop.daily("tomato", [4, 6]).publish()
    shop.workspace.remove("other")
    news = watch(f"{ABOVE}\n{names}")
    assert (news("kind"), news()) == (["problem", "price"], [])
    error = run("notify", status=1).err
    assert "is checked only in part" in error and lacking in error


def test_fall_is_worded_with_both_prices(shop, watch):
    shop.daily("tomato", [4, None, 3]).publish()
    assert watch("fall = 25")("text") == [
        "marketday: tomato at North fell 25.0% to 3.00 EUR/kg on 2024-01-03, "
        "from 4.00 on 2024-01-01."
    ]


@slow
@pytest.mark.parametrize(
    ("other", "rule", "problem"),
    [
        ({}, f'{ABOVE}\nmarket = "Nort"', "North"),
        ({}, f'{ABOVE}\nspec = "large"', "has no final price"),
        ({}, f'{ABOVE}\ncurrency = "USD"', "currency is USD, but the prices have: EUR"),
        ({}, 'above = 5\nunit = "USD/kg"', "currency is USD"),
        ({}, 'above = 5\nunit = "元/斤"', "Set `currency`"),
        ({}, 'above = 5\nunit = "litre"', "cannot be converted"),
        ({"currency": "USD"}, ABOVE, "differ in currency (EUR, USD). Set `currency`"),
        ({"spec": "retail"}, ABOVE, "differ in trade"),
        ({}, "rise = 5", "too far apart"),
    ],
)
def test_alert_that_cannot_work_says_so(shop, watch, other, rule, problem):
    shop.monthly("tomato", [6, 7]).monthly("tomato", [6, 7], **other).publish()
    news = watch(rule)
    assert problem in Workspace()._parts.notifier().check_alerts()[0]
    assert (news("kind"), news()) == (["problem"], [])


def test_unknown_product_and_missing_channel_fail_the_command(shop, settings, channel, run):
    shop.daily("tomato", [4]).publish()
    channel("slack", 'send = "alarms"')
    settings(f'[alerts.a]\nproduct = "tomatto"\n{ABOVE}')
    assert "No channel gets [alerts.a]" in run("notify", status=1).err
    channel("wecom", 'send = "alerts.a"')
    error = run("notify", status=1).err
    assert '"tomato"' in error and "--product" not in error


@pytest.mark.parametrize(
    "rule",
    [
        "",
        "above = 5",
        f"{ABOVE}\nrise = 5",
        f"{ABOVE}\nbelow = 6",
        'rise = 5\nover = "0d"',
        "fall = -5",
    ],
)
def test_unclear_rule_is_refused(settings, rule):
    settings(f'[alerts.a]\nproduct = "tomato"\n{rule}')
    with pytest.raises(UsageError, match=r"alerts\.a"):
        Workspace()


@slow
def test_kill_loses_nothing_and_repeats_nothing_that_was_confirmed(shop, watch):
    shop.daily("tomato", [4]).publish()
    news, arrived = watch(), threading.Event()
    news()
    shop.daily("tomato", [6, 4, 6, 4], "2024-01-02").publish()
    robot, receive = news.robot, news.robot.handler

    def stall_the_second(request):
        if not robot.texts:
            return receive(request)
        arrived.set()
        return Response(delivery="stall")

    robot.handler = stall_the_second
    with subprocess.Popen([sys.executable, "-m", "marketday", "notify"]) as process:
        assert arrived.wait(120)
        process.kill()
    robot.handler = receive
    assert (robot.bodies[0]["date"], news()) == ("2024-01-02", ["2024-01-04"])


@slow
def test_real_crossing_is_sent_on_a_day_whose_wrong_price_was_withdrawn(shop, watch):
    shop.daily("tomato", [4, 4, 9, 9, 9]).publish()
    assert (news := watch())() == ["2024-01-03"]
    shop.workspace.withdraw("mine", "2024-01-03", end="2024-01-05")
    for day, price, expected in ((3, 4, []), (4, 4, []), (5, 8, ["2024-01-05"])):
        shop.quote("tomato", f"2024-01-0{day}", price).publish()
        assert news() == expected
