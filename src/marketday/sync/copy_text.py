"""The row's types in PostgreSQL, and rows in the text format of its COPY."""

import logging
from typing import Final

import polars as pl

from marketday.days import summarize_days
from marketday.export.delimited import TSV_ESCAPES
from marketday.export.value_text import as_lines
from marketday.export.writers import JSON_COLUMNS
from marketday.schema import PRICE, ROW

log = logging.getLogger(__name__)

_TYPES = {
    pl.String(): "text",
    pl.Date(): "date",
    PRICE: f"numeric({PRICE.precision},{PRICE.scale})",
    pl.List(pl.String()): "text[]",
}
COLUMNS: Final = {name: "jsonb" if name in JSON_COLUMNS else _TYPES[t] for name, t in ROW.items()}
"""Each column's type, as PostgreSQL's `format_type` writes it."""

# PostgreSQL cannot store NUL, in text or in JSON. An escaped backslash is listed so that it is
# skipped: it does not start an escape.
_NUL = {"text": {"\x00": "\ufffd"}, "jsonb": {"\\\\": "\\\\", r"\u0000": r"\ufffd"}}


def copy_text(rows: pl.DataFrame) -> bytes:
    """Rows of one source."""
    cells = _without_nul(rows).select(_cell(name, type) for name, type in COLUMNS.items())
    return as_lines(cells, separator="\t", quote_style="never", null_value=r"\N")


def _without_nul(rows: pl.DataFrame) -> pl.DataFrame:
    texts = {name: _NUL[type] for name, type in COLUMNS.items() if type in _NUL}
    found = (pl.col(name).str.contains(r"\x00|\\u0000").any() for name in texts)
    if not rows.select(pl.any_horizontal(found)).item():  # far quicker than replacing
        return rows
    replaced = rows.with_columns(pl.col(name).str.replace_many(texts[name]) for name in texts)
    differs = pl.any_horizontal(pl.col(name).ne_missing(replaced[name]) for name in texts)
    if len(affected := rows.filter(differs)):
        log.warning(
            "%s: PostgreSQL cannot store NUL, so U+FFFD replaces it in %d row(s) of %s.",
            affected["source"][0],
            len(affected),
            summarize_days(set(affected["date"])),
        )
    return replaced


def _cell(name: str, type: str) -> pl.Expr:
    value = pl.col(name)
    match type:
        case "text[]":
            item = '"' + pl.element().str.replace_many({"\\": "\\\\", '"': '\\"'}) + '"'
            value = "{" + value.list.eval(item.fill_null("NULL")).list.join(",") + "}"
        case "jsonb":
            value = value.replace("", None)
        case _ if type != "text":
            return value
    return value.str.replace_many(TSV_ESCAPES).alias(name)
