"""Handles the unassigned columns: product details, ids, row numbers and extras."""

from itertools import pairwise

from marketday.extract.grid import header_key, lone_cell
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft

_DETAILS = ("variety", "spec", "package", "stage")
_MERGED_FIELDS = ("date", "market", "category", "product")


def find_spec(draft: LayoutDraft) -> None:
    plain = [c for c in draft.unused if c.meanings.isdisjoint(("code", "category", "change"))]
    # In a fixed order, so that the order of the columns does not affect `spec`.
    details = {c.index: c for detail in _DETAILS for c in plain if detail in c.meanings}.values()
    if details and draft.may_assign("spec"):
        draft.assign("spec", *details)


def find_fill_down(draft: LayoutDraft) -> None:
    """A value that is written once for several rows applies to them all, like a merged cell."""
    rows = [row for row in draft.profile.rows[:2000] if not lone_cell(row)]
    for name in _MERGED_FIELDS:
        if (column := draft.used.get(name)) and draft.profile.depth is not None:
            texts = ["".join(row[column.index : column.index + 1]) for row in rows]
            written_once = all(a != b for a, b in pairwise(filter(None, texts)))
            if texts and texts[0] and written_once and texts.count("") >= len(texts) / 5:
                draft.columns[name]["fill_down"] = True
                draft.notes.append(f"An empty cell in {column} repeats the value above it.")


def classify_remaining(draft: LayoutDraft) -> None:
    ignore, extra = [], []
    for column in draft.unused:
        if _is_row_number(column):
            ignore.append(_name(draft, column))
            draft.explain("table.ignore", f"The column {column} only numbers the rows")
        elif _is_id(draft, column) and "id" not in draft.table:
            draft.table["id"] = draft.column_keys(column)
            draft.explain("table.id", f"The column {column} identifies each row", column.filled[0])
        elif column.header or column.filled:
            extra.append(_name(draft, column))
    draft.table |= {key: names for key, names in (("ignore", ignore), ("extra", extra)) if names}
    if extra:
        draft.explain("table.extra", f"Kept in extra: {', '.join(extra)}")


def _is_row_number(column: ColumnProfile) -> bool:
    if column.meanings == {"serial"}:
        return column.numbers >= 0.9 or not column.filled
    return column.is_row_number and (not column.meanings or header_key(column.header) == "id")


def _is_id(draft: LayoutDraft, column: ColumnProfile) -> bool:
    """A row id is long. Short ids may be product numbers that repeat every day."""
    if header_key(column.header) not in ("id", "_id", "uuid", "guid", "rowid", "row_id"):
        return False
    texts = draft.profile.cells(column)
    return len(set(texts)) == len(texts) > 1 and min(map(len, texts)) >= 5


def _name(draft: LayoutDraft, column: ColumnProfile) -> str:
    name = " ".join(column.header.split())
    taken = column.header in draft.profile.header[: column.index]
    return name if name and not taken else f"{name} {column.index + 1}".strip()
