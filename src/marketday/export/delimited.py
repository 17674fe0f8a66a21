"""CSV for spreadsheets, and TSV for scripts and Hadoop tools."""

import codecs
from collections.abc import Iterable, Sequence
from typing import BinaryIO, Final

import polars as pl

from marketday.export.value_text import as_lines, as_text

# A spreadsheet may drop leading spaces and quotation marks before it looks for a formula.
FORMULA: Final = r'^([\t\r\n]|[\s"]*[-=+@－＝＋＠])'
TSV_ESCAPES: Final = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}


def write_csv(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    out: BinaryIO,
    heading: Sequence[str] = (),
    *,
    for_spreadsheets: bool,
) -> None:
    if for_spreadsheets:
        # Without the BOM, Excel reads the file in the system's code page and garbles Chinese.
        out.write(codecs.BOM_UTF8)
    if heading:
        out.write(_csv_lines(pl.DataFrame({"line": heading}), for_spreadsheets) + b"\r\n")
    out.write(_csv_lines(_header(schema), for_spreadsheets))
    for frame in frames:
        out.write(_csv_lines(frame, for_spreadsheets))


def write_tsv(
    frames: Iterable[pl.DataFrame], schema: pl.Schema, out: BinaryIO, *, for_spreadsheets: bool
) -> None:
    out.write(tsv_lines(_header(schema), for_spreadsheets=for_spreadsheets))
    for frame in frames:
        out.write(tsv_lines(frame, for_spreadsheets=for_spreadsheets))


def tsv_lines(frame: pl.DataFrame, *, for_spreadsheets: bool = True) -> bytes:
    """The frame's rows, one per line, without a header. Null is an empty field."""
    cells = _cells(frame, for_spreadsheets).select(pl.all().str.replace_many(TSV_ESCAPES))
    return as_lines(cells, separator="\t", quote_style="never")


def _csv_lines(frame: pl.DataFrame, for_spreadsheets: bool) -> bytes:
    cells = _cells(frame, for_spreadsheets)
    # Polars quotes empty text. That is needed only if the line would otherwise be blank.
    empty = pl.all().replace("", None) if cells.width > 1 else pl.all().fill_null("")
    # For psql, a line with only \. ends the data unless it is quoted.
    ends_data = cells.width == 1 and "\\." in cells.to_series()
    style = "always" if ends_data else "necessary"
    return as_lines(cells.select(empty), line_terminator="\r\n", quote_style=style)


def _header(schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([schema.names()], orient="row")


def _cells(frame: pl.DataFrame, for_spreadsheets: bool) -> pl.DataFrame:
    cells = []
    for position, dtype in enumerate(frame.dtypes):
        text = as_text(pl.nth(position), dtype)
        if for_spreadsheets and not (dtype.is_numeric() or dtype.is_temporal()):
            text = pl.when(text.str.contains(FORMULA)).then("'" + text).otherwise(text)
        cells.append(text.alias(str(position)))
    return frame.select(cells)
