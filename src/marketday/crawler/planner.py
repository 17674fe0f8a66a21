"""Chooses the proof that suits a source's definition, and gives it the source's lists."""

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
    ListRules,
    Missing,
    PageRequest,
    PageSummary,
    Period,
    Searched,
    TargetDays,
    periods,
)

_PREFETCHED_PERIODS = 32


class CrawlPlanner:
    """`findings` is the entry point. The other public methods serve `prove/dated.py`."""

    def __init__(self, reader: PageReader, searched: Sequence[Period], order_doubted: bool) -> None:
        source, paging = reader.source, reader.source.paging
        self._reader, self._source = reader, source
        self._windows = DateWindows(source, source.today(), searched)
        self._values: list[discovery.Values] = []
        self._filter_ignored = False
        self._rules = ListRules(
            size=paging.paginator.page_size,
            resizable="size" in source.request.placeholders and paging.paginator.is_numbered,
            ordered=bool(paging.order and not source.has_many_lists and not source.table.across),
            order_doubted=order_doubted,
            cap=paging.cap,
            shares_days=source.has_many_lists,
            retries=reader.client.settings.retries,
        )

    def findings(self, target: TargetDays) -> Iterator[Finding]:
        source, paging = self._source, self._source.paging
        try:
            self._values = discovery.all_values(source, self._reader.client)
        except prove.PageUnavailable as error:
            return iter([Missing(target.first, target.last, str(error))])
        is_partial = target.first > date.min or target.again()
        self._reader.stats.reads_whole_list = not (
            is_partial or source.dates or source.has_many_lists
        )
        if self._can_count:
            return _then_searched(prove.read_dated(self, target), target)
        if source.takes_dates:
            chosen = self._windows.to_request(target)
            oldest = chosen[-1][0] if chosen else date.min
            return prove.read_periods(self, self._prefetching(chosen), oldest)
        if paging.paginator.is_chained and self._rules.ordered and not paging.total:
            first, _ = min(self._windows.unsearched(target), default=(target.first, target.last))
            target = target.within(first, target.last)
        return _then_searched(self.prove(target), target)

    def prove(self, target: TargetDays) -> Iterator[Finding]:
        bounds = self.splittable_period()
        splittable = bool(bounds and max(target.first, bounds[0]) < min(target.last, bounds[1]))
        rules = replace(self._rules, splittable=splittable)
        read = (
            prove.read_chained if self._source.paging.paginator.is_chained else prove.read_numbered
        )
        try:
            lists = self._lists(target.first, target.last)
        except prove.PageUnavailable as error:
            yield Missing(target.first, target.last, str(error))
            return
        if self._source.has_many_lists:
            found = prove.read_combined((read(paged, rules, target) for paged in lists), target)
        else:
            found = read(lists[0], rules, target)
        for finding in found:
            self._filter_ignored |= any(paged.ignored_filter for paged in lists)
            yield finding

    def count(self, target: TargetDays) -> int | None:
        (paged,) = self._lists(target.first, target.last)
        size = 1 if "size" in self._source.request.placeholders else self._rules.size
        result = paged.read([PageRequest(1, size, exact=False)])[1]
        return (
            result.total if isinstance(result, PageSummary) and not paged.ignored_filter else None
        )

    def splittable_period(self) -> Period | None:
        takes_ranges = "from" in self._source.request.placeholders and not self._filter_ignored
        return (self._windows.earliest, self._windows.today) if takes_ranges else None

    @property
    def _can_count(self) -> bool:
        """Whether the rows of any range of days can be counted without fetching them."""
        source, paging = self._source, self._source.paging
        limited = paging.cap or source.has_many_lists or (source.dates and source.dates.longest)
        return bool(
            paging.total and paging.paginator.is_paged and self.splittable_period() and not limited
        )

    def _prefetching(self, chosen: Sequence[Period]) -> Iterator[Period]:
        for at in range(0, len(chosen), _PREFETCHED_PERIODS):
            batch = chosen[at : at + _PREFETCHED_PERIODS]
            if not self._source.has_many_lists:
                self._reader.prefetch([self._lists(*period)[0].first_page for period in batch])
            yield from batch

    def _lists(self, first: date, last: date) -> list[PagedList]:
        source, period = self._source, self._windows.covered(first, last)
        dates = self._windows.placeholders(*period)
        varying = [*source.each, *(name for step in source.steps for name in step.each)]
        lists = [
            PagedList(self._reader, v | dates, period, ", ".join(f"{n} {v[n]}" for n in varying))
            for v in self._values
        ]
        return discovery.distinct_lists(lists, source.follow) if source.has_many_lists else lists


def _then_searched(findings: Iterator[Finding], target: TargetDays) -> Iterator[Finding]:
    """The findings, and then `Searched` for each part of the target that is not missing."""
    missing: list[Period] = []
    for finding in findings:
        missing += [(finding.first, finding.last)] if isinstance(finding, Missing) else []
        yield finding
    for period in periods.subtract((target.first, target.last), missing):
        yield Searched(*period)
