"""Thirty sources, left to `update`. SIMULATED_DAYS=365 makes it the whole year."""

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.practice import COLUMNS, PracticeMarket, Quote, Response, generate
from tests.support.clock import at
from tests.support.document_sites import prices
from tests.support.harness import API, BY_DATE, HTML, ONE_PAGE, by_day
from tests.support.year_archives import DailyWorkbooks, Publisher, WeeklyWorkbooks

DAYS = int(os.environ.get("SIMULATED_DAYS", 16))
FIRST = date(2024, 3, 4)
LAST = FIRST + timedelta(days=DAYS - 1)
HISTORY = 10
WEEK = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
MORNING, CLOSES, EVENING = 9, 17, 20
HOLIDAYS = [FIRST + timedelta(days=n) for start in range(3, DAYS, 45) for n in (start, start + 1)]


@dataclass
class Market:
    name: str
    site: PracticeMarket
    truth: list[Quote]
    keeps_history: bool
    frozen: bool = False
    path: Path = field(init=False)

    def show(self, today, hour):
        """The site as it stands at that hour."""
        if self.frozen:
            return
        todays = [q for q in self.truth if q.date == str(today)]
        shown = todays if hour > CLOSES else todays[len(todays) // 2 :]
        shown += [q for q in self.truth if q.date < str(today)]
        self.site.quotes = [q for q in shown if self.keeps_history or q.date == shown[0].date]

    def edit(self, day):
        place = next(n for n, quote in enumerate(self.truth) if quote.date <= str(day))
        self.truth[place] = self.truth[place]._replace(low="0.01")

    def add_row(self, day):
        place = next(n for n, quote in enumerate(self.truth) if quote.date <= str(day))
        self.truth.insert(place, self.truth[place]._replace(product="香菜"))

    def fail(self, response, which=lambda request: True):
        for page in range(1, 100):
            self.site.spoil(page, lambda r, sound: response if which(r) else sound, times=50 * DAYS)

    def redesign(self):
        self.site.table_id = "quotes"
        self.site.columns = dict(reversed((COLUMNS | {"avg": "均价", "product": "品种"}).items()))


def define(source, text, weekdays, holidays, more=""):
    calendar = f"weekdays = {weekdays}\nholidays = {['01-01', '01-02', *map(str, holidays)]}"
    text = f"closes = {CLOSES}:00:00\n{text}\n[calendar]\n{calendar}\n{more}\n"
    source.path.write_text(text, encoding="utf-8")
    return source


def market(number, serve):
    kind = (HTML, API, ONE_PAGE, BY_DATE)[number % 4].replace("size = 50", "size = 4")
    weekdays = WEEK[: 5 if number > 14 else 7]
    holidays = HOLIDAYS if number > 9 else []
    truth = [
        quote
        for quote in generate(days=DAYS + HISTORY, last=LAST, markets=1, products=6, seed=number)
        if (day := date.fromisoformat(quote.date)).weekday() < len(weekdays) and day not in holidays
        if kind != ONE_PAGE or day >= FIRST
    ]
    made = Market(f"m{number:02}", serve(), truth, keeps_history=kind != ONE_PAGE)
    made.path = Path(f"{made.name}.toml")
    dates = f"[dates]\nearliest = {FIRST - timedelta(days=HISTORY)}" if "{date}" in kind else ""
    return define(made, kind.replace("http://127.0.0.1", made.site.url), weekdays, holidays, dates)


def publisher(name, kind, serve, weekdays, holidays=()):
    days = (LAST - timedelta(days=n) for n in range(DAYS + HISTORY))
    quotes = [
        Quote(str(day), "m", product, "", "", "", "", low, avg, high)
        for day in days
        if day.weekday() < len(weekdays) and day not in holidays
        for product, low, high, avg in prices(day)
    ]
    made = kind(name, serve(), quotes, CLOSES)
    text = kind.definition.replace("SITE", made.site.url)
    return define(made, text, weekdays, holidays, f'grace = "{kind.grace}"')


def plot(markets, workspace):
    """What happens before the runs of each day: the sites' troubles, and the operator's answers."""
    m, story = markets, {}

    def on(share, *steps):
        """From that share of the run on, a step a day; None lets a day pass."""
        start = FIRST + timedelta(days=round(share * DAYS))
        for n, step in enumerate(steps):
            story.setdefault(start + timedelta(days=n), []).extend(filter(None, [step]))
        return start

    def mend(market):
        workspace.inspect(market.path, write=market.path, force=True)
        workspace.reparse(market.path)

    on(0.1, lambda: m[0].fail(Response(status=503)), None, m[0].site.heal)
    on(0.7, lambda: m[1].fail(Response(delivery="reset")), m[1].site.heal)
    freeze, thaw = (
        lambda frozen=frozen: setattr(m[4], "frozen", frozen) for frozen in (True, False)
    )
    on(0.3, freeze, None, None, None, thaw)
    on(0.5, m[8].redesign, None, lambda: mend(m[8]))
    on(0.4, m[2].redesign, None, None, lambda: mend(m[2]))
    late = on(0.6, lambda: m[5].edit(late - timedelta(days=2)))
    on(0.6, lambda: m[9].add_row(FIRST))
    for silently in (m[7], m[12], m[13]):
        on(0.2, lambda market=silently: market.edit(FIRST - timedelta(days=HISTORY - 3)))
    lost = on(
        0.25,
        lambda: m[3].fail(
            Response(status=500), lambda r: r.page == 2 and r.params["from"] == str(lost)
        ),
        None,
        lambda: workspace.accept(m[3].path, lost, reason="page 2 is lost at the source"),
    )

    pdfs, daily, weekly = m[-3:]
    on(0.2, pdfs.break_next_link, None, None, pdfs.dead.clear)
    on(0.1, lambda: pdfs.replace_file(FIRST - timedelta(days=HISTORY - 3)))
    on(0.6, lambda: pdfs.replace_file(late - timedelta(days=2)), pdfs.post_notice)
    on(0.3, daily.post_notice, lambda: daily.post_correction(FIRST))
    on(0.6, lambda: daily.post_correction(late), None, daily.break_next_link)
    on(0.9, daily.dead.clear)
    on(0.4, lambda: weekly.edit(LAST), weekly.post_notice)
    return story, lost


def print_progress(day, cpu, markets):
    """With `pytest -s`, it shows whether a day's cost grows with the history."""
    requests = [len(one.site.requests) for one in markets]
    print(f"{day}: {cpu:.1f} s of CPU, {sum(requests)} requests, to archives {requests[-3:]}")
    for one in markets:
        one.site.requests.clear()


def date_new_files(store):
    """The file system keeps the real time. Without this, no version would ever expire."""
    now = time.time()
    for path in Path(store).rglob("*"):
        if path.stat().st_mtime > now:
            os.utime(path, (now, now))


@pytest.mark.slow
def test_store_ends_true_and_each_trouble_raises_one_alarm(serve, webhook):
    markets = [
        *(market(number, serve) for number in range(27)),
        publisher("pdfs", Publisher, serve, WEEK, HOLIDAYS),
        publisher("daily", DailyWorkbooks, serve, WEEK[:6]),
        publisher("weekly", WeeklyWorkbooks, serve, WEEK[:5]),
    ]
    settings = f"""
        sources = {[str(market.path) for market in markets]}
        rate = 0
        retries = 1
        recheck = "{min(DAYS * 2 // 3, 90)}d"
    """
    Path("marketday.toml").write_text(settings, encoding="utf-8")
    workspace = Workspace()
    story, lost = plot(markets, workspace)

    for n, today in enumerate(FIRST + timedelta(days=n) for n in range(DAYS)):
        started = time.process_time()
        with at(today, 1):
            for step in story.get(today, ()):
                step()
        for hour in (MORNING, EVENING) if n % 7 == 1 else (EVENING,):
            for one in markets:
                one.show(today, hour)
            with at(today, hour):
                done = workspace.update()
                date_new_files(workspace.store)
            assert done.failures == []
        print_progress(today, time.process_time() - started, markets)

    troubled = ["m00", "m01", "m02", "m03", "m04", "m08", "pdfs", "daily"]
    assert Counter(webhook.states) == Counter(
        (m, s) for m in troubled for s in ("bad", "recovered")
    )
    again = (2, 8, -3, -2, -1)
    with at(LAST, EVENING + 1):
        assert [status.source for status in workspace.check() if status.alarms] == []
        assert [workspace.reparse(markets[n].path).days_written for n in again] == [0] * 5
    for one in markets:
        rows = workspace.prices(source=one.name).select(Quote._fields).rows()
        truth = by_day(q for q in one.truth if (one.name, q.date) != ("m03", str(lost)))
        assert by_day(Quote(*row) for row in rows) == truth, one.name
