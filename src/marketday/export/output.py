"""Where an export goes: a stream, or a file that appears only once it is whole."""

import os
import uuid
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from marketday.arguments import StrPath
from marketday.config.settings import Hdfs
from marketday.errors import MarketdayError, UsageError, suggestion
from marketday.export.append import append_days
from marketday.export.writers import FORMATS, Format, write
from marketday.fx.convert import Converter
from marketday.fx.rates import CONVERSION, RATE
from marketday.read.selection import Selection
from marketday.schema import REJECTED, ROW
from marketday.store import translate_errors
from marketday.store.files import open_parent


def save(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    format: str | None,
    to: str | os.PathLike[str] | BinaryIO,
    json_columns: Collection[str] = (),
) -> int:
    if not isinstance(to, str | os.PathLike):
        return write(frames, schema, _known(format or "csv"), to, json_columns=json_columns)
    path = Path(to)
    chosen = format_of(path.name, format)
    special = path.exists() and not path.is_file()  # a device or a pipe is written to, not replaced
    draft = path if special else path.resolve().with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as out:
            rows = write(frames, schema, chosen, out, json_columns=json_columns)
        if not special:
            draft.replace(path.resolve())
    except OSError as error:
        raise MarketdayError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        if not special:
            draft.unlink(missing_ok=True)
    return rows


def _known(name: str) -> Format:
    for format in FORMATS:
        if format == name:
            return format
    raise UsageError(f'--format: "{name}" is not a format. {suggestion(name, FORMATS)}')


def format_of(name: str, format: str | None) -> Format:
    """The format asked for, or else the one that a file's name tells."""
    ending = Path(name).suffix.lower().removeprefix(".")
    if not format and ending not in FORMATS:
        raise UsageError(f"The name {name} tells no format. Give --format {'|'.join(FORMATS)}.")
    return _known(format or ending)


def save_to_address(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    format: str | None,
    to: StrPath | BinaryIO,
    hdfs: Hdfs,
    json_columns: Collection[str] = (),
) -> int:
    if not isinstance(to, str) or "://" not in to:
        return save(frames, schema, format, to, json_columns)
    files, name = open_parent(to, hdfs)
    chosen = format_of(name, format)
    with (
        translate_errors(to, "The file"),
        files.atomic_write(name) as draft,
        draft.open("wb") as out,
    ):
        return write(frames, schema, chosen, out, json_columns=json_columns)


def append_to_address(
    selection: Selection, format: str | None, to: StrPath | BinaryIO, hdfs: Hdfs, partial: bool
) -> int:
    if not isinstance(to, str | os.PathLike):
        raise UsageError("--append needs a file. Name one with -o.")
    if partial or selection.is_of_rates:
        raise UsageError(
            "--append takes whole days of prices as stored. Choose by source and date alone."
        )
    files, name = open_parent(os.fspath(to), hdfs)
    if format_of(name, format) != "tsv":
        raise UsageError("--append writes TSV. Give --format tsv.")
    with translate_errors(os.fspath(to), "The file"):
        return append_days(selection, files, name)


def tables(
    selection: Selection, rejected: bool, converter: Converter | None
) -> tuple[pl.Schema, Iterator[pl.DataFrame]]:
    if converter and (rejected or selection.is_of_rates):
        raise UsageError("--currency converts prices, and these rows have none.")
    if rejected:
        return REJECTED, selection.rejected()
    if selection.is_of_rates:
        return RATE, selection.rates()
    if converter:
        return pl.Schema(ROW | CONVERSION), converter.convert(selection.prices())
    return ROW, selection.prices()
