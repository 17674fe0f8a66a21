"""Generated sites that are asked for prices by date: in a URL, in a body, or with a form."""

import os
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from marketday import Workspace

TODAY = date.fromisoformat(os.environ.get("SITES_TODAY", "2026-10-23"))
"""The date decides which days `inspect` samples, so the tests set the clock to this one."""
PRODUCTS = ("Tomato", "Onion", "Potato", "Cabbage", "Carrot", "Garlic", "Leek")
HEADERS = {
    "en": ("Date", "Product", "Unit", "Price"),
    "es": ("Fecha", "Producto", "Unidad", "Precio"),
    "id": ("Tanggal", "Komoditas", "Satuan", "Harga"),
    "tr": ("Tarih", "Ürün Adı", "Birim", "Fiyat"),
    "zh": ("日期", "品名", "单位", "平均价"),
}


def open_days(count=45, newest=3):
    """Without Sundays, and without the last few days."""
    days = (TODAY - timedelta(newest + n) for n in range(count))
    return [day for day in days if day.weekday() != 6]


DAYS = open_days()
EXAMPLE = DAYS[4]


def quotes(first, last=None, variant=0, days=DAYS):
    """The date, product and price of each row in a period, newest first."""
    return [
        (day, name, f"{1 + n + 10 * variant + day.toordinal() % 89 / 100:.2f}")
        for day in days
        if first and first <= day <= (last or first)
        for n, name in enumerate(PRODUCTS)
    ]


def parsed(text, format="%Y-%m-%d"):
    try:
        return datetime.strptime(text or "", format).replace(tzinfo=UTC).date()
    except ValueError:
        return None


def grid(rows, language="en", format="%Y-%m-%d", empty=""):
    """With no `format`, the table has no dates. Without rows it is replaced by `empty`."""
    skip = 0 if format else 1
    lines = [HEADERS[language], *((f"{d:{format or ''}}", name, "kg", p) for d, name, p in rows)]
    cells = ("".join(f"<td>{cell}</td>" for cell in line[skip:]) for line in lines)
    return f"<table id=grid>{''.join(f'<tr>{c}</tr>' for c in cells)}</table>" if rows else empty


def objects(rows):
    return [{"date": str(d), "product": name, "unit": "kg", "price": p} for d, name, p in rows]


def assert_crawls(variants=(0,), days=DAYS):
    """Crawl mine.toml with no options, and compare the store with the site."""
    workspace = Workspace("store")
    (report,) = workspace.crawl("mine.toml", rate=0, retries=1)
    rows = [row for n in variants for row in quotes(days[-1], days[0], n, days)]
    assert report.complete, report
    stored = workspace.prices()
    assert Counter(stored.select("date", "product", "avg").rows()) == Counter(
        (day, name, Decimal(price)) for day, name, price in rows
    )
    return stored
