"""A practice ministry: a paged list with one generated PDF a day, and a notice among them."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import Final

from marketday.practice.generate import Quote, generate
from marketday.practice.pdf import table_pdf
from marketday.practice.server import Request, Response

PDF_DEFINITION: Final = Path(__file__).with_name("practice-pdfs.toml")
_PAGE_SIZE: Final = 5
_IN_ENGLISH: Final = {"大白菜": "Cabbage", "西红柿": "Tomato", "黄瓜": "Cucumber", "土豆": "Potato"}
_MARKET: Final = "花果山农贸市场"
_NOTICE: Final = "Notice: new opening hours"


class PdfList:
    """A handler for `Server`. A PDF's title has no year, and it is posted a day later."""

    def __init__(self, days: int, last: date) -> None:
        quotes = generate(days=days, last=last, markets=1, products=len(_IN_ENGLISH), seed=1)
        self.quotes = [
            quote._replace(market=_MARKET, product=_IN_ENGLISH[quote.product]) for quote in quotes
        ]
        self._by_day = {
            date.fromisoformat(day): [*rows] for day, rows in groupby(self.quotes, lambda q: q.date)
        }
        self._is_cut = True

    def __call__(self, request: Request) -> Response:
        if request.path == "/bulletins":
            return self._list_page(int(request.params.get("page", 1)))
        if request.path == "/notice.html":
            return _page(f"<h1>{_NOTICE}</h1><p>The office now opens at nine.</p>")
        found = re.fullmatch(r"/files/(\d+)\.pdf", request.path)
        if not found or (day := date.fromordinal(int(found[1]))) not in self._by_day:
            return Response(status=404)
        body = _bulletin(day, self._by_day[day])
        is_cut, self._is_cut = self._is_cut, False  # only the first download fails
        return Response(body[: len(body) // 2] if is_cut else body, content_type="application/pdf")

    def _list_page(self, number: int) -> Response:
        entries = [
            f'<li><a href="/files/{day.toordinal()}.pdf">Daily prices</a> {day + timedelta(1)}</li>'
            for day in self._by_day
        ]
        entries.insert(2, f'<li><a href="/notice.html">{_NOTICE}</a></li>')
        shown, pages = entries[(number - 1) * _PAGE_SIZE :][:_PAGE_SIZE], len(entries) / _PAGE_SIZE
        more = f'<a rel="next" href="?page={number + 1}">Next</a>' if number < pages else ""
        return _page(f'<ul class="bulletins">{"".join(shown)}</ul>{more}')


def _bulletin(day: date, quotes: Sequence[Quote]) -> bytes:
    rows = [(quote.product, quote.low, quote.avg, quote.high) for quote in quotes]
    title = f"Generated prices for {day.day} {day:%B}"
    return table_pdf(title, [("Product", "Low", "Average", "High"), *rows])


def _page(body: str) -> Response:
    return Response(f"<html><title>Practice ministry</title><body>{body}</body></html>".encode())
