"""The model test for lists of documents: a site, a store and a clock, checked after each run."""

import random
import threading
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import chain, count
from pathlib import Path
from unittest import mock

import time_machine

from marketday import Workspace
from marketday.ingest.publish import Publisher
from marketday.practice import Response
from marketday.practice.pdf import table_pdf
from marketday.practice.server import Server

DAY = timedelta(days=1)
PRODUCTS = {"Vegetable": ["leek", "kale", "okra", "pea", "yam"], "Fruit": ["fig", "plum", "lime"]}
BUSY = Response(b"<html><title>Busy</title><body>Please try again later.</body></html>")
_IDS = count(1)


@dataclass(frozen=True)
class Kind:
    paging: str
    counts: str
    holder: str
    """What has the table: the article, a file attached to it, or a file that the list links to."""
    dated_by: str
    repeats: bool
    """Each issue also has the day before it."""
    series: int
    ordered: bool
    size: int
    validators: bool

    @classmethod
    def random(cls, rng, **fixed):
        choices = {
            "paging": ["none", "page", "page", "link"],
            "counts": ["none", "pages", "total"],
            "holder": ["article", "attachment", "file"],
            "dated_by": ["title", "link", "both"],
            "repeats": [False, False, True],
            "series": [1, 1, 2],
            "ordered": [True, True, False],
            "size": [3, 4, 7],
            "validators": [True, False],
        }
        return cls(**{name: rng.choice(values) for name, values in choices.items()} | fixed)

    def definition(self):
        is_paged, is_html = self.paging != "none", self.holder == "article"
        dates = '{ css = "h1" }' if is_html else '{ title = "table" }'
        counts = f'{self.counts} = {{ css = "#{self.counts}" }}'
        return f"""
        [request]
        url = "http://127.0.0.1/list{"?page={page}" * (self.paging == "page")}"
        [documents]
        links = "ul a"
        {'attachments = "p a"' * (self.holder == "attachment")}
        [paging]
        by = "{self.paging}"
        {f"size = {self.size}" * is_paged}
        {'order = "newest-first"' * self.ordered}
        {counts * (is_paged and self.counts != "none")}
        [table]
        {'format = "pdf"' * (not is_html)}
        matching = {str(not is_html).lower()}
        [columns]
        product = "Product"
        avg = "Price"
        {'date = "Day"' * self.repeats}
        [values]
        date = {'"{link_date}"' if self.dated_by == "link" else dates}
        market = "m"
        currency = "EUR"
        """


@dataclass(frozen=True)
class Issue:
    day: date
    series: str
    rows: tuple = ()
    """Each is a day, a product and a price. A notice has none."""
    remark: str = ""
    posted: date | None = None
    id: int = field(default_factory=lambda: next(_IDS))

    @property
    def title(self):
        return f"{self.series} prices, {self.day.day} {self.day:%B}{self.remark}"


def truth(issues):
    """The list is newest first, and the later issue wins."""
    prices = {(d, name): price for issue in reversed(issues) for d, name, price in issue.rows}
    return by_day((day, name, price) for (day, name), price in prices.items())


def by_day(rows):
    days = defaultdict(Counter)
    for day, name, price in rows:
        days[day][name, Decimal(price)] += 1
    return dict(days)


def only(rows, names):
    return {key: count for key, count in rows.items() if key[0] in names}


def page(body, title="Ministry"):
    return Response(f"<html><title>{title}</title><body>{body}</body></html>".encode())


