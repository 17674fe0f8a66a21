"""Reads the page of a price index. Its layout has the index as `avg`, and a row is one month."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import compress

from marketday.clean.numbers import Mark, parse_rate
from marketday.cpi.series import parse_month
from marketday.extract import Cells, Document, extract
from marketday.extract.layout import Layout
from marketday.ingest.pages import ParsedPage
from marketday.ingest.slices import Slice


def parse_cpi_page(document: Document, layout: Layout) -> ParsedPage:
    """Only the rows with a month and an index. An import has refused or named the others."""
    fields, table = extract(document, layout).fields, layout.table
    months = [
        parse_month(month, table.date_format) if parse_index(value, table.decimal) else None
        for month, value in zip(fields.get("date", ()), fields.get("avg", ()), strict=True)
    ]
    kept = {name: [*compress(texts, months)] for name, texts in fields.items()}
    days = [*filter(None, months)]
    return ParsedPage(Cells(len(days), kept), days, layout)


def parse_index(text: str, decimal: Mark) -> Decimal | None:
    """Like an exchange rate, an index is positive and has 8 decimals."""
    with suppress(ValueError):
        return parse_rate(text, decimal)
    return None


def cpi_entries(part: Slice) -> Iterator[tuple[date, str, Decimal]]:
    """The month, the currency and the index of each row."""
    columns = (part.column(name) for name in ("day", "currency", "avg"))
    for month, currency, text in zip(*columns, strict=True):
        value = parse_index(text, part.page.layout.table.decimal)
        assert value
        yield month, currency, value
