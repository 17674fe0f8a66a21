"""What a crawl sets out to prove, and what it finds."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from marketday.messages import RecordRef
from marketday.schema import Proof


class RowSpan(NamedTuple):
    """A slice of one archived page's rows."""

    record: RecordRef
    start: int
    stop: int


@dataclass(frozen=True, slots=True)
class Proven:
    """Days that are whole: each has this many rows, and they all lie in these spans."""

    days: Mapping[date, int]
    spans: Sequence[RowSpan]
    proof: Proof
    at: datetime
    at_end: date | None = None
    """If the list rolls, this day and older ones may have lost rows off its end."""
    final: bool = False
    """The days are closed, whatever the clock says."""
    pinned: bool = False
    """A user has put this reading back in place of a later one."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    """Stored days that were not read, because the site still has as many rows for them."""

    days: Mapping[date, int]


@dataclass(frozen=True, slots=True)
class Missing:
    """Days that are held back: any from `first` to `last` that is not proven."""

    first: date
    last: date
    reason: str
    rows: int = 0
    """How many rows the site declares there, if that is known."""
    too_wide: bool = False
    """A list of fewer days might be had."""


@dataclass(frozen=True, slots=True)
class OrderVerdict:
    """The verdict on a declared order, after the whole list was read."""

    holds: bool


@dataclass(frozen=True, slots=True)
class Searched:
    """Every day that the site has in this range was found."""

    first: date
    last: date


Finding = Proven | Unchanged | Missing | OrderVerdict | Searched


def joined(reasons: Iterable[str]) -> str:
    named = list(dict.fromkeys(reasons))
    if len(named) > 3:
        named[2:-1] = [f"{len(named) - 3:,} more pages failed"]
    return "; ".join(named)


class TargetDays:
    """The days asked for, less those that need not be read while their count stands."""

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
        """The settled days of a range and their rows, oldest first."""
        return {day: self._rows[day] for day in _between(self._settled, first, last)}

    def again(self, first: date = date.min, last: date = date.max) -> list[date]:
        """The stored days of a range that must be read whatever their count."""
        return [day for day in _between(self._again, first, last) if day not in self._rows]

    def settle(self, days: Mapping[date, int]) -> None:
        for day in days.keys() - self._rows.keys():
            insort(self._settled, day)
        self._rows |= days


def _between(days: list[date], first: date, last: date) -> list[date]:
    return days[bisect_left(days, first) : bisect_right(days, last)]
