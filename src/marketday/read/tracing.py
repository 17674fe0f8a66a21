"""Leads from a published row to its cells, by reading the archived page again.

A row does not store its position. It is named by its page, its day and a checksum of its stored
values, and a row of the page is shown only if it gives exactly those values.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from threading import Condition
from typing import Any, NamedTuple

import polars as pl
from cachetools import LRUCache, cached

from marketday.clean import Vocabulary
from marketday.errors import PageError
from marketday.extract import Document
from marketday.ingest.pages import ParsedPage
from marketday.ingest.slices import Slice, clean_slices, true_runs
from marketday.read.excerpt import Excerpt, excerpt
from marketday.read.provenance import ArchivedPage, OriginalFile, Reader, Records
from marketday.sources.catalog import Catalog
from marketday.store import Record, Store, translate_errors

Row = Mapping[str, Any]

_VALUES = (
    *("product", "category", "spec", "origin", "unit", "low", "avg", "high"),
    *("currency", "volume", "extra"),
)
"""The columns that depend on neither the vocabulary nor the names of markets."""
_MAX_CACHED_CELLS = 2_000_000
_BYTES_PER_CELL = 100


class RowId(NamedTuple):
    """Names one published row. It does not depend on the settings, or on the store's files."""

    source: str
    page: str
    date: date
    checksum: str
    nth: int = 1
    """Among the rows of that page and day that have the same values."""


@dataclass(frozen=True, slots=True)
class Trace:
    file: OriginalFile
    row: Row | None
    """None if it is neither published nor found."""
    is_published: bool
    excerpt: Excerpt | None = None
    """None if no definition gives the row."""
    copies: int = 0
    """How many rows of that page and day have the same values."""


class _Parsed(NamedTuple):
    document: Document
    page: ParsedPage


class _Match(NamedTuple):
    parsed: _Parsed
    row: Row
    positions: list[int]
    """Of the page's rows that have the wanted values."""
    misses: int
    """How many of the published rows of that page and day this reading does not give."""


