"""Inspect and crawl find every entry of a list, wherever the site puts it."""

from datetime import date

import pytest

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
    sheets,
    truth,
    workbook,
)

pytestmark = pytest.mark.slow

FISH = ["Cod", "Hake", "Sole", "Tuna"]
UNDATED = "Wholesale prices in EUR per kg"
RECENT = DAYS[:4]


def item(portal, day, text=None, name="daily", **options):
    path = f"/docs/{name}-{day.toordinal()}.pdf"
    portal.pages[path] = pdf(day, **options)
    return f'<li><a href="{path}">{text or f"Quotes of {day:%d %B %Y}"}</a></li>'


def listing(portal, days, **options):
    return f'<ul class="issues">{"".join(item(portal, day, **options) for day in days)}</ul>'


def assert_complete(portal, expected, *columns):
    report = portal.crawl()
    assert (report.missing, portal.stored(*columns)) == ((), expected), portal.path.read_text()


def test_columns_are_markets_or_a_second_format(portal):
    rows, expected = "", truth([])
    for day in RECENT:
        portal.pages[f"/quay{day}.pdf"] = pdf(day)
        portal.pages[f"/hall{day}.pdf"] = pdf(day, rows=prices(day, level=2))
        portal.pages[f"/quay{day}.xlsx"] = workbook(f"{UNDATED}, {day}", [HEADER, *prices(day)])
        names = f"quay{day}.pdf", f"hall{day}.pdf", f"quay{day}.xlsx"
        rows += f"<tr><td>{day}" + "".join(f'<td><a href="/{name}">Open</a>' for name in names)
        for level, market in enumerate(["Quay", "Old Hall"], 1):
            expected.update((*row, market) for row in truth([day], level=level))
    portal.pages["/list"] = html(f"<table><tr><th>Day<th>Quay<th>Old Hall<th>Excel{rows}</table>")
    portal.inspect("/list")
    assert_complete(portal, expected, "market")
    assert not any(path.endswith(".xlsx") for path in portal.requests)


def test_two_lists_side_by_side(portal):
    fish = "".join(item(portal, d, f"Fish {d}", "fish", rows=prices(d, FISH)) for d in RECENT)
    portal.pages["/list"] = html(f"{listing(portal, RECENT)}<section><ol>{fish}</ol></section>")
    portal.inspect("/list")
    assert_complete(portal, truth(RECENT) + truth(RECENT, FISH))


def test_boxes_beside_a_paged_list_are_read_and_not_counted(portal):
    def publish(newest, days):
        boxes = f'<div class="new">{item(portal, newest)}</div>'
        boxes += f"<aside><h3>Most read</h3>{item(portal, DAYS[-1], 'Open')}</aside>"
        pages = in_pages(days, 3)
        for number, part in enumerate(pages, 1):
            more = f'<a href="/list?page={number + 1}">Next</a>' * (number < len(pages))
            total = f"<p>Total: {len(days)} records</p>"
            portal.pages[f"/list?page={number}"] = html(
                boxes + listing(portal, part) + total + more
            )

    publish(DAYS[1], DAYS[2:])
    assert "size = 3" in portal.inspect("/list?page=1").definition
    assert_complete(portal, truth(DAYS[1:]))
    publish(DAYS[0], DAYS[1:])
    assert_complete(portal, truth())


def test_heading_gives_the_year(portal):
    blocks = ""
    for year in (2025, 2024):
        days = [day for day in DAYS if day.year == year][:3]
        items = "".join(item(portal, day, f"{day:%d %B}", title=UNDATED) for day in days)
        blocks += f'<div><div><h4><a href="#y">{year}</a></h4></div><ul>{items}</ul></div>'
    portal.pages["/list"] = html(f"<h1>Updated on 9 January 2025</h1>{blocks}")
    portal.inspect("/list")
    assert_complete(portal, truth([*DAYS[:3], *DAYS[6:9]]))


