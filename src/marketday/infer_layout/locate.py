"""Sets the keys of [table] that locate the chosen table and its header."""

from itertools import islice

from selectolax.lexbor import LexborNode

from marketday.config.toml import validate
from marketday.extract import headers
from marketday.extract.formats import html
from marketday.extract.layout import TableLayout
from marketday.extract.packed import selected
from marketday.infer_layout import css_selectors
from marketday.infer_layout.draft import Keys, LayoutDraft


def locate_table(draft: LayoutDraft) -> None:
    candidate, count = draft.profile.candidate, len(draft.parts)
    draft.table |= candidate.settings
    if candidate.node is not None:
        html.check_closed(draft.document, draft.parts[-1].candidate.node or candidate.node)
        draft.table |= _css_keys(draft, candidate.node)
    at = f' at "{draft.table["at"]}"' if "at" in draft.table else ""
    tables = f"{count} tables" if count > 1 else "the table"
    if "matching" not in draft.table:
        draft.explain("table.at", f"The prices are in {tables}{at}, read as {draft.format.name}")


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
    rows = profile.candidate.grid.rows
    named = sum("header" in column for column in draft.columns.values())
    if "matching" in draft.table:
        lines = selected(rows, map(any, rows))
        names = headers.required_keys(validate(TableLayout, draft.keys, "The inferred layout"))
        is_found = headers.find_best_start(lines, profile.depth, names) == len(profile.above)
    else:
        is_found = named >= 2
    if profile.above and not (is_found and profile.depth):
        filled = (n for n, line in enumerate(rows, 1) if any(line))
        draft.table["skip_rows"] = next(islice(filled, len(profile.above) - 1, None))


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
