"""Finds the length of a numbered list, and the page size that the server really uses.

Both are needed to know which positions a page covers, and how many rows it must have.

Page size: a server may return fewer rows than requested. The page is then requested again with the
size that came back, until the request and the response agree.

Length: if the first page declares the total, that is the length. Otherwise the last page is found
by a search that doubles its step and then bisects. Past the end, a site may return an empty page,
fail, repeat the last page or start again at the first. So a page counts as existing only if it has
rows that differ from those of the first page and of the page before it. A temporary fault can look
like the end, and there is no total to check against, so the end must be seen three times with the
same rows.
"""

import logging
from dataclasses import dataclass, replace

from marketday.limits import MAX_PAGES
from marketday.prove.errors import ListChanged, PageUnavailable, ResultsTruncated
from marketday.prove.types import (
    Listing,
    ListRules,
    PageFailure,
    PageRequest,
    PageResult,
    PageSummary,
    describe_list,
)

log = logging.getLogger(__name__)

_PAGES_PAST_END = 3
_MATCHING_READS = 3
"""How many times in a row the last page must have the same rows, if no total is declared."""

_Results = dict[int, PageResult]


@dataclass(frozen=True, slots=True)
class ListLength:
    total: int
    page_size: int | None
    """None for a list without pagination."""
    declared: bool
    """The site declares the total. Otherwise it was found by searching for the last page."""
    reference_pages: dict[int, PageSummary]
    """Pages that `ListTracker` reads again later, to check that the list has not changed."""
    failures: dict[int, PageFailure]
    """Pages of the list that have already failed."""


def measure_list(listing: Listing, rules: ListRules) -> ListLength:
    length = _find_length(listing, rules)
    log.info(
        "%s has %d rows (%s), %s",
        describe_list(listing),
        length.total,
        "declared by the site" if length.declared else "the site declares no total",
        f"{length.page_size} per page" if length.page_size else "on one page",
    )
    return length


def _find_length(listing: Listing, rules: ListRules) -> ListLength:
    number, size, first, failures = _read_first_available_page(listing, rules)
    if size is None and not _is_whole_list(first):
        raise ResultsTruncated(f"{listing.describe(1)} shows only some of the matching rows")
    rules.check_cap(first.total or len(first), listing)
    if size and max((first.total or 0) / size, first.pages or 0) > MAX_PAGES:
        raise ResultsTruncated(f"{listing.describe(number)} declares more than {MAX_PAGES:,} pages")
    if first.total is not None:
        return ListLength(first.total, size, True, {number: first}, failures)
    if failures:
        raise PageUnavailable(f"{listing.describe(1)} {failures[1].reason}")
    if size is None:
        return ListLength(len(first), size, False, {1: first}, {})
    length = _LastPageSearch(listing, size, first, rules).run()
    rules.check_cap(length.total, listing)
    return length


def _is_whole_list(page: PageSummary) -> bool:
    return (page.total or 0) <= len(page) and (page.pages or 0) <= 1 and not page.more


def _read_first_available_page(
    listing: Listing, rules: ListRules
) -> tuple[int, int | None, PageSummary, dict[int, PageFailure]]:
    """Return the page's number, the page size, the page, and the failures before it.

    If page 1 fails, page 2 is tried, so that a broken page 1 holds back only its own days.
    """
    failures: dict[int, PageFailure] = {}
    for number in (1, 2) if rules.size else (1,):
        # If an unpaginated response lacks rows, a shorter range of days is better than a retry.
        request = PageRequest(number, rules.size, exact=bool(rules.size) or not rules.splittable)
        request, result = _negotiate_page_size(listing, request, rules)
        if isinstance(result, PageFailure):
            failures[number] = result
        elif number == 1 or (result and request.expected_rows(result.total or 0)):
            return number, request.size, result, failures
    raise PageUnavailable(f"{listing.describe(1)} {failures[1].reason}")


def _negotiate_page_size(
    listing: Listing, request: PageRequest, rules: ListRules
) -> tuple[PageRequest, PageSummary | PageFailure]:
    """Request as many rows as the server last returned, until the two numbers match.

    A server's size limit looks the same as a faulty short page. The difference does not matter,
    because the proof works with any size that the server respects.
    """
    for _ in range(rules.retries + 3 if rules.resizable else 0):
        result = listing.read([replace(request, exact=False)])[request.number]
        if isinstance(result, PageFailure):
            return request, result
        if result.total is None:
            expected = request.size if result else 0
        else:
            expected = request.expected_rows(result.total)
        if len(result) == expected:
            return request, result
        request = replace(request, size=len(result) or request.size)
        log.info(
            "%s has %d rows instead of %s; reading it again with a page size of %s",
            listing.describe(request.number),
            len(result),
            expected,
            request.size,
        )
    return request, listing.read([request])[request.number]


