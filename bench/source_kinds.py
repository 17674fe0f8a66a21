"""Kinds of source: the pages of each site, and the definition that crawls it."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

from bench.crawlers import PAGE_ROWS
from bench.static_site import quotes_for
from marketday.practice import COLUMNS, DEFINITION, Quote, Response, generate
from marketday.practice.render import QuotePage, as_html

LAST_DAY = date(2025, 12, 31)
MAX_PAGES = 360
"""With more, a site that has a page for each day would reach the closed days of January."""

_NUMBERED = DEFINITION.read_text(encoding="utf-8").replace("size = 100", f"size = {PAGE_ROWS}")
_HTML_LAYOUT = _NUMBERED[_NUMBERED.index("[table]") :]
_FIELD_COLUMNS = "[columns]\n" + "".join(f'{name} = "{name}"\n' for name in Quote._fields)
_PAGING = f'[paging]\nsize = {PAGE_ROWS}\norder = "newest-first"\n'


class Page(NamedTuple):
    rows: Sequence[Quote]
    render: Callable[[Sequence[Quote]], Response]
    """The page with these rows in its table."""


@dataclass(frozen=True)
class Site:
    """Addresses are a path and a query."""

    definition: str
    tables: Mapping[str, Page]
    """The pages that can have a fault. Together they have each true row once."""
    latest: str
    """The page with the newest prices."""
    others: Mapping[str, Response] = field(default_factory=dict)
    row_end: bytes = b"</tr>"

    @property
    def quotes(self) -> list[Quote]:
        return [quote for page in self.tables.values() for quote in page.rows]


def numbered_list(quotes: Sequence[Quote]) -> Site:
    """The practice market's list. It alone declares a total."""
    pages = len(_in_pages(quotes))

    def render(number: int, rows: Sequence[Quote]) -> Response:
        page = QuotePage(number, pages, len(quotes), list(enumerate(rows)))
        return as_html(
            page, columns=COLUMNS, table_id="prices", declares_total=True, encoding="utf-8"
        )

    tables = {
        f"/prices/{number}.html": Page(rows, partial(render, number))
        for number, rows in enumerate(_in_pages(quotes), 1)
    }
    last = tables[f"/prices/{pages}.html"]
    past_end = {f"/prices/{pages + 1}.html": last.render(last.rows)}
    return Site(_NUMBERED, tables, "/prices/1.html", past_end)


def page_for_each_date(quotes: Sequence[Quote]) -> Site:
    days = _grouped(quotes, lambda quote: quote.date)
    tables = {f"/day?date={day}": Page(rows, _table) for day, rows in days.items()}
    definition = f"{_request('/day?date={date}')}[dates]\nearliest = {min(days)}\n{_HTML_LAYOUT}"
    return Site(definition, tables, f"/day?date={max(days)}")


def list_for_each_product(quotes: Sequence[Quote]) -> Site:
    lists = _series(quotes)
    options = (f'<option value="{n}">{rows[0].product}</option>' for n, rows in enumerate(lists))
    others = {
        "/products": html(f'<select id="product">{"".join(options)}</select>'),
        "/latest": _table([rows[0] for rows in lists]),
    }
    step = """[[steps]]
url = "http://127.0.0.1/products"
each.product = { css = "select#product option", attribute = "value" }
"""
    tables = {f"/product?id={n}": Page(rows, _table) for n, rows in enumerate(lists)}
    return Site(step + _request("/product?id={product}") + _HTML_LAYOUT, tables, "/latest", others)


def paged_list_for_each_product(quotes: Sequence[Quote], *, numbered: bool) -> Site:
    """Each list is numbered and declares its total, or is a chain of links with no total."""
    whole, tables = list_for_each_product(quotes), {}
    for start, (rows, _) in whole.tables.items():
        pages = _in_pages(rows)
        addresses = [f"{start}&page={number}" for number in range(1, len(pages) + 1)]
        links = [f'<a rel="next" href="{address}">下一页</a>' for address in addresses[1:]]
        for address, page, link in zip(addresses, pages, [*links, ""], strict=True):
            pager = f'<p id="total">{len(rows)}</p>' if numbered else link
            tables[address] = Page(page, partial(_table, pager=pager))
    by = 'by = "page"\ntotal = { css = "#total" }' if numbered else 'by = "link"'
    first = "{page}" if numbered else "1"
    definition = whole.definition.replace('{product}"', f'{{product}}&page={first}"\n{_PAGING}{by}')
    return Site(definition, tables, whole.latest, whole.others)


def tables_behind_links(quotes: Sequence[Quote]) -> Site:
    """An index links to months, and each month to its days."""
    days = _grouped(quotes, lambda quote: quote.date)
    tables = {f"/reports/{day}.html": Page(rows, _table) for day, rows in days.items()}
    months = defaultdict(list)
    for address, page in tables.items():
        months[f"/months/{page.rows[0].date[:7]}.html"].append(address)
    others = {address: _links(links) for address, links in {"/": [*months], **months}.items()}
    follow = '[follow]\ntables = "/reports/"\npattern = "/months/"\ndepth = 2\n'
    return Site(_request("/") + follow + _HTML_LAYOUT, tables, next(iter(tables)), others)


