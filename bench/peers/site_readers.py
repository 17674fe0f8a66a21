"""Where each kind of site starts, and how its pages are read. Both peers use this."""

import csv
import io
import json
from datetime import date, timedelta
from urllib.parse import urlsplit

from parsel import Selector

FIELDS = ("market", "product", "category", "spec", "origin", "unit", "low", "avg", "high", "date")
_STARTS = {
    "numbered": "/prices/1.html",
    "products": "/products",
    "links": "/",
    "cursor": "/api",
    "next-link": "/list",
    "file": "/prices.csv",
}


def start_addresses(kind: str, first: str, last: str) -> list[str]:
    if kind != "dates":
        return [_STARTS[kind]]
    newest = date.fromisoformat(last)
    days = (newest - date.fromisoformat(first)).days + 1
    return [f"/day?date={newest - timedelta(age)}" for age in range(days)]


def read(kind: str, url: str, body: bytes) -> tuple[list[dict], list[str]]:
    """A page's rows, and the addresses that it leads to. `url` is the one that was requested.

    Raises ValueError if the page lacks its table, or the links for which it was read.
    """
    path, text = urlsplit(url).path, body.decode(errors="replace")
    if kind == "cursor":
        reply = json.loads(text)
        return reply["rows"], [f"/api?cursor={reply['next']}"] if reply["next"] else []
    if kind == "file":
        rows = csv.DictReader(io.StringIO(text))
        if set(rows.fieldnames or ()) != set(FIELDS):
            raise ValueError("the file has other headers")
        return list(rows), []
    page = Selector(text=text, type="html")
    if path == "/products":
        ids = _required(page, "select#product option::attr(value)").getall()
        return [], [f"/product?id={id}" for id in ids]
    if kind == "links" and not path.startswith("/reports/"):
        return [], _required(page, "a::attr(href)").getall()
    lines = _required(page, "table#prices").css("tbody tr")
    rows = [dict(zip(FIELDS, (td.text or "" for td in tr.root), strict=False)) for tr in lines]
    if path == _STARTS["numbered"]:
        last = int(_required(page, "a.last::attr(href)").re_first(r"\d+"))
        return rows, [f"/prices/{number}.html" for number in range(2, last + 1)]
    return rows, page.css("a[rel=next]::attr(href)").getall()


def _required(page: Selector, css: str):
    if not (found := page.css(css)):
        raise ValueError(f"the page has no {css}")
    return found
