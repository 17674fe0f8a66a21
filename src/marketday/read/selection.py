"""Selects published rows by source, market, product and date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import polars as pl

from marketday.errors import UsageError, suggestion
from marketday.fx.convert import as_rows
from marketday.store import Snapshot


@dataclass(frozen=True, slots=True)
class Selection:
    snapshot: Snapshot
    sources: Sequence[str]
    where: Sequence[pl.Expr]
    first: date
    last: date

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        sources: Sequence[str],
        markets: Sequence[str],
        products: Sequence[str],
        commodities: Sequence[str],
        first: date,
        last: date,
    ) -> Self:
        of_prices, of_rates = snapshot.sources(), snapshot.sources("rates") if sources else []
        for source in sources:
            if source not in of_prices + of_rates:
                advice = suggestion(source, of_prices + of_rates)
                raise UsageError(f'The store has no days of "{source}". {advice}')
        where = [pl.col("market").is_in(markets)] if markets else []
        if products:
            where.append(pl.col("product").is_in(products) | pl.col("commodity").is_in(commodities))
        return cls(snapshot, list(dict.fromkeys(sources)) or of_prices, where, first, last)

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
