"""A newest-first list, cut wherever the day is seen to change; and what to read of each part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import NamedTuple

from marketday.prove.findings import TargetDays
from marketday.prove.page_map import Gap, PageMap, Segment


class Run(NamedTuple):
    """Rows seen side by side, all of one day."""

    start: int
    stop: int
    day: date


@dataclass(frozen=True, slots=True)
class DayRange:
    """Positions that hold every row of the days from `oldest` to `newest`, and no other.

    A stretch that reaches past the wanted days is the exception: it only lies between them.
    """

    start: int
    stop: int
    newest: date
    oldest: date
    parts: Sequence[Run | Gap]

    @property
    def rows(self) -> int:
        return self.stop - self.start

    @property
    def gaps(self) -> list[Gap]:
        return [part for part in self.parts if isinstance(part, Gap)]

    def lies_in(self, wanted: TargetDays) -> bool:
        return self.oldest in wanted and self.newest in wanted

    def is_settled(self, wanted: TargetDays) -> bool:
        """Whether the store accounts for these rows."""
        settled = wanted.settled(self.oldest, self.newest)
        return (
            self.lies_in(wanted)
            and sum(settled.values()) == self.rows
            and all(part.day in settled for part in self.parts if isinstance(part, Run))
            and not wanted.again(self.oldest, self.newest)
        )


def day_ranges(page_map: PageMap, wanted: TargetDays, start: int = 0) -> Iterator[DayRange]:
    """The stretches that may hold wanted days, from a position where a day is known to begin."""
    parts: list[Run | Gap] = []
    above = date.max

    def up_to(stop: int, below: date) -> DayRange:
        newest = parts[0].day if parts and isinstance(parts[0], Run) else above
        oldest = parts[-1].day if parts and isinstance(parts[-1], Run) else below
        return DayRange(start, stop, newest, oldest, parts)

    for part in _runs(page_map, start):
        if isinstance(part, Run):
            if part.day > wanted.last:
                parts, start, above = [], part.stop, part.day
                continue
            if part.day < wanted.first:
                yield up_to(part.start, part.day)
                return
            if parts and isinstance(parts[-1], Run) and parts[-1].day != part.day:
                yield up_to(part.start, part.day)
                parts, start = [], part.start
        parts.append(part)
    yield up_to(page_map.total, date.min)


def to_read(day_range: DayRange, page_map: PageMap, wanted: TargetDays, guess: bool) -> list[Gap]:
    """The positions that the stretch still needs. With `guess`, the store's counts lead the way."""
    unread = [gap for gap in day_range.gaps if gap.reason is None]
    if not unread:
        edges = (_margin(page_map, day_range.start - 1, -1), _margin(page_map, day_range.stop, 1))
        return [gap for gap in edges if gap]
    all_new = day_range.lies_in(wanted) and not wanted.settled(day_range.oldest, day_range.newest)
    if all_new or day_range.newest == day_range.oldest:
        return unread
    guessed = [
        gap for at in _expected_edges(day_range, wanted) for gap in page_map.unread(at - 1, at + 1)
    ]
    return guessed if guess and guessed else _bisect(day_range)


def _runs(page_map: PageMap, start: int) -> Iterator[Run | Gap]:
    for part in page_map.parts(start):
        if isinstance(part, Gap):
            yield part
            continue
        at = max(part.start, start)
        for day, rows in groupby(part.days[at - part.start :]):
            stop = at + len(list(rows))
            yield Run(at, stop, day)
            at = stop


def _expected_edges(day_range: DayRange, wanted: TargetDays) -> list[int]:
    """Where the settled days at either end of the stretch should give out."""
    again = wanted.again(day_range.oldest, day_range.newest)
    above = wanted.settled(max(again, default=day_range.oldest), day_range.newest)
    below = wanted.settled(day_range.oldest, min(again, default=day_range.newest))
    edges = (day_range.start + sum(above.values()), day_range.stop - sum(below.values()))
    return [at for at in edges if day_range.start < at < day_range.stop]


def _bisect(day_range: DayRange) -> list[Gap]:
    """The unread position nearest the middle at which the day may change."""
    middle = (day_range.start + day_range.stop) // 2
    candidates: list[int] = []
    since_last_run: list[int] = []
    day = day_range.newest
    for part in [*day_range.parts, Run(day_range.stop, day_range.stop, day_range.oldest)]:
        if isinstance(part, Run):
            candidates += since_last_run if part.day != day else []
            since_last_run, day = [], part.day
        elif part.reason is None:
            since_last_run.append(min(max(middle, part.start), part.stop - 1))
    nearest = sorted(candidates, key=lambda at: abs(at - middle))[:1]
    return [Gap(at, at + 1) for at in nearest]


def _margin(page_map: PageMap, position: int, step: int) -> Gap | None:
    """The next position to read outside a stretch, so that a wrong page cannot fake its edge.

    An edge inside a page is borne out by the page beyond. An edge between two pages could be faked
    by any page of the neighbouring day, so all of that day is read.
    """
    piece = page_map.at(position)
    if not isinstance(piece, Segment):
        return None
    neighbour = piece.days[position - piece.start]
    between_pages = position == (piece.start if step > 0 else piece.stop - 1)
    while True:
        piece = page_map.at(piece.stop if step > 0 else piece.start - 1)
        if not isinstance(piece, Segment):
            return piece if piece and piece.reason is None else None
        if not between_pages or set(piece.days) != {neighbour}:
            return None
