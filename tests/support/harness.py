"""Definitions for the practice market, and a workspace that crawls it."""

import json
from collections import Counter, defaultdict
from decimal import Decimal

from marketday import Workspace
from marketday.practice import COLUMNS, DEFINITION, Quote, Response

HTML = DEFINITION.read_text(encoding="utf-8").replace("size = 100", "size = 20")
UNORDERED = HTML.replace('order = "newest-first"', "")
NO_TOTAL = HTML.replace('total = { css = "#total" }', "")
HTML_LAYOUT = HTML[HTML.index("[table]") :]
JSON_COLUMNS = "[columns]\n" + "".join(f'{name} = "{name}"\n' for name in Quote._fields)
API = f"""
[request]
url = "http://127.0.0.1/api/prices"
form = {{ page = "{{page}}", size = "{{size}}", from = "{{from}}", to = "{{to}}" }}

[paging]
by = "page"
size = 50
order = "newest-first"
total = {{ json = "total" }}

[table]
format = "json"
at = "rows"
id = "id"

{JSON_COLUMNS}"""


ONE_PAGE = f"""
keeps_history = false

[request]
url = "http://127.0.0.1/prices/1.html"

{HTML_LAYOUT}"""
BY_DATE = API.replace("{from}", "{date}").replace("{to}", "{date}")


def html_page(quotes, more=""):
    lines = [COLUMNS.values(), *([getattr(quote, field) for field in COLUMNS] for quote in quotes)]
    rows = "".join("<tr><td>" + "<td>".join(line) for line in lines)
    return Response(f'<html><table id="prices">{rows}</table>{more}</html>'.encode())


def json_page(quotes, **more):
    body = json.dumps({"rows": [quote._asdict() for quote in quotes], **more})
    return Response(body.encode(), content_type="application/json")


def by_day(quotes):
    days = defaultdict(Counter)
    for q in quotes:
        days[str(q.date)][q.market, q.product, Decimal(q.low), Decimal(q.avg), Decimal(q.high)] += 1
    return dict(days)


class Harness:
    def __init__(self, folder, market, store=None):
        self.market, self.path = market, folder / "mine.toml"
        self.workspace = Workspace(store or folder / "store")
        self.define(HTML)

    def define(self, text):
        self.path.write_text(text, encoding="utf-8")

    def crawl(self, **options):
        self.market.requests.clear()
        options = {"base_url": self.market.url, "rate": 0, "retries": 2} | options
        (report,) = self.workspace.crawl(self.path, **options)
        return report

    def days(self, **selection):
        rows = self.workspace.prices(**selection).select(Quote._fields).rows()
        return by_day(Quote(*row) for row in rows)

    @property
    def truth(self):
        return by_day(self.market.quotes)

    @property
    def asked(self):
        return [request.page for request in self.market.requests]

    def arguments(self, *more):
        site = ["--base-url", self.market.url, "--rate", "0"]
        return ["crawl", str(self.path), "--store", self.workspace.store, *site, *map(str, more)]
