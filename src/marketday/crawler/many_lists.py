"""Finds the lists of a source that has many, and lets a later crawl skip their older days."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import cast

from marketday.crawler.dated_tables import DatedTables
from marketday.crawler.follow import LinkWalk
from marketday.crawler.listing import PagedList, read_first_pages
from marketday.crawler.page_reader import PageReader
from marketday.errors import PageError
from marketday.prove import (
    CheckedListing,
    Evidence,
    Finding,
    ListRules,
    PageSummary,
    PageUnavailable,
    Searched,
    TargetDays,
    read_combined,
    recent,
)
from marketday.sources import Source
from marketday.store.crawl_state import KnownLists

log = logging.getLogger(__name__)


@dataclass(slots=True)
class ListMemory:
    known: KnownLists = field(default_factory=KnownLists)
    """What the last crawl left, until this one has proven its days."""


class ManyLists:
    """Its methods raise PageUnavailable if the lists cannot all be found."""

    def __init__(self, reader: PageReader, evidence: Evidence, read: recent.ReadList) -> None:
        self._reader, self._source, self._evidence = reader, reader.source, evidence
        self._read = read

    def find(
        self, starts: Sequence[PagedList], dated: DatedTables | None = None
    ) -> list[CheckedListing]:
        """Each list has its first page read and judged."""
        if not (follow := self._source.follow):
            unique = {paged.first_page.request: paged for paged in starts}
            return self._without_copies(
                read_together(self._reader, self._evidence, unique.values())
            )
        dated = dated or DatedTables()
        try:
            walks = [LinkWalk(self._reader, self._evidence, s, follow, dated) for s in starts]
            tables = {table.describe(1): table for walk in walks for table in walk.tables()}
        except PageError as error:
            raise PageUnavailable(f"a link {error.in_full()}") from None
        if not tables and not dated.has_skipped:
            raise PageUnavailable(f'no link leads to a page matching "{follow.tables}"')
        return self._without_copies([*tables.values()])

    def all_days(
        self, starts: Sequence[PagedList], target: TargetDays, first: date, memory: ListMemory
    ) -> list[Finding]:
        """For lists with no dates in their requests. The days from `first` on must be read."""
        older = {day for day in target.settled() if day < first}
        dated = DatedTables({key: day for key, day in memory.known.dated.items() if day in older})
        findings = None
        lists = self.find(starts, dated)
        if dated.has_skipped and not (findings := self._newer_tables(lists, dated, first)):
            log.info("older days may have changed; reading all tables")
            # All first pages are judged together again, because one may be a copy of another.
            lists = self.find(starts, dated := DatedTables())
        tops = recent.RecentDays(partial(self._read_noting, dated), self._evidence)
        if findings is None and _is_newest_first(self._source):
            findings = tops.findings(lists, target, first, memory.known.counts)
        elif findings is None:
            findings = self._combined(lists, dated, target)
        if not recent.has_missing(findings):
            memory.known = KnownLists(tops.counts, dated.for_next_crawl())
        return findings

    def _newer_tables(
        self, lists: Sequence[CheckedListing], dated: DatedTables, first: date
    ) -> list[Finding] | None:
        """None if the skipped tables must be read too."""
        if dated.has_lost_links or dated.oldest_day_read < first:
            return None
        findings = self._combined(lists, dated, TargetDays(first))
        if recent.has_missing(findings):  # a table that fails may have rows of any day
            return None
        is_lost = recent.has_lost_rows(findings, self._evidence, first)
        return None if is_lost or dated.oldest_day_read < first else findings

    def _combined(
        self, lists: Sequence[CheckedListing], dated: DatedTables, target: TargetDays
    ) -> list[Finding]:
        read = partial(self._read_noting, dated, rules=self._evidence.rules, target=target)
        findings = read_combined(read, lists, self._evidence, target)
        searched = [] if recent.has_missing(findings) else [Searched(target.first, target.last)]
        return [*findings, *searched]

    def _read_noting(
        self, dated: DatedTables, listing: CheckedListing, rules: ListRules, target: TargetDays
    ) -> list[Finding]:
        findings = [*self._read(listing, rules, target)]
        if url := cast(PagedList, listing.unchecked).url:
            dated.record_days(url, listing.days)
        return findings

    def _without_copies(self, lists: list[CheckedListing]) -> list[CheckedListing]:
        """Equal lists are one page with two URLs if links led to them, and otherwise an error."""
        by_rows = defaultdict(list)
        for paged in lists:
            if isinstance(paged.first, PageSummary) and paged.first:
                by_rows[sum(paged.first.row_hashes)].append(paged)
        copies = {copy: first for first, *others in by_rows.values() for copy in others}
        for copy, first in copies.items():
            if not self._source.follow:
                raise PageUnavailable(f"{copy.describe(1)} shows the rows of {first.describe(1)}")
            self._reader.stats.note("Some pages have more than one URL. Their rows count once.")
        return [paged for paged in lists if paged not in copies]


def read_together(
    reader: PageReader, evidence: Evidence, lists: Iterable[PagedList]
) -> list[CheckedListing]:
    """Read and judge their first pages, which are each other's peers."""
    checked, read = [*map(evidence.checked, lists)], partial(read_first_pages, reader)
    evidence.check_together(read(checked), read)
    return checked


def _is_newest_first(source: Source) -> bool:
    paging, is_wide = source.paging, source.table.across or source.more
    return bool(paging.order and paging.paginator.is_paged and not is_wide)
