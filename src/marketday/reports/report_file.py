"""Saves a report in a file or a stream."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import BinaryIO, Self

from marketday.analysis.result_file import check_folder
from marketday.arguments import StrPath
from marketday.config.settings import Hdfs
from marketday.errors import UsageError, suggestion
from marketday.option_names import option
from marketday.reports import formats
from marketday.reports.document import Document
from marketday.store import translate_errors
from marketday.store.files import open_parent


@dataclass(frozen=True, slots=True)
class ReportFile:
    to: StrPath | BinaryIO
    format: str
    template: Path | None
    hdfs: Hdfs

    @classmethod
    def of(
        cls, to: StrPath | BinaryIO, format: str | None, template: Path | None, hdfs: Hdfs
    ) -> Self:
        """Raise now if the file cannot be saved, because the report can be slow."""
        address = os.fspath(to) if isinstance(to, str | os.PathLike) else None
        if format and format not in formats.FORMATS:
            advice = suggestion(format, formats.FORMATS)
            raise UsageError(f'{option("format")}: "{format}" is not a format of reports. {advice}')
        format = format or PurePath(address or ".html").name.rpartition(".")[2].lower()
        if format not in formats.FORMATS:
            raise UsageError(
                f"{option('to')}: {address} must end in .docx, .xlsx or .html. "
                "For a PDF, print the .html file."
            )
        if address and "://" not in address:
            check_folder(Path(address))
        if template and format == "docx":
            formats.check_template(template)
            if address and Path(address).resolve() == template.resolve():
                raise UsageError(f"{option('to')}: {address} is the template. Choose another name.")
        return cls(to, format, template, hdfs)

    def save(self, document: Document) -> None:
        """A file is replaced only when the new one is complete."""
        content = formats.render(document, self.format, self.template)
        if not isinstance(self.to, str | os.PathLike):
            self.to.write(content)
            return
        files, name = open_parent(address := os.fspath(self.to), self.hdfs)
        with translate_errors(address, "The file"), files.atomic_write(name) as temp:
            temp.write_bytes(content)
