"""Prints the result of an analysis as a table."""

import polars as pl

from marketday.analysis.columns import PERCENT_COLUMNS, heading, translate_values
from marketday.cli.console import print_stdout, print_table

_PUNCTUATION = {"en": (": ", "; "), "zh": ("：", "；")}


def print_result(analysis: str, rows: pl.DataFrame, language: str) -> None:
    """A column that has the same value in every row is printed once, above the table."""
    hidden = {"source", "since_source"}
    if "trade" in rows.columns[2:]:  # the spec already says "retail"; a comparison groups by it
        hidden.add("trade")
    rows = translate_values(rows, language)
    rows = rows.select(c for c in rows if _has_values(c) and c.name not in hidden)
    labels = {name: heading(analysis, name, language).replace("_", " ") for name in rows.columns}
    same = [c.name for c in rows if len(rows) > 1 and c.n_unique() == 1 and _can_be_in_heading(c)]
    if same:
        colon, semicolon = _PUNCTUATION[language]
        parts = (f"{labels[name]}{colon}{_format_value(name, rows[name][0])}" for name in same)
        print_stdout(semicolon.join(parts) + "\n")
    rows = rows.drop(same)
    cells = ([_format_value(*cell) for cell in row.items()] for row in rows.iter_rows(named=True))
    numbers = [labels[column.name] for column in rows if column.dtype.is_numeric()]
    print_table([labels[name] for name in rows.columns], cells, numbers)


def _has_values(column: pl.Series) -> bool:
    return bool(column.list.len().sum() if column.dtype == pl.List else column.count())


def _can_be_in_heading(column: pl.Series) -> bool:
    is_figure = column.dtype.is_float() and not column.name.endswith("_error")
    return not is_figure and column.dtype != pl.List


def _format_value(name: str, value: object) -> object:
    if not isinstance(value, float):
        return value
    if name in PERCENT_COLUMNS:
        return f"{value:.1%}" if name.endswith("_error") else f"{value:+z.1%}"
    return f"{value:,.4f}" if 0 < abs(value) < 0.1 and name != "score" else f"{value:,.2f}"
