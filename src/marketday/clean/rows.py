"""Turns cells into rows. Python parses each distinct text once, and Polars does the rest."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from marketday.clean import fields
from marketday.clean.distinct import CellParser, read_distinct
from marketday.clean.extra import stored_extra
from marketday.clean.numbers import Mark
from marketday.clean.vocabulary import Vocabulary
from marketday.fields import FIELDS
from marketday.schema import PRICE, REJECTED, ROW

_LOW, _AVG, _HIGH = pl.col("low"), pl.col("avg"), pl.col("high")

_FLAG_RULES = {
    "no_price": _LOW.is_null() & _AVG.is_null() & _HIGH.is_null(),
    "low_above_high": _LOW > _HIGH,
    "avg_outside_range": pl.when(_LOW > _HIGH)
    .then((_AVG < _HIGH) | (_AVG > _LOW))
    .otherwise((_AVG < _LOW) | (_AVG > _HIGH)),
    "unknown_unit": ~pl.col("known_unit"),
    "rounded": pl.any_horizontal("low_rounded", "avg_rounded", "high_rounded"),
}

# Picking one of the few possible lists is much faster than building a list for each row.
_FLAG_LISTS = pl.Series(
    [
        [flag for bit, flag in enumerate(_FLAG_RULES) if n >> bit & 1]
        for n in range(1 << len(_FLAG_RULES))
    ],
    dtype=ROW["flags"],
)
_BITS = (rule.cast(pl.UInt32) * (1 << bit) for bit, rule in enumerate(_FLAG_RULES.values()))

FLAGS = pl.lit(_FLAG_LISTS).gather(pl.sum_horizontal(_BITS))
"""The flags of each row, from its prices and from notes made while parsing them."""

_TEXT = pl.String()
_PRICES = ("low", "avg", "high")
_UNIT_AND_CURRENCY = {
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
    read, errors = _read(cells, date_format, decimal, vocabulary)
    rejected = REJECTED.to_frame()
    if errors := [error for error in errors if error.null_count() < len(error)]:
        joined = pl.concat_str(errors, separator="; ", ignore_nulls=True)
        reasons = pl.select(joined.replace("", None)).to_series()
        read, rejected = read.filter(reasons.is_null()), _rejected_rows(cells, reasons, source)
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
    """The typed values of each row, and a column of rejection reasons for each check."""
    columns = {name: cells[name] for name in ("extra", "page")}
    errors: list[pl.Series] = []

    def add(texts: list[pl.Series], read: CellParser, schema: Mapping[str, pl.DataType]) -> None:
        values, error = read_distinct(pl.DataFrame(texts), read, schema)
        columns.update((column.name, column) for column in values)
        errors.append(error)

    for name in ("market", "region", "category", "spec", "origin"):
        add([cells[name]], lambda text: (text or None,), {name: _TEXT})
    add([cells["date"]], partial(fields.read_date, format=date_format), {"date": pl.Date()})
    add([cells["product"]], partial(fields.read_product, vocabulary=vocabulary), _PRODUCT)
    for name in _PRICES:
        amounts, others = _plain_amounts(cells[name], decimal)
        add([others], partial(fields.read_price, field=name, decimal=decimal), _price_schema(name))
        columns[name] = columns[name].zip_with(amounts.is_null(), amounts)
    add([cells["volume"]], partial(fields.read_volume, decimal=decimal), {"volume": PRICE})
    in_prices = [columns[f"{name}_{term}"] for name in _PRICES for term in ("unit", "currency")]
    stated = [cells["unit"], cells["currency"], *in_prices]
    add(stated, partial(fields.read_unit_and_currency, vocabulary=vocabulary), _UNIT_AND_CURRENCY)
    read = pl.DataFrame(columns)
    return read, [
        cells["rejection"].replace("", None),
        *errors,
        *_range_conflicts(read, cells["avg"]),
    ]


def _plain_amounts(texts: pl.Series, decimal: Mark) -> tuple[pl.Series, pl.Series]:
    """Parses plain numbers in Polars, which covers most prices. Also returns the other texts."""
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


def _range_conflicts(read: pl.DataFrame, avg: pl.Series) -> list[pl.Series]:
    """A range in `avg` fills `low` and `high`, so it is an error if the row already has either."""
    if read["avg_start"].null_count() == read["avg_end"].null_count() == read.height:
        return []
    is_range = pl.coalesce("avg_start", "avg_end").is_not_null()
    is_taken = pl.coalesce("low", "high").is_not_null()
    reason = pl.format('avg "{}" is a range, but the row has its own low or high', avg)
    return read.select(pl.when(is_range & is_taken).then(reason)).get_columns()


def _rejected_rows(cells: pl.DataFrame, reasons: pl.Series, source: str) -> pl.DataFrame:
    unreadable = cells.with_columns(reason=reasons).filter(reasons.is_not_null())
    rows = [
        (source, row["day"], row["reason"], _as_json(row), row["page"])
        for row in unreadable.iter_rows(named=True)
    ]
    return pl.DataFrame(rows, REJECTED, orient="row")


def _as_json(row: Mapping[str, Any]) -> str:
    cells = {field: row[field] for field in FIELDS if row[field]}
    if row["extra"] or row["rejection"]:
        cells["extra"] = stored_extra(row["extra"], row["rejection"])
    return json.dumps(cells, ensure_ascii=False)