class Originals:
    """Safe to share between threads. The pages that were read last stay in memory."""

    def __init__(
        self,
        store: Store,
        catalog: Catalog,
        aliases: Mapping[str, str],
        vocabulary: Callable[[], Vocabulary],
    ) -> None:
        self._store, self._aliases, self._vocabulary = store, aliases, vocabulary
        self._records = Records(store, catalog)
        pages = LRUCache[object, _Parsed | None](_MAX_CACHED_CELLS, _size)
        self._parse = cached(
            pages, lambda record, reader: (record.id, reader.key), condition=Condition()
        )(_parse)

    def page(self, source: str, id: str) -> ArchivedPage:
        with translate_errors(self._store.url):
            return self._records.as_page(source, self._records.published(source, id))

    def file(self, source: str, id: str) -> OriginalFile:
        with translate_errors(self._store.url):
            return self._records.as_file(source, self._records.ever_published(source, id))

    def ids(self, quotes: Sequence[Row], earlier: pl.DataFrame | None = None) -> list[RowId]:
        """For rows of `Workspace.quotes`. `earlier` has those that come before them in a list."""
        before: list[Row] = []
        if earlier is not None:
            products = [quote["product"] for quote in quotes]
            before += earlier.filter(pl.col("product").is_in(products)).to_dicts()
        with translate_errors(self._store.url):
            stored = self._stored_like(quotes)
        ids, seen = [], Counter[object]()
        for quote in (*before, *quotes):
            values = _without_market(quote)
            rows = self._shown_as(quote, stored.get(values, ()))
            seen[key := (values, quote["market"], quote["region"])] += 1
            # A row that has just been replaced is no longer stored. It is named as it is shown.
            rows = rows if seen[key] <= len(rows) else [quote] * seen[key]
            *others, own = map(checksum, rows[: seen[key]])
            ids.append(
                RowId(quote["source"], quote["page"], quote["date"], own, others.count(own) + 1)
            )
        return ids[len(before) :]

    def trace(self, id: RowId) -> Trace:
        """Raises PageNotFound if the page never had a published row."""
        file = self.file(id.source, id.page)
        with translate_errors(self._store.url):
            day = self._store.snapshot().scan(id.source, id.date, id.date)
            stored = day.filter(pl.col("page") == id.page).collect().to_dicts()
            checksums = [*map(checksum, stored)]
            is_published = checksums.count(id.checksum) >= id.nth
            if match := self._best_match(id, file.record, Counter(checksums)):
                positions = self._published_positions(id, file.record, match.positions)
                if id.nth <= len(positions):
                    found = excerpt(*match.parsed, positions[id.nth - 1])
                    return Trace(file, match.row, is_published, found, len(positions))
        row = stored[checksums.index(id.checksum)] if is_published else None
        return Trace(file, row, is_published)

    def _stored_like(self, quotes: Sequence[Row]) -> dict[object, list[Row]]:
        snapshot, stored = self._store.snapshot(), defaultdict[object, list[Row]](list)
        for source in {quote["source"] for quote in quotes}:
            days, products = ({quote[name] for quote in quotes} for name in ("date", "product"))
            rows = snapshot.scan(source, min(days), max(days)).filter(
                pl.col("date").is_in(days), pl.col("product").is_in(products)
            )
            for row in rows.collect().iter_rows(named=True):
                stored[_without_market(row)].append(row)
        return stored

    def _shown_as(self, quote: Row, rows: Sequence[Row]) -> Sequence[Row]:
        """Those of the stored rows that can have the quote's canonical market and region."""
        if len({(row["market"], row["region"]) for row in rows}) == 1:
            return rows
        names = [row["market"] or row["source"] for row in rows]
        at_market = [
            row
            for row, name in zip(rows, names, strict=True)
            if self._aliases.get(name, name) == quote["market"]
        ]
        # A row with no region is given one only if its market has no other.
        if len({row["region"] for row in at_market} - {None}) <= 1 and quote["region"]:
            return at_market
        return [row for row in at_market if row["region"] == quote["region"]]

    def _best_match(self, id: RowId, record: Record, stored: Counter[str]) -> _Match | None:
        """Two definitions can give one row from different cells. The other rows tell them apart."""
        matches = []
        for reader in self._records.readers(id.source, record):
            if not (parsed := self._parse(record, reader)):
                continue
            rows = self._rows_of_day(id, parsed.page)
            checksums = {position: checksum(row) for position, row in rows.items()}
            if positions := [n for n, own in checksums.items() if own == id.checksum]:
                misses = (stored - Counter(checksums.values())).total()
                matches.append(_Match(parsed, rows[positions[0]], positions, misses))
                if not misses:
                    break
        return min(matches, key=lambda match: match.misses, default=None)

    def _rows_of_day(self, id: RowId, page: ParsedPage) -> dict[int, Row]:
        """By their positions, which pass through cleaning in the column `page`."""
        runs = true_runs(day == id.date for day in page.days)
        slices = [Slice(str(n), page, n, n + 1) for run in runs for n in range(*run)]
        if not slices:
            return {}
        rows = clean_slices(slices, id.source, self._vocabulary()).rows
        return {int(row["page"]): row for row in rows.iter_rows(named=True)}

    def _published_positions(self, id: RowId, record: Record, positions: list[int]) -> list[int]:
        """Where the pages of a list overlap, only some of a page's identical rows were used."""
        if len(positions) == 1 or record.layout:
            return positions
        for receipt in self._records.notes(id.source).receipts:
            if id.date in receipt.days:
                spans = [range(*span) for page, *span in receipt.spans if page == id.page]
                used = [n for n in positions if any(n in span for span in spans)]
                if len(used) >= id.nth:
                    return used
        return positions


def checksum(row: Row) -> str:
    """Users keep links, so the checksum of the same values must never change."""
    values = {name: row[name] for name in ("market", "region", *_VALUES) if row[name] is not None}
    text = json.dumps(values, sort_keys=True, default=lambda number: f"{Decimal(number):.4f}")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _without_market(row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in ("source", "page", "date", *_VALUES))


def _parse(record: Record, reader: Reader) -> _Parsed | None:
    try:
        return _Parsed(*reader.parse(record))
    except PageError:
        return None


def _size(parsed: _Parsed | None) -> int:
    """A page that is larger than the whole cache takes all of it, and is not refused."""
    if parsed is None:
        return 1000
    document, cells = parsed.document, parsed.page.cells
    # A parsed document takes about ten times its size, also for the parts that give no rows.
    size = cells.count * len(cells.fields) + 10 * len(document.content) // _BYTES_PER_CELL
    return min(size + 1000, _MAX_CACHED_CELLS)
