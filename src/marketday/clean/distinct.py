"""Runs a Python parser over columns, once for each distinct value."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from marketday.clean.text import tidy

# Up to this many rows, a Python loop is faster than starting two Polars queries.
_MAX_ROWS_IN_PYTHON = 1000

CellParser = Callable[..., tuple[Any, ...]]
_Texts = tuple[str | None, ...]


def read_distinct(
    cells: pl.DataFrame, read: CellParser, schema: Mapping[str, pl.DataType]
) -> tuple[list[pl.Series], pl.Series]:
    """The columns that `read` returns for each row's tidied texts, and a column of its errors."""
    distinct, positions = _distinct(cells)
    results = []
    for texts in distinct:
        try:
            results.append((*read(*(tidy(text or "") for text in texts)), None))
        except ValueError as error:
            results.append((*[None] * len(schema), str(error)))
    *values, errors = (
        _series(name, [result[n] for result in results], dtype).gather(positions)
        for n, (name, dtype) in enumerate({**schema, "fault": pl.String()}.items())
    )
    return values, errors


def _series(name: str, values: list[Any], dtype: pl.DataType) -> pl.Series:
    """Decimals are passed as text. For the objects, Polars would take the time to import NumPy."""
    if not dtype.is_decimal():
        return pl.Series(name, values, dtype)
    texts = [None if value is None else f"{value:f}" for value in values]
    return pl.Series(name, texts, pl.String).cast(dtype)


def _distinct(cells: pl.DataFrame) -> tuple[list[_Texts], pl.Series]:
    """The distinct rows, and each row's index among them."""
    if cells.height <= _MAX_ROWS_IN_PYTHON:
        places: dict[_Texts, int] = {}
        positions = [places.setdefault(row, len(places)) for row in cells.rows()]
        return list(places), pl.Series(positions, dtype=pl.UInt32)
    filled = [column.name for column in cells if column.null_count() < cells.height]
    if not filled:
        return [cells.row(0)], pl.zeros(cells.height, pl.UInt32, eager=True)
    if cells.width == 1:
        texts = cells.to_series().fill_null("")
        choices = texts.unique()
        return [(text,) for text in choices], texts.cast(pl.Enum(choices)).to_physical()
    distinct = cells.unique(filled)
    numbered = distinct.select(filled).with_row_index()
    joined = cells.select(filled).join(numbered, filled, nulls_equal=True, maintain_order="left")
    return distinct.rows(), joined["index"]
