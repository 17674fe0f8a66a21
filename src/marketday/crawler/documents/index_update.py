"""Brings the index up to date with the site's list, and reads no more of the list than needed."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from urllib.parse import urlsplit

from marketday.crawler import steps
from marketday.crawler.documents.list_walk import ListPage, ListWalk, Walk, is_skipped, matches
from marketday.crawler.listing import PagedList
from marketday.crawler.page_reader import PageReader
from marketday.errors import PageError
from marketday.extract.layout import Layout
from marketday.extract.link_list import Link
from marketday.extract.period_links import period_in_text, period_in_url
from marketday.ingest.listed_pages import entry_dates, link_context
from marketday.ingest.page_cache import PageCache
from marketday.prove import Period, ReplySizes
from marketday.prove.periods import ALL_DAYS
from marketday.sources import DocumentList, Source
from marketday.store.document_index import Content, DocumentIndex, ListedDocument, PriceFile
from marketday.urls import canonical_url, is_on_site

log = logging.getLogger(__name__)

_QUIET = timedelta(days=45)
_A_YEAR = timedelta(days=366)
"""A number in a URL that is further ahead is more likely an id than a year."""
_MAX_EMPTY_LISTS = 12
"""A calendar links to the month before it without end. It is left after this many empty ones."""


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of a list that could not be read."""

    problem: str
    after: ListedDocument | None
    """The last entry before it."""
    period: Period | None = None
    """The year or month that the link to its list names."""


@dataclass
class IndexUpdate:
    reader: PageReader
    rules: DocumentList
    index: DocumentIndex
    first: date
    """The first day that the crawl is for."""
    period: timedelta
    """The whole list is read once in this time. Zero means only the first time."""

    def __post_init__(self) -> None:
        self._known = {document.key: document for document in self.index.documents}
        self._names: dict[str, str] = {}
        walked, self._now = self.index.walked, datetime.now(UTC)
        self._is_due = not walked or bool(self.period and self._now - walked > self.period)

    def run(self, starts: Sequence[PagedList]) -> list[Gap]:
        walks = self._walk_lists(starts, confirm_all=False)
        if any(self._has_lost_entries(key, walk) for key, walk in walks.items()):
            log.info("some known entries are no longer in the list; reading all of it again")
            self._is_due, self.first = True, date.min
            walks = self._walk_lists(starts, confirm_all=True)
        if all(walk.is_whole for walk in walks.values()) and (self._is_due or not self.rules.lists):
            self.index.walked = self._now
            gone = {document.list_key for document in self._known.values()} - walks.keys()
            walks |= {key: Walk(is_whole=True) for key in gone}
        elif not all(walk.is_whole or self._meets_known(key, walk) for key, walk in walks.items()):
            self.index.walked = None
        listed = {key: self._entries(key, walk.pages) for key, walk in walks.items()}
        self._merge(listed, {key for key, walk in walks.items() if walk.is_whole})
        self.index.totals |= {key: w.total for key, w in walks.items() if w.total is not None}
        lasts = {key: self._known[entries[-1].key] for key, entries in listed.items() if entries}
        return [
            Gap(walk.problem, lasts.get(key), period_in_text(self._names.get(key, "")))
            for key, walk in walks.items()
            if walk.problem
        ]

    def _walk_lists(self, starts: Sequence[PagedList], *, confirm_all: bool) -> dict[str, Walk]:
        lists = {start.label: start for start in starts}
        waiting, finished, walks = [(key, 0) for key in lists], self._finished_lists(), {}
        filled = {document.list_key for document in self._known.values() if document.is_listed}
        for key, empty_before in waiting:
            name = self._names.get(key, "")
            walker = ListWalk(self.reader, lists[key], self.rules, confirm_all, name, key in filled)
            is_too_old = partial(self._ends_before, self.rules.earliest, key)
            walks[key] = walk = walker.run(partial(self._is_enough, key), is_too_old)
            empty = 0 if any(page.entries for page in walk.pages) else empty_before + 1
            for link in self._further_lists(walk, is_empty=bool(empty)):
                other = canonical_url(link.url)
                if other not in lists and other not in finished and empty <= _MAX_EMPTY_LISTS:
                    lists[other], self._names[other] = lists[key].at(link.url), link.text
                    waiting.append((other, empty))
        return self._with_entries_elsewhere(walks)

    def _further_lists(self, walk: Walk, *, is_empty: bool) -> Iterator[Link]:
        """An empty list does not lead on into the future."""
        today = self.reader.source.today()
        for link in (link for page in walk.pages for link in page.lists):
            period = period_in_url(link.url)
            if not (is_empty and period and today < period[0] <= today + _A_YEAR):
                yield link

    def _with_entries_elsewhere(self, walks: dict[str, Walk]) -> dict[str, Walk]:
        """Puts them at the top of their list, unless a list has them too, as in "Most read"."""
        taken = {link.url for walk in walks.values() for p in walk.pages for link in p.entries}
        for key, walk in walks.items():
            for page in walk.pages[:1]:
                new = [link for link in page.elsewhere if link.url not in taken]
                new = [link for link in new if not self._is_further_down(link, page, key, walk)]
                taken.update(link.url for link in new)
                walk.pages[0] = replace(page, entries=[*new, *page.entries])
        return walks

    def _is_further_down(self, link: Link, page: ListPage, key: str, walk: Walk) -> bool:
        """Whether it is known from a page of a list that this crawl may not have read."""
        return any(
            known.url == link.url
            and known.is_listed
            and (known.list_key != key or (not walk.is_whole and known.list_url != page.url))
            for known in self._known.values()
        )

    def _finished_lists(self) -> set[str]:
        """Further lists, such as those of past years, that have had no entry for a long time."""
        newest: dict[str, date] = {}
        for document in self._known.values():
            day = document.own_day or date.min
            newest[document.list_key] = max(day, newest.get(document.list_key, day))
        if self._is_due or self.first > date.min or not newest:
            return set()
        latest = max(newest.values())
        return {key for key, day in newest.items() if date.min < day and latest - day > _QUIET}

    def _is_enough(self, key: str, walk: Walk) -> bool:
        if not self.reader.source.paging.order:
            return False
        if self.first == date.min:
            return not self._is_due and self._meets_known(key, walk)
        return self._ends_before(self.first, key, walk)

    def _ends_before(self, first: date, key: str, walk: Walk) -> bool:
        days = [entry.posted or entry.last for entry in self._entries(key, walk.pages[-1:])]
        is_ordered = bool(self.reader.source.paging.order)
        return is_ordered and any(days) and all(day < first for day in days if day)

    def _meets_known(self, key: str, walk: Walk) -> bool:
        """The last page has nothing new, and the new entries explain the growth of the total."""
        if not walk.pages or any(
            e.key not in self._known for e in self._entries(key, walk.pages[-1:])
        ):
            return False
        new = sum(entry.key not in self._known for entry in self._entries(key, walk.pages))
        return walk.total is None or walk.total == self.index.totals.get(key, 0) + new

    def _has_lost_entries(self, key: str, walk: Walk) -> bool:
        """Whether a known entry is missing between others that are still there."""
        seen = {entry.key for entry in self._entries(key, walk.pages)}
        known = [d.key for d in self.index.documents if d.list_key == key and d.is_listed]
        end = max((n for n, other in enumerate(known) if other in seen), default=0)
        return not walk.problem and not seen.issuperset(
            known[: len(known) if walk.is_whole else end]
        )

    def _merge(self, listed: dict[str, list[ListedDocument]], whole: set[str]) -> None:
        """The entries that were read come first, and then the known ones that were not."""
        current: dict[str, ListedDocument] = {}
        for entry in (entry for entries in listed.values() for entry in entries):
            current.setdefault(entry.key, self._updated(entry))
        oldest = min(filter(None, map(_day_of, current.values())), default=date.max)
        urls = {document.url for document in current.values()}
        labels = {
            (document.text, document.first) for document in current.values() if document.first
        }
        for document in (d for d in self._known.values() if d.key not in current):
            is_replaced = (document.text, document.first) in labels
            has_expired = document.files and max(document.days) <= oldest and not is_replaced
            if document.list_key not in whole or not document.is_listed:
                current[document.key] = document
            elif has_expired or (document.files and document.url in urls):
                current[document.key] = replace(document, is_listed=False, content=Content.PRICES)
            else:
                log.info("%s is no longer in the list", document.url)
                self.index.unpublished |= document.days
        self.index.documents, self._known = [*current.values()], current

    def _updated(self, entry: ListedDocument) -> ListedDocument:
        if not (known := self._known.get(entry.key)):
            return entry
        is_same = known.text == entry.text and known.is_listed
        content = known.content if is_same else Content.NOT_READ
        return replace(
            entry, content=content, files=known.files, tried=known.tried, problem=known.problem
        )

    def _entries(self, list_key: str, pages: Sequence[ListPage]) -> list[ListedDocument]:
        return [
            new_entry(link, page.url, list_key, self.rules)
            for page in pages
            for link in page.entries
        ]


