"""The slices of parsed pages that are passed to `clean`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple

import polars as pl

from marketday.clean import Vocabulary
from marketday.clean.rows import Cleaned, clean
from marketday.ingest.pages import ParsedPage
from marketday.schema import CELLS

_BATCH_ROWS = 25_000


class Slice(NamedTuple):
    record: str
    page: ParsedPage
    start: int
    stop: int

    def column(self, name: str) -> Iterable[Any]:
        values = self.page.days if name == "day" else self.page.cells.fields.get(name)
        if values:
            return values[self.start : self.stop]
        return repeat(self.record if name == "page" else None, self.stop - self.start)


def true_runs(chosen: Iterable[bool], start: int = 0) -> Iterator[tuple[int, int]]:
    """The start and stop of each run of chosen rows."""
    for is_chosen, run in groupby(chosen):
        stop = start + len(list(run))
        if is_chosen:
            yield start, stop
        start = stop


def in_batches(slices: Iterable[Slice]) -> Iterator[list[Slice]]:
    """Slices in order, in batches of one layout and a bounded size."""
    batch: list[Slice] = []
    rows = 0
    for part in chain.from_iterable(map(_cut_to_size, slices)):
        if batch and (rows >= _BATCH_ROWS or part.page.layout is not batch[0].page.layout):
            yield batch
            batch, rows = [], 0
        batch.append(part)
        rows += part.stop - part.start
    if batch:
        yield batch


def _cut_to_size(part: Slice) -> Iterator[Slice]:
    while part.stop - part.start > _BATCH_ROWS:
        yield part._replace(stop=part.start + _BATCH_ROWS)
        part = part._replace(start=part.start + _BATCH_ROWS)
    yield part


def clean_slices(batch: Sequence[Slice], source: str, vocabulary: Vocabulary) -> Cleaned:
    given = {"day", "page"}.union(*(part.page.cells.fields for part in batch))
    cells = pl.DataFrame(
        [
            pl.Series(
                name, [*chain.from_iterable(part.column(name) for part in batch)], CELLS[name]
            )
            for name in given
        ]
    )
    table = batch[0].page.layout.table
    return clean(
        cells.match_to_schema(CELLS, missing_columns="insert"),
        source=source,
        date_format=table.date_format,
        decimal=table.decimal,
        vocabulary=vocabulary,
    )


def cleaned_rows(
    pages: Sequence[ParsedPage], source: str, vocabulary: Vocabulary
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The accepted and the rejected rows. Their `page` is null, because nothing is archived."""
    slices = [Slice("", page, 0, len(page.days)) for page in pages]
    rows, rejected = clean_slices(slices, source, vocabulary)
    no_record = pl.lit(None, pl.String).alias("page")
    return rows.with_columns(no_record), rejected.with_columns(no_record)
