"""Rows that are no quotes: totals, tags, notes, pagers and the names of groups."""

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


def set_aside(sketch: LayoutDraft) -> None:
    """Gives them a place in the layout, and takes the skipped ones out of the study."""
    skip = dict([*_totals(sketch), *_notes(sketch)])
    if skip:
        sketch.table["skip"] = [*skip]
        rows = sketch.study.rows
        for pattern, example in skip.items():
            before, search = len(rows), re.compile(pattern).search
            rows = [row for row in rows if not search(_text(row))]
            if left_out := before - len(rows):
                which = "1 row is no quote" if left_out == 1 else f"{left_out} rows are no quotes"
                sketch.say("table.skip", f"{which}, and left out", example)
        sketch.study = replace(sketch.study, rows=rows)
    _groups(sketch)


def _totals(sketch: LayoutDraft) -> Iterator[tuple[str, str]]:
    study = sketch.study
    if study.rows and find_header.is_tags(study.rows[0]):
        yield r"^#\S+ #", _text(study.rows[0])
    if study.rows and not _text(study.rows[0]).strip("-–=:+ "):
        yield "^[-–=:+ ]+$", _text(study.rows[0])
    firsts = {next(filter(None, row)) for row in study.rows}
    for text in sorted(filter(_TOTAL.fullmatch, firsts)):
        # Words after it make another name, such as "Average Wholesale Prices".
        longer = any(text != first and first.startswith(f"{text} ") for first in firsts)
        yield "^" + context.literal(text) + (r"(?: [^A-Za-z]|$)" if longer else "(?: |$)"), text
    for column in (study.fields[name] for name in ("product", "market") if name in study.fields):
        for text in sorted(
            filter(_TOTAL.fullmatch, set(study.cells(column)) if column.place else ())
        ):
            pattern = rf" {context.literal(text)} "
            hit = (row for row in study.rows if re.search(pattern, _text(row)))
            if all(text in row[column.place : column.place + 1] for row in hit):
                yield pattern, text


def _notes(sketch: LayoutDraft) -> Iterator[tuple[str, str]]:
    """Lone cells that read like a note or a pager, or that close a table and name no product."""
    for part in sketch.parts:
        last = next((n for n in reversed(range(len(part.rows))) if not lone_cell(part.rows[n])), -1)
        titles = {lone_cell(line) for line in part.above[:-1]}
        for n, row in enumerate(part.rows):
            text = lone_cell(row)
            if not text or last < 0 or sketch.vocabulary.commodity(text):
                continue
            if part.candidate.node and header_words.has("pager", text):
                yield header_words.PHRASES["pager"], text
            elif (
                header_words.has("note", text)
                or text in titles
                or (n > last and not _may_be_quote(sketch, row))
            ):
                start = " ".join(text.split())[:_MAX_NAME_LENGTH]
                yield (
                    f"^{context.literal(start)}{'$' if len(start) < _MAX_NAME_LENGTH else ''}",
                    text,
                )


def _may_be_quote(sketch: LayoutDraft, row: Line) -> bool:
    """A name with no price beside it, or what is left of a row in a file that was cut short."""
    text, product = lone_cell(row) or "", sketch.study.fields.get("product")
    if len(text) > _MAX_NAME_LENGTH or re.search("[:：]", text):
        return False
    if sketch.table["format"] == "html" and len(row) == 1:
        return False
    return len(row) == 1 or bool(product and text in row[product.place : product.place + 1])


def _groups(sketch: LayoutDraft) -> None:
    study = sketch.study
    lone = [(n, text) for n, row in enumerate(study.rows) if (text := lone_cell(row))]
    if not lone or study.depth is None or len(lone) > len(study.rows) * 0.6:
        return
    names = [text for _, text in lone]
    has_sections = study.candidate.grid.rows.count(study.header) > 1
    if _has_only_varieties(sketch, names):
        fields = {name: column for name, column in study.fields.items() if name != "product"}
        sketch.study = replace(study, fields=fields)
    field = _group_field(sketch, names)
    is_banner = all(len(study.rows[n]) == 1 for n, _ in lone) and lone[-1][0] < len(study.rows) - 1
    if field == "category":
        # In a sheet, a product that has no price looks just like a group.
        has_products = any(map(sketch.vocabulary.commodity, names))
        if not (is_banner or ((lone[0][0] == 0 or has_sections) and not has_products)):
            return
    sketch.table["groups"] = field
    sketch.say("table.groups", f"A row with one cell gives the {field} of those below", names[0])


def _has_only_varieties(sketch: LayoutDraft, names: Sequence[str]) -> bool:
    """Whether the groups are the products, and the column that seemed to name them is not."""
    column = sketch.study.fields.get("product")
    if not column or column.meanings != {"variety"} or "product" in sketch.hints.columns:
        return False
    known = sum(bool(sketch.vocabulary.commodity(name)) for name in names) / len(names)
    is_banner = all(len(row) == 1 for row in sketch.study.rows if lone_cell(row))
    return is_banner and known > column.products


def _group_field(sketch: LayoutDraft, names: Sequence[str]) -> str:
    taken = {*sketch.study.fields, *sketch.columns}
    has_dates = any("date" in column.meanings for column in sketch.study.columns)
    if not has_dates and all(any(dates_in(name)) for name in names):
        return "date"
    if "product" not in taken and any(map(sketch.vocabulary.commodity, names)):
        return "product"
    if "market" not in taken and all("market" in header_words.meanings(name) for name in names):
        return "market"
    return "category"


def _text(row: Line) -> str:
    return " ".join(filter(None, row))