class Site:
    def __init__(self, kind):
        self.kind, self.issues = kind, []

    def answer(self, path, params, *, lose=0):
        """`lose` leaves out that many entries or rows, or all but the first if it is negative."""
        if path == "/list":
            return self._list(int(params.get("page", 1)), lose)
        issue = next((each for each in self.issues if path.endswith(f"/{each.id}")), None)
        if not issue:
            return Response(status=404)
        if not issue.rows:
            return page(f"<h1>{issue.series}</h1><p>The office is moving.</p>")
        title = "Prices" if self.kind.dated_by == "link" else issue.title
        rows = [["Product", "Price", "Day"], *([n, p, str(d)] for d, n, p in issue.rows)]
        rows = [row[: 2 + self.kind.repeats] for row in (rows[:2] if lose else rows)]
        if path.startswith("/file"):
            return Response(table_pdf(title, rows), content_type="application/pdf")
        table = "".join("<tr><td>" + "<td>".join(row) for row in rows)
        file = f'<p><a href="/file/{issue.id}">Download</a></p>' * (not lose)
        body = file if self.kind.holder == "attachment" else f"<table>{table}</table>"
        return page(f"<h1>{title}</h1>{body}", self.link_text(issue))

    def link_text(self, issue):
        if not issue.rows:
            return issue.series
        undated = f"{issue.series} prices{issue.remark}"
        return undated if self.kind.dated_by == "title" else issue.title

    def _list(self, number, lose):
        size = len(self.issues) if self.kind.paging == "none" else self.kind.size
        shown, pages = self.issues[(number - 1) * size :][:size], -(-len(self.issues) // size)
        if not shown:
            return Response(status=404)
        items = "".join(
            f'<li><a href="{self.address(issue)}">{self.link_text(issue)}</a> {issue.posted}</li>'
            for issue in shown[: len(shown) - lose]
        )
        more = f'<a rel="next" href="?page={number + 1}">Next</a>' * (number < pages)
        counts = f'<b id="pages">{pages}</b><b id="total">{len(self.issues)}</b>'
        return page(f"<ul>{items}</ul>{more}{counts}")

    def address(self, issue):
        is_file = self.kind.holder == "file" and issue.rows
        return f"/{'file' if is_file else 'article'}/{issue.id}"


def server_error(site, path, params):
    return Response(status=500)


def not_found(site, path, params):
    return None if path == "/list" else Response(status=404)


def busy_page(site, path, params):
    return BUSY


def cut_short(site, path, params):
    whole = site.answer(path, params)
    return replace(whole, body=whole.body[: len(whole.body) * 2 // 3], delivery="unframed")


def fewer_rows(site, path, params):
    """A file that is whole has all its rows, so only a page can lose some."""
    return None if path.startswith("/file") else site.answer(path, params, lose=1)


def first_page(site, path, params):
    return site.answer(path, {}) if params.get("page", "1") != "1" else None


def no_next_link(site, path, params):
    whole = site.answer(path, params)
    return replace(whole, body=whole.body.replace(b'rel="next"', b"")) if path == "/list" else None


def to_latest(site, path, params):
    """If the list has no dates of prices, nothing shows that the latest issue is the wrong one."""
    latest = next(issue for issue in site.issues if issue.rows)
    issue = next((each for each in site.issues if path == site.address(each)), latest)
    if issue.rows and issue.day != latest.day and site.kind.dated_by != "title":
        return Response(status=302, headers={"Location": site.address(latest)})
    return None


LASTING = (server_error, not_found, busy_page, cut_short, to_latest)
PASSING = (server_error, not_found, busy_page, cut_short, fewer_rows, first_page, no_next_link)


class Simulation(ExitStack):
    """Its events are the methods named in `EVENTS`. The history spans a New Year."""

    def __init__(self, seed, folder, **kind):
        super().__init__()
        self.rng = rng = random.Random(seed)
        self.kind = Kind.random(rng, **kind)
        self.site, self.log, self.states = Site(self.kind), [self.kind], []
        self.now = datetime(2024, 12, 26, 12, tzinfo=UTC)
        self.stored, self.requests, self._fault_of = {}, [], lambda *_: None
        self.unnoticed = set()
        """Days whose file was replaced."""
        for _ in range(rng.randint(5, 10)):
            self.next_day()
        folder.mkdir(exist_ok=True)
        self.workspace, self.path = Workspace(folder / "store"), folder / "model.toml"
        self.path.write_text(self.kind.definition())
        self._lock, self.server = threading.Lock(), Server(self._answer)
        self.callback(self.server.stop)

    # The site

    def _answer(self, request):
        if request.path == "/robots.txt":
            return Response(status=404)
        with self._lock:
            self.requests.append(request)
            if spoilt := self._fault_of(request.path, request.params):
                self.log.append(("fault", request.path, request.params))
                return spoilt
            response = self.site.answer(request.path, request.params)
        if not self.kind.validators or response.status != 200:
            return response
        tag = f'"{hash(response.body)}"'
        is_same = request.headers["If-None-Match"] == tag
        return replace(Response(status=304) if is_same else response, headers={"ETag": tag})

    def _rows(self, day, series):
        days = [day, day - DAY][: 1 + self.kind.repeats]
        price = f"{self.rng.randint(1, 9)}.{self.rng.randint(11, 99)}"
        return tuple((each, name, price) for each in days for name in PRODUCTS[series])

    def _post(self, issue):
        self.site.issues.insert(0, replace(issue, posted=self.now.date()))

    def _changed(self):
        self.states.append(truth(self.site.issues))

    def _recent(self, days=3):
        priced = [issue for issue in self.site.issues if issue.rows]
        latest = sorted({issue.day for issue in priced})[-days:]
        return self.rng.choice([issue for issue in priced if issue.day in latest])

    def next_day(self):
        """An issue is posted the day after its prices."""
        day, self.now = self.now.date(), self.now + DAY
        if self.rng.random() < 0.15:
            self._post(Issue(day, "Our new address"))
        if self.rng.random() < 0.85 or len(self.site.issues) < 4:
            for series in [*PRODUCTS][: self.kind.series]:
                self._post(Issue(day, series, self._rows(day, series)))
        self._changed()

    def long_pause(self):
        for _ in range(self.rng.randint(4, 12)):
            self.next_day()

    def replace_a_file(self):
        old = self._recent()
        at = self.site.issues.index(old)
        self.site.issues[at] = replace(old, rows=self._rows(old.day, old.series))
        self.unnoticed |= {day for day, _, _ in old.rows}
        self._changed()

    def post_a_correction(self):
        old = self._recent(days=2)
        self._post(Issue(old.day, old.series, self._rows(old.day, old.series), " (corrected)"))
        self._changed()

    def withdraw_a_correction(self):
        if issue := next((each for each in self.site.issues[:2] if each.remark), None):
            self.site.issues.remove(issue)
            self._changed()

    # The user

    def lose_the_index(self):
        Path(self.workspace.store, "lists/model.json").unlink(missing_ok=True)

    def compact_and_reparse(self):
        if self.stored:
            with self._clock():
                self.workspace.compact()
                assert self.workspace.reparse(self.path).days_written == 0

    # The runs

    def healthy_run(self):
        self.run(must_finish=True)

    def run_of_some_days(self):
        first = self._recent(days=8).day
        self.run(must_finish=True, start=first, end=first + self.rng.randint(0, 3) * DAY)

    def passing_faults(self, pool=PASSING):
        """Each strikes the first request that it can from some point on, one for each address."""
        due = [(self.rng.randint(1, 12), self.rng.choice(pool)) for _ in range(3)]
        struck = set()

        def fault_of(path, params):
            for at, fault in (
                due if (address := (path, params.get("page", "1"))) not in struck else ()
            ):
                if len(self.requests) >= at and (spoilt := fault(self.site, path, params)):
                    due.remove((at, fault))
                    struck.add(address)
                    return spoilt
            return None

        self.run(fault_of, must_finish=True)

    def broken_address(self, pool=LASTING):
        fault, at, broken = self.rng.choice(pool), self.rng.randint(1, 12), []

        def fault_of(path, params):
            spoilt = fault(self.site, path, params)
            if not broken and len(self.requests) >= at and spoilt:
                broken.append((path, params))
            return spoilt if (path, params) in broken else None

        self.run(fault_of)

    def outage(self, pool=(server_error, busy_page)):
        fault, at = self.rng.choice(pool), self.rng.randint(1, 15)
        self.run(lambda *where: fault(self.site, *where) if len(self.requests) >= at else None)

    def interrupted_run(self):
        """It ends when its documents are read, but before their days are published."""
        with mock.patch.object(Publisher, "_publish", side_effect=OSError), suppress(Exception):
            self.crawl()
        self._check_store()

    def finish(self):
        self.run(must_finish=True)
        self.run(must_finish=True, start=date(2024, 1, 1))

    def run(self, fault_of=None, must_finish=False, **window):
        report = self.crawl(fault_of, **window)
        self._check_store()
        assert report.complete or not must_finish, "a healthy site is not stored"
        first, last = window.get("start", date.min), window.get("end", date.max)
        held = [(gap.first or date.min, gap.last or date.max) for gap in report.missing]
        for day, rows in self.states[-1].items():
            is_named = any(start <= day <= end for start, end in held)
            if first <= day <= last and not is_named and self.stored.get(day) != rows:
                assert self._is_excused(day, report, window), f"{day} is missing, and is not named"

    def _is_excused(self, day, report, window):
        """A replaced file is found only within the look-back, or by a crawl of its day."""
        is_repeated = self.kind.repeats and not report.complete
        return is_repeated or (day in self.stored and not window and day in self.unnoticed)

    def _clock(self):
        self.now += timedelta(minutes=1)
        return time_machine.travel(self.now - timedelta(seconds=59), tick=True)

    def crawl(self, fault_of=None, **options):
        self._fault_of, self.requests = fault_of or (lambda *_: None), []
        with self._clock():
            (report,) = self.workspace.crawl(
                self.path, base_url=self.server.url, rate=0, retries=3, **options
            )
        self.log.append((str(self.now), options, len(self.requests), [*map(str, report.missing)]))
        return report

    def _check_store(self):
        """No published day is wrong: the site had it so at some time."""
        self.stored = by_day(self.workspace.prices().select("date", "product", "avg").rows())
        for day, rows in self.stored.items():
            versions = [state.get(day, {}) for state in self.states]
            # A dead issue holds back its own day only, and not the day that it would have revised.
            for names in PRODUCTS.values() if self.kind.repeats else [[*chain(*PRODUCTS.values())]]:
                assert only(rows, names) in [only(v, names) for v in versions], f"{day} is wrong"


EVENTS = {
    "passing_faults": 5,
    "broken_address": 5,
    "outage": 2,
    "run_of_some_days": 2,
    "healthy_run": 2,
    "interrupted_run": 1,
    "next_day": 5,
    "long_pause": 2,
    "replace_a_file": 2,
    "post_a_correction": 2,
    "withdraw_a_correction": 2,
    "lose_the_index": 0.5,
    "compact_and_reparse": 1,
}
"""With the weight of each."""


def simulate(seed, folder, events=None, **kind):
    """An event is a method's name, or that and the fault to use. By default, random."""
    with Simulation(seed, folder, **kind) as simulation:
        rng = simulation.rng
        events = events or rng.choices([*EVENTS], EVENTS.values(), k=rng.randint(4, 10))
        try:
            for name, *pool in ([e] if isinstance(e, str) else e for e in [*events, "finish"]):
                simulation.log.append(name)
                getattr(simulation, name)(*filter(None, [pool]))
        except AssertionError as error:
            error.add_note("\n".join(map(str, simulation.log)))
            raise
