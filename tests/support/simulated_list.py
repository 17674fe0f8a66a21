"""An in-memory list that can fail and change while it is read, to test the proof without HTTP."""

import random
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta

from marketday.errors import Cause, PageError
from marketday.messages import RecordRef
from marketday.prove import (
    Evidence,
    ListRules,
    Missing,
    OrderCheck,
    PageFailure,
    PageSummary,
    Proven,
    TargetDays,
    Unchanged,
    read_chained,
    read_numbered,
)

TODAY = date(2024, 6, 30)


def day(age):
    return TODAY - timedelta(days=age)


def rows_of(*counts):
    """A newest-first list with the given number of distinct rows on each day."""
    return [(day(age), n) for age, count in enumerate(counts) for n in range(count)]


def by_day(rows):
    days = defaultdict(Counter)
    for row in rows:
        days[row[0]][row] += 1
    return dict(days)


class SimulatedList:
    """A `Listing` whose rows are (day, anything) tuples.

    - `faults[page]` lists functions that each corrupt one response, such as `short` below.
    - `edits[n]` is a function that changes the rows after `n` requests.
    - `broken_pages` always fail.
    - `past_end` is the response past the last page: "repeat", "wrap", "empty" or "404".
    - `cap` is the largest page size that the server allows.
    """

    period = (date.min, date.max)

    def __init__(self, rows, size, *, total=True, ids=False, past_end="repeat", cap=None, seed=0):
        self.rows, self.size, self.total, self.ids = list(rows), size, total, ids
        self.past_end, self.cap, self.retries = past_end, cap, 4
        self.chained = False
        self.random = random.Random(seed)
        self.faults, self.edits, self.broken_pages = defaultdict(list), {}, set()
        self.history = [by_day(self.rows)]
        self.requested, self.served, self.notes = [], {}, []

    def describe(self, number):
        return f"page {number}"

    def back_off(self, retry):
        pass

    def count_fault(self, cause):
        self.notes.append(cause)

    def read(self, page_requests):
        page_requests = list(page_requests)
        self.random.shuffle(page_requests)
        return {
            page_request.number: self._with_retries(page_request) for page_request in page_requests
        }

    def page(self, number, size=None):
        size = min(size or self.size, self.cap or 10**9)
        last = max(1, -(-len(self.rows) // size))
        if number > last and self.past_end == "404":
            raise PageError("is not found", cause=Cause.HTTP_STATUS, status=404)
        if number > last:
            number = {"repeat": last, "wrap": 1, "empty": number}[self.past_end]
        return number, self.rows[(number - 1) * size : number * size]

    def _with_retries(self, page_request):
        for _ in range(
            (self.retries if page_request.retries is None else page_request.retries) + 1
        ):
            try:
                page_request.check(summary := self._serve(page_request))
                return summary
            except PageError as error:
                failure = PageFailure.of(error)
        return failure

    def _serve(self, page_request):
        if edit := self.edits.get(len(self.requested)):
            edit(self.rows)
            self.history.append(by_day(self.rows))
        self.requested.append(page_request.number)
        assert len(self.requested) < 20_000, "the crawl does not end"
        if page_request.number in self.broken_pages:
            raise PageError("is broken")
        shown, rows = self.page(page_request.number, page_request.size)
        if self.faults[page_request.number]:
            shown, rows = self.faults[page_request.number].pop()(self, page_request, rows)
        record = RecordRef(str(len(self.requested)), "", 0, 0)
        self.served[record] = rows
        row_hashes = [hash(row) for row in rows]
        return PageSummary(
            record,
            datetime.now(UTC),
            days=[row[0] for row in rows],
            row_hashes=row_hashes,
            body=hash((shown, *row_hashes)),
            ids=row_hashes if self.ids else None,
            total=len(self.rows) if self.total else None,
            more=shown * self.size < len(self.rows) if self.chained else None,
        )


def fails(site, page_request, rows):
    raise PageError("fails")


def short(site, page_request, rows):
    return page_request.number, rows[1:]


def other_page(number):
    return lambda site, page_request, rows: site.page(number, page_request.size)


def unstable(site, page_request, rows):
    """An unstable sort: the previous page's last row appears in place of this page's first."""
    before = site.page(max(page_request.number - 1, 1), page_request.size)[1]
    return page_request.number, before[-1:] + rows[1:] if page_request.number > 1 and rows else rows


class ProofResult:
    """Runs the proof on a simulated list. `published` holds every version of every day."""

    def __init__(self, site, target=None, **rules):
        read = read_chained if site.chained else read_numbered
        rules = ListRules(site.size, **{"ordered": True, "chained": site.chained} | rules)
        listing = Evidence(rules).checked(site)
        self.findings = list(OrderCheck().findings(read, listing, rules, target or TargetDays()))
        self.published, self.days, self.unchanged = [], {}, {}
        self.missing = [finding for finding in self.findings if isinstance(finding, Missing)]
        for finding in self.findings:
            if isinstance(finding, Unchanged):
                self.unchanged |= finding.days
            if isinstance(finding, Proven):
                found = by_day(
                    r for s in finding.spans for r in site.served[s.record][s.start : s.stop]
                )
                assert {day: found[day].total() for day in finding.days} == finding.days
                self.days |= {day: found[day] for day in finding.days}
                self.published += [(day, found[day]) for day in finding.days]
