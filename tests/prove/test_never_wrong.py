"""For any list, page size, order of responses, faults and edits, a published day is never wrong."""

import itertools
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from marketday.prove import TargetDays
from tests.support import simulated_list as simulated
from tests.support.simulated_list import Outcome, SimulatedList, by_day, day

seeded = settings(max_examples=300, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32)
fresh = itertools.count(10**6)


def any_list(rng, *, total=None):
    ids = rng.random() < 0.3
    longest = rng.choice([2, 8, 40])
    rows = simulated.rows_of(*(rng.randint(0, longest) for _ in range(rng.randint(1, 25))))
    size = rng.randint(3, 12)
    for _ in range(0 if ids or not rows else rng.randint(0, 4)):  # sites do list a quote twice
        at = rng.randrange(len(rows))
        rows.insert(at, rows[at])
    return SimulatedList(
        rows,
        size,
        ids=ids,
        total=rng.random() < 0.7 if total is None else total,
        past_end=rng.choice(["repeat", "empty", "404", "wrap"]),
        seed=rng.random(),
    )


def pages(site):
    return max(1, -(-len(site.rows) // site.size))


def spoil(site, rng):
    """Any number of pages fail or come short, and one is swapped or shuffled."""
    for page in rng.sample(range(1, pages(site) + 1), rng.randint(0, min(6, pages(site)))):
        site.faults[page] = [rng.choice([simulated.fails, simulated.short])] * rng.randint(1, 2)
    swapped = simulated.other_page(rng.randint(1, pages(site)))
    site.faults[rng.randint(1, pages(site))] = [rng.choice([swapped, simulated.unstable])]


def on_top(rng):
    def edit(rows):
        newest = day(-rng.randint(0, 1)) if not rows or rows[0][0] <= day(0) else rows[0][0]
        rows[:0] = [(newest, next(fresh)) for _ in range(rng.choice([1, 2, 7, 30]))]

    return edit


def inserted(rng):
    def edit(rows):
        if rows:
            at = rng.randrange(len(rows))
            rows.insert(at, (rows[at][0], next(fresh)))

    return edit


def removed(rng):
    return lambda rows: rows and rows.pop(rng.randrange(len(rows)))


def rolled(rng):
    def edit(rows):
        length = len(rows)
        on_top(rng)(rows)
        del rows[length:]

    return edit


def edit(site, rng):
    """Edits that the total or the first page shows. A removal and an insertion can cancel."""
    kinds = rng.choice([[on_top], [on_top, inserted], [on_top, removed, rolled]])
    for _ in range(rng.randint(1, 5)):
        site.edits[rng.randrange(pages(site) + 10)] = rng.choice(
            kinds if site.total else [on_top, rolled]
        )(rng)


def assert_never_wrong(site, outcome):
    for date, rows in outcome.published:
        assert any(state.get(date) == rows for state in site.history), date


def assert_nothing_lost_silently(site, outcome, wanted):
    always_there = set.intersection(*(set(state) for state in site.history))
    for date in always_there - outcome.days.keys() - outcome.unchanged.keys():
        assert date not in wanted or any(m.first <= date <= m.last for m in outcome.missing), date


@seeded
@given(seeds)
def test_passing_faults_are_all_mended(seed):
    rng = random.Random(seed)
    site = any_list(rng)
    spoil(site, rng)
    outcome = Outcome(site, ordered=rng.random() < 0.8)
    assert_never_wrong(site, outcome)
    assert (outcome.days, outcome.missing) == (by_day(site.rows), [])


@seeded
@given(seeds)
def test_faults_edits_and_dead_pages_never_publish_a_wrong_day(seed):
    rng = random.Random(seed)
    site = any_list(rng)
    spoil(site, rng)
    edit(site, rng)
    site.dead = {rng.randint(1, pages(site)) for _ in range(rng.choice([0, 0, 1, 2]))}
    first, last = sorted(day(rng.randint(-1, 25)) for _ in range(2))
    wanted = TargetDays(first, last) if rng.random() < 0.4 else TargetDays()
    outcome = Outcome(site, wanted, ordered=rng.random() < 0.8)
    assert_never_wrong(site, outcome)
    assert_nothing_lost_silently(site, outcome, wanted)
    assert all(date in wanted for date in outcome.days)


@seeded
@given(seeds)
def test_page_that_stands_in_for_another_is_not_believed_once_the_list_grows(seed):
    rng = random.Random(seed)
    site = SimulatedList(simulated.rows_of(*[9] * 12), 10, seed=rng.random())
    swapped, original = rng.sample(range(1, 11), 2)
    site.faults[swapped] = [simulated.other_page(original)] * rng.choice([1, 2, 5, 999, 999])
    site.edits[rng.randint(1, 12)] = on_top(rng)
    assert_never_wrong(site, Outcome(site, ordered=rng.random() < 0.8))


@seeded
@given(seeds)
def test_chain_of_pages_never_publishes_a_wrong_day(seed):
    rng = random.Random(seed)
    site = any_list(rng)
    site.chained = True
    spoil(site, rng)
    if rng.random() < 0.5:
        edit(site, rng)
        site.dead = {rng.randint(1, pages(site)) for _ in range(rng.choice([0, 0, 1]))}
    outcome = Outcome(site, ordered=rng.random() < 0.8)
    assert_never_wrong(site, outcome)
    assert_nothing_lost_silently(site, outcome, TargetDays())


@seeded
@given(seeds)
def test_later_crawl_finds_every_day_whose_count_changed(seed):
    rng = random.Random(seed)
    site = any_list(rng)
    stored = by_day(site.rows)
    change = rng.choice([inserted, removed])
    for make in [on_top] * rng.randint(0, 2) + [change] * rng.randint(0, 3):
        make(rng)(site.rows)
    site.history = [truth := by_day(site.rows)]
    spoil(site, rng)
    again = sorted(stored)[-3:]
    settled = {date: rows.total() for date, rows in stored.items() if date not in again}
    outcome = Outcome(site, TargetDays(settled=settled, again=again))
    assert outcome.missing == []
    assert {
        date: stored[date] for date in outcome.unchanged.keys() - outcome.days.keys()
    } | outcome.days == truth


@seeded
@given(seeds)
def test_false_order_is_corrected_by_the_end(seed):
    rng = random.Random(seed)
    site = any_list(rng, total=True)
    if site.rows:
        site.rows.insert(rng.randrange(len(site.rows)), (day(rng.randint(0, 25)), "stray"))
    assert Outcome(site).days == by_day(site.rows)
