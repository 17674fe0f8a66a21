"""For any list, page size, order of responses, faults and edits, a published day is never wrong."""

import itertools
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from marketday.prove import TargetDays
from tests.support import simulated_list as simulated
from tests.support.simulated_list import ProofResult, SimulatedList, by_day, day

seeded = settings(max_examples=300, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32)
new_row_ids = itertools.count(10**6)


def random_list(rng, *, total=None):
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


def page_count(site):
    return max(1, -(-len(site.rows) // site.size))


def add_faults(site, rng):
    """Several pages fail or are short, and one is replaced by another or sorted differently."""
    for page in rng.sample(
        range(1, page_count(site) + 1), rng.randint(0, min(6, page_count(site)))
    ):
        site.faults[page] = [rng.choice([simulated.fails, simulated.short])] * rng.randint(1, 2)
    swapped = simulated.other_page(rng.randint(1, page_count(site)))
    site.faults[rng.randint(1, page_count(site))] = [rng.choice([swapped, simulated.unstable])]


def add_on_top(rng):
    def edit(rows):
        newest = day(-rng.randint(0, 1)) if not rows or rows[0][0] <= day(0) else rows[0][0]
        rows[:0] = [(newest, next(new_row_ids)) for _ in range(rng.choice([1, 2, 7, 30]))]

    return edit


def insert_row(rng):
    def edit(rows):
        if rows:
            at = rng.randrange(len(rows))
            rows.insert(at, (rows[at][0], next(new_row_ids)))

    return edit


def remove_row(rng):
    return lambda rows: rows and rows.pop(rng.randrange(len(rows)))


def roll(rng):
    def edit(rows):
        length = len(rows)
        add_on_top(rng)(rows)
        del rows[length:]

    return edit


def add_edits(site, rng):
    """Only detectable edits: a removal and an insertion could cancel out, so they are not mixed."""
    kinds = rng.choice([[add_on_top], [add_on_top, insert_row], [add_on_top, remove_row, roll]])
    for _ in range(rng.randint(1, 5)):
        site.edits[rng.randrange(page_count(site) + 10)] = rng.choice(
            kinds if site.total else [add_on_top, roll]
        )(rng)


def assert_never_wrong(site, result):
    for date, rows in result.published:
        assert any(state.get(date) == rows for state in site.history), date


def assert_nothing_lost_silently(site, result, target):
    always_there = set.intersection(*(set(state) for state in site.history))
    for date in always_there - result.days.keys() - result.unchanged.keys():
        assert date not in target or any(m.first <= date <= m.last for m in result.missing), date


@seeded
@given(seeds)
def test_every_day_is_proven_despite_temporary_faults(seed):
    rng = random.Random(seed)
    site = random_list(rng)
    add_faults(site, rng)
    result = ProofResult(site, ordered=rng.random() < 0.8)
    assert_never_wrong(site, result)
    assert (result.days, result.missing) == (by_day(site.rows), [])


@seeded
@given(seeds)
def test_faults_edits_and_broken_pages_never_publish_a_wrong_day(seed):
    rng = random.Random(seed)
    site = random_list(rng)
    add_faults(site, rng)
    add_edits(site, rng)
    site.broken_pages = {rng.randint(1, page_count(site)) for _ in range(rng.choice([0, 0, 1, 2]))}
    first, last = sorted(day(rng.randint(-1, 25)) for _ in range(2))
    target = TargetDays(first, last) if rng.random() < 0.4 else TargetDays()
    result = ProofResult(site, target, ordered=rng.random() < 0.8)
    assert_never_wrong(site, result)
    assert_nothing_lost_silently(site, result, target)
    assert all(date in target for date in result.days)


@seeded
@given(seeds)
def test_wrong_page_is_not_accepted_after_the_list_grows(seed):
    rng = random.Random(seed)
    site = SimulatedList(simulated.rows_of(*[9] * 12), 10, seed=rng.random())
    swapped, original = rng.sample(range(1, 11), 2)
    site.faults[swapped] = [simulated.other_page(original)] * rng.choice([1, 2, 5, 999, 999])
    site.edits[rng.randint(1, 12)] = add_on_top(rng)
    result = ProofResult(site, ordered=rng.random() < 0.8)
    assert_never_wrong(site, result)
    assert_nothing_lost_silently(site, result, TargetDays())


@seeded
@given(seeds)
def test_chain_of_pages_never_publishes_a_wrong_day(seed):
    rng = random.Random(seed)
    site = random_list(rng)
    site.chained = True
    add_faults(site, rng)
    if rng.random() < 0.5:
        add_edits(site, rng)
        site.broken_pages = {rng.randint(1, page_count(site)) for _ in range(rng.choice([0, 0, 1]))}
    result = ProofResult(site, ordered=rng.random() < 0.8)
    assert_never_wrong(site, result)
    assert_nothing_lost_silently(site, result, TargetDays())


@seeded
@given(seeds)
def test_later_crawl_finds_every_day_whose_count_changed(seed):
    rng = random.Random(seed)
    site = random_list(rng)
    stored = by_day(site.rows)
    change = rng.choice([insert_row, remove_row])
    for make in [add_on_top] * rng.randint(0, 2) + [change] * rng.randint(0, 3):
        make(rng)(site.rows)
    site.history = [truth := by_day(site.rows)]
    add_faults(site, rng)
    again = sorted(stored)[-3:]
    settled = {date: rows.total() for date, rows in stored.items() if date not in again}
    result = ProofResult(site, TargetDays(settled=settled, again=again))
    assert result.missing == []
    assert {
        date: stored[date] for date in result.unchanged.keys() - result.days.keys()
    } | result.days == truth


@seeded
@given(seeds)
def test_false_order_is_corrected_by_the_end(seed):
    rng = random.Random(seed)
    site = random_list(rng, total=True)
    if site.rows:
        site.rows.insert(rng.randrange(len(site.rows)), (day(rng.randint(0, 25)), "stray"))
    assert ProofResult(site).days == by_day(site.rows)
