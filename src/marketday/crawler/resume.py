"""Pages that an unfinished crawl archived, offered to the next one in place of the site."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import date

from marketday.errors import PageError
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageFailure, PageSummary
from marketday.store import Archive, Record

Read = Callable[[Response, RecordRef], PageSummary]


class ResumeCache:
    """A list's old pages are trusted only once its first page, asked for afresh, is as it was.

    Where a day is spread over many lists, the first of them is the witness for all.
    """

    def __init__(
        self, archive: Archive, records: Iterable[tuple[RecordRef, Record]], again: Collection[date]
    ) -> None:
        self._archive, self._again = archive, frozenset(again)
        self._responses: dict[str, list[tuple[str, RecordRef]]] = defaultdict(list)
        self._trusted: dict[tuple[str, str], RecordRef] = {}
        for ref, record in records:
            context = record.context
            if "list" in context and record.response().status == 200:
                self._responses[context["list"]].append((context["place"], ref))

    def needs_validation(self, request: Request) -> bool:
        places = self._responses.get(request.context["list"], ())
        return any(place != request.context["place"] for place, _ in places)

    def validate(self, request: Request, fresh: PageSummary | PageFailure, read: Read) -> None:
        """Trust the pages that were archived while the witness read as `fresh` does."""
        name, witness = request.context["list"], request.context["place"]
        if isinstance(fresh, PageFailure):
            return
        pages: dict[tuple[str, str], RecordRef] = {}
        same = None  # until the witness's first old reading
        for place, ref in self._responses.pop(name):
            if place != witness:
                pages |= {} if same is False else {(name, place): ref}
            elif old := self._read(ref, read):
                same = (old.row_hashes, old.total) == (fresh.row_hashes, fresh.total)
                pages = pages if same else {}
        self._trusted |= pages if same else {}

    def take(self, request: Request, read: Read) -> PageSummary | None:
        """A page is offered once: if it is asked for again, it is in doubt."""
        ref = self._trusted.pop((request.context["list"], request.context["place"]), None)
        summary = self._read(ref, read) if ref else None
        # Days are read again to catch corrections, which an old page cannot show.
        return summary if summary and self._again.isdisjoint(summary.days) else None

    def distrust(self) -> None:
        self._trusted.clear()

    def _read(self, ref: RecordRef, read: Read) -> PageSummary | None:
        with suppress(PageError):
            return read(self._archive.load(ref).response(), ref)
        return None
