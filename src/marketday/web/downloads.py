"""A page's table as a file: its title and notes, then every row, in the page's language."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final
from urllib.parse import quote

import polars as pl
from fastapi import Response

from marketday import export
from marketday.read.series import unit_label
from marketday.web import i18n
from marketday.web.i18n import Translator

MEDIA_TYPES: Final[Mapping[Any, str]] = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "html": "text/html; charset=utf-8",
}
_PERCENTAGES = ("change", "year_change", "premium")
_TERMS = ("trade", "level", "method", "missing")
"""The columns whose values have a translation."""
_OPTIONAL = (
    *("translated_name", "region", "spec", "category", "origin"),
    *("since_source", "missing", "remark", "missing_items", "filled_items", "filled_from"),
)
"""The columns that are left out if they are empty."""
SERIES_COLUMNS: Final = ("product", "translated_name", "spec", "market", "region", "unit", "source")

Columns = Sequence[str | tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Download:
    title: str
    rows: pl.DataFrame
    columns: Columns
    """Each is a column whose name is also the key of its header's text, or a column and header."""
    notes: Sequence[str] = ()

    def table(self, tr: Translator, translated_name: Callable[[str], str]) -> pl.DataFrame:
        rows = self.rows
        if "product" in rows.columns:
            names = [translated_name(product) or None for product in rows["product"]]
            rows = rows.with_columns(translated_name=pl.Series(names, dtype=pl.String))
        if "spec" in rows.columns:
            specs = [tr.spec(spec) or None for spec in rows["spec"]]
            rows = rows.with_columns(spec=pl.Series(specs, dtype=pl.String))
        if "unit" in rows.columns:
            units = [unit_label(*row) for row in rows.select("currency", "unit").rows()]
            rows = rows.with_columns(unit=pl.Series(units, dtype=pl.String))
        named = ((c, tr(c)) if isinstance(c, str) else c for c in self.columns)
        return pl.DataFrame(
            _as_shown(rows[name], header, tr)
            for name, header in named
            if name not in _OPTIONAL or rows[name].count()
        )


def page_file(
    table: pl.DataFrame, format: Any, heading: Sequence[str], plain_name: str
) -> Response:
    """The first line of `heading` is the title, which also names the file."""
    export.write([table], table.schema, format, content := io.BytesIO(), heading=heading)
    return attachment(content.getvalue(), format, plain_name, heading[0])


def attachment(content: bytes, format: str, plain_name: str, title: str) -> Response:
    """`plain_name` is for clients that take only ASCII."""
    name = "-".join(re.findall(r"\w+", title))[:80]
    names = f"filename=\"{plain_name}.{format}\"; filename*=UTF-8''{quote(name)}.{format}"
    headers = {"Content-Disposition": f"attachment; {names}"}
    return Response(content, headers=headers, media_type=MEDIA_TYPES[format])


def _as_shown(column: pl.Series, header: str, tr: Translator) -> pl.Series:
    kind = column.name.partition(":")[0]  # a table of markets has "change:0", "change:1" and so on
    if kind in _PERCENTAGES:
        return pl.Series(f"{header} (%)", map(i18n.percentage, column), pl.Float64)
    if kind in _TERMS:
        return pl.Series(header, [value and tr.term(kind, value) for value in column], pl.String)
    return (column.round(4) if column.dtype.is_float() else column).alias(header)
