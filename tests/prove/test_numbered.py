"""Which pages of a numbered list the proof reads, and which responses it rejects."""

import pytest

from marketday.prove import TargetDays
from tests.support import simulated_list as simulated
from tests.support.simulated_list import ProofResult, SimulatedList, by_day, day, rows_of


def test_list_without_faults_is_read_once_with_few_checks():
    site = SimulatedList(rows_of(*[77] * 100), 20)
    assert ProofResult(site).days == by_day(site.rows)
    assert len(site.requested) <= 385 + 6


def test_days_are_published_long_before_the_end():
    site = SimulatedList(rows_of(*[77] * 100), 20)
    assert 0 < len(ProofResult(site).findings[0].days) < 10


@pytest.mark.slow
def test_range_deep_in_a_list_is_found_by_bisection():
    site = SimulatedList(rows_of(*[77] * 2000), 20)
    assert sorted(ProofResult(site, TargetDays(day(1502), day(1500))).days) == [
        day(n) for n in (1502, 1501, 1500)
    ]
    assert len(site.requested) < 70


@pytest.mark.slow
def test_one_changed_count_among_years_is_found_by_bisection():
    counts = [77] * 2000
    settled = {day(age): count for age, count in enumerate(counts)}
    counts[1234] += 1
    site = SimulatedList(rows_of(*counts), 20)
    assert list(ProofResult(site, TargetDays(settled=settled)).days) == [day(1234)]
    assert len(site.requested) < 70


def test_page_that_is_always_wrong_holds_back_only_its_own_day():
    site = SimulatedList(rows_of(*[30] * 60), 10)
    site.faults[101] = [simulated.other_page(1)] * 99
    result = ProofResult(site)
    assert [(m.first, m.last, m.reason) for m in result.missing] == [
        (day(33), day(33), "page 101 repeats rows of page 1")
    ]
    assert len(result.days) == 59


def test_server_that_ignores_the_page_number_yields_nothing():
    site = SimulatedList(rows_of(*[100] * 100), 10)
    site.faults |= {page: [simulated.other_page(1)] * 99 for page in range(1, 1001)}
    result = ProofResult(site)
    assert result.days == {} and result.missing
    assert len(site.requested) < 1000


def test_whole_pages_that_the_site_really_repeats_are_kept():
    rows = rows_of(60, 60)
    site = SimulatedList(rows[:20] + rows[10:70] + [rows[70]] * 40 + rows[70:], 10)
    assert ProofResult(site).days == by_day(site.rows)


def test_ids_that_repeat_are_never_accepted():
    site = SimulatedList(rows_of(30, 30), 10, ids=True)
    site.faults[5] = [simulated.unstable] * 99
    result = ProofResult(site)
    assert day(1) not in result.days and "repeats rows" in result.missing[0].reason


def test_page_size_is_reduced_to_the_limit_of_the_server():
    site = SimulatedList(rows_of(*[30] * 10), 100, cap=17)
    site.faults[1] = [simulated.short]
    assert ProofResult(site, resizable=True).days == by_day(site.rows)


def test_broken_page_is_not_mistaken_for_the_end_of_a_list_with_no_total():
    site = SimulatedList(rows_of(*[25] * 4), 10, total=False, past_end="empty")
    site.broken_pages = {10}
    result = ProofResult(site)
    assert sorted(result.days) == [day(2), day(1), day(0)] and result.missing[0].last == day(3)


def test_list_that_keeps_changing_is_given_up():
    site = SimulatedList(rows_of(*[50] * 4), 10)
    site.edits = {
        n: lambda rows, n=n: rows.insert(0, (day(0), -n)) or rows.pop() for n in range(1, 9999)
    }
    assert "keeps changing" in ProofResult(site).missing[0].reason
