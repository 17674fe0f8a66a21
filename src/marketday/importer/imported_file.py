"""A file's rows by market day, in the forms in which they are compared with another file's."""

from array import array
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, lru_cache, partial
from itertools import accumulate, compress
from typing import ClassVar, NamedTuple, Self, TypeVar

import polars as pl

from marketday.clean import Vocabulary, extra_cells
from marketday.clean.text import tidy
from marketday.extract import Cells
from marketday.extract.grid import header_key
from marketday.extract.layout import Column
from marketday.extract.packed import PackedColumn, take
from marketday.fx.rates import Rate
from marketday.ingest.cpi_pages import cpi_entries
from marketday.ingest.pages import ParsedPage
from marketday.ingest.slices import Slice, clean_slices
from marketday.ingest.stage_rates import rate_entries
from marketday.messages import RecordRef
from marketday.option_names import option
from marketday.schema import ROW

_NOT_QUOTED = ("source", "date", "page", "extra", "commodity", "price_per_kg", "flags")
"""Columns that are the same for a whole day, are free text, or follow from the others."""
_BATCH_ROWS = 20_000
_tidy = lru_cache(maxsize=2**14)(tidy)

K = TypeVar("K")


class MarketDay(NamedTuple):
    day: date
    market: str
    region: str


@dataclass(frozen=True, slots=True)
class Overview:
    """What cleaning finds in a whole file."""

    rejected: frozenset[int]
    """The numbers of the rows that cannot be read."""
    found: frozenset[str]
    lacking: frozenset[str]
    """Of the currency and the market, those that some row has, and those that some row lacks."""
    regions: Mapping[tuple[str, str], str]
    """For each market and region, the first `extra`."""

    @classmethod
    def of(cls, page: ParsedPage, vocabulary: Vocabulary) -> Self:
        rejected, found, lacking = set[int](), set[str](), set[str]()
        regions: dict[tuple[str, str], str] = {}
        for start in range(0, len(page.days), _BATCH_ROWS):
            numbers = range(len(page.days))[start : start + _BATCH_ROWS]
            rows = _cleaned(page, numbers, vocabulary)
            rejected |= set(numbers).difference(rows["page"].to_list())
            found.update(name for name in ("currency", "market") if rows[name].count())
            lacking.update(name for name in ("currency", "market") if rows[name].has_nulls())
            placed = rows.select("market", "region", "extra").drop_nulls()
            first = placed.unique(["market", "region"], keep="first")
            for market, region, extra in first.rows():
                regions.setdefault((market, region), extra)
        return cls(frozenset(rejected), frozenset(found), frozenset(lacking), regions)


class _MarketDays(Mapping[MarketDay, Sequence[int]]):
    """The numbers of each market day's rows. A day is looked at only when it is asked for."""

    def __init__(self, days: Mapping[date, Sequence[int]], places: Sequence[Sequence[str]]) -> None:
        self._days, self._places = days, places
        self._found: dict[date, dict[MarketDay, Sequence[int]]] = {}

    def on(self, day: date) -> Mapping[MarketDay, Sequence[int]]:
        if day not in self._found:
            numbers = self._days.get(day, ())
            places = [*zip(*(take(texts, numbers) for texts in self._places), strict=True)]
            keys = {place: MarketDay(day, *map(_tidy, place)) for place in set(places)}
            self._found[day] = _grouped(numbers, map(keys.__getitem__, places))
        return self._found[day]

    def __getitem__(self, key: MarketDay) -> Sequence[int]:
        return self.on(key.day)[key]

    def __iter__(self) -> Iterator[MarketDay]:
        """In the order of their first rows."""
        keys = (key for day in self._days for key in self.on(day))
        return iter(sorted(keys, key=lambda key: self[key][0]))

    def __len__(self) -> int:
        return sum(len(self.on(day)) for day in self._days)


