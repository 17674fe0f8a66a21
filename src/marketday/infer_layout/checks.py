"""Signs that a table was read in the wrong way."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from marketday.clean import Vocabulary, find_dates, parse_date
from marketday.clean.rows import clean
from marketday.errors import PageError, UsageError
from marketday.extract.cell_kinds import is_year
from marketday.extract.column_paths import PRICE_ROLES, ColumnPath
from marketday.extract.partial_dates import bare_weekday
from marketday.extract.tables import TableReading
from marketday.infer_layout import header_words
from marketday.infer_layout.hints import column_option
from marketday.infer_layout.map_columns import PRICES
from marketday.option_names import option
from marketday.schema import CELLS

_OUT_OF_ORDER = ("low_above_high", "avg_outside_range")
_MAX_REJECTED_SHARE = 0.25
_FEW = 3
_BATCH_ROWS = 25_000
_SERIES = ("date", "product", "market", "region", "spec", "origin", "unit")
_MAX_CLASHES = 0.2
_ALMOST_A_YEAR = 300


class Checked(NamedTuple):
    rejected: list[int]
    """The quotes that cleaning rejects."""
    problem: str
    """Continues "The table …", if so many quotes are wrong that the reading is in doubt."""


def check_reading(reading: TableReading, vocabulary: Vocabulary) -> Checked:
    texts = {name: cells for name, cells in reading.fields.items() if name != "extra"}
    found, reasons, flags, priced = list[int](), list[str](), Counter[str](), 0
    for start in range(0, reading.count, _BATCH_ROWS):
        batch = {name: [*cells[start : start + _BATCH_ROWS]] for name, cells in texts.items()}
        cells = pl.DataFrame(batch, dict.fromkeys(texts, pl.String))
        cells = cells.with_columns(page=(pl.int_range(pl.len()) + start).cast(pl.String))
        rows, rejected = clean(
            cells.match_to_schema(CELLS, missing_columns="insert"),
            source="",
            date_format=reading.layout.table.date_format,
            decimal=reading.layout.table.decimal,
            vocabulary=vocabulary,
        )
        found += map(int, rejected["page"])
        reasons += rejected["reason"][:1].to_list()
        for flag in (*_OUT_OF_ORDER, "no_price"):
            flags[flag] += int(rows["flags"].list.contains(flag).sum())
        priced += len(rows)
    priced -= flags["no_price"]
    prices = [texts[name] for name in PRICES if name in texts]
    lost = sum(any(char.isdecimal() for cells in prices for char in cells[n]) for n in found)
    flag, problem = max(_OUT_OF_ORDER, key=flags.__getitem__), ""
    if lost > max(_FEW, _MAX_REJECTED_SHARE * (priced + lost)):
        problem = f"has {lost:,} rows with prices that are rejected: {reasons[0]}."
    elif flags[flag] > max(_FEW, priced / 2):
        problem = f"has the flag {flag} in most rows, so its columns may be swapped."
    return Checked(found, problem)


class KnownPrices:
    """Other prices for a series in a later table mean that a difference was not understood."""

    def __init__(self) -> None:
        self._prices = defaultdict[tuple[object, ...], set[object]](set)
        self._last: TableReading | None = None

    def add(self, reading: TableReading) -> None:
        """Raises UsageError if many of its prices differ from those that are known."""
        if self._last:  # not before, because most files have only one table
            for series, prices in _priced_quotes(self._last):
                self._prices[series].add(prices)
            quotes = _priced_quotes(reading)
            clashes = [key for key, own in quotes if own not in self._prices.get(key, [own])]
            if len(clashes) > _MAX_CLASHES * len(quotes):
                raise UsageError(
                    f'It has other prices for "{clashes[0][1]}" than another table, and no market, '
                    "date or spec was found that tells the two apart."
                )
        self._last = reading


def _priced_quotes(reading: TableReading) -> list[tuple[tuple[object, ...], tuple[object, ...]]]:
    format = reading.layout.table.date_format
    days, *others = (
        reading.fields.get(name) or [""] * reading.count for name in (*_SERIES, *PRICES)
    )
    rows = zip((parse_date(text, format) for text in days), *others, strict=True)
    quotes = ((row[: -len(PRICES)], row[-len(PRICES) :]) for row in rows)
    return [(series, prices) for series, prices in quotes if any(prices)]


def check_declared(readings: Sequence[TableReading]) -> None:
    """Raises PageError if a new issue has a column or a table that its layout would misread."""
    known = KnownPrices()
    for reading in readings:
        table, across = reading.layout.table, reading.layout.table.across
        if across and across.field in ("market", "product") and not across.columns:
            for path in _price_paths(reading):
                if header_words.names_other_figures(path.name):
                    problem = f'has a column "{path.name}" that would be read as prices'
                    raise PageError(problem, detail="add it to table.across.roles")
        if table.matching and len(readings) > 1:
            try:
                known.add(reading)
            except UsageError:
                raise PageError("has tables with other prices for the same products") from None


def check_paths(reading: TableReading) -> None:
    """Raises UsageError if a part of the headers of a cross-tabulation was not understood."""
    paths = _price_paths(reading)
    _check_repeated_paths(reading, paths)
    if weekday := next(filter(bare_weekday, set(reading.fields.get("date", ()))), None):
        raise UsageError(
            f'The header "{weekday}" needs a title with the first and the last date of its week. '
            f"Add one, or read one column with {column_option('avg')} and {option('date')}."
        )
    has_years = any(is_year(p.date) or any(f.has_year for f in find_dates(p.date)) for p in paths)
    if reading.quotes and not has_years and "date" not in reading.layout.columns:
        _check_years(reading)


def _price_paths(reading: TableReading) -> list[ColumnPath]:
    paths = reading.cross_tab.paths if reading.cross_tab else ()
    return [path for path in paths if path.role in PRICE_ROLES]


def _check_years(reading: TableReading) -> None:
    """Columns run in one direction, unless some of them were given the wrong year."""
    dated = zip(reading.quotes, reading.fields["date"], strict=False)
    by_column = {quote.path.index: text for quote, text in dated if quote.path.date}
    texts = dict.fromkeys(by_column[index] for index in sorted(by_column))
    days = [*filter(None, map(parse_date, texts))]
    steps = [(second - first).days for first, second in pairwise(days)]
    if len(days) > 2 and sum(step < 0 for step in steps) == 1 and min(steps) < -_ALMOST_A_YEAR:
        raise UsageError(
            f"The year of the columns is unclear. Give the last one's date with {option('date')}."
        )


def _check_repeated_paths(reading: TableReading, paths: Sequence[ColumnPath]) -> None:
    texts = reading.columns.texts
    distinct = {(p.role, p.name, p.date, p.spec, p.unit, tuple(texts[p.index])): p for p in paths}
    counts = Counter(key[:-1] for key in distinct if any(key[-1]))
    for key, path in distinct.items():
        if counts[key[:-1]] > 1:
            raise UsageError(
                f'The header "{reading.columns.name(path.index)}" seems to mean the same as '
                "another, but their prices differ. Choose one with "
                f"{column_option('avg', path.index + 1)}, or write a layout for {option('layout')}."
            )
