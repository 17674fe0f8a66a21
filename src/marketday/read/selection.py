"""Selects published rows by source, market, product and date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import polars as pl

from marketday.clean import Vocabulary
from marketday.errors import UsageError
from marketday.read.contents import blob_rows
from marketday.read.notes import Note, outranked_notes, unknown_name
from marketday.read.products import StoredProducts
from marketday.read.quotes import Overlap, Quotes, is_among
from marketday.store import Snapshot, SourceRemoved


@dataclass(frozen=True, slots=True)
class Selection:
    snapshot: Snapshot
    sources: Sequence[str]
    where: Sequence[pl.Expr]
    first: date
    last: date
    named: Sequence[str] = ()
    """The sources that the user asked for. With none, `sources` are those of prices."""

    @classmethod
    def of(cls, snapshot: Snapshot, sources: Sequence[str], first: date, last: date) -> Self:
        known = snapshot.all_sources() if sources else snapshot.sources()
        for source in sources:
            if source not in known:
                raise UsageError(unknown_name("source", source, snapshot.all_active_sources()))
        return cls(snapshot, list(dict.fromkeys(sources)) or known, (), first, last, sources)

    def require_active(self) -> None:
        """A removed source can be selected, so that a copy of its rows can follow it."""
        # Reading every ledger also refuses a purged version before the first row is written.
        ledgers = {source: self.snapshot.own_ledger(source) for source in self.sources}
        for source in self.named:
            if ledgers[source].is_removed:
                raise SourceRemoved(source)
            if not ledgers[source].latest:
                raise UsageError(f'The source "{source}" was purged.')

    def of_markets(self, markets: Sequence[str], regions: Sequence[str], overlap: Overlap) -> Self:
        """A canonical name also selects its aliases, and a region the rows that belong to it."""
        aliases = (alias for alias, name in overlap.aliases.items() if name in markets)
        where = [is_among("market", [*markets, *aliases])] if markets else []
        if regions:
            where.append(Quotes(self.snapshot, overlap).in_regions(regions))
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
    def kind(self) -> str:
        kind, *others = sorted(set(map(self.snapshot.kind, self.named))) or ["prices"]
        if others:
            raise UsageError(
                f"Sources of {kind} and of {others[0]} have different columns. "
                "Export them separately."
            )
        return kind

    def rows(self) -> Iterator[pl.DataFrame]:
        kind = self.kind
        for source in self.sources:
            if kind == "prices":
                yield from self.snapshot.in_date_order(source, self.first, self.last, self.where)
            else:
                days = sorted(self.snapshot.ledger(source, kind).days.items())
                versions = [version for day, version in days if self.first <= day <= self.last]
                yield blob_rows(self.snapshot, kind, source, versions)

    def currencies(self) -> set[str | None]:
        scans = (self.snapshot.scan(source, self.first, self.last) for source in self.sources)
        found = (rows.filter(*self.where, True).select("currency").unique() for rows in scans)
        return {currency for rows in found for currency in rows.collect()["currency"]}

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
