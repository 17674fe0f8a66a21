"""Records which rows of a numbered list have been read, by position.

Every position from 0 to the total is in exactly one part of the map: a `Segment` (rows that were
read) or a `Gap` (rows that are still unread, or that were given up).

When a response overlaps a segment, their rows are compared. If they are equal, the segment is
confirmed. If not, the new rows replace it and are marked as disputed, so that `conflicts.py` has
them read once more.
"""

from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import attrgetter

from marketday.prove.findings import RowSpan
from marketday.prove.types import PageSummary

_START = attrgetter("start")


@dataclass(eq=False, slots=True)
class Segment:
    """The rows at positions `start` to `stop` (exclusive), all taken from one response."""

    start: int
    stop: int
    page: int
    summary: PageSummary
    page_start: int
    """The position of the response's first row. The segment may use only a part of the response."""
    disputed: bool = False
    """An earlier response had different rows at these positions."""
    rows_confirmed: int = 0
    """How many of its rows later responses have shown again."""
    body_confirmed: bool = False
    """The last response that confirmed it was identical to the first, byte for byte."""
    days: Sequence[date] = field(init=False)
    newest_first: bool = field(init=False)

    def __post_init__(self) -> None:
        _, start, stop = self.span(self.start, self.stop)
        self.days = self.summary.days[start:stop]
        self.newest_first = list(self.days) == sorted(self.days, reverse=True)

    @property
    def confirmed(self) -> bool:
        return self.rows_confirmed >= self.stop - self.start

    @property
    def row_hashes(self) -> Sequence[int]:
        return self.summary.row_hashes[self.start - self.page_start : self.stop - self.page_start]

    @property
    def ids(self) -> Sequence[int]:
        return (self.summary.ids or ())[self.start - self.page_start : self.stop - self.page_start]

    def span(self, start: int, stop: int) -> RowSpan:
        """Where the archived response has this segment's rows from `start` to `stop`."""
        start = max(start, self.start) - self.page_start
        stop = min(stop, self.stop) - self.page_start
        if stop == len(self.summary):
            stop = len(self.summary.days)  # a wide table has more quotes than rows
        return RowSpan(self.summary.record, start, stop)

    def overlap(self, page_start: int, summary: PageSummary) -> range:
        """The positions that it shares with a response whose first row is at `page_start`."""
        return range(max(self.start, page_start), min(self.stop, page_start + len(summary)))

    def agrees_with(self, page_start: int, summary: PageSummary) -> bool:
        """Whether that response has the same rows at all the shared positions."""
        mine, theirs = self.summary.row_hashes, summary.row_hashes
        return all(
            mine[position - self.page_start] == theirs[position - page_start]
            for position in self.overlap(page_start, summary)
        )


@dataclass(frozen=True, slots=True)
class Gap:
    """Positions whose rows are unknown."""

    start: int
    stop: int
    reason: str | None = None
    """Why they were given up; None if they are still to be read."""
    from_conflict: bool = False
    """Their page was fetched, but it never agreed with the other pages."""


class PageMap:
    def __init__(self, total: int) -> None:
        self.total = total
        self.covered = 0
        """How many positions are read or given up."""
        self.first_removed = total
        """The lowest position at which a segment was removed, since the caller last reset this."""
        self._parts: list[Segment | Gap] = []
        """Sorted by position. Unread gaps are not stored: they are the spaces between the parts."""

    def add(self, page: int, page_start: int, summary: PageSummary) -> bool:
        """Record a page's rows. Return whether they agree with all rows read there before."""
        start, stop = max(page_start, 0), min(page_start + len(summary), self.total)
        agreed = True
        for segment in self.segments(start, stop):
            if segment.agrees_with(page_start, summary):
                segment.rows_confirmed += len(segment.overlap(page_start, summary))
                segment.body_confirmed = segment.summary.body == summary.body
            else:
                self._remove(segment)
                agreed = False
        for gap in self.unread(start, stop):
            self._insert(
                Segment(gap.start, gap.stop, page, summary, page_start, disputed=not agreed)
            )
        return agreed

    def give_up(self, start: int, stop: int, reason: str) -> None:
        """Give up the unread positions of a range."""
        for gap in self.unread(start, stop):
            self._insert(Gap(gap.start, gap.stop, reason))

    def reject(self, segment: Segment, reason: str) -> None:
        """Discard a segment that keeps conflicting with others, and give up its positions."""
        self._remove(segment)
        self._insert(Gap(segment.start, segment.stop, reason, from_conflict=True))

    def parts(self, start: int = 0, stop: int | None = None) -> Iterator[Segment | Gap]:
        """The parts that overlap a range, in order. Only unread gaps are trimmed to the range."""
        position, stop = max(start, 0), self.total if stop is None else min(stop, self.total)
        first = max(0, bisect_right(self._parts, position, key=_START) - 1)
        for index in range(first, len(self._parts)):
            part = self._parts[index]
            if part.start >= stop or position >= stop:
                break
            if part.start > position:
                yield Gap(position, part.start)
            if part.stop > position:
                yield part
                position = part.stop
        if position < stop:
            yield Gap(position, stop)

    def part_at(self, position: int) -> Segment | Gap | None:
        """None for a position outside the list."""
        return next(self.parts(position, position + 1), None)

    def segments(self, start: int = 0, stop: int | None = None) -> list[Segment]:
        return [part for part in self.parts(start, stop) if isinstance(part, Segment)]

    def gaps(self, start: int = 0, stop: int | None = None) -> list[Gap]:
        return [part for part in self.parts(start, stop) if isinstance(part, Gap)]

    def unread(self, start: int = 0, stop: int | None = None) -> list[Gap]:
        """The gaps that were not given up."""
        return [gap for gap in self.gaps(start, stop) if gap.reason is None]

    def _insert(self, part: Segment | Gap) -> None:
        insort(self._parts, part, key=_START)
        self.covered += part.stop - part.start

    def _remove(self, segment: Segment) -> None:
        self.first_removed = min(self.first_removed, segment.start)
        self.covered -= segment.stop - segment.start
        del self._parts[bisect_right(self._parts, segment.start, key=_START) - 1]
