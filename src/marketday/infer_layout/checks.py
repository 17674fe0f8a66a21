"""Signs that a table was read in the wrong way."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from marketday.clean import Vocabulary, clean
from marketday.errors import UsageError
from marketday.extract.column_paths import PRICE_ROLES
from marketday.extract.tables import TableReading
from marketday.infer_layout.hints import column_option
from marketday.infer_layout.map_columns import PRICES
from marketday.option_names import option
from marketday.schema import CELLS

_OUT_OF_ORDER = ("low_above_high", "avg_outside_range")
_MAX_REJECTED_SHARE = 0.25
_FEW = 3


class Checked(NamedTuple):
    rejected: list[int]
    """The quotes that cleaning rejects."""
    problem: str
    """Continues "The table …", if so many quotes are wrong that the reading is in doubt."""


def check_reading(reading: TableReading, vocabulary: Vocabulary) -> Checked:
    if not reading.count:
        return Checked([], "")
    texts = {name: cells for name, cells in reading.fields.items() if name != "extra"}
    cells = pl.DataFrame(texts, dict.fromkeys(texts, pl.String))
    cells = cells.with_columns(page=pl.int_range(pl.len()).cast(pl.String))
    rows, rejected = clean(
        cells.match_to_schema(CELLS, missing_columns="insert"),
        source="",
        date_format=reading.layout.table.date_format,
        decimal=reading.layout.table.decimal,
        vocabulary=vocabulary,
    )
    found, problem = [*map(int, rejected["page"])], ""
    prices = [texts[name] for name in PRICES if name in texts]
    lost = sum(any(char.isdecimal() for cells in prices for char in cells[n]) for n in found)
    flags = rows.select(
        pl.col("flags").list.contains(flag).sum().alias(flag) for flag in _OUT_OF_ORDER
    )
    flag, count = max(flags.row(0, named=True).items(), key=lambda pair: pair[1])
    priced = len(rows) - int(rows["flags"].list.contains("no_price").sum())
    if lost > max(_FEW, _MAX_REJECTED_SHARE * (priced + lost)):
        problem = f"has {lost:,} rows with prices that are rejected: {rejected['reason'][0]}."
    elif count > max(_FEW, priced / 2):
        problem = f"has the flag {flag} in most rows, so its columns may be swapped."
    return Checked(found, problem)


def check_paths(reading: TableReading) -> None:
    """Two columns with the same path mean that a part of their headers was not understood."""
    paths = (
        [p for p in reading.cross_tab.paths if p.role in PRICE_ROLES] if reading.cross_tab else []
    )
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
