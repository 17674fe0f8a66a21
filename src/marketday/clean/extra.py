"""A row's `extra`: the cells that belong to no field, as a JSON object."""

import json

REJECTION_KEY = "_misfit"
"""Part of the store's format. See `stored_extra`."""


def extra_cells(extra: str | None) -> dict[str, str]:
    """The cells in a row's `extra`, by header. It is an empty text if all of them are empty."""
    cells: dict[str, str] = json.loads(extra or "{}")
    return cells


def stored_extra(extra: str | None, rejection: str | None) -> dict[str, str]:
    """`extra` as it is stored in the cells of a rejected row.

    The stored form repeats the reason under a fixed key. Nothing reads it from there, but these
    cells are part of the day's checksum, so without it stored days would appear to have changed.
    """
    cells = extra_cells(extra)
    return dict(sorted((cells | {REJECTION_KEY: rejection}).items())) if rejection else cells
