from pathlib import Path

import pytest

from marketday import ExpiredError, UsageError, Workspace
from tests.support import harness as sites

MINE = "marketday://prices/mine"


@pytest.fixture
def market(market):
    del market.quotes[54:]
    return market


def correct(harness, high):
    harness.market.quotes[0] = harness.market.quotes[0]._replace(high=high)
    harness.crawl()


@pytest.mark.slow
def test_event_names_a_version_that_is_read_exactly_until_it_expires(harness):
    harness.crawl()
    first = harness.workspace.prices(start="2025-06-30")
    harness.crawl()
    correct(harness, "99")
    events = harness.workspace.events()
    assert [(e.id, e.partition.day, e.version, e.rows) for e in events] == [
        (1, 29, 1, 27),
        (2, 30, 1, 27),
        (3, 30, 2, 27),
    ]
    assert harness.workspace.events(after=2) == events[2:]
    assert list(events[0].as_json()) == [
        "id",
        "asset",
        "partition",
        "version",
        "rows",
        "proof",
        "final",
        "store_version",
        "format",
        "at",
    ]
    assert harness.workspace.read(MINE, "2025-06-30", 1).equals(first)

    harness.workspace.compact(keep=0)
    assert harness.workspace.events() == events
    assert len(harness.workspace.read(MINE, "2025-06-29", 1)) == 27
    with pytest.raises(ExpiredError, match="its latest is 2"):
        harness.workspace.read(MINE, "2025-06-30", 1)
    with pytest.raises(UsageError, match="no version 3"):
        harness.workspace.read(MINE, "2025-06-30", 3)


def test_crash_before_the_commit_leaves_no_event_and_the_next_run_writes_one(harness, monkeypatch):
    def crash(*_):
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr("marketday.store.table.PriceTable.commit", crash)
        harness.crawl()
    assert harness.workspace.events() == []
    harness.crawl()
    assert [(event.id, event.version) for event in harness.workspace.events()] == [(1, 1), (2, 1)]


@pytest.mark.slow
def test_renamed_source_keeps_its_days_and_announces_both_names_until_told_not_to(harness):
    harness.crawl()
    harness.workspace.build()
    original, announced = harness.workspace.read(MINE, "2025-06-30", 1), harness.workspace.events()
    harness.define('name = "ours"\nrenamed_from = "mine"\n' + sites.HTML)
    Path("marketday.toml").write_text('sources = ["mine.toml"]')
    workspace = Workspace(harness.workspace.store)
    assert workspace.assets() == {"ours": ["marketday://prices/ours", MINE]}

    assert harness.crawl().days_written == 0
    assert [status.source for status in workspace.status()] == ["ours"]
    assert workspace.events() == announced and harness.days(source="ours") == harness.truth
    correct(harness, "99")
    assert [(e.id, e.asset[-4:], e.version) for e in workspace.events(after=4)] == [
        (5, "ours", 2),
        (6, "mine", 2),
    ]
    assert workspace.read(MINE, "2025-06-30", 1).drop("source").equals(original.drop("source"))
    assert [build.version for build in workspace.build()] == [2, 2]

    harness.define('name = "ours"\n' + sites.HTML)
    correct(harness, "98")
    assert [(e.id, e.asset[-4:]) for e in workspace.events(after=10)] == [(11, "ours")]
    workspace.compact(keep=0)
    assert workspace.reparse("ours").rows == 54


def test_rename_onto_a_name_that_has_days_is_refused(harness):
    harness.crawl()
    harness.define('name = "ours"\n' + sites.HTML)
    harness.crawl()
    harness.define('name = "ours"\nrenamed_from = "mine"\n' + sites.HTML)
    with pytest.raises(UsageError, match="both names"):
        harness.crawl()
    assert len(harness.workspace.prices()) == 108
