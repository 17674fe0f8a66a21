"""Both kinds of copy follow a removal, and lose rows in no other way."""

import shutil

import pytest

from marketday import MarketdayError, StoreError
from tests.export.test_append import assert_follows
from tests.support.postgres import rows_of


@pytest.mark.slow
@pytest.mark.parametrize("state_survives", [True, False])
def test_removal_and_purge(store, database, state_survives):
    def rows_in_both_copies():
        assert_follows(store, state_survives)
        store.workspace.sync(database.url)
        assert database.rows() == rows_of(store.workspace)
        return database.rows().total()

    assert rows_in_both_copies() == 5
    store.workspace.remove("a")
    assert rows_in_both_copies() == 0
    store.workspace.restore("a")
    assert rows_in_both_copies() == 5
    store.workspace.remove("a", purge=True)
    store.publish("a", {1: [7], 9: [8]})
    assert rows_in_both_copies() == 2
    store.workspace.remove("a", purge=True)
    assert rows_in_both_copies() == 0


@pytest.mark.slow
def test_removal_is_followed_in_a_rebuilt_store(store, database):
    store.publish("b", {1: [9]}).workspace.sync(database.url)
    store.workspace.remove("b")
    store.rebuild("a")
    assert store.workspace.sync(database.url).days_removed == 1
    assert database.rows() == rows_of(store.workspace)


@pytest.mark.slow
def test_lost_manifests_are_no_removal(store, database):
    store.publish("b", {1: [9]}).workspace.sync(database.url)
    shutil.rmtree(store.folder / "manifests/prices/b")
    for attempt in (lambda: store.workspace.sync(database.url), store.workspace.prices):
        with pytest.raises(StoreError, match=r"manifests/prices/b/.* is missing or damaged"):
            attempt()
    assert database.rows().total() == 6


@pytest.mark.slow
def test_rows_that_a_trigger_skips_are_a_failure(store, database):
    store.workspace.sync(database.url)
    database.run("""
        CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER skip BEFORE INSERT ON prices FOR EACH ROW EXECUTE FUNCTION skip()
    """)
    with pytest.raises(MarketdayError, match="took only 0 of 1 rows"):
        store.publish("a", {1: [7]}).workspace.sync(database.url)
    assert database.rows().total() == 5
