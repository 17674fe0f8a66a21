"""Which days a document stands for, if it has not been read or cannot be believed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from marketday.clean import find_dates
from marketday.prove import Period
from marketday.store.document_index import Content, ListedDocument

_DAY = timedelta(days=1)
_MAX_OUT_OF_ORDER = 0.1
_NEARBY = 5
_HALF_A_YEAR = timedelta(days=180)
_WEEK = timedelta(days=7)
_ALMOST_A_YEAR = timedelta(days=300)

_Neighbours = tuple[ListedDocument | None, ListedDocument | None]
_NONE: _Neighbours = (None, None)


class HeldDays:
    """A document's neighbours are the nearest ones with prices, above and below it in its list."""

    def __init__(self, documents: Sequence[ListedDocument], today: date, *, ordered: bool) -> None:
        self._today, self._ordered = today, ordered
        listed = [document for document in documents if document.is_listed]
        self._believed = {document.key: document for document in documents}
        above, below = _nearest_before(listed), _nearest_before(listed[::-1])
        self._neighbours: dict[str, _Neighbours] = {k: (above[k], below[k]) for k in above}
        per_day = Counter(document.own_day for document in listed if document.files)
        self._one_a_day = 2 * sum(n > 1 for n in per_day.values()) < len(per_day)
        days = [document.own_day for document in listed if document.own_day]
        rises = [one < other for one, other in pairwise(days) if one != other]
        self.is_ascending = not ordered and 2 * sum(rises) > len(rises)
        against = sum(rise != self.is_ascending for rise in rises)
        self._is_sorted = ordered or against <= _MAX_OUT_OF_ORDER * len(rises)

    def of(self, document: ListedDocument) -> Period:
        if day := self._believed[document.key].own_day:
            return day, day
        neighbours = [*filter(None, self._neighbours.get(document.key, ()))]
        is_exact = all(map(_link_is_exact, neighbours)) and (neighbours or document.is_named)
        if document.first and document.last and is_exact:
            # An issue with several days has all those since the issue before it.
            ends = [max(other.days) for other in neighbours if len(other.days) > 1]
            since = max((end + _DAY for end in ends if end < document.first), default=None)
            return since or document.first, document.last
        if not document.first and (day := _day_near(document.text, neighbours)):
            return day, day
        first, last = self._between_neighbours(document)
        last = min(last, max(filter(None, [document.posted, document.last]), default=last))
        return min(first, last), last

    def after(self, document: ListedDocument | None) -> Period:
        """The days of the entries that follow this one in its list."""
        if not (document and self._ordered):
            return date.min, date.max
        document = self._believed[document.key]
        above = document if document.files else self._neighbours[document.key][0]
        if not (above and (day := above.own_day)):
            return date.min, document.last or date.max
        return date.min, day - _DAY if self._one_a_day and above is document else day

    def _between_neighbours(self, document: ListedDocument) -> Period:
        above, below = (
            other and other.own_day for other in self._neighbours.get(document.key, _NONE)
        )
        is_waiting = document.content is Content.NOT_READ
        if self.is_ascending:
            above, below = below, above
        is_new_group = above and below and above < below  # such as the next market's issues
        is_usable = self._ordered or (self._is_sorted and not (is_waiting or is_new_group))
        if not (is_usable and (above or below)):
            return date.min, self._today
        first, last = sorted([below or date.min, above or self._today + _DAY])
        if self._one_a_day and not is_waiting and (last - first).days > 1:
            return first + _DAY if below else first, last - _DAY
        return first, min(last, max(first, self._today))


def contradictions(
    documents: Sequence[ListedDocument], today: date
) -> Iterator[tuple[ListedDocument, str]]:
    """The documents whose date cannot be right. Their prices would replace another day's."""
    by_day, by_url = defaultdict(list), defaultdict(list)
    for document in (document for document in documents if document.files):
        by_day[max(document.days)].append(document)
        if document.is_listed:
            by_url[document.files[-1].final_url].append(document)
    named = [document for document in documents if document.files and document.is_named]
    mistyped = _with_mistyped_year([d for d in documents if d.files and d.is_listed])
    links_name_days = 2 * sum(map(_link_is_exact, named)) >= len(named)
    for day, group in by_day.items():
        is_taken = links_name_days and any(map(_link_is_exact, group))
        for document in group:
            is_far = abs((document.last or day) - day) > (
                _WEEK if links_name_days else _ALMOST_A_YEAR
            )
            if document.is_named and not _link_is_exact(document) and (is_taken or is_far):
                yield document, f"has the prices of {day}, which is not its link's date"
            elif min(document.days) > today + _WEEK:
                yield document, f"has the prices of {day}, which is in the future"
            elif _is_a_year_later(document, group) or document.key in mistyped:
                yield document, f"has the prices of {day}, but was posted a year after them"
    for group in by_url.values():
        moved = [document for document in group if document.files[-1].is_redirected]
        if len({document.files[-1].days for document in group}) > 1:  # their links date them
            yield from ((d, "is the same file as that of another date") for d in group)
        elif len({document.first for document in group}) > 1:
            other = (d for d in moved if d.is_named and d.last != d.own_day != d.first)
            yield from ((d, "is redirected to the document of another date") for d in other)


def _day_near(text: str, neighbours: Sequence[ListedDocument]) -> date | None:
    """For a link with a day and a month alone. Its neighbours give the year."""
    if not neighbours:
        return None
    found = find_dates(text, None, max(neighbours[0].days) + _HALF_A_YEAR)
    return next((each.date for each in found if each.period == "day"), None)


def _is_a_year_later(document: ListedDocument, group: Sequence[ListedDocument]) -> bool:
    """In January, a document often has last year's number by mistake."""
    posted = [other.posted for other in group if other.posted]
    return bool(document.posted and document.posted - min(posted) > _ALMOST_A_YEAR)


def _with_mistyped_year(documents: Sequence[ListedDocument]) -> set[str]:
    """The keys of those whose day is a year before their posting and their neighbours' days."""
    keys = set()
    for place, document in enumerate(documents):
        meant = max(document.days) + relativedelta(years=1)
        if document.posted and timedelta() <= document.posted - meant <= _WEEK:
            around = documents[max(place - _NEARBY, 0) : place + _NEARBY + 1]
            if any(abs(max(other.days) - meant) <= 2 * _WEEK for other in around):
                keys.add(document.key)
    return keys


def _link_is_exact(document: ListedDocument) -> bool:
    first, last = document.first, document.last
    return bool(first and last and any(first <= day <= last for day in document.days))


def _nearest_before(documents: Sequence[ListedDocument]) -> dict[str, ListedDocument | None]:
    latest: dict[str, ListedDocument] = {}
    found = {}
    for document in documents:
        found[document.key] = latest.get(document.list_key)
        if document.files:
            latest[document.list_key] = document
    return found
