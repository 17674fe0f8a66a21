"""Writes an export to a stream, or to a file that appears only when it is complete."""

import os
import uuid
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from marketday.arguments import StrPath
from marketday.config.settings import Hdfs
from marketday.errors import MarketdayError, UsageError
from marketday.export.append import append_days
from marketday.export.writers import FORMATS, Format, check_format, write
from marketday.option_names import option
from marketday.read.notes import Note
from marketday.read.selection import Selection
from marketday.store import translate_errors
from marketday.store.files import open_parent


def save(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    format: str | None,
    to: str | os.PathLike[str] | BinaryIO,
    json_columns: Collection[str] = (),
    **options: Any,
) -> int:
    """The `options` are those of `write`."""
    if not isinstance(to, str | os.PathLike):
        chosen = check_format(format or "csv")
        return write(frames, schema, chosen, to, json_columns=json_columns, **options)
    path = Path(to)
    chosen = format_of(path.name, format)
    special = path.exists() and not path.is_file()  # a device or a pipe is written to, not replaced
    temp = path if special else path.resolve().with_name(f".{uuid.uuid4().hex}.part")
    try:
        with temp.open("wb") as out:
            rows = write(frames, schema, chosen, out, json_columns=json_columns, **options)
        if not special:
            temp.replace(path.resolve())
    except OSError as error:
        raise MarketdayError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        if not special:
            temp.unlink(missing_ok=True)
    return rows


def format_of(name: str, format: str | None) -> Format:
    """The requested format, or else the one in the file name's extension."""
    extension = Path(name).suffix.lower().removeprefix(".")
    if not format and extension not in FORMATS:
        raise UsageError(
            f"Cannot tell the format from the name {name}. "
            f"Set {option('format')} to one of: {', '.join(FORMATS)}."
        )
    return check_format(format or extension)


def save_to_address(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    format: str | None,
    to: StrPath | BinaryIO,
    hdfs: Hdfs,
    json_columns: Collection[str] = (),
    *,
    for_spreadsheets: bool,
) -> int:
    if not isinstance(to, str) or "://" not in to:
        return save(frames, schema, format, to, json_columns, for_spreadsheets=for_spreadsheets)
    files, name = open_parent(to, hdfs)
    chosen = format_of(name, format)
    with (
        translate_errors(to, "The file"),
        files.atomic_write(name) as temp,
        temp.open("wb") as out,
    ):
        return save(frames, schema, chosen, out, json_columns, for_spreadsheets=for_spreadsheets)


def append_to_address(
    selection: Selection,
    format: str | None,
    to: StrPath | BinaryIO,
    hdfs: Hdfs,
    partial: bool,
    note: Note,
) -> int:
    if not isinstance(to, str | os.PathLike):
        raise UsageError(f"{option('append', True)} needs a file. Name one with {option('to')}.")
    if partial or selection.kind != "prices":
        raise UsageError(
            f"{option('append', True)} exports only whole days of prices, as they are stored. "
            "Select them by source and date only."
        )
    files, name = open_parent(os.fspath(to), hdfs)
    if format_of(name, format) != "tsv":
        raise UsageError(
            f"{option('append', True)} writes only TSV. Use {option('format', 'tsv')}."
        )
    with translate_errors(os.fspath(to), "The file"):
        return append_days(selection, files, name, note)
