"""How long a list is, and how many rows its pages really hold."""

from dataclasses import dataclass, replace

from marketday.limits import MAX_PAGES
from marketday.prove.errors import ListChanged, PageUnavailable, ResultsTruncated
from marketday.prove.types import Listing, PageFailure, PageRequest, PageSummary, Rules

_LOOK_AHEAD = 3
_LOOKS = 3
"""Nothing vouches for the end of a list with no total, so it must be seen this often alike."""


@dataclass(frozen=True, slots=True)
class ListLength:
    total: int
    size: int | None
    counted: bool
    """The site declares the total. Otherwise it was found by looking for the last page."""
    anchors: dict[int, PageSummary]
    """Pages that stay the same for as long as the list does."""
    lost: dict[int, PageFailure]


def measure(listing: Listing, rules: Rules) -> ListLength:
    number, size, anchor, lost = _first_page_had(listing, rules)
    if size is None and not _is_all(anchor):
        raise ResultsTruncated(f"{listing.describe(1)} shows only a part of the rows that match")
    rules.check_cap(anchor.total or len(anchor), listing)
    if size and max((anchor.total or 0) / size, anchor.pages or 0) > MAX_PAGES:
        raise ResultsTruncated(f"{listing.describe(number)} declares more than {MAX_PAGES:,} pages")
    if anchor.total is not None:
        return ListLength(anchor.total, size, True, {number: anchor}, lost)
    if lost:
        raise PageUnavailable(f"{listing.describe(1)} {lost[1].reason}")
    if size is None:
        return ListLength(len(anchor), size, False, {1: anchor}, {})
    length = _Search(listing, size, anchor, rules).length()
    rules.check_cap(length.total, listing)
    return length


def _is_all(page: PageSummary) -> bool:
    return (page.total or 0) <= len(page) and (page.pages or 0) <= 1 and not page.more


def _first_page_had(
    listing: Listing, rules: Rules
) -> tuple[int, int | None, PageSummary, dict[int, PageFailure]]:
    """The first page or, so that a dead one holds back only its own days, one soon after it."""
    lost: dict[int, PageFailure] = {}
    for number in (1, 2) if rules.size else (1,):
        # A lone page that lacks rows is not worth asking for again if fewer days can be.
        page_request = PageRequest(
            number, rules.size, exact=bool(rules.size) or not rules.splittable
        )
        page_request, answer = _at_granted_size(listing, page_request, rules)
        if isinstance(answer, PageFailure):
            lost[number] = answer
        elif number == 1 or (answer and page_request.rows_due(answer.total or 0)):
            return number, page_request.size, answer, lost
    raise PageUnavailable(f"{listing.describe(1)} {lost[1].reason}")


def _at_granted_size(
    listing: Listing, page_request: PageRequest, rules: Rules
) -> tuple[PageRequest, PageSummary | PageFailure]:
    """Ask for as many rows as came, until they match.

    A capped page cannot be told from a short one, and need not be: any size that the server
    honours will do.
    """
    for _ in range(rules.retries + 3 if rules.resizable else 0):
        answer = listing.read([replace(page_request, exact=False)])[page_request.number]
        if isinstance(answer, PageFailure):
            return page_request, answer
        due = (
            (page_request.size if answer else 0)
            if answer.total is None
            else page_request.rows_due(answer.total)
        )
        if len(answer) == due:
            return page_request, answer
        page_request = replace(page_request, size=len(answer) or page_request.size)
    return page_request, listing.read([page_request])[page_request.number]


class _Search:
    """Finds the last page of a list that declares no total, by doubling and then halving.

    Past its end such a list may be empty, fail, repeat its last page or start again.
    """

    def __init__(self, listing: Listing, size: int, first: PageSummary, rules: Rules) -> None:
        self._listing, self._size, self._first, self._rules = listing, size, first, rules

    def length(self) -> ListLength:
        first = self._first
        number = first.pages or (self._last_from(1) if len(first) >= self._size else 1)
        looks: list[PageSummary] = []
        for _ in range(_LOOKS * (self._rules.retries + 4)):
            pages = self._look_around(number, far=not looks)
            last = pages[number]
            assert isinstance(last, PageSummary)
            if beyond := [n for n in pages if n > number and self._is_real(n, pages)]:
                number, looks = self._last_from(max(beyond)), []
            elif number not in (1, first.pages) and not self._is_real(number, pages):
                number, looks = self._last_from(1), []
            else:
                looks = (
                    [*looks, last] if looks and looks[0].row_hashes == last.row_hashes else [last]
                )
                if len(looks) == _LOOKS:
                    return self._ending(number, last, pages.get(number + 1))
        raise PageUnavailable(
            f"{self._listing.describe(number)} is sometimes the last page and sometimes not"
        )

    def _look_around(self, number: int, far: bool) -> dict[int, PageSummary | PageFailure]:
        """A page that may be the last, the one before and, unless it says so, the next."""
        pages = self._read(number - 1, number)
        last = pages[number]
        if isinstance(last, PageFailure):
            raise PageUnavailable(f"{self._listing.describe(number)} {last.reason}")
        if last.more is False or number == last.pages:
            return pages
        after = range(number + 1, number + 1 + (_LOOK_AHEAD if far else 1))
        return pages | self._read(*after, retries=min(self._rules.retries, 2))

    def _ending(
        self, number: int, last: PageSummary, after: PageSummary | PageFailure | None
    ) -> ListLength:
        if number == 1 and last.row_hashes != self._first.row_hashes:
            raise ListChanged
        if len(last) > self._size or (number > 1 and not last):
            raise PageUnavailable(
                f"{self._listing.describe(number)} has {len(last):,} of {self._size:,} rows"
            )
        anchors = {1: self._first, number: last}
        total = (number - 1) * self._size + len(last)
        # A failure is the end only after a short page, or as "not found" where no link leads.
        if (
            isinstance(after, PageFailure)
            and len(last) == self._size
            and (last.more or not after.not_found)
        ):
            return ListLength(total + 1, self._size, False, anchors, {number + 1: after})
        return ListLength(total, self._size, False, anchors, {})

    def _last_from(self, known: int) -> int:
        beyond, step = None, 2
        while beyond is None or beyond - known > 1:
            probe = known + step if beyond is None else (known + beyond) // 2
            if probe > MAX_PAGES:
                raise PageUnavailable(
                    f"{self._listing.describe(known)} is followed by ever more pages"
                )
            if self._is_real(probe, self._read(probe - 1, probe, retries=0)):
                known, step = probe, step * 2
            else:
                beyond = probe
        return known

    def _is_real(self, number: int, pages: dict[int, PageSummary | PageFailure]) -> bool:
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

    def _read(
        self, *numbers: int, retries: int | None = None
    ) -> dict[int, PageSummary | PageFailure]:
        page_requests = [
            PageRequest(n, self._size, exact=False, retries=retries) for n in numbers if n > 0
        ]
        pages: dict[int, PageSummary | PageFailure] = {}
        while page_requests:
            pages |= self._listing.read(page_requests)
            page_requests = [
                page_request for page_request in page_requests if page_request.number not in pages
            ]
        return pages
