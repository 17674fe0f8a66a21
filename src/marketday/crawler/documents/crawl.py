"""The proof for a list of documents. Start with `DocumentCrawl.findings`."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from marketday.crawler.checkpoint import Checkpoint
from marketday.crawler.documents import schedule
from marketday.crawler.documents.index_update import Gap, IndexUpdate, apply_definition, start_lists
from marketday.crawler.documents.merge import Part, merge_day
from marketday.crawler.documents.reader import DocumentReader, Reading
from marketday.crawler.documents.review import Review
from marketday.crawler.documents.titles import is_correction
from marketday.crawler.page_reader import PageReader
from marketday.errors import PageError
from marketday.http import DeadlineExceeded
from marketday.ingest.gaps import Gaps
from marketday.ingest.outcome import as_held_back
from marketday.localized import name_list
from marketday.prove import (
    Finding,
    Missing,
    PageUnavailable,
    Period,
    Proven,
    TargetDays,
    Unchanged,
    periods,
)
from marketday.store.document_index import Content, IndexFile, ListedDocument
from marketday.urls import path_and_query

_BATCH = 32
_SAVE_SECONDS = 30
_REPEATED_FOR = timedelta(days=7)
"""An issue may repeat, and so correct, a day that is this much older."""
_MAX_NAMED = 3
_UNANSWERED = (Content.DEAD, Content.PART)


@dataclass
class DocumentCrawl:
    pages: PageReader
    reader: DocumentReader
    checkpoint: Checkpoint
    file: IndexFile
    recheck: timedelta

    def __post_init__(self) -> None:
        self._source, self._index = self.pages.source, self.file.index
        self._gaps: list[Gap] = []
        self._waiting: dict[str, ListedDocument] = {}
        self._corrections: dict[str, ListedDocument] = {}
        self._new: set[str] = set()
        self._final: set[date] = set()
        """Stored days that need no new proof while their files stay the same."""
        self._merged: dict[date, Proven | Missing] = {}

    def findings(self, target: TargetDays) -> Iterator[Finding]:
        try:
            self._read_list(target)
        except PageUnavailable as error:
            yield Missing(target.first, target.last, str(error))
            return
        self._plan(reads_all=target.first > date.min)
        target = target.within(max(target.first, self.reader.rules.earliest), target.last)
        try:
            yield from self._read_documents(target)
        except DeadlineExceeded:
            yield from self._new_days(target, self._review(), is_last=False)
            raise
        review = self._review()
        yield from self._new_days(target, review, is_last=True)
        yield from self._other_days(target, review)
        self._name_new_documents(review)

    def _read_list(self, target: TargetDays) -> None:
        source, rules = self._source, self.reader.rules
        update = IndexUpdate(self.pages, rules, self._index, target.first, self.recheck)
        self._gaps = update.run(start_lists(self.pages, self.checkpoint.prior.sizes))
        self._new = {d.key for d in self._index.documents if d.content is Content.NOT_READ}
        apply_definition(self._index, source, self.reader.cache)
        self.reader.sizes += [file.rows for d in self._index.documents for file in d.files]

    def _plan(self, *, reads_all: bool) -> None:
        documents, review = self._index.documents, self._review()
        stored, state = self.checkpoint.ledger.days_read, self.checkpoint.before
        for document in (d for d in documents if not d.days.isdisjoint(state.unarchived)):
            document.forget()
        again = {day for day, version in stored.items() if not version.final}
        if not (reads_all or state.unfinished):  # a killed crawl may have left the index behind
            self._final = stored.keys() - again
        latest = schedule.latest_days(documents, self._source.look_back)
        again.update(latest)
        again.update(review.files if reads_all else ())
        notices = {document.key for document in review.notices}
        gaps = Gaps.of(self._source, self.checkpoint.ledger, state)

        def is_missed(document: ListedDocument) -> bool:
            if document.key in notices:  # a recent one may have been dead, or may get its file
                return reads_all or review.held.of(document)[1] >= min(latest, default=date.min)
            return document.key in review.problems and not gaps.is_accepted(
                as_held_back(Missing(*review.held.of(document), ""))
            )

        now = datetime.now(UTC)
        due = schedule.due_documents(self._index, again, is_missed, now, self.recheck)
        self._waiting = {document.key: document for document in due}
        for document in (d for d in due if reads_all or d.own_day not in again):
            document.require_download()

    def _read_documents(self, target: TargetDays) -> Iterator[Proven]:
        """Days are published batch by batch, as soon as no unread document may belong to them.

        Many failures in a row end a batch. Documents elsewhere in the list then show whether the
        site is down, or only that run of documents.
        """
        review, saved_at = self._review(), time.monotonic()
        last = min(target.last, date.max - _REPEATED_FOR) + _REPEATED_FOR
        is_probing = False
        while True:
            wanted = [
                document
                for document in self._waiting.values()
                if _overlap(review.held.of(document), (target.first, last))
            ]
            if not wanted:
                return
            batch = _first_middle_and_last(wanted) if is_probing else wanted[:_BATCH]
            readings = self.reader.read(batch, later=len(wanted) - len(batch))
            good = [k for k, reading in readings.items() if reading.content not in _UNANSWERED]
            if is_probing and good:
                self._go_on_from(good[0])
            for key, reading in readings.items():
                self._record(self._waiting.pop(key), reading)
            if is_probing and not good:
                return
            is_probing = len(readings) < len(batch)
            review = self._review()
            if len(wanted) > _BATCH:
                yield from self._new_days(target, review, is_last=False)
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                self.file.save()
                saved_at = time.monotonic()

    def _go_on_from(self, key: str) -> None:
        """The documents before it come last and in reverse, so the failing ones hinder no other."""
        waiting, place = [*self._waiting.items()], [*self._waiting].index(key)
        self._waiting = dict(waiting[place:] + waiting[:place][::-1])

    def _record(self, document: ListedDocument, reading: Reading) -> None:
        """A failed reading leaves the files of the last good one, which later issues may need."""
        old = replace(document)
        document.content, document.problem = reading.content, reading.problem
        document.tried = datetime.now(UTC)
        if reading.content is not Content.PRICES:
            return
        by_url = {file.url: file for file in old.files}
        # A cache may answer with an older version than the one that is stored.
        newest = (max(f, by_url.get(f.url, f), key=lambda f: f.at) for f in reading.files)
        document.files = tuple(newest)
        if old.files and not old.first and max(old.days) < max(document.days):
            earlier = replace(old, key=f"{old.key}{old.own_day}", is_listed=False)
            self._index.documents.append(replace(earlier, content=Content.PRICES))
        replaced = [other for other in self._index.documents if _is_replaced(other, document)]
        for other in replaced:
            self._index.documents.remove(other)
        days = document.days | old.days
        if old.content is Content.PRICES and _records(old) == _records(document):
            days -= self._final
        for day in days.union(*(other.days for other in replaced)):
            self._index.unpublished.add(day)
            self._merged.pop(day, None)

    def _new_days(self, target: TargetDays, review: Review, *, is_last: bool) -> Iterator[Proven]:
        """Until the last documents are read, it is not known which of the others are notices."""
        held = [(gap.first, gap.last) for gap in self._missing(review)]
        held += () if is_last else map(review.held.of, review.notices)
        held, stored = periods.merged(held), self.checkpoint.ledger.latest
        for day in sorted(review.files.keys() - self._merged.keys(), reverse=True):
            is_new = day in self._index.unpublished or day not in stored
            if is_new and day in target and not periods.contain(held, day):
                self._merged[day] = merged = self._merge(day, review)
                if isinstance(merged, Proven):
                    yield merged

    def _merge(self, day: date, review: Review) -> Proven | Missing:
        parts = []
        for document, file in review.files[day]:
            try:
                parts.append(Part(document, file, self.reader.cache.get(file.record)))
            except (FileNotFoundError, PageError):
                document.forget()
                return Missing(day, day, f"{self._name(document)} cannot be read from the archive")
        return merge_day(day, parts, self._is_correction)

    def _is_correction(self, later: ListedDocument, earlier: ListedDocument) -> bool:
        if (is_accepted := is_correction(later, earlier)) and {later.key, earlier.key} & self._new:
            self._corrections[later.key] = later
        return is_accepted

    def _other_days(self, target: TargetDays, review: Review) -> Iterator[Finding]:
        conflicts = (found for found in self._merged.values() if isinstance(found, Missing))
        missing = [
            replace(gap, first=max(gap.first, target.first), last=min(gap.last, target.last))
            for gap in dict.fromkeys([*self._missing(review), *conflicts])
            if _overlap((gap.first, gap.last), (target.first, target.last))
        ]
        yield from missing
        held = periods.merged((gap.first, gap.last) for gap in missing)
        stored = self.checkpoint.ledger.days_read
        days = (review.files.keys() & stored.keys()) - self._merged.keys()
        days = {day for day in days if day in target and not periods.contain(held, day)}
        yield Unchanged({day: stored[day].listed for day in days})

    def _missing(self, review: Review) -> Iterator[Missing]:
        for gap in self._gaps:
            yield Missing(*(gap.period or review.held.after(gap.after)), gap.problem)
        for document in self._index.documents:
            if problem := review.problems.get(document.key):
                yield Missing(*review.held.of(document), f"{self._name(document)} {problem}")
        for first, last in periods.merged(map(review.held.of, self._waiting.values())):
            yield Missing(first, last, "the site stopped answering before all documents were read")

    def _name_new_documents(self, review: Review) -> None:
        skipped = (d for d in self._index.documents if d.content is Content.SKIPPED)
        for documents, verdict in (
            (review.notices, "New documents without prices, taken for notices"),
            (skipped, "New entries that the definition skips"),
            (self._corrections.values(), "Taken for corrections of another issue of their day"),
        ):
            if new := [document for document in documents if document.key in self._new]:
                names = name_list(map(self._name, new), _MAX_NAMED)
                self.pages.stats.note(f"{verdict}: {names}.")

    def _name(self, document: ListedDocument) -> str:
        path = self.pages.client.secrets.mask(path_and_query(document.url))
        return f'"{document.text[:80]}" ({path})' if document.text else path

    def _review(self) -> Review:
        is_ordered = bool(self._source.paging.order)
        return Review(self._index.documents, self._source.today(), ordered=is_ordered)


def _first_middle_and_last(documents: Sequence[ListedDocument]) -> list[ListedDocument]:
    return [documents[place] for place in sorted({0, len(documents) // 2, len(documents) - 1})]


def _records(document: ListedDocument) -> list[str]:
    return [file.record.id for file in document.files]


def _is_replaced(old: ListedDocument, new: ListedDocument) -> bool:
    """An entry with a corrected date leads to the same issue. The next issue is another file."""
    if old.is_listed or old.url != new.url or not old.files:
        return False
    is_same_file = [file.body for file in old.files] == [file.body for file in new.files]
    return is_same_file != (old.own_day == new.own_day)


def _overlap(one: Period, other: Period) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]
