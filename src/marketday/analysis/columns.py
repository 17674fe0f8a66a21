"""The columns of a result as a reader sees them: their headings and fixed values, by language."""

import tomllib
from pathlib import Path
from typing import Final

import polars as pl

from marketday.clean import Vocabulary
from marketday.read.specs import translate_spec

PERCENT_COLUMNS: Final = ("change", "year_change", "premium", "model_error", "last_price_error")
"""These hold fractions, which tables and workbooks show as percentages."""

_CHINESE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def heading(analysis: str, column: str, language: str) -> str:
    """The column's own name, unless it has a translation."""
    headings: dict[str, str] = _CHINESE["headings"] | _CHINESE["analyses"][analysis]
    return headings.get(column, column) if language == "zh" else column


def translate_values(rows: pl.DataFrame, language: str) -> pl.DataFrame:
    """Translate levels, trades and the like. The names that sources give stay as they are."""
    if language != "zh":
        return rows
    return rows.with_columns(
        column.replace(terms)
        for column in rows.select(pl.col(pl.String))
        if (terms := _chinese_terms(column))
    )


def _chinese_terms(column: pl.Series) -> dict[str, str]:
    match column.name:
        case "spec":  # a retail series says so in its spec
            return {spec: translate_spec(spec, "zh") for spec in set(column.drop_nulls())}
        case "commodity":
            built_in = Vocabulary.load()
            known = set(column).intersection(built_in.commodities)
            return {name: built_in.names(name).chinese or name for name in known}
    return dict(_CHINESE["values"].get(column.name, {}))
