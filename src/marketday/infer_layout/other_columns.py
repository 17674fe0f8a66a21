"""The columns that no field has claimed: details of the product, ids, running numbers, extras."""

from itertools import pairwise

from marketday.extract.grid import header_key, lone_cell
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft

_DETAILS = ("variety", "spec", "package", "stage")
_MERGED_FIELDS = ("date", "market", "category", "product")


def spec(sketch: LayoutDraft) -> None:
    plain = [c for c in sketch.free if c.meanings.isdisjoint(("code", "category", "change"))]
    # In a fixed order, so that the order of a file's columns changes no row.
    details = {c.place: c for detail in _DETAILS for c in plain if detail in c.meanings}.values()
    if details and sketch.may_take("spec"):
        sketch.take("spec", *details)


def fill_down(sketch: LayoutDraft) -> None:
    """A value that is written once for a run of rows was a merged cell, or is meant as one."""
    rows = [row for row in sketch.study.rows[:2000] if not lone_cell(row)]
    for name in _MERGED_FIELDS:
        if (column := sketch.used.get(name)) and sketch.study.depth is not None:
            texts = ["".join(row[column.place : column.place + 1]) for row in rows]
            written_once = all(a != b for a, b in pairwise(filter(None, texts)))
            if texts and texts[0] and written_once and texts.count("") >= len(texts) / 5:
                sketch.columns[name]["fill_down"] = True
                sketch.notes.append(f"An empty cell in {column} means the same as the one above.")


def rest(sketch: LayoutDraft) -> None:
    ignore, extra = [], []
    for column in sketch.free:
        if _is_running(column):
            ignore.append(_name(sketch, column))
            sketch.say("table.ignore", f"The column {column} only counts the rows")
        elif _is_id(sketch, column) and "id" not in sketch.table:
            sketch.table["id"] = sketch.place(column)
            sketch.say("table.id", f"The column {column} identifies each row", column.filled[0])
        elif column.header or column.filled:
            extra.append(_name(sketch, column))
    sketch.table |= {key: names for key, names in (("ignore", ignore), ("extra", extra)) if names}
    if extra:
        sketch.say("table.extra", f"Kept in extra: {', '.join(extra)}")


def _is_running(column: ColumnProfile) -> bool:
    if column.meanings == {"serial"}:
        return column.numbers >= 0.9 or not column.filled
    return column.is_running and (not column.meanings or header_key(column.header) == "id")


def _is_id(sketch: LayoutDraft, column: ColumnProfile) -> bool:
    """A short list may number its products with the same ids every day; a row's id is long."""
    if header_key(column.header) not in ("id", "_id", "uuid", "guid", "rowid", "row_id"):
        return False
    texts = sketch.study.cells(column)
    return len(set(texts)) == len(texts) > 1 and min(map(len, texts)) >= 5


def _name(sketch: LayoutDraft, column: ColumnProfile) -> str:
    name = " ".join(column.header.split())
    taken = column.header in sketch.study.header[: column.place]
    return name if name and not taken else f"{name} {column.place + 1}".strip()