def cursor_chain(quotes: Sequence[Quote]) -> Site:
    def render(cursor: str | None, rows: Sequence[Quote]) -> Response:
        body = {"rows": [quote._asdict() for quote in rows], "next": cursor}
        return Response(json.dumps(body).encode(), content_type="application/json")

    cursors = _cursors(quotes)
    addresses = ["/api", *(f"/api?cursor={cursor}" for cursor in cursors)]
    chain = zip(addresses, _in_pages(quotes), [*cursors, None], strict=True)
    definition = f"""{_request("/api")}query = {{ cursor = "{{cursor}}" }}
{_PAGING}by = "cursor"
next = {{ json = "next" }}
[table]
format = "json"
at = "rows"
{_FIELD_COLUMNS}"""
    tables = {address: Page(rows, partial(render, cursor)) for address, rows, cursor in chain}
    return Site(definition, tables, "/api", row_end=b"},")


def next_link_chain(quotes: Sequence[Quote]) -> Site:
    addresses = ["/list", *(f"/list?after={cursor}" for cursor in _cursors(quotes))]
    links = [f'<a rel="next" href="{address}">下一页</a>' for address in addresses[1:]]
    chain = zip(addresses, _in_pages(quotes), [*links, ""], strict=True)
    tables = {address: Page(rows, partial(_table, pager=link)) for address, rows, link in chain}
    return Site(f'{_request("/list")}{_PAGING}by = "link"\n{_HTML_LAYOUT}', tables, "/list")


def one_file(quotes: Sequence[Quote]) -> Site:
    def render(rows: Sequence[Quote]) -> Response:
        csv.writer(text := io.StringIO()).writerows([Quote._fields, *rows])
        return Response(text.getvalue().encode(), content_type="text/csv; charset=utf-8")

    latest = {"/latest.csv": render([quote for quote in quotes if quote.date == quotes[0].date])}
    definition = f'{_request("/prices.csv")}[table]\nformat = "csv"\n{_FIELD_COLUMNS}'
    return Site(definition, {"/prices.csv": Page(quotes, render)}, "/latest.csv", latest, b"\n")


def todays_page(quotes: Sequence[Quote]) -> Site:
    today = Page([quote for quote in quotes if quote.date == quotes[0].date], _table)
    definition = f"keeps_history = false\n{_request('/today')}{_HTML_LAYOUT}"
    return Site(definition, {"/today": today}, "/today")


KINDS: Mapping[str, Callable[[int], Site]] = {
    "numbered": lambda pages: numbered_list(quotes_for(pages)),
    "dates": lambda pages: page_for_each_date(_page_a_day(pages)),
    "products": lambda pages: list_for_each_product(_varieties(pages)),
    "links": lambda pages: tables_behind_links(_page_a_day(pages)),
    "cursor": lambda pages: cursor_chain(quotes_for(pages)),
    "next-link": lambda pages: next_link_chain(quotes_for(pages)),
    "file": lambda pages: one_file(quotes_for(pages)),
}
"""The sites of the benchmark of faults, by their number of pages."""


def html(content: str) -> Response:
    return Response(f"<!DOCTYPE html>\n<html><body>\n{content}\n</body></html>\n".encode())


def _table(rows: Sequence[Quote], pager: str = "") -> Response:
    header = "".join(f"<th>{word}</th>" for word in COLUMNS.values())
    cells = ("".join(f"<td>{getattr(quote, name)}</td>" for name in COLUMNS) for quote in rows)
    body = "\n".join(f"<tr>{line}</tr>" for line in cells)
    head = f"<thead><tr>{header}</tr></thead>"
    return html(f'<table id="prices">{head}<tbody>\n{body}\n</tbody></table>{pager}')


def _links(addresses: Sequence[str]) -> Response:
    return html("\n".join(f'<a href="{address}">{address}</a>' for address in addresses))


def _request(address: str) -> str:
    return f'[request]\nurl = "http://127.0.0.1{address}"\n'


def _in_pages(quotes: Sequence[Quote]) -> list[Sequence[Quote]]:
    return [quotes[at : at + PAGE_ROWS] for at in range(0, len(quotes), PAGE_ROWS)]


def _page_a_day(days: int) -> list[Quote]:
    return generate(days=days, last=LAST_DAY, markets=PAGE_ROWS // 10, products=10)


def _varieties(count: int) -> list[Quote]:
    """The generator has too few products, so those of each market become a variety."""
    quotes = generate(days=PAGE_ROWS, last=LAST_DAY, markets=-(-count // 10), products=10)
    return [
        quote._replace(market=quotes[0].market, product=f"{quote.product}{n // 10 + 1}号")
        for n, rows in enumerate(_series(quotes)[:count])
        for quote in rows
    ]


def _series(quotes: Sequence[Quote]) -> list[list[Quote]]:
    return [*_grouped(quotes, lambda quote: f"{quote.market} {quote.product}").values()]


def _grouped(quotes: Sequence[Quote], key: Callable[[Quote], str]) -> dict[str, list[Quote]]:
    groups = defaultdict(list)
    for quote in quotes:
        groups[key(quote)].append(quote)
    return groups


def _cursors(quotes: Sequence[Quote]) -> list[str]:
    pages = len(_in_pages(quotes))
    return [blake2b(str(n).encode(), digest_size=6).hexdigest() for n in range(1, pages)]
