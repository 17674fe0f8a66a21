"""Generated sites that list their issues: pages are built in advance, and served by their URL."""

import io
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from urllib.parse import unquote, urlencode

import openpyxl

from marketday import Workspace
from marketday.practice import Response
from marketday.practice.pdf import table_pdf
from marketday.practice.server import Server

DAY = timedelta(days=1)
LAST = date(2025, 1, 6)
DAYS = [LAST - n * DAY for n in range(10)]
"""Newest first, and across a New Year."""
ENGLISH = ["Tomato", "Onion", "Potato", "Carrot", "Cabbage"]
CHINESE = ["西红柿", "洋葱", "土豆", "胡萝卜", "大白菜"]
HEADER, CHINESE_HEADER = (
    ["Product", "Min", "Max", "Average"],
    ["品种", "最低价", "最高价", "平均价"],
)


def prices(day, names=ENGLISH, level=1):
    lows = (level + n + day.toordinal() % 37 / 100 for n in range(len(names)))
    return [
        [name, *(f"{low + more:.2f}" for more in (0, 0.5, 0.2))]
        for name, low in zip(names, lows, strict=True)
    ]


def truth(days=DAYS, names=ENGLISH, level=1):
    return Counter((d, row[0], Decimal(row[3])) for d in days for row in prices(d, names, level))


def table(rows):
    return "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in rows) + "</table>"


def html(body, title="Ministry"):
    menu = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'
    return Response(f"<html><title>{title}</title><body>{menu}{body}</body></html>".encode())


def pdf(day, title=None, rows=None):
    title = title or f"Wholesale prices in EUR per kg, {day:%d %B %Y}"
    return Response(
        table_pdf(title, [HEADER, *(rows or prices(day))]), content_type="application/pdf"
    )


def workbook(title, rows, sheet="Sheet1"):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.title = sheet
    for row in [[title], *rows]:
        book.active.append(row)
    book.save(saved)
    return Response(saved.getvalue(), content_type="application/octet-stream")


def sheets(rows_by_name):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in rows_by_name.items():
        sheet = book.create_sheet(name)
        for row in [["Wholesale prices in EUR per kg"], HEADER, *rows]:
            sheet.append(row)
    book.save(saved)
    return Response(saved.getvalue(), content_type="application/octet-stream")


def in_pages(entries, size):
    return [entries[at : at + size] for at in range(0, len(entries), size)]


class Portal:
    """A site, a definition for it and a store."""

    def __init__(self, folder):
        self.pages, self.requests = {}, []
        self.server = Server(self._answer)
        self.url, self.path = self.server.url, folder / "portal.toml"
        self.workspace = Workspace(folder / "store")

    def _answer(self, request):
        address = unquote(f"{request.path}?{urlencode(request.params)}").rstrip("?")
        self.requests.append(address)
        page = self.pages.get(address, Response(status=404))
        is_same = (
            "ETag" in page.headers and page.headers["ETag"] == request.headers["If-None-Match"]
        )
        return Response(status=304) if is_same else page

    def define(self, text):
        self.path.write_text(text.replace("SITE", self.url), encoding="utf-8")

    def inspect(self, path, **options):
        return self.workspace.inspect(self.url + path, write=self.path, rate=0, **options)

    def crawl(self, **options):
        self.requests.clear()
        (report,) = self.workspace.crawl(self.path, rate=0, **{"retries": 1} | options)
        return report

    def stored(self, *more):
        return Counter(self.workspace.prices().select("date", "product", "avg", *more).rows())
