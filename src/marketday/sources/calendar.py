"""The days on which a source publishes."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, Literal, get_args

from dateutil.easter import easter
from pydantic import AfterValidator, Field

from marketday.config.durations import Duration
from marketday.config.toml import Section

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAYS = get_args(Weekday)
_DAY = timedelta(days=1)
_MAX_CLOSED_DAYS = 60


def _check_holiday(text: str) -> str:
    try:
        if not re.fullmatch(r"easter[+-]\d{1,2}", text):
            date.fromisoformat(text if len(text) > len("12-25") else f"2000-{text}")
    except ValueError:
        raise ValueError(f'write "{text}" as "12-25", "2001-12-31" or "easter-2"') from None
    return text


class Calendar(Section):
    weekdays: Annotated[tuple[Weekday, ...], Field(min_length=1)] = _WEEKDAYS
    holidays: tuple[Annotated[str, AfterValidator(_check_holiday)], ...] = ()
    grace: Duration = timedelta(hours=26)
    """How long an open day may be missing after its closing time. The default suits a daily run."""

    def is_open(self, day: date) -> bool:
        # The three ways to write a holiday: "2001-12-31", "12-31" and "easter-2".
        names = (str(day), str(day)[5:], f"easter{(day - easter(day.year)).days:+}")
        return _WEEKDAYS[day.weekday()] in self.weekdays and set(names).isdisjoint(self.holidays)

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
