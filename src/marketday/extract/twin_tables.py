"""Checks `table.only`: that no other table on an HTML page has the same headers."""

from marketday.errors import Cause, PageError
from marketday.extract.document import Document
from marketday.extract.formats.html import lines
from marketday.extract.grid import Grid


def check_no_twin(document: Document, grid: Grid) -> None:
    """A copy of the table or of its header, as for printing or scrolling, has no other rows."""
    if document.text.lower().count("<table") < 2:
        return
    own = [tuple(row) for row in grid.rows]
    header = next((row for row in own if len(set(filter(None, row))) > 1), None)
    for node in document.html.css("table:not(:has(table))") if header else ():
        rows = [tuple(row) for row in lines(node) if any(row)]
        if header in rows and not set(own).issuperset(rows[rows.index(header) :]):
            raise PageError(
                "has a second table with the same headers",
                cause=Cause.CHANGED_LAYOUT,
                detail="to read both, run inspect on this page, or set table.all = true "
                "in place of table.only",
            )
