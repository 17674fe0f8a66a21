"""The rows of all sources, with one name for each market, and nothing counted twice."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from marketday.clean.names import known_regions, region_key
from marketday.errors import UsageError
from marketday.read.notes import unknown_name
from marketday.read.series import IS_DOUBTFUL, MARKET, TRADE
from marketday.store import Snapshot
from marketday.store.migrations import row_with

QUOTE = row_with({"final": pl.Boolean()})
"""A row with its market's canonical name, or the source's name if the site names no market."""

_MARKET_DAY = (*MARKET, "date")
_PRODUCT_DAY = ("source", *_MARKET_DAY, "trade", "product")
_ROW_KEY = ("source", *_MARKET_DAY, "product", "spec", "category", "extra")
"""The stored columns that decide whether a row is outranked."""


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
        preferred = (source for source in self.precedence if source in sources)
        return [*dict.fromkeys([*preferred, *sorted(sources)])]


class Quotes:
    """Where sources overlap, one of them supplies each market, day, trade and commodity."""

    def __init__(self, snapshot: Snapshot, overlap: Overlap, sources: Sequence[str] = ()) -> None:
        """If `sources` are given, the prices of all other sources are ignored."""
        self._stored_sources = snapshot.sources()
        for source in sources:
            if source not in self._stored_sources:
                raise UsageError(unknown_name("source", source, snapshot.active_sources()))
        self.snapshot, self.overlap = snapshot, overlap
        self.sources = overlap.in_order(sources or self._stored_sources)

    def scan(self, first: date = date.min, last: date = date.max) -> pl.LazyFrame:
        """Every source's rows. `outranked_by` names the source that is used instead, if any."""
        nothing = pl.LazyFrame(schema={**QUOTE, "outranked_by": pl.String()})
        return pl.concat([nothing, *(self.scan_source(s, first, last) for s in self.sources)])

    def scan_source(
        self, source: str, first: date = date.min, last: date = date.max
    ) -> pl.LazyFrame:
        """One source's part of `scan`."""
        rows = self.named(source, first, last)
        if (outranked := self._outranked(source, first, last)) is None:
            return rows.with_columns(outranked_by=pl.lit(None, pl.String))
        return (
            rows.with_columns(trade=TRADE)
            .join(outranked, on=_PRODUCT_DAY, how="left", nulls_equal=True, maintain_order="left")
            .drop("trade")
        )

    def named(self, source: str, first: date = date.min, last: date = date.max) -> pl.LazyFrame:
        """A source's rows as quotes, whatever other sources have."""
        provisional = self._provisional.filter(source=source)["date"]
        rows = self.snapshot.scan(source, first, last).with_columns(
            market=self.overlap.market(source), final=~pl.col("date").is_in(provisional.implode())
        )
        return self._with_regions(rows).select(QUOTE.names())

    def _with_regions(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Give each row its market's region. The rows' markets have their canonical names."""
        if self._regions.is_empty():
            return rows
        fixes = self._regions.lazy().with_columns(is_fixed=True)
        return (
            rows.join(fixes, on=MARKET, how="left", nulls_equal=True, maintain_order="left")
            .with_columns(region=pl.when("is_fixed").then("known_region").otherwise("region"))
            .drop("known_region", "is_fixed")
        )

    def in_regions(self, wanted: Iterable[str]) -> pl.Expr:
        """Whether a stored row or a quote is in one of these regions. "" stands for none."""
        keys, stored = set(map(region_key, wanted)), self._stored_market_days["region"].unique()
        given = {m: region for m, own, region in self._regions.rows() if not region_key(own)}
        market = pl.coalesce("market", "source").replace(dict(self.overlap.aliases))
        implied = market.replace_strict(given, default=None, return_dtype=pl.String)
        placeholders = [region for region in stored if region and not region_key(region)]
        region = pl.when(~is_among("region", placeholders)).then("region").fill_null(implied)
        spellings = [name for name in ("", *stored.drop_nulls()) if region_key(name) in keys]
        return is_among(region.fill_null(""), spellings)

    @cached_property
    def final_days(self) -> pl.DataFrame:
        """Each market's days that are final in some source. Columns: market, region and date."""
        final = self.market_days.join(self._provisional, on=["source", "date"], how="anti")
        return final.drop("source").unique()

    @cached_property
    def market_days(self) -> pl.DataFrame:
        """Columns: source, market, region and date."""
        own = self._stored_market_days.lazy().filter(pl.col("source").is_in(self.sources))
        return self._with_regions(own).unique().collect()

    def stamp(self, source: str, first: date = date.min, last: date = date.max) -> Hashable:
        """Changes whenever `scan_source` does, so it can key a cache."""
        rivals = self._rivals(source, first, last)
        days = [(source, day) for day in self._events[source] if first <= day <= last]
        days += rivals.select("source", "date").unique().rows()
        return (
            self.snapshot.id,
            frozenset(self._events[name][day] for name, day in days),
            tuple(self.overlap.in_order([source, *rivals["source"].unique()])),
            self.naming,
        )

    @cached_property
    def naming(self) -> Hashable:
        """Changes whenever a stored row would get another market or region."""
        return frozenset(self.overlap.aliases.items()), frozenset(self._regions.rows())

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables that SQL needs to derive the same rows from `prices`."""
        aliases, text = list(self.overlap.aliases.items()), pl.String()
        return {
            "market_aliases": pl.DataFrame(aliases, {"alias": text, "name": text}, orient="row"),
            "market_regions": self._regions,
            "outranked_rows": self.scan()
            .drop_nulls("outranked_by")
            .select(_ROW_KEY)
            .unique()
            .collect(),
            "provisional_days": self._provisional,
        }

    @cached_property
    def _events(self) -> dict[str, dict[date, int]]:
        """For each source, the id of each published day's event."""
        ledgers = {source: self.snapshot.ledger(source).days for source in self.sources}
        return {s: {day: v.event for day, v in days.items()} for s, days in ledgers.items()}

    @cached_property
    def _provisional(self) -> pl.DataFrame:
        ledgers = {source: self.snapshot.ledger(source).days for source in self.sources}
        days = [(s, day) for s, own in ledgers.items() for day, v in own.items() if not v.final]
        return pl.DataFrame(days, {"source": pl.String(), "date": pl.Date()}, orient="row")

    @cached_property
    def _stored_market_days(self) -> pl.DataFrame:
        """Of all sources, so that a market has the same region whichever are selected."""
        parts = (
            self.snapshot.distinct(source, *_MARKET_DAY).select(
                pl.lit(source).alias("source"), self.overlap.market(source), "region", "date"
            )
            for source in self.overlap.in_order(self._stored_sources)
        )
        return pl.concat([QUOTE.to_frame().select("source", *_MARKET_DAY), *parts])

    @cached_property
    def _regions(self) -> pl.DataFrame:
        """The `known_region` of each stored market and region that needs another one."""
        stored = self._stored_market_days.select("source", *MARKET).unique()
        rank = {s: n for n, s in enumerate(self.overlap.in_order(self._stored_sources))}
        ordered = sorted(stored.rows(), key=lambda row: (rank[row[0]], row[2] or ""))
        known = known_regions(row[1:] for row in ordered)
        return pl.DataFrame(
            [(*market, region) for market, region in known.items() if region != market[1]],
            dict.fromkeys((*MARKET, "known_region"), pl.String()),
            orient="row",
        )

    @cached_property
    def _shared_days(self) -> pl.DataFrame:
        """The rows of `market_days` that another source has too."""
        return self.market_days.filter(pl.len().over(_MARKET_DAY) > 1)

    def _rivals(self, source: str, first: date, last: date) -> pl.DataFrame:
        """The market days that this source shares, once for each source that has them."""
        shared = self._shared_days.filter(pl.col("date").is_between(first, last))
        own = shared.filter(source=source)
        return shared.join(own, on=_MARKET_DAY, how="semi", nulls_equal=True)

    def _outranked(self, source: str, first: date, last: date) -> pl.LazyFrame | None:
        """The source's products and days that another source supplies instead."""
        if (rivals := self._rivals(source, first, last)).is_empty():
            return None
        claims = pl.concat(
            self.named(name, min(own["date"]), max(own["date"]))
            .join(own.lazy(), on=_MARKET_DAY, how="semi", nulls_equal=True)
            .with_columns(trade=TRADE, rank=self.sources.index(name), is_sound=~IS_DOUBTFUL)
            .select(*_PRODUCT_DAY, "commodity", "final", "is_sound", "rank")
            for (name,), own in rivals.partition_by("source", as_dict=True).items()
        )
        # One source may have been read before the vocabulary knew a name.
        name = pl.col("product").str.to_lowercase()
        commodity = pl.col("commodity").max().over(*_MARKET_DAY, name)
        best = pl.col("source").sort_by(~pl.col("final"), ~pl.col("is_sound"), "rank").first()
        return (
            claims.with_columns(item=pl.coalesce(commodity, name))
            .with_columns(outranked_by=best.over(*_MARKET_DAY, "trade", "item"))
            .filter(pl.col("source") == source, pl.col("outranked_by") != source)
            .select(*_PRODUCT_DAY, "outranked_by")
            .unique()
        )


def final_names(aliases: Mapping[str, str]) -> dict[str, str]:
    """Follow each alias to its end, for a market that was renamed twice. A loop stays as it is."""

    def final(alias: str) -> str:
        chain = [alias]
        while (name := aliases.get(chain[-1], chain[-1])) not in chain:
            chain.append(name)
        return name if name == chain[-1] else aliases[alias]

    return {alias: final(alias) for alias in aliases}


def is_among(column: str | pl.Expr, texts: Iterable[str]) -> pl.Expr:
    values = pl.col(column) if isinstance(column, str) else column
    return values.is_in(pl.Series(sorted(set(texts)), dtype=pl.String).implode())
