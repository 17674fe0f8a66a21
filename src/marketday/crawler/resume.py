"""Pages that an unfinished crawl archived. The next crawl uses them instead of the site."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from operator import itemgetter

from marketday.errors import PageError
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageSummary
from marketday.store import Archive, Record

Parse = Callable[[Response, RecordRef, datetime], PageSummary]


class ResumeCache:
    """A list's archived pages are used only if its first page, fetched again, has not changed.

    Where a day is spread over many lists, only the first list is checked again.
    """

    def __init__(
        self, archive: Archive, records: Iterable[tuple[RecordRef, Record]], again: Collection[date]
    ) -> None:
        self._archive, self._again = archive, frozenset(again)
        self._responses: dict[str, list[tuple[str, RecordRef]]] = defaultdict(list)
        self._valid: dict[tuple[str, str], RecordRef] = {}
        pages = (
            (record.at, record.context, ref)
            for ref, record in records
            if "list" in record.context and record.response().status == 200
        )
        # Several processes write a segment each, so the archive's order is not that of time.
        for _, context, ref in sorted(pages, key=itemgetter(0)):
            self._responses[context["list"]].append((context["place"], ref))

    def needs_validation(self, request: Request) -> bool:
        places = self._responses.get(request.context["list"], ())
        return any(place != request.context["place"] for place, _ in places)

    def validate(self, request: Request, fresh: PageSummary | PageFailure, parse: Parse) -> None:
        """Accept the pages that were archived while the first page was the same as `fresh`."""
        name, first_page = request.context["list"], request.context["place"]
        if isinstance(fresh, PageFailure):
            return
        pages: dict[tuple[str, str], RecordRef] = {}
        same = None  # until the first archived copy of the first page
        for place, ref in self._responses.pop(name):
            if place != first_page:
                pages |= {} if same is False else {(name, place): ref}
            elif old := self._load(ref, parse):
                same = (old.row_hashes, old.total) == (fresh.row_hashes, fresh.total)
                pages = pages if same else {}
        self._valid |= pages if same else {}

    def take(self, request: Request, parse: Parse) -> PageSummary | None:
        """A page is returned once. If the proof requests it again, it doubts that copy."""
        ref = self._valid.pop((request.context["list"], request.context["place"]), None)
        summary = self._load(ref, parse) if ref else None
        # Days are read again to catch corrections, which an old page cannot show.
        is_usable = summary and self._again.isdisjoint(summary.days)
        return replace(summary, resumed=True) if summary and is_usable else None

    def clear(self) -> None:
        self._valid.clear()

    def _load(self, ref: RecordRef, parse: Parse) -> PageSummary | None:
        with suppress(PageError):
            record = self._archive.load(ref)
            return parse(record.response(), ref, record.at)
        return None
