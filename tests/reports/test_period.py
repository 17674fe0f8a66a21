from datetime import date, timedelta

import pytest

from marketday.reports.period import ReportPeriod

LATER = date(2030, 1, 1)


def days_until(last, weekdays=range(7)):
    days = (date.fromisoformat(last) - timedelta(n) for n in range(70, -1, -1))
    return [day for day in days if day.weekday() in weekdays]


@pytest.mark.parametrize(
    ("by", "days", "is_whole"),
    [
        ("week", days_until("2024-03-17"), True),
        ("week", days_until("2024-03-16"), False),
        ("week", days_until("2024-03-15", range(5)), True),
        ("week", days_until("2024-03-14", range(5)), False),
        ("week", days_until("2024-03-13", [2]), True),
        ("week", days_until("2024-03-13")[-3:], False),
        ("week", days_until("2024-03-15")[-5:], True),
        ("week", [*days_until("2023-11-30"), date(2024, 3, 4), date(2024, 3, 5)], False),
        ("month", [*days_until("2023-11-30"), date(2024, 2, 6), date(2024, 3, 6)], False),
        ("month", days_until("2024-03-29", range(5)), True),
        ("month", days_until("2024-03-20", [2]), False),
        ("month", days_until("2024-03-25")[:10] + days_until("2024-03-25")[-20:], False),
        ("month", [date(2023, month, 15) for month in (1, 2, 3)], True),
        ("month", [date(2023, 2, 1), date(2023, 2, 15), date(2023, 3, 1)], False),
    ],
)
def test_period_is_whole_when_its_markets_would_quote_no_more(by, days, is_whole):
    assert ReportPeriod.containing(days[-1], by, 0).is_whole(days, LATER) is is_whole


def test_period_that_has_not_ended_is_not_whole():
    days = days_until("2024-03-15", range(5))
    assert not ReportPeriod.containing(days[-1], "week", 0).is_whole(days, date(2024, 3, 16))


def test_same_week_of_earlier_years_stays_in_its_season():
    week = ReportPeriod.containing(date(2024, 3, 13), "week", 4)
    assert (week.first, week.last) == (date(2024, 3, 8), date(2024, 3, 14))
    assert week.years_before(1).first == date(2023, 3, 10)
    assert week.years_before(5).first == date(2019, 3, 8)
