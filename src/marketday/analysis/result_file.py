"""Saves the result of an analysis in one of the export formats."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import polars as pl

from marketday import export
from marketday.analysis.columns import PERCENT_COLUMNS, heading, translate_values
from marketday.analysis.words import words
from marketday.arguments import StrPath
from marketday.errors import MarketdayError, UsageError
from marketday.option_names import option

Reshape = Callable[[pl.DataFrame, str], pl.DataFrame]
"""From a result and a language, to the table that a spreadsheet shows instead."""

_FOR_READERS = ("csv", "xlsx")
"""The other formats are for programs, so they always hold the result as it is."""


@dataclass(frozen=True, slots=True)
class ResultFile:
    to: StrPath | BinaryIO
    format: export.Format

    @classmethod
    def of(cls, to: StrPath | BinaryIO, format: str | None) -> Self:
        """Raise now if the file cannot be saved, because the analysis can be slow."""
        if not isinstance(to, str | os.PathLike):
            return cls(to, export.format_of("", format or "csv"))
        path, endings = Path(to), [f".{name}" for name in export.FORMATS]
        if not format and path.suffix.lower() not in endings:
            raise UsageError(f"{option('to')}: {to} must end in one of {', '.join(endings)}.")
        check_folder(path)
        return cls(to, export.format_of(path.name, format))

    def save(
        self,
        analysis: str,
        rows: pl.DataFrame,
        notes: Sequence[str],
        language: str,
        real: str | None,
        reshape: Reshape | None = None,
    ) -> None:
        if real:
            notes = [words("real", month=real).in_language(language), *notes]
        if self.format in _FOR_READERS:
            rows = translate_values(reshape(rows, language) if reshape else rows, language)
            rows = rows.rename(lambda name: heading(analysis, name, language))
        export.save(
            [rows],
            rows.schema,
            self.format,
            self.to,
            notes=notes,
            notes_title=words("notes").in_language(language),
            percent_columns=[heading(analysis, name, language) for name in PERCENT_COLUMNS],
        )


def check_folder(file: Path) -> None:
    if not file.parent.is_dir():
        raise MarketdayError(f"{file} cannot be written: there is no folder {file.parent}.")
