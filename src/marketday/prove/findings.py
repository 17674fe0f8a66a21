"""The input of the proof (`TargetDays`) and its output (`Finding`)."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from marketday.days import Proof
from marketday.messages import RecordRef


class RowSpan(NamedTuple):
    """A slice of one archived page's rows."""

    record: RecordRef
    start: int
    stop: int


@dataclass(frozen=True, slots=True)
class Proven:
    """Complete days, with the row count of each. All their rows are within `spans`."""

    days: Mapping[date, int]
    spans: Sequence[RowSpan]
    proof: Proof
    at: datetime
    """When the site was read."""
    at_end: date | None = None
    """If the list rolls, this day and older ones may have lost rows at its end."""
    final: bool = False
    """The days are final, even if their closing time has not passed."""
    pinned: bool = False
    """A user has restored this version in place of a later one."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    """Stored days that were skipped, because the site's row count matches the store's."""

    days: Mapping[date, int]


@dataclass(frozen=True, slots=True)
class Missing:
    """Days that are held back: every day from `first` to `last` that is not proven."""

    first: date
    last: date
    reason: str
    rows: int = 0
    """How many rows the site declares for the range, if that is known."""
    too_wide: bool = False
    """Requesting a shorter range of days might succeed."""


@dataclass(frozen=True, slots=True)
class OtherDays(Missing):
    """The site answered with another date. `evidence/closed_days.py` decides what that means."""

    shown: date | None = None
    """The newest day that it showed."""


@dataclass(frozen=True, slots=True)
class OrderVerdict:
    """Whether the declared order is true. It is given after the whole list was read."""

    holds: bool


@dataclass(frozen=True, slots=True)
class Searched:
    """Every day that the site has in this range was found."""

    first: date
    last: date


Finding = Proven | Unchanged | Missing | OrderVerdict | Searched


def join_reasons(reasons: Iterable[str]) -> str:
    """One message for several failures. Of more than three, it gives the first two and the last."""
    distinct = list(dict.fromkeys(reasons))
    if len(distinct) > 3:
        distinct[2:-1] = [f"{len(distinct) - 3:,} more pages failed"]
    return "; ".join(distinct)


class TargetDays:
    """The days to prove, from `first` to `last`, and what the store already has of them.

    `settled` has the row count of each stored day that can be skipped if the site's count is the
    same. `again` has the stored days that must be read again even then.
    """

    def __init__(
        self,
        first: date = date.min,
        last: date = date.max,
        settled: Mapping[date, int] | None = None,
        again: Iterable[date] = (),
    ) -> None:
        self.first, self.last = first, last
        self._again = sorted(filter(self.__contains__, again))
        self._rows = {day: rows for day, rows in (settled or {}).items() if day in self}
        self._settled = sorted(self._rows)

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def within(self, first: date, last: date) -> "TargetDays":
        return TargetDays(first, last, self.settled(first, last), self.again(first, last))

    def settled(self, first: date = date.min, last: date = date.max) -> dict[date, int]:
        """The settled days of a range with their row counts, oldest first."""
        return {day: self._rows[day] for day in _between(self._settled, first, last)}

    def again(self, first: date = date.min, last: date = date.max) -> list[date]:
        """The stored days of a range that must be read again even if their count matches."""
        return [day for day in _between(self._again, first, last) if day not in self._rows]

    def settle(self, days: Mapping[date, int]) -> None:
        """Mark days as settled, so that a restarted attempt does not read them again."""
        for day in days.keys() - self._rows.keys():
            insort(self._settled, day)
        self._rows |= days


def _between(days: list[date], first: date, last: date) -> list[date]:
    return days[bisect_left(days, first) : bisect_right(days, last)]
