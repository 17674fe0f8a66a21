"""`-v` shows each decision of the proof, and names the page that it is about."""

import logging
from datetime import date

import pytest

from marketday.prove import ListRules, TargetDays, read_dated, read_numbered
from tests.support import simulated_list as simulated
from tests.support.simulated_list import ProofResult, SimulatedList, by_day, day, rows_of

THE_LIST = "the list that starts at page 1"
CHECK = "reading the rows of page 1 again, to check that the list has not changed"


@pytest.fixture(autouse=True)
def verbose(caplog):
    caplog.set_level(logging.INFO, "marketday.prove")


class DateFilter:
    """A site that filters its rows by date, and returns fewer than `cap` for one query."""

    def __init__(self, rows, cap=None):
        self.rows, self.cap = rows, cap

    def prove(self, target):
        site = SimulatedList([row for row in self.rows if row[0] in target], 10)
        return read_numbered(site, ListRules(10, ordered=True, cap=self.cap), target)

    def count(self, target):
        return sum(row[0] in target for row in self.rows)

    def splittable_period(self):
        return self.rows[-1][0], self.rows[0][0]


def test_list_without_faults_logs_only_its_length_and_the_final_check(caplog):
    ProofResult(SimulatedList(rows_of(*[33] * 5), 10))
    assert caplog.messages == [
        f"{THE_LIST} has 165 rows (declared by the site), 10 per page",
        CHECK,
    ]


def test_list_that_changes_logs_the_restart_and_its_new_length(caplog):
    site = SimulatedList(rows_of(*[33] * 5), 10)
    site.edits[3] = lambda rows: rows.insert(50, (day(1), "inserted"))
    assert ProofResult(site).days == by_day(site.rows)
    restart = (
        f"{THE_LIST} has changed (the total or the rows of page 1 are not as expected); restarting"
    )
    after = caplog.messages[caplog.messages.index(restart) + 1]
    assert after == f"{THE_LIST} has 166 rows (declared by the site), 10 per page"


def test_rows_added_at_the_top_are_logged_without_a_restart(caplog):
    site = SimulatedList(rows_of(*[33] * 5), 10)
    site.edits[1] = lambda rows: rows.insert(0, (day(0), "new"))
    ProofResult(site)
    assert caplog.text.count("shows that the total has grown by 1;") == 1
    assert "restarting" not in caplog.text


def test_wrong_page_is_logged_with_the_page_that_it_repeats(caplog):
    site = SimulatedList(rows_of(*[33] * 5), 10)
    site.describe = lambda number: f"page {number - 1} of onions"
    site.faults[9] = [simulated.other_page(2)]
    assert ProofResult(site).days == by_day(site.rows)
    assert caplog.messages[1:4] == [
        "page 7 of onions is out of order; reading it again",
        "page 8 of onions repeats rows of page 1 of onions; reading it again",
        "page 8 of onions has different rows than before; replacing them",
    ]


def test_page_that_stays_wrong_is_logged_when_it_is_given_up(caplog):
    site = SimulatedList(rows_of(*[33] * 5), 10)
    site.faults[9] = [simulated.other_page(2)] * 99
    ProofResult(site)
    assert "page 9 repeats rows of page 2; giving up on this page" in caplog.messages


def test_reduced_page_size_and_searched_length_are_logged(caplog):
    ProofResult(SimulatedList(rows_of(33, 33), 100, cap=17, total=False), resizable=True)
    assert caplog.messages[:3] == [
        "page 1 has 17 rows instead of 100; reading it again with a page size of 17",
        "page 4 seems to be the last page; reading it 3 times to confirm that",
        f"{THE_LIST} has 66 rows (the site declares no total), 17 per page",
    ]


@pytest.mark.parametrize("chained", [False, True])
def test_false_order_is_logged_with_its_page(caplog, chained):
    site = SimulatedList(rows_of(*[33] * 5), 10)
    site.rows.insert(125, (day(0), "out of order"))
    site.chained = chained
    ProofResult(site)
    assert "page 13 has a newer row after an older one, so the declared order" in caplog.text


def test_later_crawl_logs_the_ranges_that_it_splits_and_skips(caplog):
    site = SimulatedList(rows_of(*[33] * 40), 10)
    ProofResult(site, TargetDays(settled={day(age): 33 for age in range(1, 40)}))
    assert f"{day(0)} and earlier: splitting this range at page 129," in caplog.text
    skipped = f"{day(38)} to {day(1)}: skipped from page 6 on, because the count of {38 * 33} rows"
    assert f"{skipped} matches the store" in caplog.messages


def test_chain_logs_why_it_reads_a_page_again_and_where_it_stops(caplog):
    site = SimulatedList(rows_of(*[33] * 5), 10)
    site.chained = True
    site.faults[3] = [simulated.other_page(1)]
    ProofResult(site, TargetDays(settled={day(age): 33 for age in range(1, 5)}))
    assert caplog.messages == [
        "page 3 repeats another page; reading it again",
        "page 3 differed between reads; using the last",
        f"{day(1)} and earlier: skipped after page 4, because the count of 132 rows "
        "matches the store",
        "reading page 1 again, because the list may have changed during the crawl",
    ]


def test_date_filter_logs_each_count_that_it_compares(caplog):
    target = TargetDays(date.min, day(0), settled={day(0): 5, day(1): 5})
    list(read_dated(DateFilter(rows_of(6, 5)), target))
    why = "because the site counts {} rows and the store {}"
    assert caplog.messages[:3] == [
        f"{day(0)} and earlier: splitting this range at {day(0)}, {why.format(11, 10)}",
        f"{day(1)} and earlier: skipped, because the count of 5 rows matches the store",
        f"{day(0)}: reading this range, {why.format(6, 5)}",
    ]


def test_date_filter_logs_the_split_of_a_range_that_reaches_the_cap(caplog):
    list(read_dated(DateFilter(rows_of(6, 5), cap=8), TargetDays(day(1), day(0))))
    assert caplog.messages[0] == (
        f"{THE_LIST} reaches the site's cap of 8 rows; "
        f"splitting the range, and requesting {day(0)}, then {day(1)}"
    )