def year_form(portal, method):
    options = "<option>2026<option>2025<option>2024"
    form = f'<form method="{method}"><input type="hidden" name="kind" value="veg">'
    form += f'<select name="jahr">{options}</select></form>'
    for year in (2026, 2025, 2024):
        days = [day for day in DAYS if day.year == year]
        portal.pages[f"/list?kind=veg&jahr={year}"] = html(form + listing(portal, days))
    portal.pages["/list"] = portal.pages["/list?kind=veg&jahr=2025"]


def test_years_in_a_form_are_lists_and_an_error_page_is_not_an_empty_one(portal):
    year_form(portal, "get")
    portal.inspect("/list")
    old = portal.pages["/list?kind=veg&jahr=2024"]
    portal.pages["/list?kind=veg&jahr=2024"] = html("Please come back later")
    (gap,) = portal.crawl().missing
    assert (gap.first, gap.last) == (date(2024, 1, 1), date(2024, 12, 31))
    portal.pages["/list?kind=veg&jahr=2024"] = old
    assert_complete(portal, truth())


def test_years_that_cannot_be_requested_are_never_called_complete(portal):
    year_form(portal, "post")
    assert any('offers "2024"' in warning for warning in portal.inspect("/list").warnings)
    assert "remove paging.cap" in portal.crawl().missing[0].reason


def test_calendar_without_end_is_followed_until_it_stays_empty(portal):
    def address(month):
        return f"/cal?month={month % 12 + 1}&year={month // 12}"

    for month in range(2022 * 12, 2027 * 12):
        days = sorted(day for day in DAYS if day.year * 12 + day.month - 1 == month)
        portal.pages |= {f"/docs/{day}.pdf": pdf(day) for day in days}
        cells = "".join(f'<td><a href="/docs/{day}.pdf">{day.day}</a>' for day in days)
        links = f'<a href="{address(month - 1)}">Voriger Monat</a>'
        links += f'<a href="{address(month + 1)}">Folgender Monat</a>'
        portal.pages[address(month)] = html(f"<p>{links}</p><table><tr>{cells}</table>")
    portal.inspect(address(2025 * 12))
    assert_complete(portal, truth())


def datastore(portal, days, following, total=""):
    records = "".join(f"<record><![CDATA[{item(portal, day)}]]></record>" for day in days)
    link = f'<a href="/jpage/dataproxy.jsp?page={following}&columnid=7"></a>'
    parts = f"{total}<nextgroup><![CDATA[{link}]]></nextgroup><recordset>{records}</recordset>"
    return f"<datastore>{parts}</datastore>"


@pytest.mark.parametrize("has_proxy", [True, False])
def test_hanweb_column(portal, has_proxy):
    store = f'<script type="text/xml">{datastore(portal, DAYS[:3], 1)}</script>'
    portal.pages["/col7"] = html(f"{store}<script>$('#a').jpage({{totalRecord:10}})</script>")
    for number, days in enumerate([*in_pages(DAYS, 4), []] * has_proxy, 1):
        xml = datastore(portal, days, number + 1, "<totalrecord>10</totalrecord>")
        reply = Response(xml.encode(), content_type="text/xml")
        portal.pages[f"/jpage/dataproxy.jsp?page={number}&columnid=7"] = reply
        portal.pages[f"/jpage/dataproxy.jsp?columnid=7&page={number}"] = reply
    portal.inspect("/col7")
    if has_proxy:
        assert_complete(portal, truth())
    else:
        assert [gap.last for gap in portal.crawl().missing] == [DAYS[2] - DAY]


def test_list_that_outgrows_its_only_page_is_not_called_complete(portal):
    portal.pages["/list"] = html(listing(portal, DAYS[7:]))
    portal.inspect("/list")
    pager = '<div class="pager">1 <a href="?page=2">2</a> <a href="?page=2">Next</a></div>'
    portal.pages["/list"] = html(listing(portal, RECENT) + pager)
    assert "had one page" in portal.crawl().missing[0].reason


