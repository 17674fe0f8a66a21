"""Handles the unassigned columns: product details, ids, row numbers and extras."""

from marketday.extract.columns import column_names
from marketday.extract.grid import header_key
from marketday.infer_layout import header_words, picks
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.header_parts import STAGES, Word

_DETAILS = ("variety", "spec", "package", "stage", "delivery")


def find_spec(draft: LayoutDraft) -> None:
    plain = [c for c in draft.unused if c.meanings.isdisjoint(("code", "category", "change"))]
    kinds = [c for c in draft.unused if c.is_text and header_words.has("kind", c.header)]
    above = product.labels[:1] if (product := draft.used.get("product")) else ()
    is_translation = [
        c.index for c in plain if above and c.labels[:1] == above and "name" in c.meanings
    ]
    plain = [c for c in plain if not c.is_row_number and c.index not in is_translation]
    # In a fixed order, so that the order of the columns does not affect `spec`.
    found = {c.index: c for detail in _DETAILS for c in plain if detail in c.meanings}
    ranks = (
        c
        for c in plain
        if c.meanings == {"serial"} and c.is_text and len(set(c.filled)) < len(c.filled)
    )
    details = [
        *found.values(),
        *kinds,
        *(c for c in ranks if min(map(len, c.filled)) > 1 and not c.filled[0].isupper()),
    ]
    if details and draft.may_assign("spec"):
        draft.assign("spec", *details)


def find_stage(draft: LayoutDraft) -> None:
    """If some tables are titled wholesale and others retail, that word becomes part of the spec."""
    stages = [_stage(table) for table in draft.tables if table.is_price_table]
    if len({stage.meaning for stage in stages if stage}) > 1 and (own := _stage(draft.parts[0])):
        words = dict.fromkeys(picks.literal(stage.text.casefold()) for stage in stages if stage)
        pick = {"title": "table", "pattern": f"(?i){'|'.join(words)}"}
        draft.set_value("spec", pick, own.text, "the table's title")


def _stage(table: TableProfile) -> Word | None:
    """From the nearest title that names one. A title that names two says nothing."""
    for title in table.all_titles:
        words = [Word(title[a:b], m) for a, b, m in header_words.spans(title) if m in STAGES]
        if words:
            return words[0] if len({word.meaning for word in words}) == 1 else None
    return None


def classify_remaining(draft: LayoutDraft) -> None:
    ignore, extra, names = [], [], column_names([c.header for c in draft.profile.columns])
    for column in draft.unused:
        if _is_row_number(column):
            ignore.append(names[column.index])
            draft.explain("table.ignore", f"The column {column} only numbers the rows")
        elif _is_id(draft, column) and "id" not in draft.table:
            draft.table["id"] = draft.column_keys(column)
            draft.explain("table.id", f"The column {column} identifies each row", column.filled[0])
        elif column.header or column.filled:
            extra.append(names[column.index])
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
