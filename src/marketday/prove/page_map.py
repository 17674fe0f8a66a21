"""Which rows of a list have been seen, by position from its top."""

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
    """The rows at positions `start` to `stop`, as one reading showed them."""

    start: int
    stop: int
    page: int
    summary: PageSummary
    origin: int
    """The position of the reading's first row."""
    disputed: bool = False
    """Another reading showed other rows here."""
    seen_again: int = 0
    steady: bool = False
    """Its page came back byte for byte."""
    days: Sequence[date] = field(init=False)
    newest_first: bool = field(init=False)

    def __post_init__(self) -> None:
        _, start, stop = self.span(self.start, self.stop)
        self.days = self.summary.days[start:stop]
        self.newest_first = list(self.days) == sorted(self.days, reverse=True)

    @property
    def confirmed(self) -> bool:
        return self.seen_again >= self.stop - self.start

    @property
    def row_hashes(self) -> Sequence[int]:
        return self.summary.row_hashes[self.start - self.origin : self.stop - self.origin]

    @property
    def ids(self) -> Sequence[int]:
        return (self.summary.ids or ())[self.start - self.origin : self.stop - self.origin]

    def span(self, start: int, stop: int) -> RowSpan:
        start, stop = max(start, self.start), min(stop, self.stop)
        to_the_end = stop - self.origin == len(self.summary)
        stop = len(self.summary.days) if to_the_end else stop - self.origin
        return RowSpan(self.summary.record, start - self.origin, stop)

    def overlap(self, origin: int, summary: PageSummary) -> range:
        return range(max(self.start, origin), min(self.stop, origin + len(summary)))

    def agrees_with(self, origin: int, summary: PageSummary) -> bool:
        mine, theirs = self.summary.row_hashes, summary.row_hashes
        return all(
            mine[at - self.origin] == theirs[at - origin] for at in self.overlap(origin, summary)
        )


@dataclass(frozen=True, slots=True)
class Gap:
    """Positions not seen: still to be read or, with a reason, given up."""

    start: int
    stop: int
    reason: str | None = None
    clashed: bool = False
    """Its page came, but never in agreement with the others."""


class PageMap:
    def __init__(self, total: int) -> None:
        self.total = total
        self.covered = 0
        """How many positions are seen or given up."""
        self.firm_until = total
        """No piece before this position was taken back since it was last reset."""
        self._parts: list[
            Segment | Gap
        ] = []  # in order, without the gaps that are still to be read

    def add(self, page: int, origin: int, summary: PageSummary) -> bool:
        """Place a page's rows. Return whether they agree with all that was seen there before."""
        start, stop = max(origin, 0), min(origin + len(summary), self.total)
        agreed = True
        for piece in self.pieces(start, stop):
            if piece.agrees_with(origin, summary):
                piece.seen_again += len(piece.overlap(origin, summary))
                piece.steady = piece.summary.body == summary.body
            else:
                self._remove(piece)
                agreed = False
        for gap in self.unread(start, stop):
            self._insert(Segment(gap.start, gap.stop, page, summary, origin, disputed=not agreed))
        return agreed

    def give_up(self, start: int, stop: int, reason: str) -> None:
        for gap in self.unread(start, stop):
            self._insert(Gap(gap.start, gap.stop, reason))

    def reject(self, piece: Segment, reason: str) -> None:
        self._remove(piece)
        self._insert(Gap(piece.start, piece.stop, reason, clashed=True))

    def parts(self, start: int = 0, stop: int | None = None) -> Iterator[Segment | Gap]:
        """All that covers a range, in order. Only the unread gaps are trimmed to it."""
        at, stop = max(start, 0), self.total if stop is None else min(stop, self.total)
        for index in range(max(0, bisect_right(self._parts, at, key=_START) - 1), len(self._parts)):
            part = self._parts[index]
            if part.start >= stop or at >= stop:
                break
            if part.start > at:
                yield Gap(at, part.start)
            if part.stop > at:
                yield part
                at = part.stop
        if at < stop:
            yield Gap(at, stop)

    def at(self, position: int) -> Segment | Gap | None:
        return next(self.parts(position, position + 1), None)

    def pieces(self, start: int = 0, stop: int | None = None) -> list[Segment]:
        return [part for part in self.parts(start, stop) if isinstance(part, Segment)]

    def unread(self, start: int = 0, stop: int | None = None) -> list[Gap]:
        return [gap for gap in self.gaps(start, stop) if gap.reason is None]

    def gaps(self, start: int = 0, stop: int | None = None) -> list[Gap]:
        return [part for part in self.parts(start, stop) if isinstance(part, Gap)]

    def _insert(self, part: Segment | Gap) -> None:
        insort(self._parts, part, key=_START)
        self.covered += part.stop - part.start

    def _remove(self, piece: Segment) -> None:
        self.firm_until = min(self.firm_until, piece.start)
        self.covered -= piece.stop - piece.start
        del self._parts[bisect_right(self._parts, piece.start, key=_START) - 1]
