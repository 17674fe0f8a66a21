"""Writes the layout of an inspected file, so that it can read the publisher's other issues."""

from collections.abc import Sequence
from pathlib import Path

from marketday.errors import PageError, UsageError
from marketday.extract import Document
from marketday.extract.layout import Layout
from marketday.importer.reader import ParsedFile
from marketday.infer_source import output_files, toml_writer
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.option_names import option
from marketday.sources.definition import layout_parts

_HEADING = (
    "A layout, written by `marketday inspect`. Each comment explains a guess. Check and edit "
    "them. Use it with `marketday import FILE --layout` and this file's name."
)
_NO_DATE = "The date is not saved. Give it with --date for each file."


def save_layout(path: Path, files: Sequence[ParsedFile]) -> list[str]:
    """Save the layout that `files` share, and return warnings about it."""
    guess = files[0].guess
    if other := next(
        (file for file in files[1:] if not _gives_same_rows(guess.layout, file)), None
    ):
        raise UsageError(
            f"{other.file.name} needs another layout than {files[0].file.name}, so {path} was not "
            f"written. Choose one file with {option('sheet')}."
        )
    keys, comments, warnings = toml_writer.written_keys(guess.layout), dict(guess.comments), []
    for prefix, part in zip(layout_parts(guess.layout), [keys, *keys.get("more", ())], strict=True):
        if isinstance(part.get("values", {}).get("date"), str):
            day = part["values"].pop("date")
            comments[f"{prefix}values"] = _NO_DATE
            warnings.append(
                f"The date {day} is not saved in {path}, because it would be wrong for the next "
                f"issue. Give {option('date')} together with {option('layout')}."
            )
    if any(file.account.unread for file in files):
        warnings.append(
            f"{path} leaves out what is unread, and a table that a layout leaves out is not "
            "reported again. To read another kind of table, add it under [[more]]."
        )
    output_files.save(path, toml_writer.keys_as_toml(keys, _HEADING, comments))
    return list(dict.fromkeys(warnings))


def _gives_same_rows(layout: Layout, file: ParsedFile) -> bool:
    try:
        page = parse_page(Document(file.file.response), layout)
    except PageError:
        return False
    return _contents(page) == _contents(file.page)


def _contents(page: ParsedPage) -> object:
    fields = {name: list(texts) for name, texts in page.cells.fields.items() if name != "extra"}
    return fields, page.days, page.layout.table.decimal
