"""Whatever the site does, each published day is the site's day."""

import random
from dataclasses import replace

import pytest

from marketday.practice import COLUMNS, PASSING, Fault
from tests.support import harness as sites
from tests.support.harness import by_day


@pytest.mark.parametrize(
    "definition", [sites.HTML, sites.API, sites.UNORDERED], ids=["html", "api", "unordered"]
)
@pytest.mark.slow
def test_every_temporary_fault_is_retried_and_counted(harness, market, definition):
    harness.define(definition)
    for page, fault in enumerate([*PASSING, Fault.STALL, Fault.SHUFFLED], 2):
        market.spoil(page, fault)
    report = harness.crawl(timeout=0.5)
    assert harness.days() == harness.truth
    assert (report.proof, report.declared, report.rows) == ("counted", 540, 540)
    causes = {"HTTP 503", "connection reset", "empty body", "error page", "cut body", "short page"}
    assert report.mended.keys() >= causes | {"time-out", "wrong page"}


@pytest.mark.parametrize("past_end", ["repeat", "empty", "404"])
@pytest.mark.parametrize("rows", [540, 533, 7])
def test_list_with_no_total_ends_however_its_pager_does(harness, market, past_end, rows):
    harness.define(sites.NO_TOTAL)
    market.quotes, market.past_end, market.declares_total = market.quotes[:rows], past_end, False
    market.spoil(market.pages, Fault.SHORT)
    report = harness.crawl(retries=1)
    assert (report.proof, report.declared) == ("exhausted", None)
    assert harness.days() == harness.truth


@pytest.mark.slow
@pytest.mark.parametrize("page", [1, 13, 27])
def test_dead_page_holds_back_only_its_days_and_is_named(harness, market, page):
    market.spoil(page, Fault.ERROR_PAGE, times=99)
    report = harness.crawl(retries=1)
    touched = {q.date for q in market.quotes[max((page - 1) * 20 - 1, 0) : page * 20 + 1]}
    assert harness.days() == {
        day: rows for day, rows in harness.truth.items() if day not in touched
    }
    (held,) = report.missing
    assert (
        f"page {page} " in held.reason
        and "asked 2 times" in held.reason
        and "系统繁忙" in held.reason
    )
    assert (report.proof, report.declared) == ("incomplete", 540)
    assert harness.workspace.status()[0].held_back == (held,)

    market.heal()
    assert harness.crawl().complete and harness.days() == harness.truth
    assert harness.workspace.status()[0].held_back == ()


@pytest.mark.slow
def test_dead_page_of_an_unordered_list_holds_back_all_and_is_all_that_is_fetched_next(
    harness, market
):
    harness.define(sites.UNORDERED)
    market.spoil(13, Fault.UNAVAILABLE, times=99)
    assert not harness.crawl(retries=0).complete and harness.days() == {}
    market.heal()
    assert harness.crawl().complete and harness.days() == harness.truth
    assert set(harness.asked) == {1, 13, 28}  # the anchor, the dead page, and a look past the end


@pytest.mark.slow
def test_pages_left_by_a_crawl_are_not_used_once_the_list_has_changed(harness, market):
    harness.define(sites.UNORDERED)
    market.spoil(13, Fault.UNAVAILABLE, times=99)
    harness.crawl(retries=0)
    market.heal()
    market.quotes = [market.quotes[0]._replace(product="新品"), *market.quotes[:-1]]
    assert harness.crawl().complete and harness.days() == harness.truth


@pytest.mark.parametrize("filters", [True, False])
def test_capped_page_size_and_ignored_filter(harness, market, filters):
    harness.define(sites.API)
    market.largest_page, market.filters_by_date = 17, filters
    harness.crawl(start="2025-06-14", end="2025-06-16")
    assert harness.days() == by_day(
        q for q in market.quotes if "2025-06-14" <= q.date <= "2025-06-16"
    )


def test_list_that_grows_all_the_time_is_still_finished(harness, market):
    before = harness.truth
    new = (market.quotes[0]._replace(date="2025-07-01", product=f"新品{n}") for n in range(999))
    market.every(3, lambda: market.quotes.insert(0, next(new)))
    assert harness.crawl().complete
    assert harness.days() == before


def test_row_removed_during_the_crawl_corrupts_no_day(harness, market):
    before = harness.truth
    market.after(12, lambda: market.quotes.pop(100))
    report = harness.crawl(concurrency=1)
    assert report.complete and report.mended["list moved"] == 1
    assert harness.days() in (before, harness.truth)


