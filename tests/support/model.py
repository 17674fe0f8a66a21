"""The model test's simulation: a site, a store and a clock, and the checks after each run."""

import random
import subprocess
import sys
import threading
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zlib import crc32

import time_machine

from marketday import Workspace
from marketday.practice import Response
from marketday.practice.server import Server
from marketday.store import Store
from tests.support import model_faults as faults
from tests.support import model_site as site
from tests.support.model_site import Kind, Table

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
CLOSES, LOOK_BACK, RETRIES = time(18), 3, 3
COMMAND_AT_A_TIME = """
import sys, time_machine
time_machine.travel(float(sys.argv.pop(1))).start()
from marketday.cli import main
main()
"""


def by_day(rows):
    days = defaultdict(Counter)
    for day, product, spec, price in rows:
        days[str(day)][product, spec, Decimal(price) if price else None] += 1
    return dict(days)


class Simulation(ExitStack):
    """Its events are the methods named in `EVENTS`. `kind` fixes some keys of the site's `Kind`."""

    def __init__(self, seed, folder, **kind):
        super().__init__()
        self.rng = rng = random.Random(seed)
        self.kind = Kind.random(rng, **kind)
        self.now = datetime(2025, 3, 20, 20, tzinfo=UTC)
        self.rows = site.history(rng, self.now.date())
        self.earliest = site.first_day(self.rows)
        self.states = [(self.now - 30 * DAY, list(self.rows))]
        """Each state of the site, with the time at which it began."""
        self.stored = {}
        self.excused = set()
        """Days that a user has accepted or withdrawn."""
        self.withdrawn, self.edited_silently, self.shrunk = set(), set(), set()
        self.log = [self.kind]
        self.concurrency = rng.choice([1, 1, 4])
        self.has_etags = seed % 2 == 0

        folder.mkdir(exist_ok=True)
        self.workspace, self.path = Workspace(folder / "store"), folder / "model.toml"
        self.path.write_text(self.kind.definition(self.earliest))
        self._lock, self._fault_of, self._cached = threading.Lock(), lambda _: None, None
        self._login = Server(lambda _: Response(b"<html><form>Sign in</form></html>"))
        self._server = Server(self._answer)
        self.callback(self._login.stop)
        self.callback(self._server.stop)
        self.requests = 0

    # The site

    def _answer(self, request):
        if request.path == "/robots.txt":
            return Response(status=404)
        with self._lock:
            rows, params = self._cached[1] if self._cached else self.rows, dict(request.params)
            page = site.content(self.kind, rows, request.path, params)
            # A spoilt page has the ETag of the true one, as if a version number gave it.
            etag, spoilt = f'"{crc32(repr(page).encode())}"', None
            if request.path != "/latest":
                self.requests += 1
                shown = by_day(page.rows) if isinstance(page, Table) else {}
                is_stored = shown.items() <= self.stored.items()
                where = (request.path, params, page, self._login.url, is_stored)
                if spoilt := self._fault_of(faults.Exchange(self.kind, rows, *where)):
                    self.log.append(("fault", self.requests, request.path, params))
                    page = spoilt
            response = site.render(self.kind, page)
        if self.has_etags and response.status == 200:
            is_same = not spoilt and request.headers["If-None-Match"] == etag
            response = Response(status=304) if is_same else response
            response = replace(response, headers={**response.headers, "ETag": etag})
        if self._cached:
            age = int((self.now - self._cached[0]).total_seconds())
            return replace(response, headers={**response.headers, "Age": str(age)})
        return response

    def _changed(self):
        self.rows.sort(key=lambda row: row.date, reverse=True)
        self.states.append((self.now, list(self.rows)))

    def _recent_day(self):
        return self.rng.choice(sorted(by_day(self.rows))[-5:])

    def next_day(self):
        """Some days are closed. In the morning, the site has only a part of the day."""
        self.finish_day()
        today = self.now.date() + DAY
        self.now = datetime.combine(today, time(8), UTC)
        if self.rng.random() < 0.75:
            self.rows[:0] = site.day_rows(today)[:9]
            self._changed()
        self.now += HOUR
        if self.rng.random() < 0.6:
            self.finish_day()

    def finish_day(self):
        if self.now.time() < CLOSES:
            today = self.now.date()
            self.now = max(datetime.combine(today, time(17, 30), UTC), self.now)
            if self.rows[0].date == str(today):
                self.rows[:0] = site.day_rows(today)[9:]
                self._changed()
            self.now += 2 * HOUR

    def correct_a_day(self):
        day = self._recent_day()
        positions = [n for n, row in enumerate(self.rows) if row.date == day]
        row = self.rows[at := self.rng.choice(positions)]
        if self.rng.random() < 0.5:
            self.rows[at] = row._replace(price=f"{row.price}5"[:8])
        else:
            self.rows.insert(at, row._replace(spec=f"late {len(self.states)}"))
        self._edited(day)

    def shrink_a_day(self):
        self.finish_day()
        day = self._recent_day()
        self.rows = [row for row in self.rows if row.date != day or row.product == "apple"]
        self.shrunk.add(day)
        self._edited(day)

    def _edited(self, day):
        self.edited_silently.add(day)
        self._changed()
        self.now += 1.1 * HOUR  # a crawl of many lists resumes younger pages without a check

    # The user

    def accept_a_day(self):
        """The end of a range that a dead page holds back, or else a closed day."""
        state = Store(self.workspace.store).crawl_state("model")
        held = [h for h in state.held_back if h.last and h.last < self.now.date()]
        days = (self.earliest + n * DAY for n in range((self.now.date() - self.earliest).days))
        closed = [day for day in days if str(day) not in by_day(self.rows)]
        if not self.stored or state.shrunk:
            return
        if held:
            chosen = self.rng.choice(held)
            self._accept(chosen.last)
            if chosen.first is None:
                self.excused |= {day for day in by_day(self.rows) if day < str(chosen.last)}
        elif closed:
            self._accept(self.rng.choice(closed))

    def _accept(self, day):
        if str(day) not in self.withdrawn:
            with self._clock():
                self.workspace.accept(self.path, day, reason="checked")
            self.excused.add(str(day))
            self._check_store()

    def withdraw_or_restore(self):
        with self._clock():
            if self.withdrawn:
                self.workspace.restore(self.path, day := self.withdrawn.pop())
                self.edited_silently.add(day)
            elif self.stored:
                self.workspace.withdraw(self.path, day := self.rng.choice(sorted(self.stored)))
                self.withdrawn.add(day)
        self._check_store()

    def wrong_parameter(self):
        if not self.stored and self.kind.split != "links":
            self.path.write_text(self.kind.definition(self.earliest, market=1))
            self._crawl()
            self.path.write_text(self.kind.definition(self.earliest))
            self._check_store()

    def state_of_an_old_version(self):
        """It has marked every day as searched."""
        if self.stored:
            store = Store(self.workspace.store)
            searched = ((date.min, self.now.date() - DAY),)
            state = replace(store.crawl_state("model"), searched=searched, scope=None)
            store.save_crawl_state("model", state)

    # The runs

    def healthy_run(self):
        self.run(must_finish=True)

    def run_of_some_days(self, pool=faults.PASSING):
        first = self.earliest + self.rng.randint(0, 6) * DAY
        self.passing_faults(pool, start=first, end=first + self.rng.randint(0, 5) * DAY)

    def passing_faults(self, pool=faults.PASSING, **window):
        """Each strikes the first request that it can from some point on, one for each address."""
        rng, struck = self.rng, set()
        span = rng.choice([2, 8, 30])
        due = [(rng.randint(1, span), rng.choice(pool)) for _ in range(rng.randint(1, 3))]
        self.log.append([(at, fault.__name__) for at, fault in due])

        def fault_of(exchange):
            address = (exchange.path, *sorted(exchange.params.items()))
            for at, fault in due if address not in struck else ():
                if self.requests >= at and (spoilt := fault(exchange)):
                    due.remove((at, fault))
                    struck.add(address)
                    return spoilt
            return None

        self.run(fault_of, must_finish=True, **window)

    def lasting_fault(self, pool=faults.LASTING):
        fault, good = self.rng.choice(pool), set()
        enough = self.rng.randint(2, self.rng.choice([3, 12]))
        self.log.append((fault.__name__, enough))

        def fault_of(exchange):
            if len(good) >= enough or (good and exchange.is_only_page):
                return fault(exchange)
            if exchange.table and exchange.params.get("d") in (None, exchange.table.rows[0].date):
                good.add(tuple(exchange.params.items()))
            return None

        self.run(fault_of)

    def outage(self, pool=(faults.no_rows, faults.to_latest)):
        """It lasts for some requests in a row, after some good replies."""
        fault, good, struck = self.rng.choice(pool), set(), []
        enough, length = self.rng.randint(3, 8), self.rng.randint(2, 30)
        self.log.append((fault.__name__, enough, length))

        def fault_of(exchange):
            if len(good) >= enough and len(struck) < length:
                struck.append(exchange)
                return fault(exchange)
            if exchange.table:
                good.add(tuple(exchange.params.items()))
            return None

        self.run(fault_of)

    def storm(self):
        """Most lists have one row when they are first read."""
        seen = set()

        def fault_of(exchange):
            address = tuple(exchange.params.items())
            is_new, _ = address not in seen, seen.add(address)
            is_struck = is_new and exchange.table and self.rng.random() < 0.8
            return faults.one_row(exchange) if is_struck else None

        if self.kind.paging == "none":
            self.run(fault_of, must_finish=True)

    def fault_from_the_start(self, pool=(*faults.ERRORS, faults.to_latest)):
        fault = self.rng.choice(pool)
        is_lone = self.kind.split in ("all", "range") and "earliest" not in self.path.read_text()
        if fault is not faults.to_latest or not is_lone:  # or the site has moved
            self.log.append(fault.__name__)
            self.run(fault)

    def broken_address(self, pool=faults.AT_ONE_ADDRESS):
        fault, at, broken = self.rng.choice(pool), self.rng.randint(1, 10), []
        self.log.append((fault.__name__, at))

        def fault_of(exchange):
            address = (exchange.path, exchange.params)
            if not broken and self.requests >= at and fault(exchange):
                broken.append(address)
            return fault(exchange) if address in broken else None

        self.run(fault_of)

    def redesign(self):
        self.finish_day()
        self.run(faults.blank_prices)

    def unstable_order(self):
        """Only a crawl of the whole list sees enough repeated rows."""
        kind = self.kind
        days = [row.date for row in self.rows]
        repeats = sum(days[n - 1] == days[n] for n in range(kind.size, len(days), kind.size))
        if kind.split == "all" and kind.paging != "none" and not self.stored and repeats >= 3:
            self.run(faults.unstable_order)

    def stale_cache(self):
        if len(self.states) > 1 and self.states[-1][0] > self.states[-2][0]:
            self._cached = (self.states[-1][0] - timedelta(seconds=30), self.states[-2][1])
            self._crawl()
            self._cached = None
            self._check_store()
            self.now += 25 * HOUR if self.now.time() > CLOSES else 1.1 * HOUR

    def row_added_during_a_run(self):
        """To a day that is not over. The run may have it or not."""
        at, before = self.rng.randint(1, 10), by_day(self.rows)
        if self.rows[0].date != str(self.now.date()) or self.now.time() >= time(16):
            return

        def add_row(_):
            if self.requests == at:
                self.rows.insert(0, self.rows[0]._replace(spec=f"new {len(self.states)}"))
                self._changed()

        self.run(add_row, also_right=before)
        self.now += 1.1 * HOUR

    def killed_run(self):
        at, delay = self.rng.randint(1, 25), self.rng.choice([0, 0, 0.02, 0.1])
        options = ["--store", self.workspace.store, "--base-url", self._server.url, "--rate", 0]
        command = [
            sys.executable,
            "-c",
            COMMAND_AT_A_TIME,
            self.now.timestamp(),
            "crawl",
            self.path,
        ]
        self.requests = 0
        with subprocess.Popen(map(str, [*command, *options]), stderr=subprocess.DEVNULL) as process:

            def kill(_):
                if self.requests == at:
                    threading.Timer(delay, process.kill).start()

            self._fault_of = kill
        self.now += timedelta(minutes=1)
        self._check_store()

    def run(self, fault_of=None, *, must_finish=False, also_right=None, **window):
        looked_back_on = set(sorted(self.stored)[-LOOK_BACK:])
        report = self._crawl(fault_of, **window)
        self._check_store()
        unexplained = [held for held in report.missing if not self._is_shrunk(held)]
        assert not (must_finish and unexplained), "a fault that passed was not outlasted"
        if report.complete:
            excused = self.excused if report.accepted else set()
            unseen = self.edited_silently - looked_back_on if not window else set()
            first, last = str(window.get("start", date.min)), str(window.get("end", date.max))
            for day, rows in by_day(self.rows).items():
                is_right = self.stored.get(day) in (rows, (also_right or {}).get(day, rows))
                is_spared = day in excused | self.withdrawn or (
                    day in unseen and day in self.stored
                )
                assert is_right or is_spared or not first <= day <= last, f"status 0 without {day}"
        return report

    def finish(self):
        """A healthy site is fully stored after one more run."""
        for held in self.run(must_finish=True).missing:
            for n in range((held.last - held.first).days + 1):
                self._accept(held.first + n * DAY)
        for day, rows in by_day(self.rows).items():
            is_spared = day in self.withdrawn or (
                day in self.edited_silently and day in self.stored
            )
            assert self.stored.get(day) == rows or is_spared, f"{day} is not stored at the end"

    def _is_shrunk(self, held):
        return str(held.first) in self.shrunk and str(held.last) in self.shrunk

    def _clock(self):
        self.now += timedelta(minutes=1)
        return time_machine.travel(self.now - timedelta(seconds=59), tick=True)

    def _crawl(self, fault_of=None, **window):
        self._fault_of, self.requests = fault_of or (lambda _: None), 0
        options = {"rate": 0, "retries": RETRIES, "concurrency": self.concurrency, **window}
        with self._clock():
            (report,) = self.workspace.crawl(self.path, base_url=self._server.url, **options)
        self.log.append((str(self.now), window, self.requests, [*map(str, report.missing)]))
        return report

    def _check_store(self):
        """No published day is wrong: the site had it so, no earlier than the version before."""
        if not Store(self.workspace.store).exists():
            return
        before = self.stored
        self.stored = by_day(
            self.workspace.prices().select("date", "product", "spec", "avg").rows()
        )
        final = {str(event.partition) for event in self.workspace.events() if event.final}
        for day, rows in self.stored.items():
            versions = [by_day(state).get(day) for _, state in self.states]
            assert rows in versions, f"{day} is wrong"
            if day in before:
                assert versions.index(rows) >= versions.index(before[day]), f"{day} went back"
            closing = datetime.combine(date.fromisoformat(day), CLOSES, UTC)
            at_closing = sum(since <= closing for since, _ in self.states) - 1
            assert day not in final or rows in versions[max(at_closing, 0) :], f"{day} is not final"
            if rows == versions[-1]:
                self.edited_silently.discard(day)


