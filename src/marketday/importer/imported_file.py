"""A file's rows by market day, in the forms in which they are compared with another file's."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import ClassVar, NamedTuple

import polars as pl

from marketday.clean import Vocabulary, extra_cells
from marketday.clean.text import tidy
from marketday.extract.grid import header_key
from marketday.extract.layout import Column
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


class MarketDay(NamedTuple):
    day: date
    market: str
    region: str


@dataclass(eq=False)
class ImportedFile:
    name: str
    page: ParsedPage
    source: str
    vocabulary: Vocabulary
    ref: RecordRef | None = None
    _quotes: dict[frozenset[str], list[str]] = field(default_factory=dict)

    key_field: ClassVar[str] = "market"
    """Files that differ in this field supply separate parts of a day."""
    more_parts: ClassVar[str] = "on {:,} more market days"

    @cached_property
    def rows(self) -> dict[MarketDay, list[int]]:
        """The numbers of each market day's rows."""
        places = [*zip(self.page.days, *map(self._texts, (self.key_field, "region")), strict=True)]
        keys = {row: MarketDay(row[0], tidy(row[1]), tidy(row[2])) for row in set(places)}
        found = defaultdict(list)
        for number, place in enumerate(places):
            found[keys[place]].append(number)
        return dict(found)

    @cached_property
    def days(self) -> dict[date, list[MarketDay]]:
        found = defaultdict(list)
        for key in self.rows:
            found[key.day].append(key)
        return dict(found)

    @cached_property
    def markets(self) -> set[str]:
        return {key.market for key in self.rows}

    @cached_property
    def cleaned(self) -> pl.DataFrame:
        """The rows that can be read. `page` has each one's number."""
        cells, size = self.page.cells, len(self.page.days)
        numbered = replace(cells, fields={**cells.fields, "page": [*map(str, range(size))]})
        whole = Slice("", replace(self.page, cells=numbered), 0, size)
        rows = clean_slices([whole], self.source, self.vocabulary).rows
        return rows.with_columns(pl.col("page").cast(pl.Int64))

    @cached_property
    def valid(self) -> set[int]:
        """The numbers of the rows that are not rejected."""
        return set(self.cleaned["page"])

    @cached_property
    def products(self) -> Sequence[tuple[str, ...]]:
        """Each row's name, spec and origin."""
        rows = [*zip(*map(self._texts, ("product", "spec", "origin")), strict=True)]
        names = {row: tuple(tidy(text).casefold() for text in row) for row in set(rows)}
        return [names[row] for row in rows]

    def product_names(self, key: MarketDay) -> set[str]:
        names = self._texts("product")
        return {tidy(names[row]) for row in self.rows[key]}

    def quotes(self, without: Collection[str] = ()) -> Sequence[str]:
        """Each row as text, without `extra` and these columns."""
        if (skipped := frozenset(without)) not in self._quotes:
            names = [name for name in ROW if name not in {*_NOT_QUOTED, *skipped}]
            line = pl.concat_str(pl.col(names).cast(pl.String).fill_null(""), separator="\x1f")
            read = dict(self.cleaned.select("page", line).rows())
            self._quotes[skipped] = [
                read.get(row) or repr(product) for row, product in enumerate(self.products)
            ]
        return self._quotes[skipped]

    def repeats(self, other: "ImportedFile", key: MarketDay) -> bool:
        this, that = ([*map(f.quotes().__getitem__, f.rows[key])] for f in (self, other))
        return this == that

    @cached_property
    def price_columns(self) -> set[str]:
        columns = self.page.layout.columns
        return {str(columns[name]) for name in columns if name in ("low", "avg", "high")}

    @cached_property
    def extras(self) -> Sequence[str]:
        return self._texts("extra")

    @cached_property
    def has_currency(self) -> bool:
        return self.cleaned["currency"].count() > 0

    def kept_in_extra(self, key: MarketDay, column: Column | None) -> set[str]:
        """What a market day has in `extra` for a column that another layout reads."""
        headers = set(map(header_key, column.header if column else ()))
        texts = {self.extras[row] for row in self.rows[key]} if headers else ()
        cells = (pair for text in texts for pair in extra_cells(text).items())
        return {tidy(text) for header, text in cells if header_key(header) in headers}

    def reads_like(self, other: ParsedPage) -> bool:
        """Whether everything that cleaning reads is the same."""
        this, that = (
            (
                {name: [*texts] for name, texts in page.cells.fields.items()},
                [*page.days],
                page.layout.table.decimal,
            )
            for page in (self.page, other)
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
        return self.page.cells.fields.get(name) or [""] * len(self.page.days)


class RatesFile(ImportedFile):
    """Files of rates share a day by currency."""

    key_field = "product"
    more_parts = "for {:,} more rates"
    has_currency = True

    @cached_property
    def valid(self) -> set[int]:
        return {row for row, value in enumerate(self._values) if value}

    @cached_property
    def products(self) -> Sequence[tuple[str, ...]]:
        return [()] * len(self.page.days)

    def quotes(self, without: Collection[str] = ()) -> Sequence[str]:
        return self._values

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