@pytest.mark.slow
def test_order_that_is_never_stable_is_overcome_by_asking_for_fewer_days(harness, market):
    harness.define(sites.API)
    market.quotes = market.quotes[: 27 * 4]

    def shuffle():
        market.quotes[27:54] = chance.sample(market.quotes[27:54], 27)

    chance = random.Random(1)
    market.every(1, shuffle)
    assert harness.crawl().complete and harness.days() == harness.truth


@pytest.mark.slow
def test_false_order_is_reported_corrected_and_remembered(harness, market):
    market.quotes.insert(500, market.quotes[0]._replace(product="补录"))
    report = harness.crawl()
    assert "not newest first" in report.notes[0]
    assert harness.days() == harness.truth
    assert harness.crawl().days_written == 0


@pytest.mark.parametrize(
    ("redesign", "named"),
    [({"table_id": "grid"}, "table#prices"), ({"columns": COLUMNS | {"avg": "均价"}}, '"平均价"')],
)
def test_changed_layout_publishes_nothing_and_says_what_no_longer_matches(
    harness, market, redesign, named
):
    vars(market).update(redesign)
    report = harness.crawl(retries=0)
    assert named in report.missing[0].reason
    assert harness.days() == {} and len(market.requests) <= 2


def test_columns_that_moved_are_followed_and_a_new_one_is_kept_and_reported(harness, market):
    market.columns, market.encoding = dict(reversed(COLUMNS.items())), "gb2312"
    harness.define(sites.HTML.replace('origin = "产地"', ""))
    report = harness.crawl()
    assert harness.days() == harness.truth
    assert '"产地"' in report.notes[0]
    assert market.quotes[0].origin in harness.workspace.prices(start="2025-06-30")["extra"][0]


@pytest.mark.slow
def test_unreadable_rows_are_rejected_with_their_day_and_still_add_up(harness, market):
    market.quotes[30] = market.quotes[30]._replace(avg="1.2.3")
    market.quotes[31] = market.quotes[31]._replace(date="昨天")
    report = harness.crawl()
    assert (report.rows, report.rejected, report.declared) == (538, 2, 540)
    rejected = harness.workspace.rejected()
    assert set(map(str, rejected["date"])) == {"2025-06-29"} and "昨天" in rejected["cells"][1]
    assert harness.crawl().days_written == 0


def test_day_that_is_mostly_unreadable_is_held_back(harness, market):
    market.quotes[:27] = [quote._replace(avg="见附件") for quote in market.quotes[:27]]
    (held,) = harness.crawl().missing
    assert str(held.first) == "2025-06-30" and "见附件" in held.reason
    assert len(harness.days()) == 19


@pytest.mark.parametrize("declared", [b"520", b"533", b"560"])
def test_total_that_is_wrong_is_not_believed(harness, market, declared):
    for page in range(1, 30):
        market.spoil(
            page, lambda _, r: replace(r, body=r.body.replace(b" 540 ", b" %b " % declared)), 9
        )
    assert not harness.crawl(retries=0).complete
    assert harness.days().items() <= harness.truth.items()


def test_half_a_character_in_json_costs_no_row(harness, market):
    harness.define(sites.API)
    market.spoil(
        2, lambda _, r: replace(r, body=r.body.replace(b'"product": "', rb'"product": "\ud83e', 1))
    )
    assert harness.crawl().rows == 540


@pytest.mark.slow
def test_response_to_a_request_for_other_days_is_not_taken_for_an_empty_range(harness, market):
    harness.define(sites.API)
    others = sites.json_page([], total=1, rows=[{"id": 1, **market.quotes[0]._asdict()}])
    market.spoil(1, lambda *_: others)
    assert harness.crawl(start="2025-06-20", end="2025-06-20").rows == 27


@pytest.mark.slow
def test_site_that_dies_is_left_alone(harness, market):
    market.page_size = 2
    harness.define(sites.HTML.replace("size = 20", "size = 2"))
    market.after(40, lambda: [market.spoil(n, Fault.RESET, 99) for n in range(1, 271)])
    assert not harness.crawl(retries=1).complete
    assert len(market.requests) < 90
    assert harness.days().items() <= harness.truth.items()


@pytest.mark.slow
def test_page_that_declares_no_rows_is_not_believed_at_once(harness, market):
    harness.define(sites.API)
    market.spoil(1, lambda _, response: replace(response, body=b'{"total": 0, "rows": []}'))
    assert harness.crawl().rows == 540