def start_lists(pages: PageReader, sizes: ReplySizes) -> list[PagedList]:
    return [
        PagedList(pages, values, ALL_DAYS, steps.label(pages.source, values))
        for values in steps.all_values(pages, sizes)
    ]


def new_entry(link: Link, list_url: str, list_key: str, rules: DocumentList) -> ListedDocument:
    """Its key has its date, because one URL such as today.pdf may serve issue after issue."""
    dates = entry_dates(link_context(link, list_url), rules)
    host = "" if is_on_site(link.url, list_url) else urlsplit(link.url).netloc
    key = f"{host}{canonical_url(link.url)} {dates.first or ''}"
    entry = ListedDocument(key, link.url, link.text, link.row, list_url, list_key)
    return replace(
        entry, first=dates.first, last=dates.last, is_named=dates.is_named, posted=dates.posted
    )


def is_excluded(entry: ListedDocument, rules: DocumentList) -> bool:
    is_wanted = rules.titles is None or matches(rules.titles, entry.text, entry.row)
    return not is_wanted or is_skipped(Link(entry.url, entry.text), rules)


def apply_definition(index: DocumentIndex, source: Source, cache: PageCache) -> None:
    """Skip the entries that it excludes, and forget what an earlier definition has concluded."""
    assert source.documents
    rules = source.documents
    layout = source.digest({*Layout.model_fields, "earlier", "documents"})
    attachments = source.digest({"documents": {"attachments", "skip"}}) if rules.attachments else ""
    for document in index.documents:
        if is_excluded(document, rules):
            index.unpublished |= document.days
            document.content, document.files = Content.SKIPPED, ()
        elif layout != index.layout or attachments != index.attachments:
            index.unpublished |= document.days
            files = tuple(_parsed_again(document.files, cache))
            if not files or len(files) < len(document.files) or attachments != index.attachments:
                document.forget()
            else:
                document.files = files
                index.unpublished |= document.days
    index.layout, index.attachments = layout, attachments


def _parsed_again(files: Sequence[PriceFile], cache: PageCache) -> Iterator[PriceFile]:
    for file in files:
        with suppress(FileNotFoundError, PageError):
            if days := cache.get(file.record).days:
                yield replace(file, days=tuple(sorted({*days})))


def _day_of(document: ListedDocument) -> date | None:
    return document.own_day or document.first
