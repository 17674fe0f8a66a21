"""Kills `sync` at random moments. `make soak` runs many more of them."""

import random

import pytest

from tests.support.kills import KILLS, run_for
from tests.support.postgres import rows_of
from tests.support.store_builder import StoreBuilder

pytestmark = pytest.mark.slow
durations = {}


@pytest.mark.parametrize("seed", range(max(KILLS // 4, 2)))
def test_kill_leaves_the_old_rows_or_the_new(seed, tmp_path, database):
    rng, builder, is_first = random.Random(seed), StoreBuilder(tmp_path), seed % 2 == 0

    def publish(price):
        for product in range(100):
            builder.daily(f"leek {product}", [price] * 50)
        builder.publish()

    def rows():
        return database.value("SELECT to_regclass('prices')") and database.rows()

    workspace = builder.workspace
    publish(1)
    workspace.sync(database.url)
    for attempt in range(20):  # a run that ends first only tells how long such a run takes
        publish(attempt + 2)
        if is_first:
            database.run("DROP TABLE prices, marketday_prices_days, marketday_prices_state")
        before, longest = rows(), durations.get(is_first, 0.7)
        took, killed = run_for(rng.uniform(0, longest), ["sync", database.url], workspace.store)
        if killed:
            break
        durations[is_first] = took
    assert killed

    after = rows_of(workspace)
    assert rows() in (before, after)
    workspace.sync(database.url)
    assert rows() == after
    assert workspace.sync(database.url).days_copied == 0
