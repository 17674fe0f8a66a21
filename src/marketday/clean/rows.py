"""Cells to rows. Python reads each distinct text once, and Polars does the rest."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from marketday.clean import fields
from marketday.clean.distinct import Reader, read_distinct
from marketday.clean.numbers import Mark
from marketday.clean.vocabulary import Vocabulary
from marketday.schema import FIELDS, PRICE, REJECTED, ROW

_LOW, _AVG, _HIGH = pl.col("low"), pl.col("avg"), pl.col("high")

_RULES = {
    "no_price": _LOW.is_null() & _AVG.is_null() & _HIGH.is_null(),
    "low_above_high": _LOW > _HIGH,
    "avg_outside_range": pl.when(_LOW > _HIGH)
    .then((_AVG < _HIGH) | (_AVG > _LOW))
    .otherwise((_AVG < _LOW) | (_AVG > _HIGH)),
    "unknown_unit": ~pl.col("known_unit"),
    "rounded": pl.any_horizontal("low_rounded", "avg_rounded", "high_rounded"),
}

# Picking one of the few possible lists is much faster than building a list for each row.
_LISTS = pl.Series(
    [[flag for bit, flag in enumerate(_RULES) if n >> bit & 1] for n in range(1 << len(_RULES))],
    dtype=ROW["flags"],
)
_BITS = (rule.cast(pl.UInt32) * (1 << bit) for bit, rule in enumerate(_RULES.values()))

FLAGS = pl.lit(_LISTS).gather(pl.sum_horizontal(_BITS))
"""The list of each row's flags, from its prices and what was noted in reading them."""


MISFIT = "_misfit"
"""The key in `extra` that says why a row does not fit its table's header."""

_TEXT = pl.String()
_PRICES = ("low", "avg", "high")
_TERMS = {
    "unit": _TEXT,
    "currency": _TEXT,
    "kilograms": pl.Decimal(38, 12),
    "known_unit": pl.Boolean(),
}
_PRODUCT = {"product": _TEXT, "commodity": _TEXT}

_PER_KG = pl.coalesce(
    pl.col("avg") / pl.col("kilograms"),
    (pl.col("low") + pl.col("high")) / (pl.col("kilograms") * 2),
).cast(PRICE, strict=False)
_PRICE_PER_KG = pl.when(_PER_KG > 0).then(_PER_KG)


class Cleaned(NamedTuple):
    rows: pl.DataFrame
    rejected: pl.DataFrame


def clean(
    cells: pl.DataFrame,
    *,
    source: str,
    date_format: str | None,
    decimal: Mark,
    vocabulary: Vocabulary,
) -> Cleaned:
    """Turns each row of `cells` into a row or a rejected row, in the same order."""
    read, faults = _read(cells, date_format, decimal, vocabulary)
    rejected = REJECTED.to_frame()
    if faults := [fault for fault in faults if fault.null_count() < len(fault)]:
        joined = pl.concat_str(faults, separator="; ", ignore_nulls=True)
        reasons = pl.select(joined.replace("", None)).to_series()
        read, rejected = read.filter(reasons.is_null()), _rejected(cells, reasons, source)
    rows = (
        read.lazy()
        .with_columns(low=pl.coalesce("low", "avg_start"), high=pl.coalesce("high", "avg_end"))
        .with_columns(source=pl.lit(source), price_per_kg=_PRICE_PER_KG, flags=FLAGS)
        .select(ROW.names())
        .collect()
    )
    return Cleaned(rows, rejected)


def _read(
    cells: pl.DataFrame, date_format: str | None, decimal: Mark, vocabulary: Vocabulary
) -> tuple[pl.DataFrame, list[pl.Series]]:
    """The typed values of each row, and a column of reasons for each thing that can be wrong."""
    columns = {name: cells[name] for name in ("extra", "page")}
    faults: list[pl.Series] = []

    def add(texts: list[pl.Series], read: Reader, schema: Mapping[str, pl.DataType]) -> None:
        values, fault = read_distinct(pl.DataFrame(texts), read, schema)
        columns.update((column.name, column) for column in values)
        faults.append(fault)

    for name in ("market", "category", "spec", "origin"):
        add([cells[name]], lambda text: (text or None,), {name: _TEXT})
    add([cells["date"]], partial(fields.day, format=date_format), {"date": pl.Date()})
    add([cells["product"]], partial(fields.product, vocabulary=vocabulary), _PRODUCT)
    for name in _PRICES:
        amounts, others = _plain_amounts(cells[name], decimal)
        add([others], partial(fields.price, field=name, decimal=decimal), _price_schema(name))
        columns[name] = columns[name].zip_with(amounts.is_null(), amounts)
    add([cells["volume"]], partial(fields.volume, decimal=decimal), {"volume": PRICE})
    in_prices = [columns[f"{name}_{term}"] for name in _PRICES for term in ("unit", "currency")]
    stated = [cells["unit"], cells["currency"], *in_prices]
    add(stated, partial(fields.terms, vocabulary=vocabulary), _TERMS)
    read = pl.DataFrame(columns)
    return read, [_misfits(cells["extra"]), *faults, *_two_ranges(read, cells["avg"])]


def _plain_amounts(texts: pl.Series, decimal: Mark) -> tuple[pl.Series, pl.Series]:
    """Nearly every price is a bare number, which Polars can read. Also returns the other texts."""
    text = pl.col(texts.name)
    is_plain = text.str.contains(rf"^[0-9]{{1,13}}(?:[{decimal}][0-9]{{1,4}})?$")
    amount = pl.when(is_plain).then(text.str.replace(",", ".", literal=True)).cast(PRICE)
    split = texts.to_frame().select(
        pl.when(amount > 0).then(amount).alias("amount"), pl.when(~is_plain).then(text)
    )
    return split["amount"], split[texts.name]


def _price_schema(name: str) -> dict[str, pl.DataType]:
    amounts = dict.fromkeys((name, f"{name}_start", f"{name}_end"), PRICE)
    terms = dict.fromkeys((f"{name}_unit", f"{name}_currency"), _TEXT)
    return {**amounts, **terms, f"{name}_rounded": pl.Boolean()}


def _misfits(extra: pl.Series) -> pl.Series:
    """Cells that may have slid into the wrong columns are not to be trusted, even if they read."""
    return extra.str.extract(f'"{MISFIT}": "([^"]*)"').alias("misfit")


def _two_ranges(read: pl.DataFrame, avg: pl.Series) -> list[pl.Series]:
    """A range in `avg` has nowhere to go if the row has a low or a high."""
    if read["avg_start"].null_count() == read["avg_end"].null_count() == read.height:
        return []
    is_range = pl.coalesce("avg_start", "avg_end").is_not_null()
    is_taken = pl.coalesce("low", "high").is_not_null()
    reason = pl.format('avg "{}" is a range, but the row has its own low or high', avg)
    return read.select(pl.when(is_range & is_taken).then(reason)).get_columns()


def _rejected(cells: pl.DataFrame, reasons: pl.Series, source: str) -> pl.DataFrame:
    unreadable = cells.with_columns(reason=reasons).filter(reasons.is_not_null())
    rows = [
        (source, row["day"], row["reason"], _as_json(row), row["page"])
        for row in unreadable.iter_rows(named=True)
    ]
    return pl.DataFrame(rows, REJECTED, orient="row")


def _as_json(row: Mapping[str, Any]) -> str:
    cells = {field: row[field] for field in FIELDS if row[field]}
    if row["extra"]:
        cells["extra"] = json.loads(row["extra"])
    return json.dumps(cells, ensure_ascii=False)
