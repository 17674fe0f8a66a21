"""Infers a document's layout: one draft for each table, step by step."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, PageError, UsageError
from marketday.extract import Document, compression
from marketday.extract.encoding import EncodingError
from marketday.extract.formats.base import Format
from marketday.extract.packed import concatenated
from marketday.infer_layout import (
    candidates,
    choose_table,
    decimal_mark,
    fill_down,
    find_date,
    find_groups,
    find_region,
    locate,
    non_data_rows,
    other_columns,
    other_tables,
    product_market,
    sibling_lists,
    unit_currency,
)
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.combine import Combination
from marketday.infer_layout.draft import Keys, LayoutDraft
from marketday.infer_layout.hints import Guess, Hints, NoPrices
from marketday.infer_layout.map_columns import PRICES
from marketday.infer_layout.warnings import add_warnings
from marketday.option_names import option

log = logging.getLogger(__name__)


def _assign_columns(draft: LayoutDraft) -> None:
    fields = dict(draft.profile.fields)
    if product_market.is_about_one_product(draft):
        names = fields.pop("product")
        if "name" in names.meanings:
            fields.setdefault("market", names)
    for name, column in sorted(fields.items(), key=lambda pair: pair[1].index):
        draft.assign(name, column)
    if across := draft.profile.across:
        draft.across.update(across.keys())
        draft.used |= {f"across{header.column.index}": header.column for header in across.headers}
        if across.row_roles:
            draft.across["rows"] = draft.column_keys(across.row_roles)
            draft.used["rows"] = across.row_roles
        given = " and ".join(filter(None, (across.field, "date" * across.is_dated))) or "role"
        sentence = f"The headers of {len(across.prices)} columns of prices give their {given}"
        draft.explain("table.across", sentence, across.prices[0].column.header)


_STEPS = (
    locate.locate_table,
    non_data_rows.find_non_data_rows,
    find_groups.find_groups,
    _assign_columns,
    product_market.find_product,
    decimal_mark.find_decimal_mark,
    find_date.find_date_source,
    product_market.find_market,
    unit_currency.find_unit,
    unit_currency.find_note_units,
    unit_currency.find_currency,
    other_columns.find_spec,
    other_columns.find_stage,
    find_region.find_region,
    product_market.find_title_field,
    fill_down.find_fill_down,
    other_columns.classify_remaining,
    locate.locate_header,
    add_warnings,
)


def infer_layout(document: Document, hints: Hints, vocabulary: Vocabulary) -> Guess:
    """Raises NoPrices if there is no price table, and UsageError if the user has to choose."""
    try:
        return _infer(document, hints, vocabulary)
    except EncodingError as error:
        advice = f"Give its real encoding with {option('encoding')}."
        raise NoPrices(f"It is not valid {error.codec}. {advice}") from None
    except PageError as error:
        raise NoPrices(f"It {error.in_full()}.") from None


def _infer(document: Document, hints: Hints, vocabulary: Vocabulary) -> Guess:
    member = _choose_member(document, hints)
    decoded = candidates.choose_encoding(document.opened(member), hints)
    document = decoded.document
    format = candidates.recognise_format(document)
    tables = choose_table.profile_tables(document, format, hints, vocabulary)
    if not any(table.is_price_table for table in tables):
        refusal = choose_table.no_prices_error(tables, document.text)
        causes = (*format.unreadable_parts(document), *decoded.warnings)  # such as a wrong encoding
        raise type(refusal)(" ".join([str(refusal), *causes]))
    keys = {"member": member, "encoding": decoded.setting, "format": format.name}
    common: Keys = {key: value for key, value in keys.items() if value}

    combination = Combination(document)

    def try_to_read(parts: Sequence[TableProfile]) -> MarketdayError | None:
        whole = replace(parts[0], rows=concatenated([part.rows for part in parts]))
        draft = LayoutDraft(
            document,
            format,
            hints,
            vocabulary,
            whole,
            parts,
            tables,
            {**common},
            next(iter(combination.drafts), None),
            combination.latest,
        )
        if decoded.note:
            draft.explain("table.encoding", decoded.note)
        try:
            for step in _STEPS:
                step(draft)
            combination.add(draft)
        except MarketdayError as error:
            return error
        return None

    groups = [*_parts_to_read(document, format, tables)]
    failed = [(parts, error) for parts in groups if (error := try_to_read(parts))]
    if combination.drafts:  # a table without a date can now take theirs
        failed = [(parts, error) for parts, _ in failed if (error := try_to_read(parts))]
    if failed and failed[0][0] is groups[0]:
        raise failed[0][1]
    failures = {id(part): _as_sentence(error) for parts, error in failed for part in parts}
    guess = combination.guess()
    read = [part for draft in combination.drafts for part in draft.parts]
    log.info("format %s: %d of %d tables are read", format.name, len(read), len(tables))
    return replace(
        guess,
        warnings=[*decoded.warnings, *guess.warnings],
        others=[*other_tables.not_read(format, tables, read, failures)],
        is_complete=not hints.columns.keys().isdisjoint(PRICES),
    )


def _parts_to_read(
    document: Document, format: Format, tables: Sequence[TableProfile]
) -> Iterator[Sequence[TableProfile]]:
    """The tables of each draft. The largest come first, so that a question is about those."""
    wanted = [table for table in tables if table.is_price_table]
    if format.name == "json":
        wanted = sibling_lists.without_side_lists(wanted, may_change=not document.is_file)
    best = max(wanted, key=lambda table: table.weight)
    if format.has_sections:
        yield [best]
        yield from ([table] for table in wanted if table is not best and table.looks_like_prices)
    elif not format.combines_tables:
        yield [best]
    else:
        yield (parts := choose_table.with_same_columns(best, wanted))
        # On a site, the other tables may be different on every page.
        is_whole = document.is_file or document.is_listed
        seen = [best.signature]
        for table in wanted if is_whole and not parts[0].candidate.row_tag else ():
            if table.signature not in seen and table.weight[:2] == (True, True) and table.depth:
                seen.append(table.signature)
                yield choose_table.with_same_columns(table, wanted)


def _as_sentence(error: MarketdayError) -> str:
    return f"It {error.in_full()}." if isinstance(error, PageError) else str(error)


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
