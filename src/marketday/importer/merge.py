"""Merges imported files with the stored days: an upsert by market and day."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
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

_MAX_NAMED = 5

MarketDay = tuple[date, str]
_Lines = dict[tuple[object, ...], tuple[int, str]]
"""For each market day, the number of its rows and their text."""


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
    def contents(self) -> _Lines:
        return _lines_by_market_day(self.cleaned.rows)

    @cached_property
    def quotes(self) -> _Lines:
        """Like `contents`, but without `extra`."""
        return _lines_by_market_day(self.cleaned.rows.with_columns(extra=pl.lit(None, pl.String)))

    @cached_property
    def sizes(self) -> Counter[MarketDay]:
        return Counter(self.market_days)

    @cached_property
    def products(self) -> dict[MarketDay, set[tuple[str, ...]]]:
        """The name and the spec of each product, as the file writes them."""
        fields, found = self.page.cells.fields, defaultdict(set)
        names = (fields.get(name) or [""] * len(self.page.days) for name in ("product", "spec"))
        for key, product in zip(self.market_days, zip(*names, strict=True), strict=True):
            found[key].add(product)
        return found

    def equals(self, other: "ImportedFile", key: MarketDay) -> bool:
        is_same_size = self.sizes[key] == other.sizes[key]
        return is_same_size and self.contents.get(key) == other.contents.get(key)

    def agrees_with(self, other: "ImportedFile", key: MarketDay) -> bool:
        """Whether they differ at most in `extra`, such as in a column of changes."""
        is_same_size = self.sizes[key] == other.sizes[key]
        return is_same_size and self.quotes.get(key) == other.quotes.get(key)


class RatesFile(ImportedFile):
    """Files of rates share a day by currency."""

    key_field = "product"

    @cached_property
    def contents(self) -> _Lines:
        found = zip(
            self.market_days,
            rate_entries(Slice("", self.page, 0, len(self.page.days))),
            strict=True,
        )
        return {key: (1, str(entry)) for key, (_, entry) in found if isinstance(entry, Rate)}

    @cached_property
    def quotes(self) -> _Lines:
        return self.contents


@dataclass
class ImportMerge:
    cache: PageCache
    file_of: Callable[[str, ParsedPage], ImportedFile]
    notes: list[str] = field(default_factory=list)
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
        """Raises MarketdayError if the file changes a known market day, unless `replace`."""
        known = sorted(file.sizes.keys() & self._suppliers.keys())
        changed = [key for key in known if not file.equals(self._suppliers[key], key)]
        conflicts = [key for key in changed if not file.agrees_with(self._suppliers[key], key)]
        self._check_not_complementary(file, conflicts)
        if conflicts and not replace:
            raise self._conflict_error(file, conflicts)
        if replace:
            self._note_replacements(file, conflicts)
        elif changed:
            self.notes.append(
                f"{file.name} repeats the prices {_describe(changed)}. Only other columns differ, "
                "so the rows that came first are kept."
            )
        taken = [*(changed if replace else ()), *(file.sizes.keys() - self._suppliers.keys())]
        self._suppliers |= dict.fromkeys(taken, file)
        self._given |= dict.fromkeys(file.sizes, file)

    def _check_not_complementary(self, file: ImportedFile, conflicts: Sequence[MarketDay]) -> None:
        """Two files of one command with different products are not versions of each other."""
        for key in conflicts:
            other = self._given.get(key)
            if other and file.products[key].isdisjoint(other.products[key]):
                raise MarketdayError(
                    f"{file.name} differs from {other.name} {_describe([key])}: they have no "
                    "product in common. Nothing was imported, because a market's day is stored "
                    f"from one file. Import one of them with another {option('market')} or "
                    f"{option('source')}, or join them into one file."
                )

    def _conflict_error(self, file: ImportedFile, conflicts: Sequence[MarketDay]) -> MarketdayError:
        other = self._suppliers[key := conflicts[0]]
        sizes = f" It has {file.sizes[key]:,} rows for that day, not {other.sizes[key]:,}."
        return MarketdayError(
            f"{file.name} differs from {other.name} {_describe(conflicts)}."
            f"{sizes if file.sizes[key] != other.sizes[key] else ''} Nothing was imported. "
            f"If it is a later issue or a correction, give {option('replace', True)}: the last "
            "file that has a market's day then supplies all its rows, so list files oldest first. "
            f"If these are other prices, give another {option('market')} or {option('source')}."
        )

    def _note_replacements(self, file: ImportedFile, conflicts: Sequence[MarketDay]) -> None:
        """Say when a file of the same command is overwritten, and when products are removed."""
        replaced = defaultdict(list)
        for key in conflicts:
            replaced[self._given.get(key, self._suppliers[key])].append(key)
        for other, keys in replaced.items():
            removed = {p[0] for key in keys for p in other.products[key] - file.products[key]}
            note = f"{file.name} replaces the rows of {other.name} {_describe(keys)}."
            if removed:
                names = ", ".join(sorted(removed)[:_MAX_NAMED])
                rest = f" and {len(removed) - _MAX_NAMED:,} more" * (len(removed) > _MAX_NAMED)
                self.notes.append(f"{note} These products are removed: {names}{rest}.")
            elif keys[0] in self._given:
                self.notes.append(note)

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


def _lines_by_market_day(rows: pl.DataFrame) -> _Lines:
    return digest.lines_by(rows.with_columns(pl.col("market").fill_null("")), "date", "market")


def _describe(keys: Sequence[MarketDay]) -> str:
    """The first of these market days, and the number of the others."""
    (day, market), *others = keys
    more = f", and on {len(others):,} more market days" if others else ""
    return f"on {day}{f' for {market}' if market else ''}{more}"