EVENTS = {
    "passing_faults": 6,
    "lasting_fault": 4,
    "outage": 3,
    "storm": 1,
    "broken_address": 4,
    "fault_from_the_start": 2,
    "run_of_some_days": 2,
    "healthy_run": 1,
    "killed_run": 0.5,
    "redesign": 1,
    "unstable_order": 2,
    "stale_cache": 1,
    "row_added_during_a_run": 2,
    "next_day": 7,
    "correct_a_day": 3,
    "shrink_a_day": 1,
    "accept_a_day": 2,
    "withdraw_or_restore": 1,
    "wrong_parameter": 1,
    "state_of_an_old_version": 1,
}
"""With the weight of each."""


def simulate(seed, folder, events=None, **kind):
    """An event is a method's name, or that and the faults to choose from. By default, random."""
    with Simulation(seed, folder, **kind) as simulation:
        rng = simulation.rng
        events = events or rng.choices([*EVENTS], EVENTS.values(), k=rng.randint(3, 9))
        try:
            for name, *pool in ([e] if isinstance(e, str) else e for e in [*events, "finish"]):
                simulation.log.append(name)
                getattr(simulation, name)(*filter(None, [pool]))
        except AssertionError as error:
            error.add_note("\n".join(map(str, simulation.log)))
            raise
