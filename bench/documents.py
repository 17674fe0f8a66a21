"""An archive of daily PDFs behind a paged list: its first crawl, later crawls and `reparse`."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import groupby
from pathlib import Path

from bench.crawlers import marketday, truth
from bench.markdown import print_header, print_row
from marketday.practice import Quote, Request, Response, generate
from marketday.practice.pdf import table_pdf
from marketday.practice.server import Server

_PAGE_SIZE = 20
_DEFINITION = f"""
[request]
url = "SITE/list?page={{page}}"
empty = [404]
[paging]
by = "page"
size = {_PAGE_SIZE}
order = "newest-first"
[documents]
links = "ul a"
[table]
format = "pdf"
matching = true
[columns]
product = "Product"
low = "Low"
avg = "Average"
high = "High"
[values]
date = {{ title = "table" }}
market = "Central"
currency = "EUR"
"""
_GOODS = ("cabbage", "tomato", "onion", "potato", "apple", "egg", "pork", "banana", "pea", "carrot")
_NAMES = [f"{kind} {name}" for kind in ("Local", "Imported", "Organic", "Large") for name in _GOODS]


class Archive:
    """A handler for `Server`. Each day has a PDF of 40 quotes, with an ETag."""

    def __init__(self, documents: int) -> None:
        generated = generate(days=documents + documents // 100 + 3, markets=4, products=10)
        days = [[*rows] for _, rows in groupby(generated, lambda quote: quote.date)][:documents]
        self._days = [[*map(_in_english, rows, _NAMES)] for rows in days]
        self._files = {f"/files/{rows[0].date}.pdf": _pdf(rows) for rows in self._days}
        self.unposted = self.requests = 0

    @property
    def quotes(self) -> list[Quote]:
        return [quote for rows in self._days[self.unposted :] for quote in rows]

    def __call__(self, request: Request) -> Response:
        self.requests += 1
        if request.path == "/list":
            return self._list_page(int(request.params["page"]))
        if request.path not in self._files:
            return Response(status=404)
        if request.headers["If-None-Match"] == '"1"':
            return Response(status=304)
        return Response(self._files[request.path], 200, {"ETag": '"1"'}, "application/pdf")

    def _list_page(self, number: int) -> Response:
        shown = self._days[self.unposted + (number - 1) * _PAGE_SIZE :][:_PAGE_SIZE]
        days = (rows[0].date for rows in shown)
        items = "".join(f'<li><a href="/files/{d}.pdf">Prices of {d}</a></li>' for d in days)
        return Response(f"<html><ul>{items}</ul></html>".encode(), 200 if shown else 404)


def _in_english(quote: Quote, name: str) -> Quote:
    return Quote(quote.date, "Central", name, "", "", "", "", quote.low, quote.avg, quote.high)


def _pdf(quotes: Sequence[Quote]) -> bytes:
    rows = [(quote.product, quote.low, quote.avg, quote.high) for quote in quotes]
    title = f"Wholesale prices, {date.fromisoformat(quotes[0].date):%d %B %Y}"
    return table_pdf(title, [("Product", "Low", "Average", "High"), *rows])


def let_days_pass(folder: Path, days: int) -> None:
    """Backdate the last recheck and the last reading of the whole list."""
    path = folder / "store" / "lists" / "archive.json"
    index = json.loads(path.read_bytes())
    for key in ("rechecked", "walked"):
        index[key] = (datetime.fromisoformat(index[key]) - timedelta(days=days)).isoformat()
    path.write_text(json.dumps(index), encoding="utf-8")


def measure(name: str, archive: Archive, folder: Path, *command: object) -> None:
    archive.requests = 0
    cost, rows = marketday(folder, *command)
    if cost.status or rows != truth(archive.quotes):
        sys.exit(f"{name}: the rows are wrong.\n{cost.log}")
    figures = (f"{figure:.1f}" for figure in (cost.wall, cost.cpu, cost.cpu / cost.wall))
    print_row([name, *figures, round(cost.megabytes), archive.requests])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000)
    archive = Archive(parser.parse_args().documents + 2)
    server = Server(archive)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "archive.toml").write_text(_DEFINITION.replace("SITE", server.url), "utf-8")
        crawl = ("crawl", "archive.toml", "--rate", 0)
        print_header("Run", "Wall, s", "CPU, s", "Cores busy", "Peak memory, MB", "Requests")
        archive.unposted = 2
        measure("First crawl", archive, folder, *crawl)
        for run, days in (("The next day", 1), ("The day that reads the whole list", 365)):
            archive.unposted -= 1
            let_days_pass(folder, days)
            measure(run, archive, folder, *crawl)
        measure("`reparse`", archive, folder, "reparse", "archive.toml")
    server.stop()


if __name__ == "__main__":
    main()
