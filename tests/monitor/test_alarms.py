"""An alarm is raised when, and only when, a source needs a person's attention."""

import logging

import pytest

from tests.monitor.helpers import WEEKDAYS, configure, definition_for
from tests.support.clock import at
from tests.support.harness import ONE_PAGE


def alarm_kinds(workspace):
    return [alarm.kind for status in workspace.status(unknown=False) for alarm in status.alarms]


@pytest.mark.slow
def test_site_that_stops_publishing_is_overdue_but_not_on_closed_days(small_site, webhook, run):
    workspace = configure(mine=f"closes = 17:00:00\n{WEEKDAYS}{definition_for(small_site)}")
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


def test_date_in_the_future_does_not_suppress_the_alarm(small_site):
    small_site.quotes.insert(0, small_site.quotes[0]._replace(date="2052-06-27"))
    workspace = configure(mine=definition_for(small_site))
    with at("2025-06-28"):
        workspace.crawl()
    with at("2025-07-10"):
        assert alarm_kinds(workspace) == ["overdue"]


@pytest.mark.slow
def test_day_missed_on_a_site_without_history_is_a_gap(small_site):
    workspace = configure(
        mine=f"closes = 17:00:00\n{WEEKDAYS}{definition_for(small_site, ONE_PAGE)}"
    )
    week = small_site.quotes
    for day in ("2025-06-25", "2025-06-27"):
        small_site.quotes = [quote for quote in week if quote.date == day]
        with at(day):
            alarms = workspace.update().alarms
    assert "2025-06-26" in alarms["mine"][0].message
    assert workspace.coverage("mine")["state"].to_list() == ["proven", "never_crawled", "proven"]


def test_check_fails_if_there_are_no_sources(run):
    run("status", "--check", status=3)


def test_alarm_is_logged_with_its_source_and_kind(small_site, caplog):
    workspace = configure(mine=definition_for(small_site))
    with caplog.at_level(logging.INFO, "marketday.monitor"):
        workspace.update()
    (message,) = [r.getMessage() for r in caplog.records if r.name == "marketday.monitor.status"]
    assert message.startswith("mine: alarm (overdue): 2025-06-28 has no prices")
