from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from marketday import UsageError
from marketday.airflow import MatchedDay, UnmatchedError
from marketday.airflow.matching import WaitingError, match_announced, match_requested
from marketday.airflow.run_params import (
    RequestedDay,
    RequestedRange,
    days_in_conf,
    days_in_interval,
)
from marketday.airflow.watermarks import Watermarks

PRICES, RATES = "marketday://prices/a", "marketday://rates/b"
FIRST, SECOND, THIRD = (date(2025, 10, day) for day in (1, 2, 3))
AVAILABLE = {PRICES: {FIRST: 2, THIRD: 1}, RATES: {FIRST: 1, SECOND: 1, THIRD: 1}}


def matched(day, prices, rates):
    return MatchedDay(day, {PRICES: prices, RATES: rates})


def test_a_one_sided_correction_is_completed_with_the_same_date():
    days = match_announced({PRICES: {FIRST: 2}}, AVAILABLE, [], [matched(FIRST, 1, 1)])
    assert days == [matched(FIRST, 2, 1)]


def test_prices_of_one_day_are_never_joined_with_rates_of_the_next():
    available = {PRICES: {FIRST: 1}, RATES: {SECOND: 1}}
    with pytest.raises(WaitingError) as raised:
        match_announced(available, available, [], [])
    assert f"{PRICES} has no 2025-10-02 (its last day is 2025-10-01)" in str(raised.value)
    assert f"{RATES} has no 2025-10-01 (its last day is 2025-10-02)" in str(raised.value)


def test_a_day_that_waits_does_not_hold_back_the_others():
    assert match_announced({RATES: AVAILABLE[RATES]}, AVAILABLE, [], []) == [
        matched(FIRST, 2, 1),
        matched(THIRD, 1, 1),
    ]


@pytest.mark.parametrize("version", [1, 2], ids=["late", "repeated"])
def test_an_event_for_what_was_handled_gives_no_days(version):
    assert match_announced({PRICES: {FIRST: version}}, AVAILABLE, [], [matched(FIRST, 2, 1)]) == []


def test_a_day_whose_event_was_lost_comes_with_the_next_run():
    days = match_announced({PRICES: {THIRD: 1}}, AVAILABLE, [FIRST], [])
    assert [day.partition for day in days] == [FIRST, THIRD]


def test_events_without_partitions_are_diagnosed():
    with pytest.raises(UnmatchedError, match=r"No event of this run names a day.*outlet_events"):
        match_announced({PRICES: {}}, AVAILABLE, [], [])


def test_a_version_that_the_log_lacks_is_refused():
    with pytest.raises(UnmatchedError, match=r"version 3 of 2025-10-01.*same store"):
        match_announced({PRICES: {FIRST: 3}}, AVAILABLE, [], [])


def test_a_run_that_names_no_day_never_gets_today():
    today = datetime.now(UTC).date()
    with pytest.raises(UnmatchedError, match="names no day"):
        match_requested(days_in_conf({"colour": "red", "partition": None}), {PRICES: {today: 1}})


def test_a_manual_run_may_pick_an_older_version():
    requested = days_in_conf({"partition": "2025-10-01", "versions": {PRICES: 1}})
    assert match_requested(requested, AVAILABLE) == [matched(FIRST, 1, 1)]


@pytest.mark.parametrize(
    ("requested", "error", "words"),
    [
        (RequestedDay(SECOND), WaitingError, "prices/a has no 2025-10-02"),
        (RequestedDay(FIRST, {RATES: 2}), UnmatchedError, "no version 2 of 2025-10-01"),
        (RequestedDay(FIRST, {PRICES + "a": 1}), UsageError, "Did you mean"),
        (RequestedRange(SECOND, SECOND), WaitingError, "no day from 2025-10-02 to 2025-10-02"),
    ],
)
def test_a_request_for_a_missing_day_or_version_is_explained(requested, error, words):
    with pytest.raises(error, match=words):
        match_requested(requested, AVAILABLE)


def test_a_range_skips_a_closed_market_but_not_a_missing_rate():
    span = days_in_conf({"from": "2025-10-01", "to": "2025-10-03"})
    assert match_requested(span, AVAILABLE) == [matched(FIRST, 2, 1), matched(THIRD, 1, 1)]
    with pytest.raises(WaitingError, match="rates/b has no 2025-10-03"):
        match_requested(span, AVAILABLE | {RATES: {FIRST: 1}})


@pytest.mark.parametrize(
    "conf",
    [
        {"partition": "today"},
        {"partition": 20251001},
        {"partition": "2025-10-01", "to": "2025-10-02"},
        {"partition": "2025-10-01", "versions": {PRICES: "1"}},
        {"from": "2025-10-01"},
        {"from": "2025-10-02", "to": "2025-10-01"},
        {"versions": {PRICES: 1}},
    ],
)
def test_an_invalid_conf_shows_the_right_form(conf):
    with pytest.raises(UsageError, match=r"Write .*2025-10-01"):
        days_in_conf(conf)


@pytest.mark.parametrize(
    ("hours", "span"),
    [
        (0, None),
        (1, RequestedRange(FIRST, FIRST)),
        (24, RequestedRange(FIRST, FIRST)),
        (72, RequestedRange(FIRST, THIRD)),
    ],
)
def test_an_interval_covers_dates_in_its_own_time_zone(hours, span):
    midnight = datetime(2025, 9, 30, 16, tzinfo=UTC)
    end = midnight + timedelta(hours=hours)
    assert days_in_interval(midnight, end, ZoneInfo("Asia/Shanghai")) == span


def test_days_count_as_handled_only_once_their_run_has_succeeded():
    days = [matched(FIRST, 2, 1)]
    saved = Watermarks.load(None, [RATES, PRICES], 7).with_attempt("run", days).dump()
    watermarks = Watermarks.load(saved, [PRICES, RATES], 9)
    assert (watermarks.since, watermarks.handled(), watermarks.unfinished()) == (7, [], {FIRST})
    assert (watermarks.with_success().handled(), watermarks.with_success().unfinished()) == (
        days,
        set(),
    )


@pytest.mark.parametrize(("assets", "log_end"), [([PRICES], 9), ([PRICES, RATES], 3)])
def test_other_assets_or_a_shorter_log_reset_the_watermarks(assets, log_end):
    saved = (
        Watermarks.load(None, [PRICES, RATES], 7)
        .with_attempt("run", [matched(FIRST, 2, 1)])
        .with_success()
    )
    assert Watermarks.load(saved.dump(), assets, log_end) == Watermarks(assets, log_end)


def test_the_stored_form_of_the_watermarks_does_not_change():
    stored = (
        '{"assets":["marketday://prices/a","marketday://rates/b"],"since":7,'
        '"done":{"2025-10-01":[2,1]},"last_run":"run","tried":{"2025-10-03":[1,1]}}'
    )
    watermarks = Watermarks.load(stored, [PRICES, RATES], 9)
    assert (watermarks.handled(), watermarks.unfinished()) == ([matched(FIRST, 2, 1)], {THIRD})
    assert watermarks.dump() == stored
