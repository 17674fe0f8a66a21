"""Seeded storms and kills. `make soak` runs many; a few are part of the other slow tests.

Whatever happens: no day is wrong, no event is lost or doubled, and the next run completes.
"""

import csv
import os
import random
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.practice import Quote, generate
from marketday.practice.faults import PASSING
from tests.store import upgrade_scenarios
from tests.store.next_format import unpack_fixture
from tests.support.articles import write
from tests.support.harness import API, HTML, NO_TOTAL, UNORDERED, Harness, by_day
from tests.support.kills import KILLS, run_for

pytestmark = pytest.mark.slow

STORMS = int(os.environ.get("SOAK_STORMS", 12))


def assert_one_event_for_each_version(workspace):
    events = workspace.events()
    assert [event.id for event in events] == [*range(1, len(events) + 1)]
    versions = Counter()
    for event in events:
        versions[event.asset, event.partition] += 1
        assert event.version == versions[event.asset, event.partition]
    announced = {e.partition: e.rows for e in events if "//prices/" in e.asset}
    assert +Counter(announced) == Counter(workspace.prices()["date"])


def edits(quotes, rng, counted):
    """Those that a total or a first page shows. An insertion could hide a removal."""

    def fresh(like):
        return like._replace(product=f"新品{rng.randrange(10**9)}")

    def on_top():
        day = date.fromisoformat(quotes[0].date) + timedelta(days=rng.randint(0, 1))
        quotes[:0] = [fresh(quotes[0])._replace(date=str(day)) for _ in range(rng.randint(1, 25))]

    def inserted():
        at = rng.randrange(len(quotes))
        quotes.insert(at, fresh(quotes[at]))

    def removed():
        del quotes[rng.randrange(len(quotes) // 2, len(quotes) - 30)]

    return rng.choice([[on_top], [on_top, inserted], [removed]]) if counted else [on_top]


@pytest.mark.parametrize("seed", range(STORMS))
def test_storm(seed, serve, tmp_path):
    rng = random.Random(seed)
    definition = rng.choice([HTML, HTML, UNORDERED, NO_TOTAL, API])
    counted = definition != NO_TOTAL
    market = serve(generate(days=rng.randint(6, 14), products=9), declares_total=counted)
    harness, states = Harness(tmp_path, market), [by_day(market.quotes)]
    harness.define(definition)
    for page in rng.sample(range(1, market.pages + 1), rng.randint(1, market.pages // 2)):
        market.spoil(page, rng.choice(PASSING), times=rng.choice([1, 1, 1, 2, 9]))
    kinds = edits(market.quotes, rng, counted)

    def edit():
        if kinds:
            rng.choice(kinds)()
            states.append(by_day(market.quotes))

    for _ in range(rng.randint(0, 3)):
        market.after(rng.randint(1, market.pages + 4), edit)
    report = harness.crawl(retries=1, concurrency=rng.choice([1, 4, 16]))
    published = harness.days()
    assert [d for d in published if all(s.get(d) != published[d] for s in states)] == []
    assert not report.complete or published.keys() >= states[0].keys()

    kinds.clear()
    market.heal()
    assert harness.crawl().complete and harness.days() == harness.truth
    assert_one_event_for_each_version(harness.workspace)


def crawling(harness, rng):
    harness.market.storm(0.1, rng.randrange(99))
    return harness.arguments()


def importing(harness, rng):
    with Path("prices.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Quote._fields, *harness.market.quotes])
    return ["import", "prices.csv", "--source", "mine", "--currency", "CNY"]


def compacting(harness, rng):
    days = sorted(harness.truth)
    for first, last in zip(days[::10], days[9::10], strict=True):
        harness.crawl(start=first, end=last)
    return ["compact", "--keep", "0"]


def building(harness, rng):
    harness.crawl()
    return ["build"]


def indexing(harness, rng):
    harness.crawl()
    for number in range(600):
        write(f"note-{number}", f"Onion prices, part {number}. " * 40)
    return ["index", "articles"]


SETUPS = (crawling, importing, compacting, building, indexing)
ROUNDS = max(KILLS // len(SETUPS), 1)
"""How often each kind of command is killed."""
durations = {}


def kill(kind, prepare, rng, tmp_path):
    """Kills the command that `prepare(folder)` gives, on the store in that folder."""
    for attempt in range(20):  # a run that ends first only tells how long such a run takes
        (folder := tmp_path / str(attempt)).mkdir()
        arguments, prepared = prepare(folder)
        seconds = rng.uniform(0, durations.get(kind, 3))
        took, killed = run_for(seconds, arguments, folder / "store")
        if killed:
            return arguments, prepared
        durations[kind] = took
    pytest.fail("every run ended before it was killed")


@pytest.mark.parametrize("seed", range(ROUNDS * len(SETUPS)))
def test_kill(seed, serve, tmp_path, run):
    rng, setup = random.Random(seed), SETUPS[seed % len(SETUPS)]

    def prepare(folder):
        harness = Harness(folder, serve(generate(days=40, products=9)))
        return setup(harness, rng), harness

    arguments, harness = kill(setup, prepare, rng, tmp_path)
    store = harness.workspace.store
    if Path(store, "format.json").exists():
        assert harness.days().items() <= harness.truth.items()
        assert_one_event_for_each_version(harness.workspace)
    harness.market.heal()
    run("--store", store, *arguments)
    workspace = Workspace(store)
    assert harness.days() == harness.truth
    assert_one_event_for_each_version(workspace)
    assert all(event.version == 1 for event in workspace.events())
    assert [(m.damaged, m.complete) for m in workspace.mend()] == [((), True)]
    if setup is building:
        assert len(workspace.events()) == 2 * len(harness.truth)
        assert len(workspace.docs.search("", section="bulletins", limit=100)) == len(harness.truth)
    if setup is indexing:
        assert workspace.docs.index("articles").unchanged == 600


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("command", ["remove", "restore", "purge"])
def test_kill_of_a_removal(command, seed, serve, tmp_path, run):
    def prepare(folder):
        harness = Harness(folder, serve(generate(days=12, products=9)))
        harness.crawl()
        harness.workspace.build()
        if command == "restore":
            harness.workspace.remove("mine")
            return ["restore", "mine"], harness
        return ["remove", "mine", "--yes", *["--purge"] * (command == "purge")], harness

    arguments, harness = kill(command, prepare, random.Random(f"{command} {seed}"), tmp_path)
    workspace = harness.workspace
    assert harness.days() in ({}, harness.truth)
    assert_one_event_for_each_version(workspace)
    workspace.compact(keep=0)

    if command != "restore" or workspace.removed_sources():
        run("--store", workspace.store, *arguments)
    if command != "restore":
        assert (harness.days(), workspace.status()) == ({}, [])
    if command == "remove":
        workspace.restore("mine")
    if command == "purge":
        assert [*Path(workspace.store).glob("*/*mine/*")] == []
        assert harness.crawl().complete
    assert harness.days() == harness.truth
    assert_one_event_for_each_version(workspace)
    prices = [event for event in workspace.events() if "//prices/" in event.asset]
    assert len(prices) == 3 * len(harness.truth)
    assert [(m.damaged, m.complete) for m in workspace.mend()] == [((), True)]


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_kill_of_an_upgrade(seed, tmp_path, monkeypatch):
    def prepare(folder):
        unpack_fixture(folder)
        monkeypatch.chdir(folder)
        return ["mend", "fx"], None  # the upgrade is most of its work

    kill("upgrade", prepare, random.Random(seed), tmp_path)
    upgrade_scenarios.gives_the_released_answers("store")
    upgrade_scenarios.upgrades_and_changes_no_day("store")
