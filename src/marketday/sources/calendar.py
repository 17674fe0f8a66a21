"""The days on which a source publishes."""

import re
from collections.abc import Iterator
from datetime import MAXYEAR, date, timedelta
from typing import Annotated

from dateutil.easter import easter
from pydantic import AfterValidator, Field

from marketday.config.durations import Duration
from marketday.config.toml import Section
from marketday.config.weekdays import WEEKDAYS, Weekday

_DAY = timedelta(days=1)
_MAX_CLOSED_DAYS = 60


def _normalize_holiday(text: str) -> str:
    """The spelling that `_holiday_names` uses. Any ISO 8601 form of a date is accepted."""
    if offset := re.fullmatch(r"easter([+-]\d{1,2})", text):
        return f"easter{int(offset[1]):+}"
    is_yearly = len(text) <= len("12-25")
    try:
        day = date.fromisoformat(f"2000-{text}" if is_yearly else text)
    except ValueError:
        raise ValueError(f'write "{text}" as "12-25", "2001-12-31" or "easter-2"') from None
    if not is_yearly:
        return str(day)
    return _week_date(day) if text.startswith("W") else str(day)[5:]


def _holiday_names(day: date) -> set[str]:
    """Each way to name a day: "2001-12-31", "12-31", "W01-1" and "easter-2"."""
    years = (day.year, min(day.year + 1, MAXYEAR))  # "easter-99" can be in the year before
    from_easter = (f"easter{(day - easter(year)).days:+}" for year in years)
    return {str(day), str(day)[5:], _week_date(day), *from_easter}


def _week_date(day: date) -> str:
    _, week, weekday = day.isocalendar()
    return f"W{week:02}-{weekday}"


class Calendar(Section):
    weekdays: Annotated[tuple[Weekday, ...], Field(min_length=1)] = WEEKDAYS
    holidays: tuple[Annotated[str, AfterValidator(_normalize_holiday)], ...] = ()
    grace: Duration = timedelta(hours=26)
    """How long an open day may be missing after its closing time. The default suits a daily run."""

    def is_open(self, day: date) -> bool:
        is_holiday = self.holidays and not _holiday_names(day).isdisjoint(self.holidays)
        return WEEKDAYS[day.weekday()] in self.weekdays and not is_holiday

    def closed_after(self, day: date) -> Iterator[date]:
        """The closed days between this one and the next open one."""
        for _ in range(_MAX_CLOSED_DAYS):
            if self.is_open(day := day + _DAY):
                return
            yield day

    def last_open(self, day: date) -> date:
        """The latest open day on or before `day`."""
        earlier = (day - n * _DAY for n in range(_MAX_CLOSED_DAYS))
        return next(filter(self.is_open, earlier), day)

    def next_open(self, day: date) -> date:
        """The first open day after `day`."""
        return max(self.closed_after(day), default=day) + _DAY


UNSTATED = Calendar.model_construct(grace=timedelta(days=7))
"""For a source without `[calendar]`. The grace covers a weekend with holidays on both sides."""
