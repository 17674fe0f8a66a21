"""Chooses the proof that suits a source's definition, and gives it the source's lists."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from marketday import prove
from marketday.crawler import steps
from marketday.crawler.date_windows import DateWindows
from marketday.crawler.listing import PagedList
from marketday.crawler.many_lists import ListMemory, ManyLists, read_together
from marketday.crawler.page_reader import PageReader
from marketday.prove import (
    CheckedListing,
    Finding,
    ListRules,
    Missing,
    PageRequest,
    PageSummary,
    PageUnavailable,
    Period,
    Prior,
    Proven,
    Searched,
    TargetDays,
    periods,
)
from marketday.sources import Source

_PREFETCHED_PERIODS = 32
_OTHER_DAYS = (
    "For some days, the site returned the prices of other days. They count as closed days."
)


class CrawlPlanner:
    """`findings` is the entry point. The other public methods serve `prove/dated.py`."""

    def __init__(
        self,
        reader: PageReader,
        windows: DateWindows,
        prior: Prior,
        order_doubted: bool,
        memory: ListMemory | None = None,
    ) -> None:
        self._reader, self._source, self._windows = reader, reader.source, windows
        rules = _list_rules(reader.source, reader.client.settings.retries)
        self._rules = replace(rules, order_doubted=order_doubted)
        self._evidence = prove.Evidence(self._rules, prior)
        self._order = prove.OrderCheck()
        self._many = ManyLists(reader, self._evidence, self._read_list)
        self._memory = memory or ListMemory()
        self._values: list[steps.Values] = []
        self._prefetched: dict[Period, CheckedListing] = {}
        self._filter_ignored = False

    def findings(self, target: TargetDays) -> Iterator[Finding]:
        source, prior = self._source, self._evidence.prior
        try:
            self._values = steps.all_values(self._reader, prior.sizes)
        except PageUnavailable as error:
            yield Missing(target.first, target.last, str(error))
            return
        is_partial = target.first > date.min or target.again()
        self._reader.stats.reads_whole_list = not (
            is_partial or source.dates or source.has_many_lists
        )
        closed_days = prove.ClosedDays(
            self.prove, self._windows.today, prior, believed=source.closed_shows_other_day
        )
        found_nothing = True
        for finding in closed_days.judge(self._read(target)):
            found_nothing &= isinstance(finding, Searched)
            yield from (
                self._as_far_as_known(finding) if isinstance(finding, Searched) else [finding]
            )
        if found_nothing and source.takes_dates:
            yield from self._check_stored_day(target)
        if closed_days.any_believed and source.dates:
            self._reader.stats.note(_OTHER_DAYS)

    def prove(self, target: TargetDays) -> Iterator[Finding]:
        bounds = self.splittable_period()
        splittable = bool(bounds and max(target.first, bounds[0]) < min(target.last, bounds[1]))
        rules = replace(self._rules, splittable=splittable)
        read = partial(self._read_list, rules=rules, target=target)
        try:
            lists = self._checked_lists(target.first, target.last)
        except PageUnavailable as error:
            yield Missing(target.first, target.last, str(error))
            return
        if self._source.has_many_lists:
            combined = prove.read_combined(read, lists, self._evidence, target)
            trusted = self._source.closed_shows_other_day
            found = prove.without_other_days(combined, lists, target, believed=trusted)
        else:
            found = read(lists[0])
        is_empty = True
        for finding in found:
            self._filter_ignored |= any(paged.ignored_filter for paged in lists)
            is_empty &= not isinstance(finding, Proven | Missing)
            yield finding
        if is_empty and (other_days := prove.find_other_days(lists, target)):
            yield other_days

    def count(self, target: TargetDays) -> int | None:
        (paged,) = map(self._evidence.checked, self._lists(target.first, target.last))
        size = 1 if "size" in self._source.request.placeholders else self._rules.size
        result = paged.read([PageRequest(1, size, exact=False)])[1]
        is_usable = not paged.ignored_filter and not paged.lost_date
        return result.total if isinstance(result, PageSummary) and is_usable else None

    def splittable_period(self) -> Period | None:
        takes_ranges = "from" in self._source.request.placeholders and not self._filter_ignored
        return (self._windows.earliest, self._windows.today) if takes_ranges else None

    def _check_stored_day(self, target: TargetDays) -> Iterator[Missing]:
        """A crawl that has found nothing takes the newest stored day as its control."""
        day = max(self._evidence.prior.stored.settled(), default=None)
        if day and day not in target:
            control = self.prove(TargetDays(day, day))
            if not any(isinstance(finding, Proven) for finding in control):
                reason = f"the site lists no rows, and also none for {day}, which had rows before"
                yield Missing(target.first, target.last, reason)

    def _as_far_as_known(self, searched: Searched) -> Iterator[Searched]:
        """An empty reply from a cache says nothing about its own day, or about later ones."""
        last, produced = searched.last, self._evidence.oldest_empty_reply
        if produced and (day := self._source.day_at(produced)) < self._windows.today:
            last = min(last, day - timedelta(days=1))
        if searched.first <= last:
            yield Searched(searched.first, last)

    def _read(self, target: TargetDays) -> Iterator[Finding]:
        if self._can_count:
            return then_searched(prove.read_dated(self, target), target)
        if self._source.takes_dates:
            chosen = self._windows.to_request(target)
            oldest = chosen[-1][0] if chosen else date.min
            return prove.read_periods(self, self._prefetching(chosen), oldest)
        first, _ = min(self._windows.unsearched(target), default=(target.first, target.last))
        is_all_days = (target.first, target.last) == periods.ALL_DAYS
        if self._source.has_many_lists and self._source.keeps_history and is_all_days:
            return self._read_many(target, first)
        if self._rules.chained and self._rules.ordered and not self._source.paging.total:
            target = target.within(first, target.last)
        return then_searched(self.prove(target), target)

    def _read_many(self, target: TargetDays, first: date) -> Iterator[Finding]:
        try:
            starts = self._lists(target.first, target.last)
            yield from self._many.all_days(starts, target, first, self._memory)
        except PageUnavailable as error:
            yield Missing(target.first, target.last, str(error))

    def _read_list(
        self, listing: CheckedListing, rules: ListRules, target: TargetDays
    ) -> Iterator[Finding]:
        algorithm = prove.read_chained if rules.chained else prove.read_numbered
        return self._order.findings(algorithm, listing, rules, target)

    @property
    def _can_count(self) -> bool:
        """Whether the rows of any range of days can be counted without fetching them."""
        source, paging = self._source, self._source.paging
        limited = paging.cap or source.has_many_lists or (source.dates and source.dates.longest)
        return bool(
            paging.total and paging.paginator.is_paged and self.splittable_period() and not limited
        )

    def _prefetching(self, chosen: Sequence[Period]) -> Iterator[Period]:
        """The first pages of several periods are read at once, and are each other's peers."""
        for at in range(0, len(chosen), _PREFETCHED_PERIODS):
            batch = chosen[at : at + _PREFETCHED_PERIODS]
            if not self._source.has_many_lists:
                starts = (self._lists(*period)[0] for period in batch)
                lists = read_together(self._reader, self._evidence, starts)
                self._prefetched = dict(zip(batch, lists, strict=True))
            yield from batch

    def _checked_lists(self, first: date, last: date) -> list[CheckedListing]:
        if prefetched := self._prefetched.pop((first, last), None):
            return [prefetched]
        starts = self._lists(first, last)
        if self._source.has_many_lists:
            return self._many.find(starts)
        return [self._evidence.checked(starts[0])]

    def _lists(self, first: date, last: date) -> list[PagedList]:
        period = self._windows.covered(first, last)
        dates = self._windows.placeholders(*period)
        return [
            PagedList(self._reader, values | dates, period, steps.label(self._source, values))
            for values in self._values
        ]


def _list_rules(source: Source, retries: int) -> ListRules:
    paging, paginator = source.paging, source.paging.paginator
    is_one_list = not (source.has_many_lists or source.table.across or source.more)
    return ListRules(
        size=paginator.page_size,
        chained=paginator.is_chained,
        resizable="size" in source.request.placeholders and paginator.is_numbered,
        ordered=bool(paging.order and is_one_list),
        cap=paging.cap,
        shares_days=source.has_many_lists,
        dates_on_page="date" not in source.fields_from_request,
        stable=paging.stable,
        confirm_all=source.confirm,
        retries=retries,
    )


def then_searched(findings: Iterator[Finding], target: TargetDays) -> Iterator[Finding]:
    """The findings, and then `Searched` for each part of the target that is not missing."""
    missing: list[Period] = []
    for finding in findings:
        missing += [(finding.first, finding.last)] if isinstance(finding, Missing) else []
        yield finding
    for period in periods.subtract((target.first, target.last), missing):
        yield Searched(*period)
