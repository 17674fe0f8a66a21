"""The whole pipeline, against seeded sites of every kind, with faults, edits, kills and decisions.

It holds three things: no published day is wrong, status 0 means that nothing is missing, and a
healthy site is fully stored after one more run. `make soak` runs thousands of seeds.
"""

import os

import pytest

from marketday.crawler import checkpoint, delivery
from marketday.ingest.gaps import Gaps
from marketday.ingest.history import HistoryGuard
from marketday.prove import ClosedDays, Doubt, LinkGraph, combined
from marketday.prove.evidence import confirm, repeats, rules
from marketday.prove.evidence.batch import Batch
from tests.support import model_faults as faults
from tests.support.model import simulate

QUICK_SEEDS, SEEDS = 6, int(os.environ.get("MODEL_SEEDS", 40))
RARE_SEEDS = (449, 496, 756, 861)
"""In these, a fault strikes the control, the sample or several lists at once."""


pytestmark = pytest.mark.usefixtures("no_backoff")


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(n, marks=[pytest.mark.slow] * (n >= QUICK_SEEDS))
        for n in sorted({*range(SEEDS), *RARE_SEEDS})
    ],
)
def test_any_site_with_any_faults(seed, tmp_path):
    simulate(seed, tmp_path)


def without(doubt):
    return lambda patch: patch.setitem(rules.RULES, doubt, lambda *_: False)


def replacing(owner, name, value):
    return lambda patch: patch.setattr(owner, name, value)


def returning(owner, name, result):
    return replacing(owner, name, lambda *_, **__: result)


def passing(fault):
    return [("passing_faults", fault)]


FILE = {"split": "all", "paging": "none", "total": False, "confirm": False}
DATES = FILE | {"split": "date", "shows_date": True, "closed_day": "empty"}
PRODUCTS, LINKS = FILE | {"split": "product"}, FILE | {"split": "links"}
CHAIN = FILE | {"paging": "cursor", "states_size": True, "ordered": True}
COUNTED = FILE | {"paging": "page", "total": True, "ordered": True, "resizable": False}

SWITCHES = {
    "redirect": (
        without(Doubt.REDIRECTED),
        PRODUCTS | {"total": True},
        [("broken_address", faults.redirect_of_one_address)],
    ),
    "collapse": (without(Doubt.COLLAPSED), CHAIN, [("lasting_fault", faults.no_rows)]),
    "collapse of one page": (
        returning(confirm._History, "_has_collapsed", False),
        FILE,
        [("lasting_fault", faults.one_row)],
    ),
    "lost date": (
        returning(Batch, "is_misdirected", False),
        DATES | {"shows_date": False, "closed_day": "redirect"},
        ["healthy_run"],
    ),
    "other days": (
        without(Doubt.OTHER_DAYS),
        DATES | {"total": True},
        [("run_of_some_days", faults.another_day)],
    ),
    "short page": (without(Doubt.SHORT), CHAIN | {"ordered": False}, passing(faults.one_row_less)),
    "last page": (without(Doubt.LAST), CHAIN, passing(faults.no_next_link)),
    "order": (without(Doubt.OUT_OF_ORDER), CHAIN, passing(faults.newer_rows)),
    "lost filter": (
        without(Doubt.FILTER_LOST),
        DATES | {"paging": "page", "size": 5, "total": True},
        [("broken_address", faults.date_dropped_by_pager)],
    ),
    "blank": (without(Doubt.BLANK), DATES, passing(faults.blank_prices)),
    "sample": (without(Doubt.SUSPECTED), DATES, ["storm"]),
    "equal pages": (
        returning(combined, "_pairs_with_equal_page", []),
        PRODUCTS | {"paging": "page", "total": True},
        passing(faults.another_product),
    ),
    "empty": (without(Doubt.EMPTY), DATES, passing(faults.no_rows)),
    "copy": (without(Doubt.COPY), PRODUCTS, passing(faults.another_product)),
    "sparse": (without(Doubt.SPARSE), DATES, passing(faults.one_row)),
    "shrunk": (
        without(Doubt.SHRUNK),
        LINKS,
        ["healthy_run", ("run_of_some_days", faults.one_row_less)],  # it skips no stored table
    ),
    "unmarked end": (
        without(Doubt.UNMARKED_END),
        DATES | {"format": "csv"},
        passing(faults.cut_unframed),
    ),
    "moved": (without(Doubt.MOVED), FILE | {"total": True}, passing(faults.to_latest)),
    "alone": (without(Doubt.ALONE), FILE, passing(faults.one_row_less)),
    "confirm": (without(Doubt.REQUESTED), DATES | {"confirm": True}, passing(faults.one_row_less)),
    "control": (
        returning(Batch, "_control_problem", None),
        DATES,
        [("lasting_fault", faults.no_rows)],
    ),
    "dead end": (
        returning(LinkGraph, "dead_ends", []),
        LINKS,
        [("broken_address", faults.busy_page)],
    ),
    "closed days": (
        returning(ClosedDays, "_is_closed", True),
        DATES,
        [("fault_from_the_start", faults.to_latest)],
    ),
    "error envelope": (
        returning(delivery, "check_success", None),
        FILE | {"format": "json"},
        [("fault_from_the_start", faults.error_envelope)],
    ),
    "unstable order": (
        replacing(repeats._Tally, "is_beyond_chance", False),
        COUNTED,
        ["unstable_order"],
    ),
    "prices": (returning(HistoryGuard, "hold", set()), FILE, ["healthy_run", "redesign"]),
    "age": (
        replacing(delivery, "produced_at", lambda _, fetched: fetched),
        FILE,
        ["correct_a_day", "healthy_run", "stale_cache"],
    ),
    "scope": (
        replacing(checkpoint, "_within_scope", lambda state, *_: state),
        DATES,
        ["run_of_some_days", "state_of_an_old_version", "healthy_run"],
    ),
    "decisions": (
        returning(Gaps, "_may_be_missing", False),
        COUNTED,
        ["run_of_some_days", "accept_a_day", ("broken_address", faults.busy_page)],
    ),
}
"""For each rule: how to switch it off, a kind of site, and the events in which it matters."""


@pytest.mark.slow
@pytest.mark.parametrize("rule", SWITCHES)
def test_model_fails_without_each_rule(rule, tmp_path, monkeypatch):
    switch_off, kind, events = SWITCHES[rule]
    if rule != "sample":  # by chance, it would often do another rule's work
        monkeypatch.setattr(Batch, "_sample", lambda _: [])

    def fails(seed):
        try:
            simulate(seed, tmp_path / f"without-{seed}", events, **kind)
        except AssertionError:
            return True
        return False

    with monkeypatch.context() as patch:
        switch_off(patch)
        seed = next(filter(fails, range(60)), None)
    assert seed is not None
    simulate(seed, tmp_path / "with", events, **kind)
