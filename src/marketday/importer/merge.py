"""Merges imported files with the stored days: an upsert by market and day."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import ClassVar

import polars as pl

from marketday.clean import Cleaned, Vocabulary
from marketday.errors import MarketdayError
from marketday.fx.rates import Rate
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage, Slice, clean_slices, true_runs
from marketday.ingest.stage_rates import rate_entries
from marketday.messages import RecordRef
from marketday.option_names import option
from marketday.prove import Proven, RowSpan
from marketday.store import digest

MarketDay = tuple[date, str]


@dataclass(eq=False)
class ImportedFile:
    name: str
    page: ParsedPage
    source: str
    vocabulary: Vocabulary
    ref: RecordRef | None = None

    key_field: ClassVar[str] = "market"
    """Several files can supply one day, if they differ in this field."""

    @cached_property
    def market_days(self) -> list[MarketDay]:
        """The day and market of each row."""
        markets = self.page.cells.fields.get(self.key_field) or [""] * len(self.page.days)
        tidy = {text: " ".join(text.replace("\ufeff", "").split()) for text in set(markets)}
        return [(day, tidy[market]) for day, market in zip(self.page.days, markets, strict=True)]

    @cached_property
    def cleaned(self) -> Cleaned:
        return clean_slices(
            [Slice("", self.page, 0, len(self.page.days))], self.source, self.vocabulary
        )

    @cached_property
    def contents(self) -> dict[tuple[object, ...], tuple[int, str]]:
        rows = self.cleaned.rows.with_columns(pl.col("market").fill_null(""))
        return digest.lines_by(rows, "date", "market")

    @cached_property
    def sizes(self) -> Counter[MarketDay]:
        return Counter(self.market_days)

    def agrees_with(self, other: "ImportedFile", key: MarketDay) -> bool:
        return self.sizes[key] == other.sizes[key] and self.contents.get(key) == other.contents.get(
            key
        )


class RatesFile(ImportedFile):
    """Files of rates share a day by currency."""

    key_field = "product"

    @cached_property
    def contents(self) -> dict[tuple[object, ...], tuple[int, str]]:
        found = zip(
            self.market_days,
            rate_entries(Slice("", self.page, 0, len(self.page.days))),
            strict=True,
        )
        return {key: (1, str(entry)) for key, (_, entry) in found if isinstance(entry, Rate)}


@dataclass
class ImportMerge:
    cache: PageCache
    file_of: Callable[[str, ParsedPage], ImportedFile]
    _suppliers: dict[MarketDay, ImportedFile] = field(default_factory=dict)
    _stored: dict[str, ImportedFile] = field(default_factory=dict)
    _given: dict[MarketDay, ImportedFile] = field(default_factory=dict)

    def add_stored(self, proven: Proven) -> None:
        for record, start, stop in proven.spans:
            if record.id not in self._stored:
                page = self.cache.get(record)
                self._stored[record.id] = self.file_of("the store", page)
                self._stored[record.id].ref = record
            file = self._stored[record.id]
            keys = (key for key in file.market_days[start:stop] if key[0] in proven.days)
            self._suppliers |= dict.fromkeys(keys, file)

    def add(self, file: ImportedFile, replace: bool) -> None:
        conflicts = [
            key
            for key in file.sizes
            if key in self._suppliers and not file.agrees_with(self._suppliers[key], key)
        ]
        if conflicts and not replace:
            day, market = key = min(conflicts)
            more = f", and on {len(conflicts) - 1:,} more market days" if len(conflicts) > 1 else ""
            raise MarketdayError(
                f"{file.name} differs from {self._suppliers[key].name} on {day}"
                f"{f' for {market}' if market else ''}{more}. Nothing was imported. "
                f"Give {option('replace', True)} to overwrite. If these are other prices, give "
                f"another {option('market')} or {option('source')}."
            )
        self._suppliers |= dict.fromkeys(
            [*conflicts, *(file.sizes.keys() - self._suppliers.keys())], file
        )
        self._given |= dict.fromkeys(file.sizes, file)

    def suppliers(self) -> dict[ImportedFile, set[MarketDay]]:
        found = defaultdict(set)
        for key, file in self._suppliers.items():
            found[file].add(key)
        return found

    def proven(self, at: datetime) -> Proven:
        """All rows of every day that the files touch. Every supplier must be archived first."""
        rows: Counter[date] = Counter()
        spans = []
        for file, keys in self.suppliers().items():
            assert file.ref
            self.cache.put(file.ref, file.page)
            spans += [
                RowSpan(file.ref, *run)
                for run in true_runs(key in keys for key in file.market_days)
            ]
            for key in keys:
                rows[key[0]] += file.sizes[key]
        return Proven(dict(rows), spans, "exhausted", at, final=True)

    def count(self, excluding: Container[date]) -> tuple[int, int]:
        """The rows, and the rejected rows, of the market days that the files gave."""
        given = [(key, file) for key, file in self._given.items() if key[0] not in excluding]
        rows = sum(file.contents.get(key, (0, ""))[0] for key, file in given)
        return rows, sum(file.sizes[key] for key, file in given) - rows
