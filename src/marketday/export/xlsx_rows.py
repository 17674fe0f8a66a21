"""The XML of a worksheet's rows, made a whole column at a time.

Text is always an inline string, so it never becomes a formula, a link or a number. So is a value
that Excel would distort.
"""

import re
from collections.abc import Sequence
from datetime import date
from enum import IntEnum
from html import escape
from typing import Final

import polars as pl

from marketday.errors import MarketdayError
from marketday.export.value_text import as_lines, as_text
from marketday.spreadsheet import column_letters

# Excel's limits.
CELL_CHARACTERS: Final = 32_767
DIGITS: Final = 15
FIRST_DAY: Final = date(1900, 1, 1)

ADVICE: Final = "Use the format csv, jsonl or parquet instead."

_DAYS_TO_1970: Final = 25_569
_FIRST_MARCH: Final = date(1900, 3, 1)
"""Excel has a day before it, 29 February 1900, that never was."""
_NANOSECONDS_A_DAY: Final = 86_400 * 10**9

_NOT_IN_XML: Final = "\x00-\x08\x0b-\x1f\ufffe\uffff"
# Such a character is written as _xHHHH_. So is an underscore that a reader could take for the
# start of an escape. LibreOffice also reads escapes of fewer than four digits.
_ESCAPED: Final = re.compile(f"[{_NOT_IN_XML}]|_(?=x[0-9a-fA-F]{{1,4}}[_{_NOT_IN_XML}])")
_NOT_PLAIN: Final = rf"[&<>{_NOT_IN_XML}]|_x|^\s|\s$"


class Style(IntEnum):
    """Positions in `STYLES`."""

    PLAIN = 0
    BOLD = 1
    DATE = 2
    DATETIME = 3
    PERCENT = 4


STYLES: Final = (
    '<numFmts count="3"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>'
    '<numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/>'
    '<numFmt numFmtId="166" formatCode="0.0%"/></numFmts>'
    '<fonts count="2"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="5"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>'
    '<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    '<xf numFmtId="165" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    '<xf numFmtId="166" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
)


def rows_xml(frame: pl.DataFrame, styles: Sequence[Style], first_row: int, sheet: str) -> bytes:
    """`styles` has one for each column, and rows count from 1. Null and empty text get no cell."""
    row = pl.col("row")
    columns = [pl.int_range(first_row, first_row + len(frame), eager=True).alias("row")]
    cells = []
    for position, (column, style) in enumerate(zip(frame, styles, strict=True)):
        if column.null_count() == len(column):
            continue
        number, text = _number_and_text(column)
        if text is not None:
            _refuse_long_text(text, column.name, first_row, sheet)
        start = f'<c r="{column_letters(position)}'
        if number is not None:
            attributes = ' t="b"' if column.dtype == pl.Boolean else _style_attribute(style)
            columns.append(number.alias(name := f"number {position}"))
            cells.append(_joined(start, row, f'"{attributes}><v>', pl.col(name), "</v></c>"))
        if text is not None:
            attributes = _style_attribute(style) if number is None else ""
            columns.append(_text_elements(text).alias(name := f"text {position}"))
            middle = f'"{attributes} t="inlineStr"><is><t'
            cells.append(_joined(start, row, middle, pl.col(name), "</t></is></c>"))
    line = pl.concat_str(
        pl.lit('<row r="'), row, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True
    )
    parts = pl.DataFrame(columns).with_columns(row.cast(pl.String))
    return as_lines(parts.select(line), quote_style="never")


def style_of(dtype: pl.DataType, is_percent: bool) -> Style:
    if dtype == pl.Date:
        return Style.DATE
    if _is_local_time(dtype):
        return Style.DATETIME
    return Style.PERCENT if is_percent and dtype.is_float() else Style.PLAIN


def _number_and_text(column: pl.Series) -> tuple[pl.Series | None, pl.Series | None]:
    """Each value is in one of the two. The type of the column may rule one out."""
    frame, value, dtype = column.to_frame("value"), pl.col("value"), column.dtype
    if dtype == pl.Boolean:
        return column.cast(pl.UInt8), None
    if dtype.is_float():
        number, fits = value.cast(pl.Float64), value.is_finite()
        text = value.cast(pl.String).str.to_lowercase()
    elif dtype.is_numeric():
        number, text = as_text(value, dtype), value.cast(pl.String)
        digits = text.str.replace(".", "", literal=True).str.strip_chars("-0")
        fits = digits.str.len_bytes() <= DIGITS
    elif dtype == pl.Date or _is_local_time(dtype):
        day = value.cast(pl.Date)
        number = day.to_physical() + _DAYS_TO_1970 - (day < _FIRST_MARCH).cast(pl.Int32)
        fits, text = day.is_between(FIRST_DAY, date.max), value.cast(pl.String)
        if dtype != pl.Date:
            number += value.dt.time().to_physical() / _NANOSECONDS_A_DAY
            text = value.dt.to_string("%Y-%m-%d %H:%M:%S%.6f").str.strip_suffix(".000000")
    else:
        return None, frame.select(as_text(value, dtype).replace("", None)).to_series()
    if frame.select(fits.all()).item():
        return frame.select(number).to_series(), None
    both = frame.select(number=pl.when(fits).then(number), text=pl.when(~fits).then(text))
    return both["number"], both["text"]


def _is_local_time(dtype: pl.DataType) -> bool:
    """A cell cannot store a time zone."""
    return isinstance(dtype, pl.Datetime) and dtype.time_zone is None


def _refuse_long_text(texts: pl.Series, name: str, first_row: int, sheet: str) -> None:
    for index in (texts.str.len_bytes() > CELL_CHARACTERS).arg_true():
        length = len(texts[index].encode("utf-16-le")) // 2
        if length > CELL_CHARACTERS:
            raise MarketdayError(
                f'"{name[:80]}" in row {first_row + index:,} of {sheet} has {length:,} '
                f"characters, and a cell holds at most {CELL_CHARACTERS:,}. {ADVICE}"
            )


def _text_elements(texts: pl.Series) -> pl.Series:
    """What goes between "<t" and "</t>"."""
    special = texts.filter(texts.str.contains(_NOT_PLAIN)).unique()
    if special.is_empty():
        return ">" + texts
    escaped = [f' xml:space="preserve">{_escape(text)}' for text in special]
    return texts.replace_strict(special, escaped, default=">" + texts)


def _escape(text: str) -> str:
    return escape(_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text), quote=False)


def _style_attribute(style: Style) -> str:
    return f' s="{style.value}"' if style else ""


def _joined(*parts: str | pl.Expr) -> pl.Expr:
    """Null if any part is."""
    return pl.concat_str(pl.lit(part) if isinstance(part, str) else part for part in parts)
