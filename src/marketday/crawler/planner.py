"""Chooses how a source's site is read, by what its definition says of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from marketday import prove
from marketday.crawler import discovery
from marketday.crawler.date_windows import DateWindows
from marketday.crawler.fetcher import PageReader
from marketday.crawler.listing import PagedList
from marketday.prove import (
    Finding,
    Missing,
    PageRequest,
    PageSummary,
    Period,
    Rules,
    Searched,
    TargetDays,
    periods,
)

_PERIODS_AHEAD = 32


class CrawlPlanner:
    def __init__(self, reader: PageReader, searched: Sequence[Period], order_doubted: bool) -> None:
        source, paging = reader.source, reader.source.paging
        self._reader, self._source = reader, source
        self._schedule = DateWindows(source, source.today(), searched)
        self._values: list[discovery.Values] = []
        self._filter_ignored = False
        self._rules = Rules(
            size=paging.paginator.page_size,
            resizable="size" in source.request.placeholders and paging.paginator.is_numbered,
            ordered=bool(paging.order and not source.has_many_lists and not source.table.across),
            order_doubted=order_doubted,
            cap=paging.cap,
            one_of_many=source.has_many_lists,
            retries=reader.client.settings.retries,
        )

    def findings(self, wanted: TargetDays) -> Iterator[Finding]:
        source, paging = self._source, self._source.paging
        try:
            self._values = discovery.all_values(source, self._reader.client)
        except prove.PageUnavailable as error:
            return iter([Missing(wanted.first, wanted.last, str(error))])
        is_partial = wanted.first > date.min or wanted.again()
        self._reader.tally.from_scratch = not (is_partial or source.dates or source.has_many_lists)
        if self._can_count:
            return _then_searched(prove.read_dated(self, wanted), wanted)
        if source.takes_dates:
            chosen = self._schedule.to_ask_for(wanted)
            oldest = chosen[-1][0] if chosen else date.min
            return prove.read_periods(self, self._reading_ahead(chosen), oldest)
        if paging.paginator.is_chained and self._rules.ordered and not paging.total:
            first, _ = min(self._schedule.unsearched(wanted), default=(wanted.first, wanted.last))
            wanted = wanted.within(first, wanted.last)
        return _then_searched(self.prove(wanted), wanted)

    def prove(self, wanted: TargetDays) -> Iterator[Finding]:
        bounds = self.narrowable()
        splittable = bool(bounds and max(wanted.first, bounds[0]) < min(wanted.last, bounds[1]))
        rules = replace(self._rules, splittable=splittable)
        read = (
            prove.read_chained if self._source.paging.paginator.is_chained else prove.read_numbered
        )
        try:
            lists = self._lists(wanted.first, wanted.last)
        except prove.PageUnavailable as error:
            yield Missing(wanted.first, wanted.last, str(error))
            return
        if self._source.has_many_lists:
            found = prove.read_combined((read(paged, rules, wanted) for paged in lists), wanted)
        else:
            found = read(lists[0], rules, wanted)
        for finding in found:
            self._filter_ignored |= any(paged.strayed for paged in lists)
            yield finding

    def count(self, wanted: TargetDays) -> int | None:
        (paged,) = self._lists(wanted.first, wanted.last)
        size = 1 if "size" in self._source.request.placeholders else self._rules.size
        answer = paged.read([PageRequest(1, size, exact=False)])[1]
        return answer.total if isinstance(answer, PageSummary) and not paged.strayed else None

    def narrowable(self) -> Period | None:
        takes_ranges = "from" in self._source.request.placeholders and not self._filter_ignored
        return (self._schedule.earliest, self._schedule.today) if takes_ranges else None

    @property
    def _can_count(self) -> bool:
        """Whether the rows of any range of days can be counted without fetching them."""
        source, paging = self._source, self._source.paging
        limited = paging.cap or source.has_many_lists or (source.dates and source.dates.longest)
        return bool(
            paging.total and paging.paginator.is_paged and self.narrowable() and not limited
        )

    def _reading_ahead(self, chosen: Sequence[Period]) -> Iterator[Period]:
        for at in range(0, len(chosen), _PERIODS_AHEAD):
            batch = chosen[at : at + _PERIODS_AHEAD]
            if not self._source.has_many_lists:
                self._reader.read_ahead([self._lists(*period)[0].first_page for period in batch])
            yield from batch

    def _lists(self, first: date, last: date) -> list[PagedList]:
        source, period = self._source, self._schedule.covered(first, last)
        dates = self._schedule.placeholders(*period)
        varying = [*source.each, *(name for step in source.steps for name in step.each)]
        lists = [
            PagedList(self._reader, v | dates, period, ", ".join(f"{n} {v[n]}" for n in varying))
            for v in self._values
        ]
        return discovery.distinct_lists(lists, source.follow) if source.has_many_lists else lists


def _then_searched(findings: Iterator[Finding], wanted: TargetDays) -> Iterator[Finding]:
    missing: list[Period] = []
    for finding in findings:
        missing += [(finding.first, finding.last)] if isinstance(finding, Missing) else []
        yield finding
    for period in periods.without((wanted.first, wanted.last), missing):
        yield Searched(*period)
