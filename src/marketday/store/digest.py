"""What makes two readings of a day the same: their rows in any order, from whatever page."""

import hashlib
from collections.abc import Iterable

import polars as pl

from marketday.schema import ROW

_NOT_TEXT_OF_A_ROW = ("source", "date", "flags", "page")


def lines_by(rows: pl.DataFrame, *keys: str) -> dict[tuple[object, ...], tuple[int, str]]:
    """For each group, its number of rows and one text of them all."""
    texts = [pl.col(name).cast(pl.String) for name in ROW if name not in _NOT_TEXT_OF_A_ROW]
    texts.append(pl.col("flags").list.join(","))
    line = pl.concat_str([text.fill_null("") for text in texts], separator="\x1f")
    groups = rows.select(*keys, line=line).group_by(keys)
    joined = groups.agg(pl.len(), pl.col("line").sort().str.join("\n"))
    return {tuple(key): (count, text) for *key, count, text in joined.rows()}


def day_digest(lines: str, rejected_cells: Iterable[str]) -> str:
    return hashlib.sha256("\n".join([lines, *sorted(rejected_cells)]).encode()).hexdigest()[:32]
