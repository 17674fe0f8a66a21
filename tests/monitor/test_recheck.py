"""Old days are read again a few at a time, to find edits that change no count."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.crawler.checkpoint import Recheck
from tests.monitor.helpers import FRIDAY
from tests.support.clock import at


@pytest.mark.slow
@pytest.mark.parametrize("hours_apart", [1, 24, 100])
def test_every_day_is_rechecked_once_a_period_a_few_at_a_time(hours_apart):
    days = [FRIDAY - timedelta(days=n) for n in range(700)]
    period, step = timedelta(days=50), timedelta(hours=hours_apart)
    times = [datetime(2025, 7, 1, tzinfo=UTC) + n * step for n in range(period // step)]
    shares = [Recheck.after(t, t + step, period).due(days, all_at_once=False) for t in times]
    assert sorted(day for share in shares for day in share) == sorted(days)
    assert max(map(len, shares)) <= 700 * step / period + 21


@pytest.mark.slow
def test_silent_edit_is_found_within_the_period(harness):
    Path("marketday.toml").write_text('recheck = "10h"')
    harness.workspace, quotes = Workspace(), harness.market.quotes
    for hour in range(12):
        with at("2025-07-01", hour):
            assert harness.crawl().complete
        quotes[400] = quotes[400]._replace(avg="7")
    assert harness.days() == harness.truth
