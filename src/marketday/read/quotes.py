"""One series for each market, even if several sources report that market."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from marketday.errors import UsageError, suggestion
from marketday.store import Snapshot
from marketday.store.migrations import row_with

QUOTE = row_with({"final": pl.Boolean()})
"""A row with its market's canonical name, or the source's name if the site names no market."""

MARKET_DAY = pl.Schema({"source": pl.String(), "market": pl.String(), "date": pl.Date()})


@dataclass(frozen=True, slots=True)
class Overlap:
    """The settings for markets that are in several sources."""

    aliases: Mapping[str, str] = field(default_factory=dict)
    """Maps a market's other names to its canonical name."""
    precedence: Sequence[str] = ()
    """The preferred sources, best first. The others follow in alphabetical order."""

    def market(self, source: str) -> pl.Expr:
        return pl.col("market").fill_null(source).replace(dict(self.aliases))

    def in_order(self, sources: Sequence[str]) -> list[str]:
        return [s for s in dict.fromkeys([*self.precedence, *sorted(sources)]) if s in sources]


class Quotes:
    """Each market's day, from the first source where it is final, or else the first that has it."""

    def __init__(self, snapshot: Snapshot, overlap: Overlap, sources: Sequence[str] = ()) -> None:
        """If `sources` are given, all other sources are ignored."""
        stored = snapshot.sources()
        for source in sources:
            if source not in stored:
                raise UsageError(
                    f'The store has no days of "{source}". {suggestion(source, stored)}'
                )
        self.snapshot, self.overlap = snapshot, overlap
        self.sources = overlap.in_order(sources or stored)

    def scan(self, first: date = date.min, last: date = date.max) -> pl.LazyFrame:
        parts = (self.scan_source(source, first, last) for source in self.sources)
        return pl.concat([pl.LazyFrame(schema=QUOTE), *parts])

    def scan_source(
        self, source: str, first: date = date.min, last: date = date.max
    ) -> pl.LazyFrame:
        """The quotes that one source contributes."""
        rows = self._with_quote_columns(source, self.snapshot.scan(source, first, last)).select(
            QUOTE.names()
        )
        outranked = self.outranked(source)
        return (
            rows.join(outranked.lazy(), on=["market", "date"], how="anti")
            if len(outranked)
            else rows
        )

    def stamp(self, source: str) -> Hashable:
        """Changes whenever `scan_source` does, so it can key a cache."""
        outranked = self.outranked(source).hash_rows().sum()
        return (
            self.snapshot.id,
            self.snapshot.ledger(source).id,
            outranked,
            *self.overlap.aliases.items(),
        )

    def outranked(self, source: str) -> pl.DataFrame:
        """A source's markets and dates that another source supplies instead."""
        return self._outranked.filter(source=source).drop("source")

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables that SQL needs to derive the same rows from `prices`."""
        aliases, text = list(self.overlap.aliases.items()), pl.String()
        provisional = [
            (source, day) for source in self.sources for day in self._provisional_days(source)
        ]
        return {
            "market_aliases": pl.DataFrame(aliases, {"alias": text, "name": text}, orient="row"),
            "outranked_days": self._outranked,
            "provisional_days": pl.DataFrame(
                provisional, {"source": text, "date": pl.Date()}, orient="row"
            ),
        }

    def _provisional_days(self, source: str) -> list[date]:
        return [
            day for day, version in self.snapshot.ledger(source).days.items() if not version.final
        ]

    @cached_property
    def _outranked(self) -> pl.DataFrame:
        if len(self.sources) < 2:
            return pl.DataFrame(schema=MARKET_DAY)
        days = (
            self._with_quote_columns(source, self.snapshot.market_days(source).lazy())
            for source in self.sources
        )
        ranked = pl.concat(days).sort("final", descending=True, maintain_order=True)
        is_outranked = pl.col("source") != pl.col("source").first().over("market", "date")
        return ranked.filter(is_outranked).select(MARKET_DAY.names()).unique().collect()

    def _with_quote_columns(self, source: str, rows: pl.LazyFrame) -> pl.LazyFrame:
        provisional = pl.Series(self._provisional_days(source), dtype=pl.Date)
        return rows.with_columns(
            source=pl.lit(source),
            market=self.overlap.market(source),
            final=~pl.col("date").is_in(provisional.implode()),
        )