class _LastPageSearch:
    """Finds the length of a list that declares no total."""

    def __init__(self, listing: Listing, size: int, first: PageSummary, rules: ListRules) -> None:
        self._listing, self._size, self._first, self._rules = listing, size, first, rules

    def run(self) -> ListLength:
        first, describe = self._first, self._listing.describe
        number = first.pages or (self._search_from(1) if len(first) >= self._size else 1)
        reads: list[PageSummary] = []  # the consecutive equal reads of page `number`
        for _ in range(_MATCHING_READS * (self._rules.retries + 4)):
            if not reads:
                log.info(
                    "%s seems to be the last page; reading it %d times to confirm that",
                    describe(number),
                    _MATCHING_READS,
                )
            is_short = reads and len(reads[-1]) < self._size  # then no later page has rows
            pages = self._read_around(number, 0 if is_short else 1 if reads else _PAGES_PAST_END)
            last = self._require(number, pages)
            if later := [n for n in pages if n > number and self._exists(n, pages)]:
                log.info("%s has new rows; searching for the end again", describe(max(later)))
                number, reads = self._search_from(max(later)), []
            elif number not in (1, first.pages) and not self._exists(number, pages):
                log.info("%s is past the end; searching for the end again", describe(number))
                number, reads = self._search_from(1), []
            else:
                matches = reads and reads[0].row_hashes == last.row_hashes
                reads = [*reads, last] if matches else [last]
                if len(reads) == _MATCHING_READS:
                    return self._length_ending_at(number, last, pages.get(number + 1))
        raise PageUnavailable(f"{describe(number)} is sometimes the last page and sometimes not")

    def _search_from(self, existing: int) -> int:
        """The number of the last page, given a page that exists."""
        past_end, step = None, 2
        while past_end is None or past_end - existing > 1:
            probe = existing + step if past_end is None else (existing + past_end) // 2
            if probe > MAX_PAGES:
                name = self._listing.describe(existing)
                raise PageUnavailable(f"{name} is followed by more pages, with no end found")
            exists = self._exists(probe, self._read(probe - 1, probe, retries=0))
            log.debug(
                "%s %s", self._listing.describe(probe), "exists" if exists else "is past the end"
            )
            if exists:
                existing, step = probe, step * 2
            else:
                past_end = probe
        return existing

    def _read_around(self, number: int, pages_after: int) -> _Results:
        """Read a possible last page, the one before and, unless it says it is last, later ones."""
        pages = self._read(number - 1, number)
        last = self._require(number, pages)
        if last.more is False or (number == last.pages and not last.more):
            return pages
        after = range(number + 1, number + 1 + pages_after)
        return pages | self._read(*after, retries=min(self._rules.retries, 2))

    def _require(self, number: int, pages: _Results) -> PageSummary:
        if isinstance(page := pages[number], PageFailure):
            raise PageUnavailable(f"{self._listing.describe(number)} {page.reason}")
        return page

    def _length_ending_at(
        self, number: int, last: PageSummary, after: PageSummary | PageFailure | None
    ) -> ListLength:
        name = self._listing.describe(number)
        if number == 1 and last.row_hashes != self._first.row_hashes:
            raise ListChanged(f"{name} has different rows than before")
        if len(last) > self._size or (number > 1 and not last):
            raise PageUnavailable(
                f"{name} has {len(last):,} rows, but the page size is {self._size:,}"
            )
        references = {1: self._first, number: last}
        total = (number - 1) * self._size + len(last)
        # A failure marks the end only after a short page, or if it is "not found" and no link
        # leads to it. Otherwise one more row is assumed, so that its days are held back.
        if (
            isinstance(after, PageFailure)
            and len(last) == self._size
            and (last.more or not after.not_found)
        ):
            return ListLength(total + 1, self._size, False, references, {number + 1: after})
        return ListLength(total, self._size, False, references, {})

    def _exists(self, number: int, pages: _Results) -> bool:
        """Whether a page has rows, and is not a copy of the first page or of an earlier result."""
        page = pages.get(number)
        earlier = [self._first, *(other for n, other in pages.items() if n < number)]
        return (
            isinstance(page, PageSummary)
            and len(page) > 0
            and all(
                page.row_hashes != other.row_hashes
                for other in earlier
                if isinstance(other, PageSummary)
            )
        )

    def _read(self, *numbers: int, retries: int | None = None) -> _Results:
        """Read all of these pages, including any that the listing omits at first."""
        requests = [
            PageRequest(n, self._size, exact=False, retries=retries) for n in numbers if n > 0
        ]
        pages: _Results = {}
        while requests:
            pages |= self._listing.read(requests)
            requests = [request for request in requests if request.number not in pages]
        return pages
