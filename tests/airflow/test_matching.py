from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from marketday import UsageError
from marketday.airflow import MatchedDay, UnmatchedError
from marketday.airflow.matching import WaitingError, match_announced, match_asked
from marketday.airflow.run_params import DateRange, Partition, asked_in, covered_by
from marketday.airflow.watermarks import Watermarks

PRICES, RATES = "marketday://prices/a", "marketday://rates/b"
FIRST, SECOND, THIRD = (date(2025, 10, day) for day in (1, 2, 3))
HELD = {PRICES: {FIRST: 2, THIRD: 1}, RATES: {FIRST: 1, SECOND: 1, THIRD: 1}}


def matched(day, prices, rates):
    return MatchedDay(day, {PRICES: prices, RATES: rates})


def test_a_one_sided_correction_is_completed_with_the_same_date():
    days = match_announced({PRICES: {FIRST: 2}}, HELD, [], [matched(FIRST, 1, 1)])
    assert days == [matched(FIRST, 2, 1)]


def test_prices_of_one_day_are_never_joined_with_rates_of_the_next():
    held = {PRICES: {FIRST: 1}, RATES: {SECOND: 1}}
    with pytest.raises(WaitingError) as refusal:
        match_announced(held, held, [], [])
    assert f"{PRICES} has no 2025-10-02 (its last day is 2025-10-01)" in str(refusal.value)
    assert f"{RATES} has no 2025-10-01 (its last day is 2025-10-02)" in str(refusal.value)


def test_a_day_that_waits_does_not_hold_back_the_others():
    assert match_announced({RATES: HELD[RATES]}, HELD, [], []) == [
        matched(FIRST, 2, 1),
        matched(THIRD, 1, 1),
    ]


@pytest.mark.parametrize("version", [1, 2], ids=["late", "repeated"])
def test_an_event_for_what_was_handled_gives_no_days(version):
    assert match_announced({PRICES: {FIRST: version}}, HELD, [], [matched(FIRST, 2, 1)]) == []


def test_a_day_whose_event_was_lost_comes_with_the_next_run():
    days = match_announced({PRICES: {THIRD: 1}}, HELD, [FIRST], [])
    assert [day.partition for day in days] == [FIRST, THIRD]


def test_events_without_partitions_are_diagnosed():
    with pytest.raises(UnmatchedError, match=r"No event of this run names a day.*outlet_events"):
        match_announced({PRICES: {}}, HELD, [], [])


def test_a_version_that_the_log_lacks_is_refused():
    with pytest.raises(UnmatchedError, match=r"version 3 of 2025-10-01.*same store"):
        match_announced({PRICES: {FIRST: 3}}, HELD, [], [])


def test_a_run_that_names_no_day_never_gets_today():
    today = datetime.now(UTC).date()
    with pytest.raises(UnmatchedError, match="names no day"):
        match_asked(asked_in({"colour": "red", "partition": None}), {PRICES: {today: 1}})


def test_a_manual_run_may_pick_an_older_version():
    asked = asked_in({"partition": "2025-10-01", "versions": {PRICES: 1}})
    assert match_asked(asked, HELD) == [matched(FIRST, 1, 1)]


@pytest.mark.parametrize(
    ("asked", "error", "words"),
    [
        (Partition(SECOND), WaitingError, "prices/a has no 2025-10-02"),
        (Partition(FIRST, {RATES: 2}), UnmatchedError, "no version 2 of 2025-10-01"),
        (Partition(FIRST, {PRICES + "a": 1}), UsageError, "Did you mean"),
        (DateRange(SECOND, SECOND), WaitingError, "no day from 2025-10-02 to 2025-10-02"),
    ],
)
def test_asking_for_what_is_not_there_is_diagnosed(asked, error, words):
    with pytest.raises(error, match=words):
        match_asked(asked, HELD)


def test_a_span_passes_over_a_closed_market_but_not_over_a_missing_rate():
    span = asked_in({"from": "2025-10-01", "to": "2025-10-03"})
    assert match_asked(span, HELD) == [matched(FIRST, 2, 1), matched(THIRD, 1, 1)]
    with pytest.raises(WaitingError, match="rates/b has no 2025-10-03"):
        match_asked(span, HELD | {RATES: {FIRST: 1}})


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
def test_a_conf_that_is_not_understood_shows_the_right_form(conf):
    with pytest.raises(UsageError, match=r"Write .*2025-10-01"):
        asked_in(conf)


@pytest.mark.parametrize(
    ("hours", "span"),
    [
        (0, None),
        (1, DateRange(FIRST, FIRST)),
        (24, DateRange(FIRST, FIRST)),
        (72, DateRange(FIRST, THIRD)),
    ],
)
def test_an_interval_covers_dates_in_its_own_time_zone(hours, span):
    midnight = datetime(2025, 9, 30, 16, tzinfo=UTC)
    end = midnight + timedelta(hours=hours)
    assert covered_by(midnight, end, ZoneInfo("Asia/Shanghai")) == span


def test_days_count_as_handled_only_once_their_run_has_succeeded():
    days = [matched(FIRST, 2, 1)]
    kept = Watermarks.load(None, [RATES, PRICES], 7).trying("run", days).dump()
    ledger = Watermarks.load(kept, [PRICES, RATES], 9)
    assert (ledger.since, ledger.handled(), ledger.unfinished()) == (7, [], {FIRST})
    assert (ledger.succeeded().handled(), ledger.succeeded().unfinished()) == (days, set())


@pytest.mark.parametrize(("assets", "log_end"), [([PRICES], 9), ([PRICES, RATES], 3)])
def test_other_assets_or_a_shorter_log_start_a_new_ledger(assets, log_end):
    kept = (
        Watermarks.load(None, [PRICES, RATES], 7).trying("run", [matched(FIRST, 2, 1)]).succeeded()
    )
    assert Watermarks.load(kept.dump(), assets, log_end) == Watermarks(assets, log_end)
