"""Inspects a file: shows what an import would store, and can save its layout and draw its cells."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import polars as pl

from marketday.errors import MarketdayError, UsageError
from marketday.extract import Document
from marketday.importer import layout_file
from marketday.importer.cell_page import render_page
from marketday.importer.inputs import open_file
from marketday.importer.reader import FileReader, ParsedFile, Reading
from marketday.infer_layout import Hints
from marketday.infer_layout.account import Account, Role, unread_tables
from marketday.infer_source import output_files, toml_writer
from marketday.infer_source.result import Inspection, counts_by_name
from marketday.ingest.slices import cleaned_rows
from marketday.option_names import option


def inspect_file(
    path: Path, reader: FileReader, *, write: Path | None, show: Path | None, force: bool
) -> Inspection:
    if write:
        toml_writer.check_destination(write, force=force)
    if show:
        _check_page_destination(show, path, force=force)
    try:
        reading = reader.read(open_file(path))
    except MarketdayError as error:
        if show:
            _show_unread(path, reader.hints, show, str(error))
        raise

    def from_each(sentences: Callable[[ParsedFile], Iterable[str]]) -> list[str]:
        """What is said of a zip's member starts with its name."""
        return [
            text if parsed.file.name == str(path) else f"{parsed.file.name}: {text}"
            for parsed in reading.files
            for text in sentences(parsed)
        ]

    warnings = [*from_each(lambda parsed: parsed.warnings), *reading.notes]
    unread = [*from_each(lambda parsed: parsed.account.unread), *reading.unread]
    total = _sum_accounts(reading)
    summary = total.summary
    if count := len(reading.unread):
        summary += f"; {count:,} of the zip's files not read"
    if write:
        warnings += layout_file.save_layout(write, reading.files)
    if show:
        files = [(parsed.file.name, parsed.account.tables) for parsed in reading.files]
        page = render_page(path.name, files, total.counts, summary, unread, warnings)
        output_files.save(show, page)
    cleaned = [cleaned_rows([file.page], "inspected", reader.vocabulary) for file in reading.files]
    return Inspection(
        rows=pl.concat(rows for rows, _ in cleaned),
        rejected=pl.concat(rejected for _, rejected in cleaned),
        guesses=tuple(from_each(lambda parsed: parsed.guess.notes)),
        warnings=tuple(warnings),
        numbers=counts_by_name(total.counts),
        unread=tuple(unread),
        summary=summary,
    )


def _show_unread(path: Path, hints: Hints, page: Path, problem: str) -> None:
    """Draws the cells that were found, if any, to help the user choose columns."""
    try:
        tables = unread_tables(Document(open_file(path).response), hints)
    except MarketdayError:
        return
    files = [(str(path), tables)]
    output_files.save(page, render_page(path.name, files, {}, "Nothing is read", [problem], ()))


def _sum_accounts(reading: Reading) -> Account:
    accounts = [file.account for file in reading.files]
    if len(accounts) == 1:
        return accounts[0]
    return Account(
        tables=[table for account in accounts for table in account.tables],
        counts=sum((Counter(account.counts) for account in accounts), Counter[Role]()),
        unread=[sentence for account in accounts for sentence in account.unread],
        warnings=(),
    )


def _check_page_destination(page: Path, inspected: Path, *, force: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f'{option("show")}: "{page}" must end in .html.')
    if page.exists() and inspected.exists() and page.samefile(inspected):
        raise UsageError(f"{page} is the file to inspect. Give {option('show')} another name.")
    output_files.check_new(page, "show", force=force)
