"""A list as it stood when its first page was read, kept in view while it moves.

Positions count from the top of the list at that moment. Rows added on top later shift every page,
but each page declares the total, so its shift is known. Whether they really were added on top is
what the anchor tells: the first page's rows must still be found, shifted by just that much.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from marketday.errors import Cause
from marketday.prove import conflicts
from marketday.prove.errors import ListChanged, PageUnavailable
from marketday.prove.length import ListLength
from marketday.prove.page_map import Gap, PageMap, Segment
from marketday.prove.types import Listing, PageFailure, PageRequest, PageSummary, Rules

_TRIES_WHILE_GROWING = 8
_MAX_CONSECUTIVE_FAILURES = 48
"""So many pages lost in a row mean that the rest will be lost too."""


class ListTracker:
    def __init__(self, listing: Listing, length: ListLength, rules: Rules) -> None:
        self._listing, self._length, self._rules = listing, length, rules
        self.size = length.size or max(length.total, 1)
        self.page_map = PageMap(length.total)
        self.at = min(anchor.at for anchor in length.anchors.values())
        self.unchecked = int((length.total == 0 and length.counted) or len(length.anchors) > 1)
        """Pages read since the anchors were last seen. A total of none is looked at twice."""
        self._growth = 0
        self._strikes: Counter[int] = Counter()
        self._lost_in_a_row = 0
        self._idle_rounds = 0
        self._anchors = []
        for page, summary in length.anchors.items():
            origin = self._ask(page).offset
            self._anchors.append(Segment(origin, origin + len(summary), page, summary, origin))
            if length.counted or len(summary) == self._ask(page).rows_due(length.total):
                self.page_map.add(page, origin, summary)
        for page, lost in length.lost.items():
            self._lose(page, lost.reason)

    def pages_of(self, parts: Iterable[Segment | Gap], limit: int) -> list[int]:
        """The first `limit` pages that now hold these positions."""
        pages: dict[int, None] = {}
        for part in parts:
            first, last = self._page_of(part.start), self._page_of(part.stop - 1)
            pages |= dict.fromkeys(range(first, min(last + 1, first + limit)))
        return list(pages)[:limit]

    def read(self, pages: list[int], since: int | None) -> None:
        """Read pages, and settle the doubts from position `since` on, or leave them for later."""
        before = self.page_map.covered
        had = self._place(pages)
        self._idle_rounds = self._idle_rounds + 1 if self.page_map.covered <= before else 0
        if since is not None:
            self.settle(since, by_order=True)
        if self._idle_rounds > _TRIES_WHILE_GROWING + self._rules.retries:
            raise ListChanged
        if any(self.page_map.pieces(*self._positions(page)) for page in had):
            self._lost_in_a_row = 0
        elif self._lost_in_a_row >= _MAX_CONSECUTIVE_FAILURES:
            reason = (
                f"the rest was not asked for, after {self._lost_in_a_row} pages failed in a row"
            )
            self.page_map.give_up(0, self.page_map.total, reason)

    def settle(self, since: int, by_order: bool) -> None:
        """Read again, or give up, until nothing is in doubt."""
        while suspects := conflicts.suspects(
            [*self.page_map.parts(since)], self._rules.ordered, by_order
        ):
            self._strikes.update({piece.page for piece in suspects})
            for piece, doubt in list(suspects.items()):
                if self._strikes[piece.page] > self._rules.retries + 2:
                    if self._growth:  # only pages that line up tell which of them is to blame
                        raise ListChanged
                    self.page_map.reject(piece, f"{self._listing.describe(piece.page)} {doubt}")
                    self._lost_in_a_row += 1
                    del suspects[piece]
            self._place(self.pages_of(suspects, limit=2 * len(suspects)))

    def check(self) -> None:
        """Make sure that every page read so far belongs to this snapshot."""
        # The check can itself be answered with a wrong page, so it gets a second chance.
        if self.unchecked and not any(all(map(self._holds, self._anchors)) for _ in range(2)):
            raise ListChanged
        if self.unchecked and self._growth and self._shows_new_rows():
            raise ListChanged
        self.unchecked = 0

    def _shows_new_rows(self) -> bool:
        """A page that stands in for one of the rows added since has no twin in the snapshot."""
        page_requests = [
            replace(self._ask(n), total=None, retries=0) for n in range(1, self._page_of(0) + 1)
        ]
        new: set[int] = set()
        for page, answer in self._listing.read(page_requests).items():
            if isinstance(answer, PageSummary):
                new.update(answer.row_hashes[: max(-self._origin(page, answer), 0)])
        later = (p for p in self.page_map.pieces() if self._total(p.summary) > self.page_map.total)
        return any(piece.row_hashes[0] in new for piece in later)

    def _place(self, pages: list[int]) -> list[int]:
        """Read pages into the survey, and return those that came."""
        had, troubled = [], False
        for page, answer in self._listing.read([self._ask(page) for page in pages]).items():
            self.unchecked += 1
            if isinstance(answer, PageSummary) and self._total(answer) < self.page_map.total:
                troubled = True
                self._strikes[page] += 1
                if self._strikes[page] <= self._rules.retries:
                    continue
                answer = PageFailure(
                    f"declares {answer.total:,} rows, and others {self.page_map.total:,}"
                )
            if isinstance(answer, PageFailure):
                self._lose(page, answer.reason)
                troubled = True
            else:
                if not self.page_map.add(page, self._origin(page, answer), answer):
                    self._listing.note(Cause.WRONG_PAGE)
                    troubled = True
                had.append(page)
        if troubled:  # a list that moved, or a site that is down, explains more than one bad page
            self.check()
        return had

    def _holds(self, anchor: Segment) -> bool:
        row_hashes = anchor.summary.row_hashes
        if not self._length.counted or not row_hashes:
            now = self._witness(anchor.page)
            return (now.row_hashes, now.total) == (row_hashes, anchor.summary.total)
        unseen = set(range(anchor.start, anchor.stop))
        for _ in range(_TRIES_WHILE_GROWING):
            highest = self.page_map.total + self._growth
            now = self._witness(page := self._page_of(min(unseen)))
            origin = self._origin(page, now)
            if self._total(now) < highest or not anchor.agrees_with(origin, now):
                return False
            unseen.difference_update(anchor.overlap(origin, now))
            if not unseen:
                # Rows that repeat would match at more than one shift, and so prove none.
                return not self._growth or row_hashes[0] not in row_hashes[1:]
        return False

    def _witness(self, page: int) -> PageSummary:
        answer = self._listing.read([replace(self._ask(page), total=None)])[page]
        if isinstance(answer, PageFailure):
            raise PageUnavailable(f"{self._listing.describe(page)} {answer.reason}")
        return answer

    def _lose(self, page: int, reason: str) -> None:
        self._lost_in_a_row += 1
        self.page_map.give_up(*self._positions(page), f"{self._listing.describe(page)} {reason}")

    def _origin(self, page: int, summary: PageSummary) -> int:
        growth = self._total(summary) - self.page_map.total
        self._growth = max(self._growth, growth)
        return self._ask(page).offset - growth

    def _total(self, summary: PageSummary) -> int:
        return self.page_map.total if summary.total is None else summary.total

    def _ask(self, page: int) -> PageRequest:
        return PageRequest(page, self._length.size, total=self.page_map.total)

    def _page_of(self, position: int) -> int:
        return (position + self._growth) // self.size + 1 if self._length.size else 1

    def _positions(self, page: int) -> tuple[int, int]:
        start = self._ask(page).offset - self._growth
        return start, start + self.size
