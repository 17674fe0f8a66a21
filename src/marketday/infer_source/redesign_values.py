"""Chooses the `[values]` of a redesigned page: the old definition's, or what the page says now."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

from marketday.clean import Vocabulary, currency_of
from marketday.errors import UsageError
from marketday.extract import Document
from marketday.extract.layout import Layout, Pick, TableLayout
from marketday.fields import FieldName
from marketday.infer_layout import Hints
from marketday.option_names import option

_PRICES = ("low", "avg", "high")
_OF_WHOLE_PAGE = ("date", "market", "region", "currency")
"""The old values that also apply to a kind of table that the page did not have before."""
_SCALES = ("unit", "currency")
"""A wrong one of these makes every price wrong, so it is never kept or replaced on a guess."""


def with_chosen_values(
    old: Layout, new: Layout, document: Document, hints: Hints, vocabulary: Vocabulary
) -> Layout:
    """`new`, with the values of each kind of table chosen against the old one in its position."""
    shared = {field: pick for field, pick in old.values.items() if field in _OF_WHOLE_PAGE}
    old_parts = chain([old], old.more, repeat(old.model_copy(update={"values": shared})))
    first, *more = (
        part.model_copy(update={"values": _choose_values(was, part, document, hints, vocabulary)})
        for was, part in zip(old_parts, (new, *new.more), strict=False)
    )
    return new.model_copy(update={"values": first.values, "more": tuple(more)})


def _choose_values(
    old: TableLayout, new: TableLayout, document: Document, hints: Hints, vocabulary: Vocabulary
) -> dict[FieldName, Pick]:
    """An option or a header outweighs an old value. Raises UsageError if the user must choose."""
    values = dict(new.values)
    for field, pick in old.values.items():
        was = document.pick(pick)
        now = document.pick(values[field]) if field in values else None
        if not was or field in new.columns or getattr(hints, field, None):
            continue
        if now and _is_in_header(new, field, now):
            continue
        is_stale = _is_in_header(old, field, was) and not _is_in_header(new, field, was)
        is_same = now and _meaning(now, vocabulary) == _meaning(was, vocabulary)
        if field in _SCALES and not is_same and (now or is_stale):
            says = f'suggests "{now}"' if now else "no longer says so in its header"
            raise UsageError(
                f'The {field} was "{was}", but the page {says}. '
                f"Check on the site, and give {option(field)}."
            )
        if not (now and is_stale):
            values[field] = pick
    return values


def _is_in_header(layout: TableLayout, field: str, value: str) -> bool:
    word = re.compile(rf"(?<![a-z]){re.escape(value)}(?![a-z])", re.IGNORECASE)
    return any(
        currency_of(header) == value if field == "currency" else word.search(header)
        for header in _price_headers(layout)
    )


def _price_headers(layout: TableLayout) -> Iterator[str]:
    for field, column in layout.columns.items():
        yield from column.header if field in _PRICES else ()


def _meaning(value: str, vocabulary: Vocabulary) -> object:
    return vocabulary.kilograms(value, None) or value.lower()
