import json
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pytest

from marketday.airflow.extras import announcement, versions_in

PRICES, RATES = "marketday://prices/a", "marketday://rates/b"
FIRST, SECOND = date(2025, 10, 1), date(2025, 10, 2)


def log(*entries, at=datetime(2025, 10, 3, tzinfo=UTC)):
    return [
        SimpleNamespace(id=number, asset=asset, partition=day, version=version, at=at)
        for number, (asset, day, version) in enumerate(entries, 1)
    ]


LOG = log((PRICES, SECOND, 1), (PRICES, FIRST, 1), (RATES, FIRST, 1), (PRICES, FIRST, 2))


def test_an_announcement_has_the_newest_version_of_each_day_and_nothing_else():
    assert announcement(PRICES, LOG, []) == {
        "partitions": {"2025-10-01": 2, "2025-10-02": 1},
        "through": {"id": 4, "at": "2025-10-03T00:00:00+00:00"},
    }


def test_only_what_no_earlier_event_covers_is_announced():
    first = announcement(PRICES, LOG[:2], [])
    second = announcement(PRICES, LOG, [{}, {"through": "by hand"}, first])
    assert second["partitions"] == {"2025-10-01": 2}
    assert announcement(PRICES, LOG, [first, second]) is None


def test_a_store_that_was_replaced_is_announced_from_its_start():
    other = log(*[(PRICES, FIRST, n) for n in range(1, 6)], at=datetime(2020, 1, 1, tzinfo=UTC))
    earlier = announcement(PRICES, other[:4], [])
    assert announcement(PRICES, LOG, [earlier]) == announcement(PRICES, LOG, [])


def test_ten_years_fit_one_small_event():
    extra = announcement(PRICES, log(*[(PRICES, FIRST - timedelta(n), 1) for n in range(3653)]), [])
    assert len(versions_in([extra])) == 3653
    assert len(json.dumps(extra)) < 64_000


def test_merged_events_give_the_newest_versions_in_any_order():
    extras = [{"partitions": {"2025-10-01": 3}}, {"partitions": {"2025-10-01": 2, "2025-10-02": 1}}]
    assert versions_in(extras) == versions_in(extras[::-1]) == {FIRST: 3, SECOND: 1}


@pytest.mark.parametrize(
    "partitions",
    [
        None,
        ["2025-10-01"],
        {"today": 1},
        {"2025-10-01": "1"},
        {"2025-10-01": 0},
        {"2025-10-01": True},
    ],
)
def test_an_invalid_extra_names_no_day(partitions):
    assert versions_in([{"partitions": partitions}, {}]) == {}
