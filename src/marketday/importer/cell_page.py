"""Draws the tables of a file as one HTML page, with each cell coloured by its role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from marketday.infer_layout.account import MarkedTable, Role
from marketday.limits import MAX_DRAWN_CELLS, MAX_DRAWN_TEXT_LENGTH

_TEMPLATES = Path(__file__).with_name("templates")
_TEXT_ROLES = (Role.LABEL, Role.HEADER, Role.TEXT)


@dataclass(frozen=True, slots=True)
class _DrawnTable:
    table: MarkedTable
    rows: Sequence[Sequence[tuple[str, Role]]]
    is_cut: bool

    @property
    def has_unread(self) -> bool:
        return any(role is Role.UNREAD for row in self.rows for _, role in row)


def render_page(
    title: str,
    files: Sequence[tuple[str, Sequence[MarkedTable]]],
    counts: Mapping[Role, int],
    summary: str,
    unread: Sequence[str],
    warnings: Sequence[str],
) -> str:
    """The page has no scripts and loads nothing. All text from the file is escaped."""
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("cells.html").render(
        title=title,
        files=[(name, [*map(_first_cells, tables)]) for name, tables in files],
        legend=[
            (role, counts.get(role)) for role in Role if counts.get(role) or role in _TEXT_ROLES
        ],
        summary=summary,
        unread=unread,
        warnings=warnings,
        max_cells=MAX_DRAWN_CELLS,
        max_length=MAX_DRAWN_TEXT_LENGTH,
    )


def _first_cells(table: MarkedTable) -> _DrawnTable:
    rows: list[Sequence[tuple[str, Role]]] = []
    cells = 0
    for row in table.rows:
        cells += len(row) or 1
        if cells > MAX_DRAWN_CELLS:
            return _DrawnTable(table, rows, is_cut=True)
        rows.append(row)
    return _DrawnTable(table, rows, is_cut=False)
