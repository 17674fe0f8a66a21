"""Writes a `Document` as a file. The same document always gives the same bytes.

Each format is imported on first use, because its library takes long to load.
"""

from pathlib import Path
from typing import Final

from marketday.errors import UsageError, suggestion
from marketday.reports.document import Document

FORMATS: Final = ("docx", "xlsx", "html")


def render(document: Document, format: str, template: Path | None = None) -> bytes:
    """`template` is a team's Word file. Only the format docx uses it."""
    from marketday.reports.formats.text import printable

    match format:
        case "docx":
            from marketday.reports.formats.docx import write_docx

            return write_docx(printable(document), template)
        case "xlsx":
            from marketday.reports.formats.xlsx import write_xlsx

            return write_xlsx(printable(document))
        case "html":
            from marketday.reports.formats.html import write_html

            return write_html(printable(document))
    raise UsageError(f'A report cannot be written as "{format}". {suggestion(format, FORMATS)}')


def check_template(path: Path) -> None:
    """Raise a `UsageError` that names the cause if `render` cannot use this template."""
    from marketday.reports.formats.docx_template import read_template

    read_template(path)
