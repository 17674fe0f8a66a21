"""Warnings that a field may have been mapped to the wrong column."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from marketday.clean import parse_price
from marketday.infer_layout import map_columns
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.infer_layout.map_columns import PRICES

_WORDS = {"low": "lows", "avg": "averages", "high": "highs"}


def add_warnings(draft: LayoutDraft) -> None:
    checks = (_swapped_prices, _uncertain_columns, _possible_market_column)
    draft.warnings[:0] = [warning for find in checks for warning in find(draft)]


def _swapped_prices(draft: LayoutDraft) -> Iterator[str]:
    for lesser, greater in (("low", "avg"), ("avg", "high"), ("low", "high")):
        if not (first := draft.used.get(lesser)) or not (second := draft.used.get(greater)):
            continue
        if draft.used.get("low") is draft.used.get("high") is not None:  # a column of ranges
            return
        pairs = zip(_amounts(draft, first), _amounts(draft, second), strict=True)
        above = [a > b for a, b in pairs if a and b and a != b]
        if sum(above) > len(above) / 2:
            yield (
                f"Most {_WORDS[lesser]} ({first}) are above the {_WORDS[greater]} ({second}). "
                f"If the two are swapped, give {column_option(lesser, second.as_argument)} "
                f"{column_option(greater, first.as_argument)}."
            )


def _uncertain_columns(draft: LayoutDraft) -> Iterator[str]:
    for name in (name for name in PRICES if name in draft.used and name not in draft.hints.columns):
        taken = draft.used[name]
        if draft.used.get("low") is draft.used.get("high") is taken:
            continue
        if not taken.meanings or (name != "avg" and name not in taken.meanings):
            yield f"No header names the {name} price. Its values suggest the column {taken}."
        for other in map_columns.ranked(name, draft.unused):
            if (
                map_columns.rank(name, other) == map_columns.rank(name, taken)
                and other.sample != taken.sample
            ):
                yield f"{taken} is used for {name}. To use {other}, give {column_option(name)}"
    product = draft.used.get("product")
    if product and product.meanings == {"variety"} and not product.products:
        yield f"The only names are in {product}, so it is used as the product."
    if draft.profile.across and draft.profile.across.field == "market":
        headers = draft.profile.across.prices
        if not any("market" in header.column.meanings for header in headers):
            yield (
                f'Headers such as "{headers[0].name}" are read as markets. '
                f"If they are not, give {column_option('avg')}"
            )


def _possible_market_column(draft: LayoutDraft) -> Iterator[str]:
    """Without a market, rows that differ only in a column of unknown names look duplicated."""
    if draft.has("market") or "market" in {*draft.values, *draft.hints.columns}:
        return
    keys = [c.sample for c in draft.used.values() if not c.is_price and c.filled]
    for column in (c for c in draft.unused if c.is_text and not c.meanings):
        apart = len(set(zip(*keys, column.sample, strict=True)))
        if keys and apart >= 1.5 * len(set(zip(*keys, strict=True))):
            yield (
                f"Many rows differ only in the column {column}. If it names their market, give "
                f"{column_option('market', column.as_argument)}."
            )
            return


def _amounts(draft: LayoutDraft, column: ColumnProfile) -> Iterator[Decimal | None]:
    for text in column.sample:
        amount = None
        with suppress(ValueError):
            amount = parse_price(text, "," if "decimal" in draft.table else ".").amount
        yield amount
