"""A weekly or monthly source has no gaps between its dates, but a missing date is a gap."""

from datetime import date, timedelta
from itertools import pairwise

import pytest
from dateutil import rrule

from marketday.monitor.schedule import infer_schedule

DAY = timedelta(days=1)


def every(frequency, count, start="2023-01-02", **more):
    start = date.fromisoformat(start)
    return [at.date() for at in rrule.rrule(frequency, start, count=count, **more)]


MONDAYS = every(rrule.WEEKLY, 20)
WORKDAYS = range(5)
REGULAR = {
    "weekly": MONDAYS,
    "monday holidays": [day + DAY * (n in (3, 4, 9)) for n, day in enumerate(MONDAYS)],
    "fortnightly": MONDAYS[::2],
    "twice a month": every(rrule.MONTHLY, 20, bymonthday=(1, 15)),
    "the 15th": every(rrule.MONTHLY, 14, bymonthday=15),
    "month ends": every(rrule.MONTHLY, 14, bymonthday=-1),
    "last working day": every(rrule.MONTHLY, 14, byweekday=WORKDAYS, bysetpos=-1),
    "first monday": every(rrule.MONTHLY, 14, byweekday=rrule.MO(1)),
    "dekads": every(rrule.MONTHLY, 24, bymonthday=(1, 11, 21)),
    "ends of dekads": every(rrule.MONTHLY, 24, bymonthday=(10, 20, -1)),
    "two-monthly": every(rrule.MONTHLY, 12, interval=2),
    "half-yearly": every(rrule.MONTHLY, 12, interval=6),
    "quarterly": every(rrule.MONTHLY, 12, interval=3),
    "monthly, then weekly": every(rrule.MONTHLY, 12, "2022-01-15") + MONDAYS,
    "weekly, then monthly": MONDAYS + every(rrule.MONTHLY, 12, "2023-06-01"),
    "mondays and thursdays": every(rrule.WEEKLY, 30, byweekday=(0, 3)),
    "working days": every(rrule.DAILY, 40, byweekday=WORKDAYS),
}


def gaps(dates):
    schedule = infer_schedule(tuple(dates))
    return [
        (day, later)
        for day, later in pairwise(dates)
        if not all(schedule.expects_nothing(day + n * DAY) for n in range(1, (later - day).days))
    ]


@pytest.mark.parametrize("dates", REGULAR.values(), ids=REGULAR)
def test_only_a_missing_date_is_a_gap(dates):
    assert gaps(dates) == []
    for at in (1, 5, len(dates) - 2):
        assert gaps(dates[:at] + dates[at + 1 :]) == [(dates[at - 1], dates[at + 1])]


def test_several_missing_weeks_do_not_make_a_source_fortnightly():
    dates = [day for n, day in enumerate(MONDAYS) if n not in (6, 8, 10, 13)]
    assert len(gaps(dates)) == 4


def test_one_special_saturday_makes_no_gap_of_the_others():
    dates = sorted([*REGULAR["working days"], date(2023, 1, 7)])
    assert gaps(dates) == []
    dates.remove(date(2023, 2, 1))
    assert gaps(dates) == [(date(2023, 1, 31), date(2023, 2, 2))]


def test_weekday_that_was_added_lately_can_be_missing():
    lately = every(rrule.DAILY, 48, "2023-10-09", byweekday=range(6))
    lately.remove(date(2023, 11, 11))
    dates = every(rrule.DAILY, 200, byweekday=WORKDAYS) + lately
    assert gaps(dates)[-1] == (date(2023, 11, 10), date(2023, 11, 13))
    assert gaps(dates)[0][0] >= date(2023, 10, 1)


@pytest.mark.parametrize("name", ["dekads", "ends of dekads"])
def test_next_dekad_follows_the_length_of_the_month(name):
    dates = REGULAR[name]
    frequency = infer_schedule(tuple(dates)).frequency_at(dates[-1])
    assert [frequency.after(day) for day in dates[:-1]] == dates[1:]


def test_too_few_dates_show_no_schedule():
    assert len(gaps(MONDAYS[:2])) == 1
    assert gaps(MONDAYS[:3]) == []


def test_month_end_is_followed_by_the_next_month_end():
    schedule = infer_schedule(tuple(every(rrule.MONTHLY, 4, "2022-11-01", bymonthday=-1)))
    assert schedule.expects_nothing(date(2023, 3, 30))
    assert not schedule.expects_nothing(date(2023, 3, 31))
