"""The whole pipeline, against seeded lists of documents, with faults, corrections and pauses.

It holds the same three things as `test_model.py`. `make soak` runs thousands of seeds.
"""

import os

import pytest

from marketday.crawler.documents import review
from marketday.crawler.documents.index_update import IndexUpdate
from marketday.crawler.documents.list_walk import ListWalk
from marketday.crawler.documents.reader import DocumentReader
from marketday.crawler.documents.titles import Titles
from tests.support import model_documents as model

QUICK_SEEDS, SEEDS = 2, int(os.environ.get("MODEL_SEEDS", 40))

pytestmark = pytest.mark.usefixtures("no_backoff")


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.slow] * (n >= QUICK_SEEDS)) for n in range(SEEDS)]
)
def test_any_list_with_any_faults(seed, tmp_path):
    model.simulate(seed, tmp_path)


ARTICLES = {"holder": "article", "repeats": False, "ordered": True, "dated_by": "both"}
CHAIN = ARTICLES | {"paging": "link", "counts": "none"}

SWITCHES = {
    "end of the list": (
        (ListWalk, "_doubt", None),
        CHAIN,
        [("passing_faults", model.no_next_link)],
    ),
    "short page": ((ListWalk, "_doubt", None), CHAIN, [("passing_faults", model.fewer_rows)]),
    "small document": (
        (DocumentReader, "_doubt", None),
        ARTICLES,
        [("passing_faults", model.fewer_rows)],
    ),
    "dead document": (
        (Titles, "should_have_prices", False),
        ARTICLES,
        [("broken_address", model.not_found)],
    ),
    "wrong document": (
        (review, "contradictions", ()),
        ARTICLES,
        [("broken_address", model.to_latest)],
    ),
    "new entries": ((IndexUpdate, "_meets_known", True), CHAIN, ["healthy_run", "long_pause"]),
    "withdrawn entry": (
        (IndexUpdate, "_has_lost_entries", False),
        CHAIN,
        ["post_a_correction", "healthy_run", "withdraw_a_correction"],
    ),
}
"""For each rule: what to replace with which result, a kind of site, and the events."""


@pytest.mark.slow
@pytest.mark.parametrize("rule", SWITCHES)
def test_model_fails_without_each_rule(rule, tmp_path, monkeypatch):
    (owner, name, result), kind, events = SWITCHES[rule]

    def fails(seed):
        try:
            model.simulate(seed, tmp_path / f"without-{seed}", events, **kind)
        except AssertionError:
            return True
        return False

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, lambda *_, **__: result)
        seed = next(filter(fails, range(30)), None)
    assert seed is not None
    model.simulate(seed, tmp_path / "with", events, **kind)
