"""Publishes generated quotes without a crawl or an import."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta

import polars as pl

from marketday import Workspace
from marketday.schema import ROW
from marketday.store import CrawlState, Draft, HeldBack, Store

DEFAULTS = {"market": "North", "unit": "kg", "currency": "EUR", "flags": []}


class StoreBuilder:
    """Collects generated quotes, and publishes them directly to a store."""

    def __init__(self, folder):
        self.folder, self.store, self.rows = folder, Store(str(folder / "store")), []
        self.store.create()

    def quote(self, product, day, price, **other):
        if price is not None:
            day = date.fromisoformat(day) if isinstance(day, str) else day
            row = {"product": product, "date": day, "avg": price, "price_per_kg": price}
            self.rows.append(DEFAULTS | row | other)
        return self

    def daily(self, product, prices, first="2024-01-01", **other):
        for n, price in enumerate(prices):
            self.quote(product, date.fromisoformat(first) + timedelta(n), price, **other)
        return self

    def monthly(self, product, prices, year=2015, **other):
        for n, price in enumerate(prices):
            self.quote(product, date(year + n // 12, n % 12 + 1, 15), price, **other)
        return self

    def configure(self, settings):
        (self.folder / "marketday.toml").write_text(settings, encoding="utf-8")
        return self

    def hold_back(self, first, last, source="mine"):
        held = HeldBack(date.fromisoformat(first), date.fromisoformat(last), "page 2 is cut")
        searched = ((date.min, held.first - timedelta(1)), (held.last + timedelta(1), date.max))
        state = CrawlState(datetime.now(UTC), held_back=(held,), searched=searched)
        self.store.save_crawl_state(source, state)

    @property
    def workspace(self):
        return Workspace(self.store.url, folder=self.folder)

    def publish(self, source="mine", provisional=()):
        loose = {name: pl.Float64 if kind.is_decimal() else kind for name, kind in ROW.items()}
        rows, self.rows = pl.DataFrame(self.rows, loose).cast(ROW), []
        drafts = [
            Draft(day, count, (), "", "exhausted", str(day) not in provisional, datetime.now(UTC))
            for day, count in Counter(rows["date"]).items()
        ]
        ledger = self.store.snapshot().ledger(source)
        assert self.store.commit(ledger, drafts, [self.store.stage(source, rows)])
        return self.workspace.analyze
