"""`write`, the entry point for all export formats, and the JSON Lines and Parquet writers."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Final, Literal, get_args

import polars as pl

from marketday.errors import UsageError, suggestion
from marketday.export.delimited import write_csv, write_tsv
from marketday.export.value_text import as_json, as_lines, json_object
from marketday.export.xlsx import write_xlsx
from marketday.option_names import option
from marketday.store.errors import as_os_error

Format = Literal["csv", "tsv", "jsonl", "parquet", "xlsx"]
FORMATS: Final[tuple[Format, ...]] = get_args(Format)

JSON_COLUMNS: Final = ("extra", "cells")
"""The columns of quotes and rejected rows that hold JSON."""

BATCH_ROWS: Final = 50_000

LINE_BREAKS: Final = {
    # JSON allows these inside strings, but some readers split lines at them.
    "\u0085": r"\u0085",
    "\u2028": r"\u2028",
    "\u2029": r"\u2029",
    # These can only occur between the tokens of embedded JSON.
    "\n": " ",
    "\r": " ",
}


def check_format(name: str) -> Format:
    for format in FORMATS:
        if format == name:
            return format
    raise UsageError(f'{option("format")}: "{name}" is not a format. {suggestion(name, FORMATS)}')


def write_jsonl(
    frames: Iterable[pl.DataFrame], out: BinaryIO, *, json_columns: Collection[str]
) -> None:
    for frame in frames:
        members = {
            name: _embed_json(pl.nth(i))
            if name in json_columns and dtype == pl.String
            else as_json(pl.nth(i), dtype)
            for i, (name, dtype) in enumerate(frame.schema.items())
        }
        lines = frame.select(line=json_object(members)).to_series()
        if lines.str.contains("|".join(LINE_BREAKS)).any():  # far quicker than replacing
            lines = lines.str.replace_many(LINE_BREAKS)
        out.write(as_lines(lines.to_frame(), quote_style="never"))


def _embed_json(text: pl.Expr) -> pl.Expr:
    is_json = text.str.contains(r"^\s*[\[{]") & text.str.json_path_match("$").is_not_null()
    return pl.when(is_json).then(text).otherwise(as_json(text, pl.String))


def write_parquet(frames: Iterable[pl.DataFrame], schema: pl.Schema, out: BinaryIO) -> None:
    # Polars cannot append to a Parquet file, but it can stream many files into one.
    with TemporaryDirectory(prefix="marketday-") as folder:
        parts = []
        for number, frame in enumerate(frames):
            parts.append(Path(folder, f"{number}.parquet"))
            frame.write_parquet(part := BytesIO(), compression="lz4", statistics=False)
            parts[-1].write_bytes(part.getbuffer())
        rows = pl.scan_parquet(parts, glob=False) if parts else pl.LazyFrame(schema=schema)
        whole = Path(folder, "whole.parquet")
        with as_os_error(pl.exceptions.ComputeError):
            rows.sink_parquet(whole)
        with whole.open("rb") as file:
            shutil.copyfileobj(file, out)


def write(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    format: Format,
    out: BinaryIO,
    *,
    json_columns: Collection[str] = (),
    for_spreadsheets: bool = True,
    heading: Sequence[str] = (),
    notes: Sequence[str] = (),
    notes_title: str = "Notes",
    percent_columns: Collection[str] = (),
) -> int:
    """Stream `frames` to `out`, which may be a pipe, and return the number of rows.

    In JSON Lines, the objects and arrays in `json_columns` are embedded, not quoted. In CSV and
    TSV, `for_spreadsheets` puts an apostrophe before text that would run as a formula. In CSV it
    also adds a BOM.

    CSV and xlsx put the lines of `heading` above the table. xlsx puts `notes` on a second sheet,
    and shows the fractions in `percent_columns` as percentages.
    """
    rows = 0

    def batches() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for frame in frames:
            rows += frame.height
            yield from _cast_to_schema(frame, schema).iter_slices(BATCH_ROWS)

    match check_format(format):
        case "csv":
            write_csv(batches(), schema, out, heading, for_spreadsheets=for_spreadsheets)
        case "tsv":
            write_tsv(batches(), schema, out, for_spreadsheets=for_spreadsheets)
        case "jsonl":
            write_jsonl(batches(), out, json_columns=json_columns)
        case "parquet":
            write_parquet(batches(), schema, out)
        case "xlsx":
            write_xlsx(batches(), schema, out, heading, notes, notes_title, percent_columns)
    return rows


def _cast_to_schema(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([frame.get_column(name).cast(dtype) for name, dtype in schema.items()])
