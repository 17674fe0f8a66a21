"""Finds roughly how far back a site's prices go. Too early costs requests; too late loses days."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from marketday.infer_source.dates.empty_days import EMPTY_STATUSES
from marketday.infer_source.dates.query import DateProbe, DateQuery, Reply

_OLDEST = date(1990, 1, 1)
_WEEKS_BACK = (3, 9, 26, 52, 104, 209, 417, 835, 1670)
"""Whole years are among them, so that a seasonal market is asked in its season."""
_YEAR = timedelta(weeks=52)
_MAX_MISSES = 3
_FINE_STEPS = 5
_SAMPLED_DAYS = (0, 8, 14)
"""Days before a known weekday. One holiday, or one closed weekday, cannot hide all of them."""
_MAX_LISTS = 4


@dataclass(frozen=True, slots=True)
class History:
    probe: DateProbe
    lists: Sequence[DateQuery]
    """The query with the values of each list, such as each market."""
    longest: int | None
    """How many days one request may cover."""

    def earliest(self) -> tuple[date, str]:
        """A day before the site's first, and the reason for it."""
        known = self.probe.oldest_day
        has_rows = self._in_all_before if self._takes_any_range(known) else self._shortly_before
        hit, miss, has_gap = self._bracket(known, has_rows)
        narrowed = _year_before_first_season if has_gap else _last_miss
        miss = narrowed(hit, miss, has_rows)
        oldest = self.probe.oldest_day
        earliest = max(min(miss - timedelta(_SAMPLED_DAYS[-1]), oldest), _OLDEST)
        earliest = self._first_accepted(earliest, oldest)
        searched = min(reply.period[0] for reply in self.probe.replies.values())
        lists = f" in {_MAX_LISTS} of the lists" if len(self.lists) > _MAX_LISTS else ""
        return earliest, (
            f"The oldest prices found are from {oldest}, so a first crawl starts a little earlier, "
            f"on {earliest}. This is an estimate from samples{lists} back to {searched}. "
            "Change it if you know the site's first day."
        )

    def _bracket(self, known: date, has_rows: Callable[[date], bool]) -> tuple[date, date, bool]:
        """The oldest step back with rows, the step after it, and whether a later one had none."""
        steps = [max(known - timedelta(weeks=weeks), _OLDEST) for weeks in (0, *_WEEKS_BACK)]
        last_hit, has_gap = 0, False
        for index in range(1, len(steps)):
            if has_rows(steps[index]):
                last_hit, has_gap = index, has_gap or index > last_hit + 1
            elif index - last_hit >= _MAX_MISSES and (known - steps[index]).days > 366:
                break
        return steps[last_hit], [*steps, _OLDEST][last_hit + 1], has_gap

    def _takes_any_range(self, known: date) -> bool:
        """Whether rows from long before the end of a range are found, however long it is."""
        if not self.longest:
            return False
        # Not in `probe`, because the refusal of a range is no example of an empty day.
        return self.probe.changed().ask((_OLDEST, known)).is_hit

    def _in_all_before(self, day: date) -> bool:
        return any(_has_prices(self.probe.ask((_OLDEST, day), q)) for q in self._sampled_lists)

    def _shortly_before(self, day: date) -> bool:
        probe = self.probe
        if self.longest:
            periods = [(day - timedelta(self.longest - 1), day)]
        else:
            days = _SAMPLED_DAYS[: 2 if len(self.lists) > 1 else None]
            periods = [probe.query.period_of(day - timedelta(back)) for back in days]
        return any(_has_prices(probe.ask(p, q)) for p in periods for q in self._sampled_lists)

    @property
    def _sampled_lists(self) -> Sequence[DateQuery]:
        return self.lists[:_MAX_LISTS]

    def _first_accepted(self, earliest: date, oldest: date) -> date:
        """Some sites refuse a date before their first. A crawl would retry those days forever."""

        def is_accepted(days: int) -> bool:
            error = probe.ask_day(earliest + timedelta(days)).error
            return not (error and error.status and error.status not in EMPTY_STATUSES)

        probe = self.probe.changed()
        week = (oldest + timedelta(days) for days in range(7))
        # If closed days are refused too, a refusal does not show where the history starts.
        if is_accepted(0) or not all(is_accepted((day - earliest).days) for day in week):
            return earliest
        days = bisect_left(range((oldest - earliest).days), True, key=is_accepted)
        return earliest + timedelta(days)


def _last_miss(hit: date, miss: date, has_rows: Callable[[date], bool]) -> date:
    step = timedelta(weeks=max((hit - miss).days // 7 // _FINE_STEPS, 2))
    # From the old side, so that a gap in the history cannot end the search too soon.
    while miss + step < hit and not has_rows(miss + step):
        miss += step
    return miss


def _year_before_first_season(hit: date, miss: date, has_rows: Callable[[date], bool]) -> date:
    """Steps within a year could pass over a short season, so only whole years are tried."""
    years = (hit - _YEAR * count for count in range((hit - miss) // _YEAR, 0, -1))
    return next(filter(has_rows, years), hit) - _YEAR


def _has_prices(reply: Reply) -> bool:
    return reply.is_hit or reply.has_other_layout
