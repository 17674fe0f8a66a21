"""The keys of [table] that lead to the chosen table and to its header."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from marketday.errors import UsageError
from marketday.extract.formats import html
from marketday.infer_layout import css_selectors, header_words
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.column_profile import dates_in
from marketday.infer_layout.draft import Keys, LayoutDraft


def table(sketch: LayoutDraft, others: Sequence[TableProfile]) -> None:
    """`others` are the price tables that are not read."""
    candidate, parts = sketch.study.candidate, sketch.parts
    sketch.table |= candidate.settings
    if candidate.node is not None:
        sketch.table |= _on_page(sketch, candidate.node)
    elif len(parts) > 1:
        sketch.table |= {"at": "/".join(part.candidate.grid.title for part in parts), "all": True}
    elif sketch.table["format"] == "sheet" and len(sketch.document.sheets) == 1:
        del sketch.table["at"]  # the next file may call its sheet something else
    at = f' at "{sketch.table["at"]}"' if "at" in sketch.table else ""
    tables = f"{len(parts)} tables" if len(parts) > 1 else "the table"
    sketch.say("table.at", f"The prices are in {tables}{at}, read as {sketch.table['format']}")
    if len(parts) > 1:
        _titles(sketch)
    if others and sketch.table["format"] == "sheet":
        names = ", ".join(f'"{other.candidate.grid.title}"' for other in others)
        sketch.warnings.append(f"Sheets with other columns are not read: {names}. See --sheet.")
    elif others and candidate.node is not None and not candidate.item:
        sketch.warnings.append(f"{len(others)} more of the page's tables may hold prices.")


def header(sketch: LayoutDraft) -> None:
    study = sketch.study
    if study.block_width:
        sketch.table["block_width"] = study.block_width
        sketch.say("table.block_width", "Several lists stand side by side")
    if study.depth is None or (study.candidate.grid.header and not study.depth):
        return
    if study.depth != 1 or study.candidate.item or study.candidate.grid.header:
        sketch.table["header_rows"] = study.depth
    if study.depth != 1:
        sketch.say("table.header_rows", f"The header has {study.depth or 'no'} rows")
    named = sum("header" in column for column in sketch.columns.values())
    if study.above and named < 2:  # too few names to find the header by
        filled = [n for n, line in enumerate(study.candidate.grid.rows) if any(line)]
        sketch.table["skip_rows"] = filled[len(study.above) - 1] + 1


def _on_page(sketch: LayoutDraft, node: LexborNode) -> Keys:
    page, item = sketch.document.html, sketch.study.candidate.item
    names = [column.header for column in sketch.study.fields.values()]
    nodes = [part.candidate.node for part in sketch.parts if part.candidate.node is not None]
    selector, nth = css_selectors.numbered(page, node, names)
    keys: Keys = {"at": selector, "nth": nth} if nth > 1 else {"at": selector}
    if len(nodes) > 1:
        if not (every := css_selectors.exact(page, nodes, names)):
            every = ", ".join(css_selectors.path(node) for node in nodes)
        selector, keys = every, {"at": every, "all": True}
    if item:
        keys["rows"] = item if item == "tr" else f":is({selector}) > {item}"
    return keys


def _titles(sketch: LayoutDraft) -> None:
    """What tells several tables of one kind apart is kept, if their own columns do not have it."""
    study, parts = sketch.study, sketch.parts
    titles = [
        html.title(p.candidate.node) if p.candidate.node else p.candidate.grid.title for p in parts
    ]
    headings = [" ".join([t, *map(" ".join, p.above)]) for t, p in zip(titles, parts, strict=True)]
    days = [next(dates_in(text), None) for text in headings]
    if len(set(days)) > 1 and not any("date" in column.meanings for column in study.columns):
        if not all(days):
            raise UsageError("Only some of the tables have a date. Choose one with --sheet.")
        field = "date"
    elif len(set(titles)) == 1 or any(header_words.has("unnamed", title) for title in titles):
        return
    elif "product" not in study.fields:
        field = "product"
    else:
        field = (
            "market" if any("market" in header_words.meanings(t) for t in titles) else "category"
        )
    if field not in study.fields and not (study.across and study.across.field == field):
        sketch.table["title"] = field
        sketch.say("table.title", f"Each table's title gives its {field}", titles[0])
