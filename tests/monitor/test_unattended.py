"""`update` complains when, and only when, something needs a person."""

import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.crawler.checkpoint import Recheck
from marketday.practice import Fault, generate
from marketday.store import Store
from tests.support.clock import at
from tests.support.harness import HTML, ONE_PAGE

FRIDAY = date(2025, 6, 27)
WEEKDAYS = 'calendar = { weekdays = ["mon", "tue", "wed", "thu", "fri"], holidays = ["06-30"] }\n'


def configure(more="", **definitions):
    for name, text in definitions.items():
        Path(f"{name}.toml").write_text(text, encoding="utf-8")
    sources = [f"{name}.toml" for name in definitions]
    Path("marketday.toml").write_text(f"sources = {sources}\nrate = 0\nretries = 0\n{more}")
    return Workspace()


def on(site, definition=HTML):
    return definition.replace("http://127.0.0.1", site.url)


@pytest.fixture
def small(serve):
    return serve(generate(days=5, last=FRIDAY, markets=1, products=3))


def kinds(workspace):
    return [alarm.kind for status in workspace.status(unknown=False) for alarm in status.alarms]


def test_broken_sources_harm_no_other(small, serve, run):
    stalled = serve(small.quotes)
    stalled.spoil(1, Fault.STALL, times=9)
    configure(
        good=on(small),
        typo="nonsense = [",
        keyless=on(small).replace(".html", ".html?key=${NO_SUCH_KEY}"),
        stalled='deadline = "1s"\n' + on(stalled),
    )
    with at(FRIDAY + timedelta(days=1)):
        said = run("update", "--quiet", status=3)
        lines = map(json.loads, run("status", "--check", "--json", status=3).out.splitlines())
    errors = {line["source"]: line["last_error"] for line in lines}
    assert errors["good"] is None and "not valid TOML" in errors["typo"]
    assert "NO_SUCH_KEY" in errors["keyless"] and "deadline, 1s" in errors["stalled"]
    assert said.out == "" and "good" not in said.err and "stalled: ALARM" in said.err
    assert Workspace().bulletin("good", FRIDAY)


@pytest.mark.slow
def test_backfill_goes_on_where_its_deadline_stopped_it(serve, webhook):
    site = serve(generate(days=60, last=FRIDAY, markets=2, products=10))
    site.spoil(45, Fault.STALL)
    workspace = configure('deadline = "5s"', mine=on(site))
    with at(FRIDAY + timedelta(days=1)):
        first = workspace.update()
        assert not first.reports[0].complete and first.reports[0].days_written
        assert first.alarms == {} and webhook.messages == []
        site.requests.clear()
        assert configure(mine=on(site)).update().reports[0].complete
    assert len(site.requests) < 40
    assert len(workspace.prices()) == len(site.quotes)


def test_source_that_is_being_written_is_left_alone(small, run):
    workspace = configure(busy=on(small), free=on(small))
    with Store(workspace.store).writing("busy", lambda: None):
        assert "busy: left alone" in run("update").err
    assert workspace.prices()["source"].unique().to_list() == ["free"]


def test_source_keeps_to_its_own_rate(small):
    small.quotes = generate(days=30, last=FRIDAY, markets=1, products=3)
    configure(mine="rate = 10\n" + on(small)).crawl()
    times = [request.at for request in small.requests[-4:]]
    assert times[-1] - times[0] > 0.2


def test_weekend_and_holiday_raise_nothing_but_a_frozen_site_does(small, webhook, run):
    workspace = configure(mine=f"closes = 17:00:00\n{WEEKDAYS}{on(small)}")
    for day in ("2025-06-27", "2025-06-30", "2025-07-01"):
        with at(day):
            assert run("update", "--check", "--quiet") == (0, "", "")
    for day in ("2025-07-02", "2025-07-03"):
        with at(day):
            assert "2025-07-01 has no prices" in run("update", "--check", status=3).err
    with at("2025-07-03"):
        workspace.accept("mine", "2025-07-01", end="2025-07-02", reason="floods")
        run("status", "--check")
    assert webhook.states == [("mine", "bad"), ("mine", "recovered")]


def test_date_from_the_future_does_not_put_the_alarm_to_sleep(small):
    small.quotes.insert(0, small.quotes[0]._replace(date="2052-06-27"))
    workspace = configure(mine=on(small))
    with at("2025-06-28"):
        workspace.crawl()
    with at("2025-07-10"):
        assert kinds(workspace) == ["overdue"]


def test_day_missed_on_a_site_without_history_is_a_gap(small):
    workspace = configure(mine=f"closes = 17:00:00\n{WEEKDAYS}{on(small, ONE_PAGE)}")
    week = small.quotes
    for day in ("2025-06-25", "2025-06-27"):
        small.quotes = [quote for quote in week if quote.date == day]
        with at(day):
            alarms = workspace.update().alarms
    assert "2025-06-26" in alarms["mine"][0].message
    assert workspace.coverage("mine")["state"].to_list() == ["proven", "never_crawled", "proven"]


def test_message_that_fails_is_sent_by_the_next_run(small, webhook, run):
    configure(mine=on(small).replace("table#prices", "table#gone"))
    webhook.status = 500
    said = run("update", status=1).err
    assert "answers HTTP 500" in said and "s3cret" not in said
    webhook.status = 200
    run("update", status=3)
    run("status", "--check", status=3)
    assert webhook.states == [("mine", "bad")]


def test_check_of_nothing_does_not_pass(run):
    run("status", "--check", status=3)


@pytest.mark.parametrize("hours_apart", [1, 24, 100])
def test_every_day_is_rechecked_once_a_period_a_few_at_a_time(hours_apart):
    days = [FRIDAY - timedelta(days=n) for n in range(700)]
    period, step = timedelta(days=50), timedelta(hours=hours_apart)
    times = [datetime(2025, 7, 1, tzinfo=UTC) + n * step for n in range(period // step)]
    shares = [Recheck.after(t, t + step, period).due(days, all_at_once=False) for t in times]
    assert sorted(day for share in shares for day in share) == sorted(days)
    assert max(map(len, shares)) <= 700 * step / period + 21


def test_silent_edit_is_found_within_the_period(harness):
    Path("marketday.toml").write_text('recheck = "10h"')
    harness.workspace, quotes = Workspace(), harness.market.quotes
    for hour in range(12):
        with at("2025-07-01", hour):
            assert harness.crawl().complete
        quotes[400] = quotes[400]._replace(avg="7")
    assert harness.days() == harness.truth
