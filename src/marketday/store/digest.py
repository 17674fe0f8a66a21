"""A day's checksum. It covers the day's rows in any order, but not the pages that they came from.

Manifests store these digests, so the digest of the same rows must never change.
"""

import hashlib
from collections.abc import Iterable

import polars as pl

from marketday.schema import ROW
from marketday.store.migrations import ADDED_COLUMNS, ORIGINAL_COLUMNS

_HASHED_COLUMNS = (
    *(name for name in ORIGINAL_COLUMNS if name not in ("source", "date", "flags", "page")),
    "flags",
)


def lines_by(rows: pl.DataFrame, *keys: str) -> dict[tuple[object, ...], tuple[int, str]]:
    """For each group of rows, their number and their text: one line for each row, sorted."""
    original = [_column_text(name).fill_null("") for name in _HASHED_COLUMNS]
    # An added column is omitted where it is null, so rows from older formats keep their digest.
    added = [f"{name}=" + _column_text(name) for name in ADDED_COLUMNS]
    line = pl.concat_str([*original, *added], separator="\x1f", ignore_nulls=True)
    groups = rows.select(*keys, line=line).group_by(keys)
    joined = groups.agg(pl.len(), pl.col("line").sort().str.join("\n"))
    return {tuple(key): (count, text) for *key, count, text in joined.rows()}


def day_digest(lines: str, rejected_cells: Iterable[str]) -> str:
    return hashlib.sha256("\n".join([lines, *sorted(rejected_cells)]).encode()).hexdigest()[:32]


def _column_text(name: str) -> pl.Expr:
    if isinstance(ROW[name], pl.List):
        return pl.col(name).cast(pl.List(pl.String)).list.join(",")
    return pl.col(name).cast(pl.String)
