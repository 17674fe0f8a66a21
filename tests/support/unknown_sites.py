"""Helpers to build fake market sites, inspect them, and crawl them with the written definition."""

import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

from marketday import Workspace
from marketday.practice import Response, generate
from marketday.sources import catalog

QUOTES = generate(days=5, products=9)[:127]
SIZE = 20
PAGES = 7
HEADERS = {
    "en": ["Date", "Market", "Product", "Unit", "Min price", "Average price", "Max price"],
    "zh": ["日期", "市场", "品名", "单位", "最低价", "平均价", "最高价"],
}
FIELDS = ("date", "market", "product", "unit", "low", "avg", "high")


def on_page(number, quotes=QUOTES, size=SIZE):
    return quotes[(number - 1) * size : number * size] if number > 0 else []


def table(quotes, language="en"):
    rows = [HEADERS[language], *([getattr(q, field) for field in FIELDS] for q in quotes)]
    lines = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f"<table class=list>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def page(content, encoding="utf-8", **response):
    text = f"<html><head><meta charset={encoding}></head><body>{content}</body></html>"
    return Response(text.encode(encoding), content_type="text/html", **response)


def records(quotes):
    return [{field: getattr(q, field) for field in FIELDS} for q in quotes]


def as_json(value, **response):
    return Response(json.dumps(value).encode(), content_type="application/json", **response)


def as_csv(quotes, **response):
    lines = [FIELDS, *(map(str, record.values()) for record in records(quotes))]
    text = "".join(",".join(line) + "\n" for line in lines)
    return Response(text.encode(), content_type="text/csv", **response)


def as_xml(quotes, head="", **response):
    rows = ("".join(f"<{k}>{v}</{k}>" for k, v in record.items()) for record in records(quotes))
    text = f"<reply>{head}<list>{''.join(f'<row>{row}</row>' for row in rows)}</list></reply>"
    return Response(text.encode(), content_type="application/xml", **response)


def link(href, label, shown=True):
    return f'<a href="{href}">{label}</a> ' if shown else ""


def infer(url, **options):
    """Inspect `url` and write mine.toml. Returns the inspection and the source."""
    found = Workspace("store").inspect(url, write="mine.toml", rate=0, **options)
    return found, catalog.load(Path("mine.toml"))


def crawl(site):
    """Crawl mine.toml. Returns the report and the published rows."""
    workspace = Workspace("store")
    (report,) = workspace.crawl("mine.toml", base_url=site.url, rate=0, retries=1)
    rows = workspace.prices().select("date", "market", "product", "avg").rows()
    return report, Counter((str(day), *rest) for day, *rest in rows)


def truth(quotes=QUOTES):
    return Counter((q.date, q.market, q.product, Decimal(q.avg)) for q in quotes)