def test_market_that_only_some_titles_add(portal):
    items, expected = "", truth([])
    for day in RECENT:
        items += item(portal, day)
        expected.update((*row, "Unnamed") for row in truth([day]))
        if day.day % 2 == 0:
            title = f"Quotes of {day:%d %B %Y} (Harbour Market)"
            items += item(portal, day, title, "extra", rows=prices(day, level=3))
            expected.update((*row, "Harbour Market") for row in truth([day], level=3))
    portal.pages["/list"] = html(f"<ul>{items}</ul>")
    portal.inspect("/list")
    assert_complete(portal, expected, "market")


def test_definition_whose_rows_are_rejected_is_not_written(portal):
    portal.pages["/list"] = html(listing(portal, RECENT))
    with pytest.raises(MarketdayError, match="rows are rejected"):
        portal.inspect("/list", currency="JPY")
    assert not portal.path.exists()


@pytest.mark.parametrize("has_years", [False, True])
def test_link_to_older_issues_is_followed_whatever_its_text(portal, has_years):
    link = '<p>For the rest, <a href="/rest">click here</a>.</p>'
    portal.pages["/list"] = html(listing(portal, DAYS[:6]) + link)
    portal.pages["/rest/2024"] = portal.pages["/rest"] = html(listing(portal, DAYS[6:]))
    if has_years:
        portal.pages["/rest"] = html('<a href="/rest/2024">2024</a>')
    portal.inspect("/list")
    assert_complete(portal, truth())


def test_older_issues_in_other_markup_are_not_called_complete(portal):
    portal.pages["/list"] = html(f'{listing(portal, DAYS[:6])}<a href="/old">Archive</a>')
    portal.pages["/old"] = html(f"<ol>{''.join(item(portal, day) for day in DAYS[6:])}</ol>")
    assert "THIS IS NOT THE WHOLE LIST" in portal.inspect("/list").definition
    assert portal.crawl().missing


def test_another_markets_list_is_not_taken_for_older_issues(portal):
    portal.pages["/list"] = html(f'{listing(portal, RECENT)}<a href="/north">North</a>')
    portal.pages["/north"] = html(listing(portal, DAYS, name="north", rows=prices(DAYS[0], FISH)))
    portal.inspect("/list")
    assert_complete(portal, truth(RECENT))


def test_addresses_tell_apart_issues_with_one_title(portal):
    entries, expected = "", truth([])
    for day in RECENT:
        for level, trade in enumerate(["wholesale", "retail"], 1):
            entries += item(portal, day, name=trade, rows=prices(day, level=level))
            expected.update((*row, trade) for row in truth([day], level=level))
    portal.pages["/list"] = html(f"<ul>{entries}</ul>")
    portal.inspect("/list")
    assert_complete(portal, expected, "spec")


def publish_months(portal, name_of):
    links = ""
    for month, days in (("January 2025", DAYS[:6]), ("December 2024", DAYS[6:])):
        portal.pages[f"/{month[:3]}.xlsx"] = sheets({name_of(d): prices(d) for d in days[::-1]})
        links += f'<li><a href="/{month[:3]}.xlsx">Prices of {month}</a>'
    portal.pages["/list"] = html(f"<ul>{links}</ul>")


@pytest.mark.parametrize("name", ["{0.day}", "{0:%d-%m}", "{0.month}.{0.day}"])
def test_workbook_of_a_month_has_a_sheet_for_each_day(portal, name):
    publish_months(portal, name.format)
    portal.inspect("/list")
    assert_complete(portal, truth())


def test_unread_sheets_with_the_same_columns_hold_their_workbook_back(portal):
    publish_months(portal, lambda day: f"Sheet{day.day}")
    portal.inspect("/list")
    assert portal.crawl().missing
