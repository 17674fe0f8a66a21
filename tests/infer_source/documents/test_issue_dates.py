"""Each issue gets the day of its prices, among the other dates in and around it."""

from datetime import date

import pytest

from marketday.practice import Response
from marketday.practice.pdf import table_pdf
from tests.support.document_sites import DAY, DAYS, HEADER, html, pdf, prices, table, truth

pytestmark = pytest.mark.slow

UNDATED = "Wholesale prices in EUR per kg"


def link(portal, day, text, page=None):
    portal.pages[path := f"/docs/{day.toordinal() % 97}"] = page or pdf(day, UNDATED)
    return f'<a href="{path}">{text}</a>'


def crawl(portal, body):
    portal.pages["/list"] = html(body)
    portal.inspect("/list")
    return portal.crawl()


def assert_complete(portal, body, days=DAYS):
    assert (crawl(portal, body).missing, portal.stored()) == ((), truth(days))


def test_digits_without_a_year_beat_the_day_of_posting(portal):
    rows = (f"<li>{link(portal, day, f'Prices {day:%m%d}')} {day + DAY}" for day in DAYS)
    assert_complete(portal, f"<ul>{''.join(rows)}</ul>")


@pytest.mark.parametrize(
    "lines",
    [
        "<p>Marketing Board, {later:%d/%m/%Y}<p>Prices in EUR per kg for {day:%A %d %B}</p>",
        "<p>Prices in EUR per kg<p>Under the decree of 03/09/2024</p>",
    ],
)
def test_day_of_printing_or_of_a_decree_does_not_beat_the_link(portal, lines):
    rows = ""
    for day in DAYS:
        page = html(lines.format(day=day, later=day + DAY) + table([HEADER, *prices(day)]))
        rows += f"<li>{link(portal, day, f'Prices of {day:%d %B %Y}', page)}"
    assert_complete(portal, f"<ul>{rows}</ul>")


def test_year_of_a_tab(portal):
    tabs = panels = ""
    for year, days in ((2025, DAYS[:6]), (2024, DAYS[6:])):
        tabs += f'<a data-toggle="tab" href="#y{year}">{year}</a>'
        rows = "".join(f"<li>{link(portal, day, f'Prices {day:%d %B}')}" for day in days)
        panels += f'<div id="y{year}"><ul>{rows}</ul></div>'
    assert_complete(portal, f"<div>{tabs}</div><div>{panels}</div>")


def test_row_of_days_for_each_month(portal):
    months = [[date(2024, month, day) for day in (4, 5, 6, 7)] for month in (11, 10)]
    rows = ""
    for days in months:
        for day in days:
            portal.pages[f"/{day.toordinal()}.pdf"] = pdf(day, UNDATED)
        links = " ".join(f'<a href="/{day.toordinal()}.pdf">{day.day}</a>' for day in days)
        rows += f"<tr><td>{days[0]:%B}<td>{links}"
    body = f"<h2>Daily prices 2024</h2><table>{rows}</table>"
    assert_complete(portal, body, [*months[0], *months[1]])


def test_last_years_number_in_both_link_and_document_is_held_back(portal):
    rows = ""
    for day in DAYS:
        typed = day.replace(year=2024) if day == DAYS[3] else day
        page = pdf(typed, rows=prices(day))
        rows += f"<li>{link(portal, day, f'Prices of {typed:%d %B %Y}', page)} {day}"
    assert crawl(portal, f"<ul>{rows}</ul>").missing
    assert min(day for day, *_ in portal.stored()) == DAYS[-1]


def test_notice_with_a_table_of_one_days_prices_holds_that_day_back(portal):
    rows = "".join(f"<li>{link(portal, day, f'Prices of {day:%d %B %Y}')}" for day in DAYS[1:])
    assert_complete(portal, f"<ul>{rows}</ul>", DAYS[1:])
    title = f"Notice: vegetable prices on {DAYS[0]:%d %B %Y}"
    notice = Response(table_pdf(title, [["A", "B", "C", "D"], *prices(DAYS[0])]))
    portal.pages["/list"] = html(f"<ul><li>{link(portal, DAYS[0], title, notice)}{rows}</ul>")
    assert [gap.first for gap in portal.crawl().missing] == [DAYS[0]]
