"""One series for each market, however many sources carry it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from marketday.errors import UsageError, suggestion
from marketday.schema import ROW
from marketday.store import Snapshot

QUOTE = pl.Schema({**ROW, "final": pl.Boolean()})
"""A row under its market's one name, which is the source's where the site names no market."""

MARKET_DAY = pl.Schema({"source": pl.String(), "market": pl.String(), "date": pl.Date()})


@dataclass(frozen=True, slots=True)
class Overlap:
    aliases: Mapping[str, str] = field(default_factory=dict)
    """From a market's other names to its own."""
    precedence: Sequence[str] = ()
    """Sources that it leaves out come after these, by name."""

    def market(self, source: str) -> pl.Expr:
        return pl.col("market").fill_null(source).replace(dict(self.aliases))

    def in_order(self, sources: Sequence[str]) -> list[str]:
        return [s for s in dict.fromkeys([*self.precedence, *sorted(sources)]) if s in sources]


class Quotes:
    """Each market's day, from the first source that has it final, or else has it at all."""

    def __init__(self, snapshot: Snapshot, overlap: Overlap, sources: Sequence[str] = ()) -> None:
        """With `sources`, the others are as if they were not there."""
        held = snapshot.sources()
        for source in sources:
            if source not in held:
                raise UsageError(f'The store has no days of "{source}". {suggestion(source, held)}')
        self.snapshot, self.overlap = snapshot, overlap
        self.sources = overlap.in_order(sources or held)

    def scan(self, first: date = date.min, last: date = date.max) -> pl.LazyFrame:
        parts = (self.scan_source(source, first, last) for source in self.sources)
        return pl.concat([pl.LazyFrame(schema=QUOTE), *parts])

    def scan_source(
        self, source: str, first: date = date.min, last: date = date.max
    ) -> pl.LazyFrame:
        """The quotes that one source contributes."""
        rows, lost = self._rows(source, first, last), self.outranked(source)
        return rows.join(lost.lazy(), on=["market", "date"], how="anti") if len(lost) else rows

    def stamp(self, source: str) -> Hashable:
        """Changes whenever `scan_source` does, so it can key a cache."""
        lost = self.outranked(source).hash_rows().sum()
        return (
            self.snapshot.id,
            self.snapshot.ledger(source).id,
            lost,
            *self.overlap.aliases.items(),
        )

    def outranked(self, source: str) -> pl.DataFrame:
        """A source's markets and dates that another source supplies instead."""
        return self._outranked.filter(source=source).drop("source")

    def tables(self) -> dict[str, pl.DataFrame]:
        """What SQL needs to make the same rows from `prices`."""
        aliases, text = list(self.overlap.aliases.items()), pl.String()
        provisional = [
            (source, day) for source in self.sources for day in self._provisional(source)
        ]
        return {
            "market_aliases": pl.DataFrame(aliases, {"alias": text, "name": text}, orient="row"),
            "outranked_days": self._outranked,
            "provisional_days": pl.DataFrame(
                provisional, {"source": text, "date": pl.Date()}, orient="row"
            ),
        }

    def _provisional(self, source: str) -> list[date]:
        return [
            day for day, version in self.snapshot.ledger(source).days.items() if not version.final
        ]

    @cached_property
    def _outranked(self) -> pl.DataFrame:
        if len(self.sources) < 2:
            return pl.DataFrame(schema=MARKET_DAY)
        days = (
            self._named(source, self.snapshot.market_days(source).lazy()) for source in self.sources
        )
        ranked = pl.concat(days).sort("final", descending=True, maintain_order=True)
        is_outranked = pl.col("source") != pl.col("source").first().over("market", "date")
        return ranked.filter(is_outranked).select(MARKET_DAY.names()).unique().collect()

    def _rows(self, source: str, first: date, last: date) -> pl.LazyFrame:
        return self._named(source, self.snapshot.scan(source, first, last))

    def _named(self, source: str, rows: pl.LazyFrame) -> pl.LazyFrame:
        provisional = pl.Series(self._provisional(source), dtype=pl.Date)
        return rows.with_columns(
            source=pl.lit(source),
            market=self.overlap.market(source),
            final=~pl.col("date").is_in(provisional.implode()),
        )
