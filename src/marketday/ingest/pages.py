"""A parsed page, and the slices of its rows that are passed to `clean`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple

import polars as pl

from marketday.clean import Cleaned, Vocabulary, clean, parse_date
from marketday.errors import Cause, PageError
from marketday.extract import Cells, Document, extract
from marketday.extract.layout import Layout
from marketday.schema import CELLS
from marketday.sources.literal_secrets import PLACEHOLDER

log = logging.getLogger(__name__)

_BATCH_ROWS = 25_000
_IF_NO_SECRET = "if that value is no secret, put it under [each] and use its {placeholder}"


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """A page's rows as text, each assigned to a day."""

    cells: Cells
    days: Sequence[date]
    layout: Layout


def parse_page(document: Document, layout: Layout) -> ParsedPage:
    cells = _without_placeholders(extract(document, layout))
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


def _without_placeholders(cells: Cells) -> Cells:
    """No row may show a secret's placeholder, whether it came from the page or from a request."""
    for field, texts in cells.fields.items():
        if not (found := PLACEHOLDER.search("\n".join(texts))):
            continue
        if field != "extra":
            problem = f'has the secret "{found[1]}" as the {field} of a row'
            raise PageError(problem, cause=Cause.CHANGED_LAYOUT, detail=_IF_NO_SECRET)
        _warn_of_masked_extra(found[1])
        masked = [PLACEHOLDER.sub("***", text) for text in texts]
        cells = replace(cells, fields={**cells.fields, field: masked})
    return cells


@cache
def _warn_of_masked_extra(secret: str) -> None:
    log.warning('Rows repeat the secret "%s", so their extra has ***; %s.', secret, _IF_NO_SECRET)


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
