"""A crawl of a list of documents: what it requests, publishes and holds back."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine

from marketday.errors import MarketdayError
from marketday.practice import Response
from tests.support.document_sites import (
    DAY,
    DAYS,
    HEADER,
    html,
    in_pages,
    pdf,
    prices,
    table,
    truth,
)

slow = pytest.mark.slow
LIST = """
[request]
url = "SITE/list?page={page}"
[paging]
by = "page"
size = 4
order = "newest-first"
[documents]
links = "ul a"
"""
LAYOUT = """
[columns]
product = "Product"
avg = "Average"
[values]
date = { css = "h1" }
market = "m"
currency = "EUR"
"""
PDFS = '[table]\nformat = "pdf"\nmatching = true' + LAYOUT.replace('css = "h1"', 'title = "table"')


def article(day, rows=None, title=None):
    title = title or f"Prices of {day}"
    return html(f"<h1>{title}</h1>{table([HEADER, *(rows or prices(day))])}", title)


def named(day):
    return f"/a/{day.toordinal()}", f"Prices of {day}"


def publish(portal, entries, size=4):
    """Each entry is a path, a text and perhaps its row."""
    portal.pages = {path: page for path, page in portal.pages.items() if "/list" not in path}
    for number, part in enumerate(in_pages(entries, size), 1):
        items = (f'<li><a href="{path}">{text}</a>{"".join(row)}</li>' for path, text, *row in part)
        portal.pages[f"/list?page={number}"] = html(f"<ul>{''.join(items)}</ul>")


@pytest.fixture
def daily(portal):
    portal.define(LIST + LAYOUT)
    portal.pages = {named(day)[0]: article(day) for day in DAYS}
    publish(portal, [*map(named, DAYS)])
    return portal


def held(report):
    return [(gap.first, gap.last) for gap in report.missing]


def without(*days):
    return truth([day for day in DAYS if day not in days])


@slow
def test_daily_run_over_three_thousand_documents_is_under_twenty_requests(portal):
    days = [DAYS[0] - n * DAY for n in range(3001)]
    portal.define(LIST.replace("size = 4", "size = 20") + 'attachments = "p a"\n' + LAYOUT)
    for day in days:
        portal.pages[named(day)[0]] = html(f'<p><a href="/f/{day}">File</a></p>', named(day)[1])
        portal.pages[f"/f/{day}"] = article(day)
    publish(portal, [*map(named, days[1:])], 20)
    assert portal.crawl().days == 3000
    publish(portal, [*map(named, days)], 20)
    with time_machine.travel(datetime.now(UTC) + DAY):
        report = portal.crawl()
    assert (report.complete, report.days, report.days_written) == (True, 3001, 1)
    assert len(portal.requests) < 20


def test_dead_link_holds_back_the_day_that_it_names(daily):
    page = daily.pages.pop(named(DAYS[5])[0])
    assert held(daily.crawl()) == [(DAYS[5], DAYS[5])]
    assert daily.stored() == without(DAYS[5])
    daily.pages[named(DAYS[5])[0]] = page
    assert (daily.crawl().complete, daily.stored()) == (True, truth())


@slow
def test_dead_link_with_no_date_holds_back_the_days_between_its_neighbours(daily):
    days = [*DAYS[:3], DAYS[4], *DAYS[6:]]
    publish(daily, [(named(day)[0], "Prices") for day in days])
    del daily.pages[named(DAYS[4])[0]]
    assert held(daily.crawl()) == [(DAYS[5], DAYS[3])]


@slow
@pytest.mark.parametrize(("text", "days"), [("{:%B %d}", (DAYS[9], DAYS[9])), ("Prices", None)])
def test_neighbours_in_an_unsorted_list_give_only_the_year(daily, text, days):
    daily.define(LIST.replace('order = "newest-first"', "") + LAYOUT)
    publish(daily, [(named(DAYS[n])[0], text.format(DAYS[n])) for n in (3, 0, 9, 2, 7, 1, 5)])
    del daily.pages[named(DAYS[9])[0]]
    assert held(daily.crawl()) == [days or (None, datetime.now(UTC).date())]


@slow
def test_many_dead_links_hinder_no_other_and_cost_nothing_once_accepted(daily):
    for day in DAYS[:9]:
        del daily.pages[named(day)[0]]
    assert held(daily.crawl(concurrency=1)) == [(DAYS[8], DAYS[0])]
    assert daily.stored() == truth(DAYS[9:])
    daily.workspace.accept(daily.path, DAYS[8], end=DAYS[0], reason="never published")
    assert daily.crawl().complete
    assert named(DAYS[3])[0] not in daily.requests


@slow
@pytest.mark.parametrize(
    ("text", "page", "is_notice"),
    [
        ("The office has moved", html("<h1>The office has moved</h1>"), True),
        ("The office has moved", Response(status=404), True),
        ("Correction: 2025-01-07", Response(status=404), False),
        ("Notice: no prices on 7 January", html("<h1>Notice: no prices on 7 January</h1>"), True),
        ("Prices of 2025-01-07", html("<h1>Prices of 2025-01-07</h1><img src='a.png'>"), False),
        ("Fish prices of 2025-01-07", html(table([["Cod", "4"]] * 5)), False),
    ],
)
def test_document_without_prices_blocks_only_if_it_should_have_some(daily, text, page, is_notice):
    daily.pages["/a/other"] = page
    publish(daily, [("/a/other", text), *map(named, DAYS)])
    report = daily.crawl()
    assert held(report) == ([] if is_notice else [(date(2025, 1, 7), date(2025, 1, 7))])
    assert any(text in note for note in report.notes) == is_notice
    assert daily.stored() == truth()


@slow
def test_redesign_that_also_changes_the_titles_is_not_taken_for_notices(daily):
    new = [(f"/b/{n}", f"Market watch, {n} January 2025") for n in (8, 7)]
    daily.pages |= {path: html(table([["Cod", "4"]] * 5), text) for path, text in new}
    publish(daily, [*new, *map(named, DAYS)])
    assert len(held(daily.crawl())) == 2


@slow
def test_replaced_file_is_a_correction_and_an_unchanged_one_is_not_downloaded(portal):
    portal.define(LIST + PDFS)
    portal.pages = {named(d)[0]: tagged(pdf(d)) for d in DAYS}
    publish(portal, [*map(named, DAYS)])
    portal.crawl()
    portal.pages[named(DAYS[0])[0]] = tagged(replace(pdf(DAYS[0]), body=b"?"))
    portal.pages[named(DAYS[1])[0]] = pdf(DAYS[1], rows=prices(DAYS[1], level=7))
    report = portal.crawl()
    assert (report.complete, report.days_written) == (True, 1)
    assert portal.stored() == without(DAYS[1]) + truth(DAYS[1:2], level=7)
    assert portal.workspace.reparse(portal.path).days_written == 0


def tagged(page, etag='"1"'):
    return replace(page, headers={"ETag": etag})


@slow
def test_text_that_lacked_a_row_once_is_not_kept_by_a_304(daily):
    path, whole = named(DAYS[0])[0], article(DAYS[0])
    short, never_downloaded = article(DAYS[0], prices(DAYS[0])[:-1]), replace(whole, body=b"?")
    for page in (short, whole, whole, never_downloaded):
        daily.pages[path] = tagged(page)
        assert daily.crawl().complete
    assert daily.stored() == truth()


@slow
def test_old_text_under_the_new_etag_is_not_kept_by_a_304(daily):
    old, new = article(DAYS[0]), article(DAYS[0], prices(DAYS[0], level=7))
    for page in (tagged(old), tagged(old, '"2"'), tagged(new, '"2"')):
        daily.pages[named(DAYS[0])[0]] = page
        daily.crawl()
    assert daily.stored() == without(DAYS[0]) + truth(DAYS[:1], level=7)


@slow
@pytest.mark.parametrize("cause", ["start", "confirm", "redirect", "recheck"])
def test_304_does_not_hide_a_replaced_file(portal, cause):
    days, definition = DAYS[:4], ("confirm = true\n" if cause == "confirm" else "") + LIST + PDFS
    portal.define(definition)
    portal.pages = {named(day)[0]: tagged(pdf(day)) for day in days}
    publish(portal, [*map(named, days)])
    portal.crawl()
    day = days[-1] if cause == "recheck" else days[0]
    portal.pages[named(day)[0]] = portal.pages["/new"] = tagged(pdf(day, rows=prices(day, level=7)))
    if cause == "redirect":
        portal.pages[named(day)[0]] = Response(status=302, headers={"Location": "/new"})
    with time_machine.travel(datetime.now(UTC) + 100 * DAY * (cause == "recheck")):
        assert portal.crawl(start=days[-1] if cause == "start" else None).complete
    assert portal.stored() == truth({*days} - {day}) + truth([day], level=7)


@slow
def test_old_replaced_file_is_found_by_the_recheck(daily):
    daily.crawl()
    daily.pages[named(DAYS[8])[0]] = article(DAYS[8], prices(DAYS[8], level=7))
    for month in (1, 2, 3, 4):
        with time_machine.travel(datetime.now(UTC) + month * timedelta(days=30)):
            daily.crawl()
    assert daily.stored() == without(DAYS[8]) + truth(DAYS[8:9], level=7)


@slow
@pytest.mark.parametrize("text", ["Latest prices", "Prices of {}"])
def test_one_address_that_serves_issue_after_issue_keeps_each_day(portal, text):
    portal.define(LIST + LAYOUT)
    for day in DAYS[2::-1]:
        portal.pages["/today"] = article(day)
        publish(portal, [("/today", text.format(day))])
        assert portal.crawl().complete
    assert portal.stored() == truth(DAYS[:3])


@slow
@pytest.mark.parametrize("path", ["/other", named(DAYS[9])[0]])
def test_entry_that_is_posted_again_takes_the_place_of_the_old_one(daily, path):
    publish(daily, [(*named(day), str(day + DAY)) for day in DAYS])
    daily.crawl()
    daily.pages[path] = article(DAYS[9], prices(DAYS[9])[:4])
    publish(daily, [*((*named(d), str(d + DAY)) for d in DAYS[:9]), (path, named(DAYS[9])[1])])
    assert daily.crawl(start=DAYS[9]).complete
    assert daily.stored().total() == truth().total() - 1


@slow
def test_corrected_date_of_a_link_does_not_leave_the_wrong_day_unnoticed(daily):
    daily.define(LIST + LAYOUT.replace('{ css = "h1" }', '"{link_date}"'))
    wrong = DAYS[0] + DAY
    publish(daily, [(named(DAYS[0])[0], named(wrong)[1]), *map(named, DAYS[1:])])
    daily.crawl()
    publish(daily, [*map(named, DAYS)])
    assert held(daily.crawl()) == [(wrong, wrong)]


@slow
def test_days_stay_when_their_entries_leave_the_end_but_not_silently_from_the_middle(daily):
    daily.crawl()
    publish(daily, [named(day) for day in DAYS[:7] if day != DAYS[2]])
    assert held(daily.crawl()) == [(DAYS[2], DAYS[2])]
    assert daily.stored() == truth()


@slow
@pytest.mark.parametrize(
    ("title", "is_correction"),
    [("Revised: prices {}", True), ("Prices of {} (2)", True), ("Prices of {} (organic)", False)],
)
def test_second_issue_of_a_day_wins_only_if_it_is_a_correction(daily, title, is_correction):
    day = DAYS[0]
    daily.pages["/b"] = article(day, prices(day, level=7))
    publish(daily, [("/b", title.format(day)), *map(named, DAYS)])
    assert held(daily.crawl()) == [(day, day)] * (not is_correction)
    assert daily.stored() == without(day) + truth([day] * is_correction, level=7)


@slow
@pytest.mark.parametrize("written", [DAYS[3], DAYS[2].replace(year=2024), DAYS[2].replace(month=4)])
def test_document_with_a_mistyped_date_replaces_no_other_day(daily, written):
    daily.pages[named(DAYS[2])[0]] = article(DAYS[2], title=f"Prices of {written}")
    assert held(daily.crawl()) == [(DAYS[2], DAYS[2])]
    assert daily.stored() == without(DAYS[2])


@slow
def test_day_of_posting_does_not_replace_a_date_that_has_moved(daily):
    publish(daily, [(named(day)[0], "Prices", str(day + DAY)) for day in DAYS])
    moved = f"<h2>Prices of {DAYS[0]}</h2>{table([HEADER, *prices(DAYS[0])])}"
    daily.pages[named(DAYS[0])[0]] = html(moved)
    assert "correct values.date" in daily.crawl().missing[0].reason
    assert daily.stored() == without(DAYS[0])


@slow
def test_second_table_with_the_same_columns_is_not_lost_silently(daily):
    tables = (table([HEADER, *prices(DAYS[0], names)]) for names in ("ABC", "DEF"))
    daily.pages[named(DAYS[0])[0]] = html(f"<h1>Prices of {DAYS[0]}</h1>{''.join(tables)}")
    assert "does not read" in daily.crawl().missing[0].reason
    daily.define(f"{LIST}[table]\nall = true{LAYOUT}")
    assert daily.crawl().complete
    assert daily.stored() == without(DAYS[0]) + truth(DAYS[:1], "ABC") + truth(DAYS[:1], "DEF")


@slow
def test_table_with_other_columns_holds_its_day_back_unless_it_is_expected(daily):
    fish = [["Fish", "Price"], *([name, f"4.{n}0"] for n, name in enumerate(["Cod", "Eel", "Ray"]))]
    tables = table([HEADER, *prices(DAYS[0])]) + table(fish)
    daily.pages[named(DAYS[0])[0]] = html(f"<h1>Prices of {DAYS[0]}</h1>{tables}")
    assert "documents.unread_parts = 1" in daily.crawl().missing[0].reason
    daily.define(f"{LIST}unread_parts = 1{LAYOUT}")
    assert (daily.crawl().complete, daily.stored()) == (True, truth())


@slow
@pytest.mark.parametrize(
    "pager", ['<a href="{}_1">2</a>', '<script>createPageHTML(2, 0, "{}", "html")</script>']
)
def test_article_that_continues_on_a_second_page_is_read_whole(daily, pager):
    day, path = DAYS[0], named(DAYS[0])[0]
    pager = pager.format(path if "href" in pager else day.toordinal())
    daily.pages[path] = html(f"<h1>Prices of {day}</h1>{table([HEADER, *prices(day)])}{pager}")
    assert held(daily.crawl()) == [(day, day)]
    daily.pages[f"{path}_1"] = article(day, prices(day, "ABC"))
    assert (daily.crawl().complete, daily.stored()) == (True, truth() + truth([day], "ABC"))


@slow
def test_marked_correction_wins_even_if_it_is_listed_as_the_older_one(daily):
    daily.pages["/b"] = article(DAYS[0], prices(DAYS[0], level=7))
    publish(daily, [named(DAYS[0]), ("/b", f"Corrected prices {DAYS[0]}"), *map(named, DAYS[1:])])
    assert any("corrections" in note for note in daily.crawl().notes)
    assert daily.stored() == without(DAYS[0]) + truth(DAYS[:1], level=7)


@slow
def test_recent_notice_is_read_again_because_it_may_get_its_prices(daily):
    daily.pages["/b"] = html("<h1>Coming soon</h1>")
    publish(daily, [("/b", "Coming soon"), *map(named, DAYS[1:])])
    assert daily.crawl().complete
    daily.pages["/b"] = article(DAYS[0])
    assert (daily.crawl().complete, daily.stored()) == (True, truth())


@slow
def test_failed_page_of_the_list_holds_back_only_older_days(daily):
    daily.pages["/list?page=2"] = Response(status=500)
    assert held(daily.crawl()) == [(None, DAYS[4])]
    assert daily.stored() == truth(DAYS[:4])


def test_other_host_is_not_requested_unless_it_is_named(daily):
    other = daily.url.replace("127.0.0.1", "localhost") + "/elsewhere"
    publish(daily, [(other, named(DAYS[0])[1]), *map(named, DAYS[1:])])
    assert "documents.hosts" in daily.crawl().missing[0].reason
    assert "/elsewhere" not in daily.requests


@slow
@pytest.mark.parametrize(
    "key", [f"earliest = {DAYS[2]}", "titles = '01-0[456]'", "skip = '2024|0[123]$'"]
)
def test_documents_that_the_definition_excludes_block_nothing(daily, key):
    daily.define(f"{LIST}{key}{LAYOUT}")
    del daily.pages[named(DAYS[7])[0]]
    assert (daily.crawl().complete, daily.stored()) == (True, truth(DAYS[:3]))


def test_source_is_checked_on_its_newest_documents(daily):
    assert daily.workspace.inspect(daily.path, rate=0).rows["date"].unique().to_list() == DAYS[:1]
    daily.pages[named(DAYS[0])[0]] = html(f"<h1>{named(DAYS[0])[1]}</h1>")
    with pytest.raises(MarketdayError, match=f'{DAYS[0]}" has no table'):
        daily.workspace.inspect(daily.path, rate=0)


@slow
@pytest.mark.parametrize("failing", [range(15), range(40), range(20, 45)])
def test_run_of_failing_documents_holds_back_only_its_own_days(daily, failing):
    days = [DAYS[0] - n * DAY for n in range(60)]
    daily.pages = {named(day)[0]: article(day) for day in days}
    daily.pages |= {named(days[n])[0]: Response(status=500) for n in failing}
    publish(daily, [*map(named, days)])
    assert not daily.crawl(retries=0).complete
    assert daily.stored() == truth([day for n, day in enumerate(days) if n not in failing])


@slow
def test_site_whose_documents_all_fail_is_not_asked_for_each(daily):
    days = [DAYS[0] - n * DAY for n in range(60)]
    daily.pages = {named(day)[0]: Response(status=503) for day in days}
    publish(daily, [*map(named, days)])
    assert held(daily.crawl(retries=0, concurrency=1))[0][0] == days[-1]
    assert sum(address.startswith("/a/") for address in daily.requests) == 8 + 3
