"""Divides a partly read, newest-first list into ranges of days, and plans what to read of each.

In a newest-first list, the rows of one day are adjacent. So wherever two adjacent rows have been
read and their days differ, there is a *day boundary*: all rows above it are newer than all rows
below it. The positions between two boundaries hold every row of a range of days, and no other row.
The distance between the boundaries is therefore the row count of those days, even if most of the
rows are unread.

This is what makes a later crawl cheap. If the count equals the store's, the range is skipped. If
not, reading near its middle finds another boundary, which splits it in two. Repeating that finds
one changed day, or the start of the requested days, in a logarithmic number of requests.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from marketday.prove.findings import TargetDays
from marketday.prove.page_map import Gap, PageMap, Segment


class DayRows(NamedTuple):
    """Adjacent rows that have been read, and that all have the same day."""

    start: int
    stop: int
    day: date


@dataclass(frozen=True, slots=True)
class DayRange:
    """The positions that hold every row of the days from `oldest` to `newest`, and no other row.

    If `oldest` or `newest` is outside the target days, it is only a bound: the range does not hold
    all rows of that day.
    """

    start: int
    stop: int
    newest: date
    oldest: date
    parts: Sequence[DayRows | Gap]

    @property
    def rows(self) -> int:
        return self.stop - self.start

    @property
    def gaps(self) -> list[Gap]:
        return [part for part in self.parts if isinstance(part, Gap)]

    def is_within(self, target: TargetDays) -> bool:
        return self.oldest in target and self.newest in target

    def matches_store(self, target: TargetDays) -> bool:
        """Whether the settled days account for all its rows, so that it can be skipped."""
        settled = target.settled(self.oldest, self.newest)
        return (
            self.is_within(target)
            and sum(settled.values()) == self.rows
            and all(part.day in settled for part in self.parts if isinstance(part, DayRows))
            and not target.again(self.oldest, self.newest)
        )


class ReadGoal(Enum):
    READ_ALL = auto()
    """All rows of the range are needed."""
    SPLIT = auto()
    """Only some of its days are needed, so a day boundary inside it must be found."""
    CONFIRM_BOUNDARIES = auto()
    """It has no unread rows, but the pages around it must confirm where it starts and ends."""


class ReadPlan(NamedTuple):
    goal: ReadGoal
    gaps: list[Gap]
    """The positions to read next. Empty if reading can do nothing more for the range."""


def split_at_day_boundaries(
    page_map: PageMap, target: TargetDays, start: int = 0
) -> Iterator[DayRange]:
    """The ranges that may hold target days, newest first. `start` must be a day boundary."""
    parts: list[DayRows | Gap] = []
    day_above = date.max

    def range_up_to(stop: int, day_below: date) -> DayRange:
        newest = parts[0].day if parts and isinstance(parts[0], DayRows) else day_above
        oldest = parts[-1].day if parts and isinstance(parts[-1], DayRows) else day_below
        return DayRange(start, stop, newest, oldest, parts)

    for part in _group_by_day(page_map, start):
        if isinstance(part, DayRows):
            if part.day > target.last:
                parts, start, day_above = [], part.stop, part.day
                continue
            if part.day < target.first:
                yield range_up_to(part.start, part.day)
                return
            if parts and isinstance(parts[-1], DayRows) and parts[-1].day != part.day:
                yield range_up_to(part.start, part.day)
                parts, start = [], part.start
        parts.append(part)
    yield range_up_to(page_map.total, date.min)


def plan_reads(
    day_range: DayRange, page_map: PageMap, target: TargetDays, *, use_stored_counts: bool
) -> ReadPlan:
    """What to read next of a range that does not match the store.

    With `use_stored_counts`, a split is tried where the store's counts predict a day boundary,
    instead of in the middle.
    """
    unread = [gap for gap in day_range.gaps if gap.reason is None]
    if not unread:
        above = _unread_beyond_boundary(page_map, day_range.start - 1, -1)
        below = _unread_beyond_boundary(page_map, day_range.stop, 1)
        return ReadPlan(ReadGoal.CONFIRM_BOUNDARIES, [gap for gap in (above, below) if gap])
    all_new = day_range.is_within(target) and not target.settled(day_range.oldest, day_range.newest)
    if all_new or day_range.newest == day_range.oldest:
        return ReadPlan(ReadGoal.READ_ALL, unread)
    predicted = [
        gap
        for position in _predicted_boundaries(day_range, target)
        for gap in page_map.unread(position - 1, position + 1)
    ]
    return ReadPlan(
        ReadGoal.SPLIT, predicted if use_stored_counts and predicted else _bisect(day_range)
    )


def _group_by_day(page_map: PageMap, start: int) -> Iterator[DayRows | Gap]:
    for part in page_map.parts(start):
        if isinstance(part, Gap):
            yield part
            continue
        position = max(part.start, start)
        for day, rows in groupby(part.days[position - part.start :]):
            stop = position + len(list(rows))
            yield DayRows(position, stop, day)
            position = stop


def _predicted_boundaries(day_range: DayRange, target: TargetDays) -> list[int]:
    """Where the settled days at each end of the range stop, if their counts have not changed."""
    again = target.again(day_range.oldest, day_range.newest)
    above = target.settled(max(again, default=day_range.oldest), day_range.newest)
    below = target.settled(day_range.oldest, min(again, default=day_range.newest))
    positions = (day_range.start + sum(above.values()), day_range.stop - sum(below.values()))
    return [position for position in positions if day_range.start < position < day_range.stop]


def _bisect(day_range: DayRange) -> list[Gap]:
    """The unread position nearest to the middle at which the day may change, if there is one."""
    middle = (day_range.start + day_range.stop) // 2
    candidates: list[int] = []
    since_last_rows: list[int] = []
    day = day_range.newest
    for part in [*day_range.parts, DayRows(day_range.stop, day_range.stop, day_range.oldest)]:
        if isinstance(part, DayRows):
            # Gaps between rows of the same day cannot hold a boundary.
            candidates += since_last_rows if part.day != day else []
            since_last_rows, day = [], part.day
        elif part.reason is None:
            since_last_rows.append(min(max(middle, part.start), part.stop - 1))
    nearest = sorted(candidates, key=lambda position: abs(position - middle))[:1]
    return [Gap(position, position + 1) for position in nearest]


def _unread_beyond_boundary(page_map: PageMap, position: int, step: int) -> Gap | None:
    """The next position to read outside a range, so that a wrong page cannot fake its boundary.

    `position` is the first one outside the range. `step` is -1 for upwards and 1 for downwards.

    A boundary inside a page is confirmed by reading the next page too. A boundary between two pages
    could be faked by any page of the neighbouring day, so all of that day is read.
    """
    part = page_map.part_at(position)
    if not isinstance(part, Segment):
        return None
    neighbouring_day = part.days[position - part.start]
    between_pages = position == (part.start if step > 0 else part.stop - 1)
    while True:
        part = page_map.part_at(part.stop if step > 0 else part.start - 1)
        if not isinstance(part, Segment):
            return part if part and part.reason is None else None
        if not between_pages or set(part.days) != {neighbouring_day}:
            return None
