"""Settles the decimal mark, from any number in the price tables, or else asks."""

import re
from collections.abc import Sequence

from marketday.clean import decimal_marks
from marketday.errors import UsageError
from marketday.extract.cell_kinds import is_number
from marketday.extract.grid import Numeral
from marketday.infer_layout import header_words
from marketday.infer_layout.draft import LayoutDraft
from marketday.option_names import option


def find_decimal_mark(draft: LayoutDraft) -> None:
    """A file has one mark, so all its tables decide it. Later drafts copy it."""
    if draft.earlier:
        draft.table |= {key: mark for key, mark in draft.earlier.table.items() if key == "decimal"}
        return
    tables = [t for t in draft.tables if t.is_price_table] if draft.format.has_sections else ()
    cells = (text for t in tables or [draft.profile] for c in t.prices for text in t.cells(c))
    texts = {text for text in cells if not isinstance(text, Numeral)}
    marks: Sequence[str] = [draft.hints.decimal] if draft.hints.decimal else decimal_marks(texts)
    if len(marks) > 1:
        marks = decimal_marks(texts | _other_numbers(draft))
    if len(marks) > 1 and (mark := _mark_by_custom(draft, texts)):
        marks = [mark]
        draft.notes.append("A mark before three digits is read as a thousands separator.")
    if len(marks) > 1:
        example = min(texts, key=lambda text: (len(decimal_marks([text])) < 2, text))
        raise UsageError(
            f'The price "{example}" can be read in two ways. Choose the decimal mark: '
            f"{option('decimal', '.')} or {option('decimal', ',')}"
        )
    if marks == [","]:
        draft.table["decimal"] = ","
        draft.explain("table.decimal", "Numbers have a decimal comma")


def _other_numbers(draft: LayoutDraft) -> set[str]:
    """The volumes and changes of the price tables. They have the same decimal mark."""
    cells = (
        t for table in draft.tables if table.is_price_table for row in table.rows[:500] for t in row
    )
    figures = (text for text in cells if not isinstance(text, Numeral) and is_number(text))
    return {text.strip("%▲▼►↑↓ ") for text in figures}


def _mark_by_custom(draft: LayoutDraft, prices: set[str]) -> str | None:
    """The decimal mark, if 1,400 or 1.400 cannot be a price with three decimals."""
    used = {mark for mark in ".," for text in prices if re.search(rf"\d[{mark}]\d", text)}
    if len(used) > 1:
        return None
    profile = draft.profile
    names = profile.fields["product"].filled[:20] if "product" in profile.fields else ()
    words = " ".join(
        (*profile.header, *profile.titles, *names, *prices, draft.hints.currency or "")
    )
    # Three decimals would be written for 900 too.
    has_plain = sum(bool(re.fullmatch(r"[1-9]\d\d", text)) for text in prices) > 1
    if has_plain or header_words.has("whole_money", words):
        return "," if used == {"."} else "."
    return "." if used == {","} and header_words.has("point_money", words) else None
