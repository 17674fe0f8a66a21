"""The store's formats, and what each one changed.

To add a column, add the next format number to `MIGRATIONS`, such as
`2: Migration(added_columns=("packer",)),`. CONTRIBUTING.md lists the other steps.

Data files are never rewritten for an upgrade: a file that lacks a column is read as if the column
were null. `Store.upgrade` changes only `format.json` and the Delta schema.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

import polars as pl

from marketday.schema import ROW

FIRST_FORMAT: Final = 1


@dataclass(frozen=True, slots=True)
class Migration:
    """How a format differs from the one before it."""

    added_columns: tuple[str, ...]


MIGRATIONS: Final[Mapping[int, Migration]] = {
    # The key is the format that the migration leads to. Never change a released entry.
    2: Migration(added_columns=("region",)),
}

FORMAT: Final = max(MIGRATIONS, default=FIRST_FORMAT)
"""The format that this code writes. It reads every format up to this one."""


def columns_added_after(format: int) -> list[str]:
    """The row's columns that a store of that format does not have."""
    later = (migration for number, migration in MIGRATIONS.items() if number > format)
    return [name for migration in later for name in migration.added_columns]


ADDED_COLUMNS: Final = columns_added_after(FIRST_FORMAT)
"""The columns that a data file may lack."""

ORIGINAL_COLUMNS: Final = [name for name in ROW if name not in ADDED_COLUMNS]
"""The columns of the first format, which every data file has."""


def row_with(columns: Mapping[str, pl.DataType]) -> pl.Schema:
    """The schema of an output that has the row and some `columns` of its own.

    Columns from later formats come after those, so that no released column changes its position.
    """
    original = {name: ROW[name] for name in ORIGINAL_COLUMNS}
    return pl.Schema({**original, **columns, **{name: ROW[name] for name in ADDED_COLUMNS}})
