"""Both kinds of copy follow a source that is removed, restored, purged and used again."""

import pytest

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
