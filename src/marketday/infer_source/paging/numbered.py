"""Tries whether a slot numbers the pages of the inspected list, and finds its last page."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from marketday.infer_source.draft import RequestPlan
from marketday.infer_source.paging import totals
from marketday.infer_source.paging.parameters import PageParameter
from marketday.infer_source.sampler import Sample, Sampler
from marketday.paginators.paging import Paging

_FAR = 2**20
_By = Literal["page", "offset"]


def by_number(slot: PageParameter, given: Sample, sampler: Sampler) -> RequestPlan | None:
    for by, first in _ways(slot, sampler):
        start = sampler.take(slot.request(sampler.encoding, first))
        if start and (plan := _Trial(slot, sampler, by, first, start).plan(given)):
            return plan
    return None


def _ways(slot: PageParameter, sampler: Sampler) -> Iterator[tuple[_By, int]]:
    """From 1 to 2, a page number brings other rows, and an offset moves them by one at most."""
    if not (one := sampler.take(slot.request(sampler.encoding, 1))):
        return
    zero, two = (sampler.take(slot.request(sampler.encoding, place)) for place in (0, 2))
    if zero and not zero.resembles(one):
        yield "page", 0
    if two and not two.resembles(one):
        yield "page", 1
    elif two:
        yield "offset", int(not zero or zero.rows == one.rows != two.rows)


@dataclass
class _Trial:
    slot: PageParameter
    sampler: Sampler
    by: _By
    first: int
    start: Sample
    seen: dict[int, Sample] = field(default_factory=dict)

    def plan(self, given: Sample) -> RequestPlan | None:
        if not self._is_new(2, after=1) or self.sampler.earlier(self.start):
            return None
        if not self._has(given) or not (last := self._last()):
            return None
        pages = {n: self.seen[n] for n in sorted(self.seen) if n <= last}
        size = len(self.start)
        if any(len(page) > size or (len(page) < size and n < last) for n, page in pages.items()):
            return None
        usual_first = 1 if self.by == "page" else 0
        paging = Paging(
            by=self.by, size=size, first=None if self.first == usual_first else self.first
        )
        total = (last - 1) * size + len(pages[last])
        call = self.slot.call(self.sampler.encoding, self.by)
        return RequestPlan(call, paging, pages, total, self.slot.steps)

    def _page(self, number: int) -> Sample | None:
        place = self.first + (number - 1) * self._step
        if page := self.sampler.take(self.slot.request(self.sampler.encoding, place)):
            self.seen[number] = page
        return page

    @property
    def _step(self) -> int:
        return 1 if self.by == "page" else len(self.start)

    def _is_new(self, number: int, *, after: int) -> bool:
        """Past its end a list may be empty, fail, start again or repeat its last page."""
        before, page = self._page(after), self._page(number)
        return bool(page and not any(page.resembles(p) for p in (self.start, before) if p))

    def _has(self, given: Sample) -> bool:
        """It has not, if the slot chooses something else, or the first page has another address."""
        near = [(place - self.first) // self._step + 1 for place in self.slot.near[:12]]
        numbers = (number + side for number in [0, *near] for side in (-1, 0, 1))
        return any((page := self._page(n)) and page.resembles(given) for n in numbers if n > 0)

    def _last(self) -> int | None:
        size = len(self.start)
        said = (
            -(-count.value // size) if count.key == "total" else count.value
            for count in totals.declared(self.start)
            if count.key != "number"
        )
        linked = (max(self.slot.near, default=0) - self.first) // self._step + 1
        for last in dict.fromkeys([*said, linked]):
            if self._is_last(last):
                return last
        return last if self._is_last(last := self._search()) else None

    def _is_last(self, number: int) -> bool:
        return (
            number > 1
            and self._is_new(number, after=number - 1)
            and not self._is_new(number + 1, after=number)
        )

    def _search(self) -> int:
        """By doubling and then halving."""
        repeats_last = self._is_new(_FAR, after=1)
        known = 1
        while known < _FAR and self._is_new(2 * known, after=_FAR):
            known *= 2
        between = range(known + 1, 2 * known)
        known += bisect_left(between, True, key=lambda n: not self._is_new(n, after=_FAR))
        return known + repeats_last
