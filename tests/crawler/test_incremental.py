"""Later crawls take what is new or changed, and never cost good history."""

from datetime import UTC, date, datetime, timedelta

import pytest

from marketday.practice import generate
from tests.support import harness as sites
from tests.support.harness import by_day

either_list = pytest.mark.parametrize("definition", [sites.HTML, sites.API], ids=["html", "api"])


@pytest.fixture
def crawled(harness, definition):
    harness.define(definition)
    return harness.crawl()


@either_list
def test_unchanged_site_writes_nothing_and_is_barely_read(harness, crawled):
    report = harness.crawl()
    assert (report.days_written, report.store_version) == (0, crawled.store_version)
    assert (report.declared, report.rows, report.days) == (540, 540, 20)
    assert len(harness.asked) <= 8


@either_list
def test_new_day_and_row_added_to_an_old_day_are_both_found(harness, market, crawled):
    market.quotes = generate(days=21, last=date(2025, 7, 1), products=9)
    market.quotes.insert(400, market.quotes[400]._replace(product="补录"))
    assert harness.crawl().days_written == 2
    assert harness.days() == harness.truth


@either_list
def test_correction_replaces_its_day_and_the_old_version_stays_readable(harness, market, crawled):
    before = harness.truth
    market.quotes[30] = market.quotes[30]._replace(high="99")
    assert harness.crawl().days_written == 1
    assert harness.days() == harness.truth
    assert harness.days(at_version=crawled.store_version) == before


@either_list
def test_rows_in_another_order_are_the_same_day(harness, market, crawled):
    market.quotes[:27] = market.quotes[26::-1]
    assert harness.crawl().days_written == 0


@either_list
def test_day_that_vanishes_or_loses_most_of_its_rows_is_kept_and_reported(harness, market, crawled):
    before = harness.truth
    del market.quotes[27 * 10 : 27 * 11], market.quotes[:20]
    report = harness.crawl()
    assert harness.days() == before
    assert [str(held.first) for held in report.missing] == ["2025-06-20", "2025-06-30"]


@either_list
def test_end_of_a_rolling_list_is_kept_and_is_no_failure(harness, market, crawled):
    before = harness.truth
    del market.quotes[-27 * 2 - 5 :]
    report = harness.crawl()
    assert report.complete and harness.days() == before
    assert "2025-06-13" in report.notes[0] and "2025-06-11 to 2025-06-12" in report.notes[1]


@pytest.mark.slow
@pytest.mark.parametrize("definition", [sites.HTML])
def test_silent_edit_of_an_old_day_is_caught_by_asking_for_that_day(harness, market, crawled):
    market.quotes[400] = market.quotes[400]._replace(high="99")
    assert harness.crawl().days_written == 0
    assert harness.crawl(start=market.quotes[400].date).days_written == 1


@pytest.mark.slow
def test_history_before_a_first_partial_crawl_is_filled_in_later(harness, market):
    harness.crawl(start="2025-06-20", end="2025-06-25")
    assert harness.days() == by_day(
        q for q in market.quotes if "2025-06-20" <= q.date <= "2025-06-25"
    )
    assert harness.crawl().days_written == 14


@pytest.mark.slow
def test_day_is_provisional_until_it_is_read_after_closing_time(harness, market):
    today = datetime.now(UTC).date()
    market.quotes = [
        q._replace(date=str(today - timedelta(days=n // 27))) for n, q in enumerate(market.quotes)
    ]
    harness.crawl()
    assert harness.workspace.status()[0].provisional == (today,)
    harness.define("closes = 00:00:00\n" + sites.HTML)
    assert harness.crawl().days_written == 1
    assert harness.workspace.status()[0].provisional == ()