@dataclass(eq=False)
class ImportedFile:
    name: str
    page: ParsedPage
    vocabulary: Vocabulary
    known_overview: Overview | None = None
    ref: RecordRef | None = None
    _lines: dict[frozenset[str], deque[dict[date, dict[int, str]]]] = field(default_factory=dict)

    key_field: ClassVar[str] = "market"
    """Files that differ in this field supply separate parts of a day."""
    more_parts: ClassVar[str] = "on {:,} more market days"

    @cached_property
    def days(self) -> Mapping[date, Sequence[int]]:
        """The numbers of each day's rows."""
        return _grouped(range(len(self.page.days)), self.page.days)

    @cached_property
    def rows(self) -> _MarketDays:
        return _MarketDays(self.days, [self._texts(self.key_field), self._texts("region")])

    @cached_property
    def markets(self) -> set[str]:
        return set(map(tidy, set(self._texts(self.key_field))))

    @cached_property
    def overview(self) -> Overview:
        return self.known_overview or Overview.of(self.page, self.vocabulary)

    @cached_property
    def rejected(self) -> frozenset[int]:
        return self.overview.rejected

    def is_rejected(self, key: MarketDay) -> bool:
        """Whether all the market day's rows are."""
        return self._valid_quotes(key.day, frozenset()).keys().isdisjoint(self.rows[key])

    def products(self, key: MarketDay) -> Sequence[tuple[str, ...]]:
        """Each row's name, spec and origin."""
        rows = [*zip(*(self._cells(n, key) for n in ("product", "spec", "origin")), strict=True)]
        return [tuple(_tidy(text).casefold() for text in row) for row in rows]

    def product_names(self, key: MarketDay) -> set[str]:
        return set(map(_tidy, self._cells("product", key)))

    def quotes(self, key: MarketDay, without: Collection[str] = ()) -> Sequence[str]:
        """Each row as text, without `extra` and these columns."""
        valid = self._valid_quotes(key.day, frozenset(without))
        if all(quotes := [valid.get(row, "") for row in self.rows[key]]):
            return quotes
        return [text or repr(name) for text, name in zip(quotes, self.products(key), strict=True)]

    def repeats(self, other: "ImportedFile", key: MarketDay) -> bool:
        return self.quotes(key) == other.quotes(key)

    @cached_property
    def price_columns(self) -> set[str]:
        columns = self.page.layout.columns
        return {str(columns[name]) for name in columns if name in ("low", "avg", "high")}

    def extras(self, key: MarketDay) -> set[str]:
        return set(self._cells("extra", key))

    @property
    def has_currency(self) -> bool:
        return "currency" in self.overview.found

    def kept_in_extra(self, key: MarketDay, column: Column | None) -> set[str]:
        """What a market day has in `extra` for a column that another layout reads."""
        headers = set(map(header_key, column.header if column else ()))
        texts = self.extras(key) if headers else ()
        cells = (pair for text in texts for pair in extra_cells(text).items())
        return {tidy(text) for header, text in cells if header_key(header) in headers}

    def reads_like(self, other: ParsedPage) -> bool:
        """Whether everything that cleaning reads is the same."""
        this, that = (
            (page.cells.fields, page.days, page.layout.table.decimal)
            for page in (self.page.packed(), other.packed())
        )
        return this == that

    def conflict_advice(self) -> str:
        return (
            f"If it is a later issue or a correction, give {option('replace', True)}: the last "
            "file that has a market's day then supplies all its rows, so list files oldest first. "
            "If it has more products of that day, give all the day's files in one command. "
            f"If these are other prices, give another {option('market')} or {option('source')}."
        )

    def _texts(self, name: str) -> Sequence[str]:
        return self.page.cells.fields.get(name) or self._blank

    @cached_property
    def _blank(self) -> Sequence[str]:
        return PackedColumn([""], array("B", bytes(len(self.page.days))))

    def _cells(self, name: str, key: MarketDay) -> Sequence[str]:
        return take(self._texts(name), self.rows[key])

    def _valid_quotes(self, day: date, without: frozenset[str]) -> Mapping[int, str]:
        """By row. The first day is cleaned alone. Later ones are cleaned with those that follow.

        Days are compared in order, so only the last batches are kept.
        """
        batches = self._lines.setdefault(without, deque(maxlen=2))
        if known := next((batch for batch in batches if day in batch), None):
            return known[day]
        later = sorted(other for other in self.days if other > day) if batches else []
        sizes = accumulate(len(self.days[other]) for other in later)
        days = [day, *compress(later, (size <= _BATCH_ROWS for size in sizes))]
        names = [name for name in ROW if name not in {*_NOT_QUOTED, *without}]
        line = pl.concat_str(pl.col(names).cast(pl.String).fill_null(""), separator="\x1f")
        rows = _cleaned(self.page, [row for d in days for row in self.days[d]], self.vocabulary)
        lines = dict(rows.select("page", line).rows())
        batches.append({d: {r: lines[r] for r in self.days[d] if r in lines} for d in days})
        return batches[-1][day]


class RatesFile(ImportedFile):
    """Files of rates share a day by currency."""

    key_field = "product"
    more_parts = "for {:,} more rates"
    has_currency = True

    @cached_property
    def rejected(self) -> frozenset[int]:
        return frozenset(row for row, value in enumerate(self._values) if not value)

    def is_rejected(self, key: MarketDay) -> bool:
        return not any(self.quotes(key))

    def products(self, key: MarketDay) -> Sequence[tuple[str, ...]]:
        return [()] * len(self.rows[key])

    def quotes(self, key: MarketDay, without: Collection[str] = ()) -> Sequence[str]:
        return take(self._values, self.rows[key])

    @cached_property
    def _values(self) -> list[str]:
        return [*self._read(Slice("", self.page, 0, len(self.page.days)))]

    def _read(self, whole: Slice) -> Iterable[str]:
        return (str(entry) * isinstance(entry, Rate) for _, entry in rate_entries(whole))

    def conflict_advice(self) -> str:
        return (
            f"If it is a correction, give {option('replace', True)}. If these are other rates, or "
            f"have another base, give another {option('source')}."
        )


class CpiFile(RatesFile):
    """Like rates, files of a price index share a month by currency."""

    key_field = "currency"
    more_parts = "for {:,} more values"

    def _read(self, whole: Slice) -> Iterable[str]:
        values = {(month, code): str(value) for month, code, value in cpi_entries(whole)}
        keys = zip(self.page.days, self._texts("currency"), strict=True)
        return (values.get(key, "") for key in keys)

    def conflict_advice(self) -> str:
        return (
            f"If it is a revision, give {option('replace', True)}. If it is another index, or has "
            f"another base, give another {option('source')}."
        )


FILE_CLASSES = {"prices": ImportedFile, "rates": RatesFile, "cpi": CpiFile}


def _grouped(numbers: Iterable[int], keys: Iterable[K]) -> dict[K, Sequence[int]]:
    found: dict[K, array[int]] = defaultdict(partial(array, "I"))
    for number, key in zip(numbers, keys, strict=True):
        found[key].append(number)
    return dict(found)


def _cleaned(page: ParsedPage, numbers: Sequence[int], vocabulary: Vocabulary) -> pl.DataFrame:
    """Those of these rows that can be read. `page` has each one's number."""
    fields = {name: take(texts, numbers) for name, texts in page.cells.fields.items()}
    cells = Cells(len(numbers), {**fields, "page": [*map(str, numbers)]})
    part = Slice("", ParsedPage(cells, take(page.days, numbers), page.layout), 0, len(numbers))
    return clean_slices([part], "", vocabulary).rows.with_columns(pl.col("page").cast(pl.Int64))
