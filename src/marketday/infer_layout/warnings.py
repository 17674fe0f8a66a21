"""Warnings about prices that may be in other columns than they seem."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from marketday.clean import parse_price
from marketday.infer_layout import map_columns
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.map_columns import PRICES

_WORDS = {"low": "lows", "avg": "averages", "high": "highs"}


def contradictions(sketch: LayoutDraft) -> Iterator[str]:
    for lesser, greater in (("low", "avg"), ("avg", "high"), ("low", "high")):
        if not (first := sketch.used.get(lesser)) or not (second := sketch.used.get(greater)):
            continue
        pairs = zip(_amounts(sketch, first), _amounts(sketch, second), strict=True)
        above = [a > b for a, b in pairs if a and b and a != b]
        if sum(above) > len(above) / 2:
            names = [column.header or column.place + 1 for column in (second, first)]
            yield (
                f"Most {_WORDS[lesser]} ({first}) are above the {_WORDS[greater]} ({second}). "
                f'If the two are swapped, give --column {lesser}="{names[0]}" '
                f'--column {greater}="{names[1]}".'
            )


def rivals(sketch: LayoutDraft) -> Iterator[str]:
    for name in (
        name for name in PRICES if name in sketch.used and name not in sketch.hints.columns
    ):
        taken = sketch.used[name]
        if not taken.meanings or (name != "avg" and name not in taken.meanings):
            yield f"No header names the {name} price; by its values, it is the column {taken}."
        for other in map_columns.ranked(name, sketch.free):
            if (
                map_columns.rank(name, other) == map_columns.rank(name, taken)
                and other.sample != taken.sample
            ):
                yield f"{taken} is taken for {name}; --column {name}=… could choose {other}."
    product = sketch.used.get("product")
    if product and product.meanings == {"variety"} and not product.products:
        yield f"The only names are in {product}, so it is taken for the product."
    if sketch.study.across and sketch.study.across.field == "market":
        columns = sketch.study.across.columns
        if not any("market" in column.meanings for column in columns):
            yield f"Headers such as {columns[0]} are taken for markets. If not, give --column avg=…"


def hidden_markets(sketch: LayoutDraft) -> Iterator[str]:
    """Without a market, rows that differ only in a column of unknown names look like repeats."""
    if sketch.has("market") or "market" in {*sketch.values, *sketch.hints.columns}:
        return
    keys = [c.sample for c in sketch.used.values() if not c.is_price and c.filled]
    for column in (c for c in sketch.free if c.is_text and not c.meanings):
        apart = len(set(zip(*keys, column.sample, strict=True)))
        if keys and apart >= 1.5 * len(set(zip(*keys, strict=True))):
            yield (
                f"Only the column {column} tells many rows apart. If it names their market, give "
                f'--column market="{column.header or column.place + 1}".'
            )
            return


def _amounts(sketch: LayoutDraft, column: ColumnProfile) -> Iterator[Decimal | None]:
    for text in column.sample:
        amount = None
        with suppress(ValueError):
            amount = parse_price(text, "," if "decimal" in sketch.table else ".").amount
        yield amount
