"""Infers a document's layout, step by step."""

import logging
from dataclasses import replace

from marketday.clean import Vocabulary
from marketday.config.toml import validate
from marketday.errors import PageError, UsageError
from marketday.extract import Document, compression
from marketday.extract.encoding import EncodingError
from marketday.extract.formats import html
from marketday.extract.layout import Layout
from marketday.infer_layout import (
    candidates,
    choose_table,
    find_date,
    locate,
    non_data_rows,
    other_columns,
    product_market,
    sibling_lists,
    unit_currency,
)
from marketday.infer_layout.draft import Keys, LayoutDraft
from marketday.infer_layout.hints import Guess, Hints, NoPrices
from marketday.infer_layout.warnings import (
    possible_market_column,
    swapped_prices,
    uncertain_columns,
)
from marketday.option_names import option

log = logging.getLogger(__name__)

_STEPS = (
    product_market.find_product,
    find_date.find_date_source,
    product_market.find_market,
    unit_currency.find_decimal_mark,
    unit_currency.find_unit,
    unit_currency.find_currency,
    other_columns.find_spec,
    other_columns.find_fill_down,
    other_columns.classify_remaining,
    locate.locate_header,
)


def infer_layout(document: Document, hints: Hints, vocabulary: Vocabulary) -> Guess:
    """Raises NoPrices if there is no price table, and UsageError if the user has to choose."""
    try:
        draft = _start_draft(document, hints, vocabulary)
    except EncodingError as error:
        advice = f"Give its real encoding with {option('encoding')}."
        raise NoPrices(f"It is not valid {error.codec}. {advice}") from None
    except PageError as error:
        raise NoPrices(f"It {error.in_full()}.") from None
    non_data_rows.find_non_data_rows(draft)
    _assign_columns(draft)
    for step in _STEPS:
        step(draft)
    keys = {"table": draft.table, "columns": draft.columns, "values": draft.values}
    checks = (swapped_prices, uncertain_columns, possible_market_column)
    warnings = [*(warning for find in checks for warning in find(draft)), *draft.warnings]
    return Guess(
        validate(Layout, keys, "The inferred layout"), draft.notes, warnings, draft.comments
    )


def _start_draft(document: Document, hints: Hints, vocabulary: Vocabulary) -> LayoutDraft:
    """Opens the document and chooses its price tables."""
    member = _choose_member(document, hints)
    decoded = candidates.choose_encoding(document.opened(member), hints)
    document = decoded.document
    format = candidates.recognise_format(document)
    try:
        tables = choose_table.find_price_tables(document, format, hints, vocabulary)
    except NoPrices as error:  # a wrong encoding makes the headers unreadable
        raise NoPrices(" ".join([str(error), *decoded.warnings])) from None
    is_json = format.name == "json"
    wanted = tables
    if is_json:
        wanted = sibling_lists.without_side_lists(tables, may_change=not document.is_file)
    best = max(wanted, key=lambda table: table.weight)
    parts = choose_table.with_same_columns(best, tables) if format.combines_tables else [best]
    log.info("format %s: %d tables have prices, %d are read", format.name, len(tables), len(parts))
    if (last := parts[-1].candidate.node) is not None:
        html.check_closed(document, last)
    whole = replace(best, rows=[row for part in parts for row in part.rows])
    keys = {"member": member, "encoding": decoded.setting, "format": format.name}
    table: Keys = {key: value for key, value in keys.items() if value}
    draft = LayoutDraft(document, format, hints, vocabulary, whole, parts, table)
    if decoded.note:
        draft.explain("table.encoding", decoded.note)
    draft.warnings += decoded.warnings
    if is_json and (unread := sibling_lists.unread_lists(best, tables)):
        draft.warnings.append(
            f"These lists may have prices, but are not read: {', '.join(unread)}."
        )
    locate.locate_table(
        draft, [t for t in tables if not any(t.rows == part.rows for part in parts)]
    )
    return draft


def _choose_member(document: Document, hints: Hints) -> str | None:
    """The file to read, if the document is a zip with several."""
    names = compression.members(document.content) if document.is_packed else []
    if len(names) < 2:
        return None
    if hints.sheet not in names:
        raise UsageError(
            f"The zip has several files. Choose with {option('sheet')}: {', '.join(names)}."
        )
    return hints.sheet


def _assign_columns(draft: LayoutDraft) -> None:
    fields = dict(draft.profile.fields)
    if product_market.is_about_one_product(draft):
        names = fields.pop("product")
        if "name" in names.meanings:
            fields.setdefault("market", names)
    for name, column in sorted(fields.items(), key=lambda pair: pair[1].index):
        draft.assign(name, column)
    if across := draft.profile.across:
        draft.table["across"] = {"field": across.field} | (
            {"pattern": across.pattern} if across.pattern else {}
        )
        draft.used |= {f"across{column.index}": column for column in across.columns}
        sentence = f"Each of {len(across.columns)} columns has the prices of one {across.field}"
        draft.explain("table.across", sentence, across.columns[0].header)
