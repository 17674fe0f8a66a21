"""Selects published rows by source, market, product and date."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from typing import Self

import polars as pl

from marketday.clean import Vocabulary
from marketday.clean.names import region_key
from marketday.errors import UsageError
from marketday.fx.convert import as_rows
from marketday.read.notes import Note, outranked_notes, unknown_name
from marketday.read.products import StoredProducts
from marketday.read.quotes import Overlap, Quotes
from marketday.store import Snapshot


@dataclass(frozen=True, slots=True)
class Selection:
    snapshot: Snapshot
    sources: Sequence[str]
    where: Sequence[pl.Expr]
    first: date
    last: date

    @classmethod
    def of(cls, snapshot: Snapshot, sources: Sequence[str], first: date, last: date) -> Self:
        of_prices, of_rates = snapshot.sources(), snapshot.sources("rates") if sources else []
        for source in sources:
            if source not in of_prices + of_rates:
                raise UsageError(unknown_name("source", source, of_prices + of_rates))
        return cls(snapshot, list(dict.fromkeys(sources)) or of_prices, (), first, last)

    def of_markets(self, markets: Sequence[str], regions: Sequence[str]) -> Self:
        where = [pl.col("market").is_in(markets)] if markets else []
        if regions:
            stored = (
                self.snapshot.distinct(s, "region")["region"] for s in self.snapshot.sources()
            )
            where.append(in_regions(regions, chain(*stored)))
        return replace(self, where=(*self.where, *where))

    def of_products(self, names: Sequence[str], vocabulary: Vocabulary, note: Note | None) -> Self:
        """A name that matches nothing is no error, but `note` gets the nearest names."""
        stored, found = StoredProducts(self.snapshot, self.sources, vocabulary), set()
        for name in names:
            found |= (matching := stored.matching(name))
            if note and not matching:
                note(stored.unknown(name))
        return replace(self, where=(*self.where, is_among("product", found)))

    @property
    def is_of_rates(self) -> bool:
        kinds = {bool(self.snapshot.ledger(source, "rates").id) for source in self.sources}
        if len(kinds) > 1:
            raise UsageError("Rates and prices have different columns. Export them separately.")
        return kinds == {True}

    def rates(self) -> Iterator[pl.DataFrame]:
        for source in self.sources:
            days = sorted(self.snapshot.ledger(source, "rates").days.items())
            yield as_rows(
                self.snapshot, source, [v for day, v in days if self.first <= day <= self.last]
            )

    def prices(self) -> Iterator[pl.DataFrame]:
        for source in self.sources:
            yield from self.snapshot.in_date_order(source, self.first, self.last, self.where)

    def rejected(self) -> Iterator[pl.DataFrame]:
        for source in self.sources:
            yield self.snapshot.rejected(source, self.first, self.last)

    def quotes(self, overlap: Overlap, note: Note | None) -> pl.DataFrame:
        """The rows by date, without those that another source replaces. `note` names those."""
        rows = Quotes(self.snapshot, overlap, self.sources).scan(self.first, self.last)
        chosen = rows.filter(*self.where, True).collect()
        if note:
            for text in outranked_notes(chosen.drop_nulls("outranked_by").with_columns(count=1)):
                note(text)
        used = chosen.filter(pl.col("outranked_by").is_null()).drop("outranked_by")
        return used.sort("date", maintain_order=True)


def in_regions(wanted: Iterable[str], stored: Iterable[str | None]) -> pl.Expr:
    """Whether a row has one of these regions, in any spelling. "" selects the rows with none."""
    keys = set(map(region_key, wanted))
    is_named = is_among("region", (r for r in stored if r and region_key(r) in keys))
    return is_named | pl.col("region").is_null() if "" in keys else is_named


def is_among(column: str, texts: Iterable[str]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(sorted(set(texts)), dtype=pl.String).implode())
