"""A parsed page, and the slices of its rows that are passed to `clean`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple

import polars as pl

from marketday.clean import Cleaned, Vocabulary, clean, parse_date
from marketday.errors import Cause, PageError
from marketday.extract import Cells, Document, extract
from marketday.extract.layout import Layout
from marketday.schema import CELLS
from marketday.sources.literal_secrets import PLACEHOLDER

_BATCH_ROWS = 25_000


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """A page's rows as text, each assigned to a day."""

    cells: Cells
    days: Sequence[date]
    layout: Layout


def parse_page(document: Document, layout: Layout) -> ParsedPage:
    cells = extract(document, layout)
    if b"SECRET." in document.response.body:
        _require_no_secret(cells)
    texts = cells.fields.get("date", ())
    dates = {text: parse_date(text, layout.table.date_format) for text in dict.fromkeys(texts)}
    day = next(filter(None, dates.values()), None)
    if day is None:
        if not texts:
            return ParsedPage(cells, (), layout)
        detail = f'such as "{texts[0][:40]}"; set table.date_format to how they are written'
        raise PageError("has no readable date", cause=Cause.CHANGED_LAYOUT, detail=detail)
    # A row whose date is unreadable will be rejected, with the day of the row above it.
    return ParsedPage(cells, tuple(day := dates[text] or day for text in texts), layout)


def _require_no_secret(cells: Cells) -> None:
    """A value was taken for a key and replaced in the page, but a row needs it."""
    for field, texts in cells.fields.items():
        if field != "extra" and (found := PLACEHOLDER.search("\n".join(texts))):
            advice = "if that value is no secret, put it under [each] and use its {placeholder}"
            problem = f'has the secret "{found[1]}" as the {field} of a row'
            raise PageError(problem, cause=Cause.CHANGED_LAYOUT, detail=advice)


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
    for part in slices:
        if batch and (rows >= _BATCH_ROWS or part.page.layout is not batch[0].page.layout):
            yield batch
            batch, rows = [], 0
        batch.append(part)
        rows += part.stop - part.start
    if batch:
        yield batch


def clean_slices(batch: Sequence[Slice], source: str, vocabulary: Vocabulary) -> Cleaned:
    given = {"day", "page"}.union(*(part.page.cells.fields for part in batch))
    columns = {name: [*chain.from_iterable(part.column(name) for part in batch)] for name in given}
    cells = pl.DataFrame(columns, schema={name: CELLS[name] for name in columns})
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
