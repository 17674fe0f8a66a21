"""Finds the rows that are not quotes: totals, tags, notes, pagination links and group names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from marketday.extract.grid import Line, lone_cell
from marketday.infer_layout import context, find_header, header_words
from marketday.infer_layout.column_profile import dates_in
from marketday.infer_layout.draft import LayoutDraft

_TOTAL = re.compile(
    rf"(?:{header_words.PHRASES['total'].removeprefix('(?x)')})\s*[:：]?", re.I | re.X
)
_MAX_NAME_LENGTH = 30


def find_non_data_rows(draft: LayoutDraft) -> None:
    """Sets `table.skip` and `table.groups`, and removes skipped rows from the profile."""
    skip = dict([*_total_patterns(draft), *_note_patterns(draft)])
    if skip:
        draft.table["skip"] = [*skip]
        rows = draft.profile.rows
        for pattern, example in skip.items():
            before, search = len(rows), re.compile(pattern).search
            rows = [row for row in rows if not search(_row_text(row))]
            if skipped := before - len(rows):
                which = "1 row that is" if skipped == 1 else f"{skipped} rows that are"
                draft.explain("table.skip", f"Skipped {which} not price data", example)
        draft.profile = replace(draft.profile, rows=rows)
    _find_groups(draft)


def _total_patterns(draft: LayoutDraft) -> Iterator[tuple[str, str]]:
    profile = draft.profile
    if profile.rows and find_header.is_tags(profile.rows[0]):
        yield r"^#\S+ #", _row_text(profile.rows[0])
    if profile.rows and not _row_text(profile.rows[0]).strip("-–=:+ "):
        yield "^[-–=:+ ]+$", _row_text(profile.rows[0])
    firsts = {next(filter(None, row)) for row in profile.rows}
    for text in sorted(filter(_TOTAL.fullmatch, firsts)):
        # With more words it is another name, such as "Average Wholesale Prices".
        longer = any(text != first and first.startswith(f"{text} ") for first in firsts)
        yield "^" + context.literal(text) + (r"(?: [^A-Za-z]|$)" if longer else "(?: |$)"), text
    for column in (
        profile.fields[name] for name in ("product", "market") if name in profile.fields
    ):
        for text in sorted(
            filter(_TOTAL.fullmatch, set(profile.cells(column)) if column.index else ())
        ):
            pattern = rf" {context.literal(text)} "
            hit = (row for row in profile.rows if re.search(pattern, _row_text(row)))
            if all(text in row[column.index : column.index + 1] for row in hit):
                yield pattern, text


def _note_patterns(draft: LayoutDraft) -> Iterator[tuple[str, str]]:
    """One-cell rows that look like a note or pagination, or end a table and name no product."""
    for part in draft.parts:
        last = next((n for n in reversed(range(len(part.rows))) if not lone_cell(part.rows[n])), -1)
        titles = {lone_cell(line) for line in part.above[:-1]}
        for n, row in enumerate(part.rows):
            text = lone_cell(row)
            if not text or last < 0 or draft.vocabulary.commodity(text):
                continue
            if part.candidate.node and header_words.has("pager", text):
                yield header_words.PHRASES["pager"], text
            elif (
                header_words.has("note", text)
                or text in titles
                or (n > last and not _may_be_quote(draft, row))
            ):
                start = " ".join(text.split())[:_MAX_NAME_LENGTH]
                yield (
                    f"^{context.literal(start)}{'$' if len(start) < _MAX_NAME_LENGTH else ''}",
                    text,
                )


def _may_be_quote(draft: LayoutDraft, row: Line) -> bool:
    """A product with no price, or the start of a row in a file that was cut short."""
    text, product = lone_cell(row) or "", draft.profile.fields.get("product")
    if len(text) > _MAX_NAME_LENGTH or re.search("[:：]", text):
        return False
    if draft.format.has_elements and len(row) == 1:
        return False
    return len(row) == 1 or bool(product and text in row[product.index : product.index + 1])


def _find_groups(draft: LayoutDraft) -> None:
    profile = draft.profile
    lone = [(n, text) for n, row in enumerate(profile.rows) if (text := lone_cell(row))]
    if not lone or profile.depth is None or len(lone) > len(profile.rows) * 0.6:
        return
    names = [text for _, text in lone]
    has_sections = profile.candidate.grid.rows.count(profile.header) > 1
    if _has_only_varieties(draft, names):
        fields = {name: column for name, column in profile.fields.items() if name != "product"}
        draft.profile = replace(profile, fields=fields)
    field = _group_field(draft, names)
    is_banner = (
        all(len(profile.rows[n]) == 1 for n, _ in lone) and lone[-1][0] < len(profile.rows) - 1
    )
    if field == "category":
        # In a sheet, a product that has no price looks just like a group.
        has_products = any(map(draft.vocabulary.commodity, names))
        if not (is_banner or ((lone[0][0] == 0 or has_sections) and not has_products)):
            return
    draft.table["groups"] = field
    draft.explain(
        "table.groups", f"A row with one cell gives the {field} of the rows below it", names[0]
    )


def _has_only_varieties(draft: LayoutDraft, names: Sequence[str]) -> bool:
    """Whether the groups are the products, and the product column really has varieties."""
    column = draft.profile.fields.get("product")
    if not column or column.meanings != {"variety"} or "product" in draft.hints.columns:
        return False
    known = sum(bool(draft.vocabulary.commodity(name)) for name in names) / len(names)
    is_banner = all(len(row) == 1 for row in draft.profile.rows if lone_cell(row))
    return is_banner and known > column.products


def _group_field(draft: LayoutDraft, names: Sequence[str]) -> str:
    taken = {*draft.profile.fields, *draft.columns}
    has_dates = any("date" in column.meanings for column in draft.profile.columns)
    if not has_dates and all(any(dates_in(name)) for name in names):
        return "date"
    if "product" not in taken and any(map(draft.vocabulary.commodity, names)):
        return "product"
    if "market" not in taken and all("market" in header_words.meanings(name) for name in names):
        return "market"
    return "category"


def _row_text(row: Line) -> str:
    return " ".join(filter(None, row))
