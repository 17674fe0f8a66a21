"""Tests whether a parameter is the list's page number or offset, and finds the last page."""

import logging
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from marketday.infer_source.paging.parameters import PageParameter
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.sampler import Sample, Sampler
from marketday.messages import Request
from marketday.paginators.indicators.totals import declared_counts
from marketday.paginators.paging import Paging

log = logging.getLogger(__name__)

_PAST_THE_END = 2**20
"""A page number that is assumed to be after the end of any list."""

_Numbering = Literal["page", "offset"]


def plan_numbered(parameter: PageParameter, given: Sample, sampler: Sampler) -> RequestPlan | None:
    """A plan for the list that the `given` page is in. None if `parameter` does not page it."""
    for by, first in _candidates(parameter, sampler):
        log.debug("Trying paging by %s, counted from %d, at %s", by, first, parameter.template.url)
        start = sampler.get(parameter.request(sampler, first, is_first=True))
        if start and (plan := _NumberedList(parameter, sampler, by, first, start).plan(given)):
            return plan
    log.info("Numbered pages do not work at %s", parameter.template.url)
    return None


def _candidates(parameter: PageParameter, sampler: Sampler) -> Iterator[tuple[_Numbering, int]]:
    """Each possible meaning of the parameter, with its value for the first page.

    From 1 to 2, a page number gives different rows, while an offset moves them by one at most.
    """
    if parameter.first_url:  # the second page has the number 1 or 2
        yield from (("page", 0), ("page", 1))
        return
    if not (one := sampler.get(parameter.request(sampler, 1))):
        return
    zero, two = (sampler.get(parameter.request(sampler, value)) for value in (0, 2))
    if zero and not zero.resembles(one):
        yield "page", 0
    if two and not two.resembles(one):
        yield "page", 1
    # In an unstable order, an offset can give different rows too.
    if two and (two.resembles(one) or parameter.is_named_as_offset):
        yield "offset", int(not zero or zero.rows == one.rows != two.rows)


@dataclass
class _NumberedList:
    """The list that one candidate gives. Pages are counted from 1, whatever the site calls them."""

    parameter: PageParameter
    sampler: Sampler
    by: _Numbering
    first: int
    start: Sample
    seen: dict[int, Sample] = field(default_factory=dict)

    def plan(self, given: Sample) -> RequestPlan | None:
        if not self._has_new_rows(2, compared_to=1) or self.sampler.earlier_page(self.start):
            return None
        if not self._contains(given) or not (last := self._find_last_page()):
            return None
        pages = {n: self.seen[n] for n in sorted(self.seen) if n <= last}
        size = len(self.start)
        if any(len(page) > size or (len(page) < size and n < last) for n, page in pages.items()):
            return None
        default_first = 1 if self.by == "page" else 0
        first = None if self.first == default_first else self.first
        paging = Paging(by=self.by, size=size, first=first, first_url=self.parameter.first_url)
        total = (last - 1) * size + len(pages[last])
        request = self.parameter.request_template(self.by)
        after = self._get_page(last + 1)
        error = self.sampler.errors.get(self._request(last + 1)) if after is None else None
        steps = self.parameter.steps
        return RequestPlan(
            request, paging, pages, total, steps, past_end=after, past_end_error=error
        )

    @property
    def _step(self) -> int:
        """How much the parameter increases from one page to the next."""
        return 1 if self.by == "page" else len(self.start)

    def _page_number(self, value: int) -> int:
        return (value - self.first) // self._step + 1

    def _request(self, number: int) -> Request:
        value = self.first + (number - 1) * self._step
        return self.parameter.request(self.sampler, value, is_first=number == 1)

    def _get_page(self, number: int) -> Sample | None:
        if page := self.sampler.get(self._request(number)):
            self.seen[number] = page
        return page

    def _has_new_rows(self, number: int, *, compared_to: int) -> bool:
        """A page after the end may be empty, fail, or repeat the first or the last page."""
        other, page = self._get_page(compared_to), self._get_page(number)
        return bool(page and not any(page.resembles(p) for p in (self.start, other) if p))

    def _contains(self, given: Sample) -> bool:
        """False if the parameter selects something else, or page 1 has a URL of another form."""
        near = map(self._page_number, self.parameter.nearby_values[:12])
        numbers = (number + side for number in [0, *near] for side in (-1, 0, 1))
        unseen = set(given.rows)  # an offset may start in the middle of a page
        for page in filter(None, (self._get_page(n) for n in numbers if n > 0)):
            unseen -= set(page.rows)
            if page.resembles(given) or (self.by == "offset" and not unseen):
                return True
        return False

    def _find_last_page(self) -> int | None:
        """Try the numbers that the site declares or links to, and search if none is right."""
        size = len(self.start)
        declared = (
            -(-count.value // size) if count.key == "total" else count.value
            for count in declared_counts(self.start)
            if count.key != "number"
        )
        linked = self._page_number(max(self.parameter.nearby_values, default=0))
        for last in dict.fromkeys([*declared, linked]):
            if self._is_last_page(last):
                return last
        log.debug("No declared or linked page is the last one; searching for it")
        return last if self._is_last_page(last := self._search_last_page()) else None

    def _is_last_page(self, number: int) -> bool:
        return (
            number > 1
            and self._has_new_rows(number, compared_to=number - 1)
            and not self._has_new_rows(number + 1, compared_to=number)
        )

    def _search_last_page(self) -> int:
        """Double the page number until it is past the end, then use binary search."""

        def is_past_end(number: int) -> bool:
            return not self._has_new_rows(number, compared_to=_PAST_THE_END)

        # If the site repeats its last page, that page itself looks like one past the end.
        repeats_last = self._has_new_rows(_PAST_THE_END, compared_to=1)
        known = 1
        while known < _PAST_THE_END and not is_past_end(2 * known):
            known *= 2
        known += bisect_left(range(known + 1, 2 * known), True, key=is_past_end)
        return known + repeats_last
