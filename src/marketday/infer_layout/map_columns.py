"""Maps fields to columns: first by the user's options, then by headers, then by values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from marketday.clean import find_date, parse_price
from marketday.errors import UsageError, suggestion
from marketday.extract.grid import Line, header_key
from marketday.infer_layout import header_words
from marketday.infer_layout.column_profile import ColumnProfile, is_written_date
from marketday.option_names import option

Fields = dict[str, ColumnProfile]

PRICES = ("low", "avg", "high")

_SECOND_CHOICE = {"retail", "converted", "modal", "middle"}
_NO_PRICE = {*header_words.RULES["avg"]["never"], "serial", "date", "year", "month", "day", "spec"}
_PLACE = {"market", "region", "wholesale", "money"}
_NOT_WIDE = {"market", "low", "high"}


class WideColumns(NamedTuple):
    field: str
    columns: Sequence[ColumnProfile]
    pattern: str | None = None
    """Extracts the field from a header that also has other text."""


def _by_hints(columns: Sequence[ColumnProfile], hints: Mapping[str, str]) -> Fields:
    fields = {}
    for field, wanted in hints.items():
        if not wanted:
            continue
        numbered = [c for c in columns if str(c.index + 1) == wanted.strip()]
        named = [c for c in columns if header_key(c.header) == header_key(wanted)]
        if not (found := numbered or named):
            headers = [column.header for column in columns if column.header]
            advice = f"Give a number from 1 to {len(columns)}."
            if headers and not wanted.isdecimal():
                advice = suggestion(wanted, headers)
            raise UsageError(
                f'{option("columns")} {field}: there is no column "{wanted}". {advice}'
            )
        fields[field] = found[0]
    return fields


def by_headers(columns: Sequence[ColumnProfile], hints: Mapping[str, str]) -> Fields:
    fields = _by_hints(columns, hints)
    for field in header_words.RULES:
        if field not in hints and (choices := ranked(field, unused(columns, fields))):
            fields[field] = choices[0]
    return fields


def ranked(field: str, columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """The columns that may have the field, the most likely first."""
    rule = header_words.RULES[field]
    fitting = [
        column
        for column in columns
        if not column.meanings.isdisjoint(rule["wants"])
        and column.meanings.isdisjoint(rule["never"])
        and column.has_kind(rule["kind"])
    ]
    return sorted(fitting, key=lambda column: (*rank(field, column), _tie_break(column)))


def rank(field: str, column: ColumnProfile) -> tuple[bool, bool, int, int]:
    """Lower is better. Columns of equal rank have no known difference."""
    wants = header_words.RULES[field]["wants"]
    wanted = min((n for n, want in enumerate(wants) if want in column.meanings), default=len(wants))
    second = column.meanings & _SECOND_CHOICE - set(wants[wanted : wanted + 1])
    unknown_names = field == "product" and column.products < 0.1
    return not column.filled, unknown_names and wanted > 0, wanted, len(second)


def unused(
    columns: Sequence[ColumnProfile], fields: Mapping[str, ColumnProfile]
) -> list[ColumnProfile]:
    taken = {column.index for column in fields.values()}
    return [column for column in columns if column.index not in taken]


def by_values(columns: Sequence[ColumnProfile], fields: Fields, hints: Mapping[str, str]) -> Fields:
    """Finds the product and the unit, if no header names them."""
    found = dict(fields)
    # Orange is also a colour, and a town.
    rest = [c for c in unused(columns, found) if c.meanings.isdisjoint(("other", "region"))]
    rest = [c for c in rest if len(c.filled) >= len(c.sample) / 2 or "product" not in found]
    best = max(rest, key=lambda c: c.products * len(set(c.filled)) ** 0.5, default=None)
    if best and best.products >= 0.25 and "product" not in hints:
        named = found.get("product")
        if not named or ("product" not in named.meanings and not named.products):
            found["product"] = best
    kinds = None if "category" in hints else found.get("category")
    if kinds and kinds.products >= 0.5 and "product" not in {*found, *hints}:
        found["product"] = found.pop("category")
    units = (c for c in unused(columns, found) if c.units >= 0.8 and not c.meanings)
    if "unit" not in {*found, *hints} and (unit := next(units, None)):
        found["unit"] = unit
    return found


def unexplained_numbers(columns: Sequence[ColumnProfile], fields: Fields) -> list[ColumnProfile]:
    """The unassigned columns of numbers that could be prices."""
    return [
        column
        for column in unused(columns, fields)
        if column.is_price and not column.is_row_number and column.meanings.isdisjoint(_NO_PRICE)
    ]


def order_by_values(columns: Sequence[ColumnProfile]) -> Fields:
    """Three columns as low, average and high, if their values are in that order."""
    if len(columns) == len(PRICES):
        for order in permutations(columns):
            rows = [*_amounts(order)]
            if len(rows) >= 8 and sum(a <= b <= c for a, b, c in rows) >= 0.97 * len(rows):
                return dict(zip(PRICES, order, strict=True))
    return {}


def order_vague_prices(columns: Sequence[ColumnProfile], fields: Fields) -> Fields:
    """Orders three prices whose headers are unclear, such as LPrice, MPrice and PPrice."""
    prices = [fields[name] for name in PRICES if name in fields]
    vague = [c for c in unexplained_numbers(columns, fields) if c.meanings == {"price"}]
    found = order_by_values([*prices, *vague]) if vague else {}
    agrees = all(c.meanings == {"price"} or fields.get(name) is c for name, c in found.items())
    return found if agrees else {}


def find_wide_columns(columns: Sequence[ColumnProfile], fields: Fields) -> WideColumns | None:
    others = {name: column for name, column in fields.items() if name not in PRICES}
    numeric = [c for c in unused(columns, others) if c.header and c.has_kind("price")]
    dated = [c for c in numeric if _is_dated(c) and c.meanings.isdisjoint(("change", "volume"))]
    is_stacked = any(not column.meanings.isdisjoint(("low", "high")) for column in dated)
    if len(dated) > (1 if fields.keys() & PRICES else 0) and not is_stacked:
        return WideColumns("date", dated)
    numbers = [c for c in unexplained_numbers(columns, others) if c.header]
    products = [column for column in numbers if column.vocabulary.commodity(column.header)]
    if len(products) >= max(2, len(numbers) / 3) and "product" not in fields:
        return WideColumns("product", [c for c in numbers if "avg" not in c.meanings])
    places = [c for c in numbers if c.meanings <= _PLACE]
    if len(places) < 2 or "product" not in fields or "market" in fields:
        return None
    if sum("market" in column.meanings for column in places) >= len(places) / 2:
        return WideColumns("market", places)
    is_bare = not any(fields[name].meanings - {"money", "avg"} for name in fields.keys() & PRICES)
    if is_bare and fields["product"].products >= 0.25 and not order_by_values(places):
        return WideColumns("market", places)
    return None


def find_market_groups(
    columns: Sequence[ColumnProfile], fields: Fields, head: Sequence[Line]
) -> WideColumns | None:
    """Markets in the upper header row, each above the same columns, such as "Today"."""
    price = fields.get("avg")
    if len(head) != 2 or not price or "product" not in fields or fields.keys() & _NOT_WIDE:
        return None
    lower = dict(enumerate(head[1]))
    name = lower.get(price.index)
    same = [c for c in columns if name and lower.get(c.index) == name and c.has_kind("price")]
    places = {c.header.removesuffix(name or "").strip() for c in same}
    if len(places) < max(2, len(same)) or any(header_words.meanings(p) - _PLACE for p in places):
        return None
    if "" in places or any(map(is_written_date, places)):
        return None
    return WideColumns("market", same, f"^(.+) {re.escape(name or '')}$")


def _is_dated(column: ColumnProfile) -> bool:
    return is_written_date(column.header) or bool(find_date(column.header))


def _amounts(columns: Sequence[ColumnProfile]) -> Iterator[list[float]]:
    for texts in zip(*(column.sample for column in columns), strict=True):
        try:
            amounts = [parse_price(text.replace(",", ".")).amount for text in texts]
        except ValueError:
            continue
        if all(amounts):
            yield [float(amount or 0) for amount in amounts]


def _tie_break(column: ColumnProfile) -> tuple[float, int]:
    """At equal rank, prefers more known products, and then the simpler header."""
    parsed = header_words.parse_header(column.header)
    plain = parsed.meanings - {"name", "price", "money", "wholesale", "value"}
    return -round(column.products, 1), parsed.unknown + len(plain)
