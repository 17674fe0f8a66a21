"""Sets the keys of [table] that locate the chosen table and its header."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from marketday.errors import UsageError
from marketday.extract.formats import html
from marketday.infer_layout import css_selectors, header_words
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.column_profile import dates_in
from marketday.infer_layout.draft import Keys, LayoutDraft
from marketday.option_names import option


def locate_table(draft: LayoutDraft, others: Sequence[TableProfile]) -> None:
    """`others` are the price tables that are not read."""
    candidate, parts = draft.profile.candidate, draft.parts
    draft.table |= candidate.settings
    if candidate.node is not None:
        draft.table |= _css_keys(draft, candidate.node)
    elif len(parts) > 1:
        draft.table |= draft.format.settings_for_all([part.candidate for part in parts])
    at = f' at "{draft.table["at"]}"' if "at" in draft.table else ""
    tables = f"{len(parts)} tables" if len(parts) > 1 else "the table"
    draft.explain("table.at", f"The prices are in {tables}{at}, read as {draft.format.name}")
    if len(parts) > 1:
        _use_titles(draft)
    if others and draft.format.has_sheets:
        names = ", ".join(f'"{other.candidate.grid.title}"' for other in others)
        draft.warnings.append(
            f"Sheets with other columns are not read: {names}. Choose one with {option('sheet')}."
        )
    elif others and candidate.node is not None and not candidate.row_tag:
        draft.warnings.append(f"{len(others)} more tables on the page may have prices.")


def locate_header(draft: LayoutDraft) -> None:
    profile = draft.profile
    if profile.block_width:
        draft.table["block_width"] = profile.block_width
        draft.explain("table.block_width", "Several lists are side by side")
    if profile.depth is None or (profile.candidate.grid.header and not profile.depth):
        return
    if profile.depth != 1 or profile.candidate.row_tag or profile.candidate.grid.header:
        draft.table["header_rows"] = profile.depth
    if profile.depth != 1:
        draft.explain("table.header_rows", f"The header has {profile.depth or 'no'} rows")
    named = sum("header" in column for column in draft.columns.values())
    if profile.above and named < 2:  # too few names to find the header by name
        filled = [n for n, line in enumerate(profile.candidate.grid.rows) if any(line)]
        draft.table["skip_rows"] = filled[len(profile.above) - 1] + 1


def _css_keys(draft: LayoutDraft, node: LexborNode) -> Keys:
    page, item = draft.document.html, draft.profile.candidate.row_tag
    names = [column.header for column in draft.profile.fields.values()]
    nodes = [part.candidate.node for part in draft.parts if part.candidate.node is not None]
    selector, nth = css_selectors.numbered(page, node, names)
    keys: Keys = {"at": selector, "nth": nth} if nth > 1 else {"at": selector}
    if len(nodes) > 1:
        if not (every := css_selectors.exact(page, nodes, names)):
            every = ", ".join(css_selectors.path(node) for node in nodes)
        selector, keys = every, {"at": every, "all": True}
    if item:
        keys["rows"] = item if item == "tr" else f":is({selector}) > {item}"
    return keys


def _use_titles(draft: LayoutDraft) -> None:
    """Uses the titles of several similar tables as a field, unless a column has that field."""
    profile, parts = draft.profile, draft.parts
    titles = [
        html.title(p.candidate.node) if p.candidate.node else p.candidate.grid.title for p in parts
    ]
    headings = [" ".join([t, *map(" ".join, p.above)]) for t, p in zip(titles, parts, strict=True)]
    days = [next(dates_in(text), None) for text in headings]
    if len(set(days)) > 1 and not any("date" in column.meanings for column in profile.columns):
        if not all(days):
            raise UsageError(
                f"Only some of the tables have a date. Choose one with {option('sheet')}."
            )
        field = "date"
    elif len(set(titles)) == 1 or any(header_words.has("unnamed", title) for title in titles):
        return
    elif "product" not in profile.fields:
        field = "product"
    else:
        field = (
            "market" if any("market" in header_words.meanings(t) for t in titles) else "category"
        )
    if field not in profile.fields and not (profile.across and profile.across.field == field):
        draft.table["title"] = field
        draft.explain("table.title", f"Each table's title gives its {field}", titles[0])
