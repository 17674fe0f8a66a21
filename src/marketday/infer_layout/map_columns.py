"""Maps fields to columns: first by the user's options, then by headers, then by values."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, permutations

from marketday.clean import parse_price, range_ends
from marketday.errors import UsageError, suggestion
from marketday.extract.grid import header_key
from marketday.infer_layout import header_words
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.option_names import option

Fields = dict[str, ColumnProfile]

PRICES = ("low", "avg", "high")

_MIN_ORDERED_ROWS = 8
_SECOND_CHOICE = {"retail", "converted", "modal", "middle"}
_NO_PRICE = {
    *header_words.RULES["avg"]["never"],
    "serial",
    "date",
    "year",
    "month",
    "day",
    "week",
    "spec",
}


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
    is_long_term = "avg" in column.meanings and bool(column.meanings & {"week", "month", "year"})
    return not column.filled, (unknown_names and wanted > 0) or is_long_term, wanted, len(second)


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
    if (named := found.get("product")) and "product" not in hints and named.has_codes:
        names = max(rest, key=lambda column: column.mentions_products, default=named)
        if names.mentions_products > max(0.1, 2 * named.mentions_products):
            found["product"] = names
    kinds = None if "category" in hints else found.get("category")
    has_names = kinds and (kinds.products >= 0.5 or "product" in kinds.meanings)
    if has_names and "product" not in {*found, *hints}:
        found["product"] = found.pop("category")
    elif kinds and _has_grades(kinds):
        del found["category"]
    units = (c for c in unused(columns, found) if c.units >= 0.8 and not c.meanings)
    if "unit" not in {*found, *hints} and (unit := next(units, None)):
        found["unit"] = unit
    return found


def _has_grades(column: ColumnProfile) -> bool:
    """Whether a column headed "Type" varies within a product. Categories come in runs."""
    runs = sum(1 for text, _ in groupby(column.sample) if text)
    is_scattered = runs > 1.3 * len(set(column.filled)) or 2 * len(column.filled) < len(
        column.sample
    )
    is_category = len(set(column.filled)) < 5 and len(column.filled) == len(column.sample) > 20
    return header_words.has("kind", column.header) and is_scattered and not is_category


def unexplained_numbers(columns: Sequence[ColumnProfile], fields: Fields) -> list[ColumnProfile]:
    """The unassigned columns of numbers that could be prices."""
    return [
        column
        for column in unused(columns, fields)
        if column.is_price and not column.is_row_number and column.meanings.isdisjoint(_NO_PRICE)
    ]


def range_in_one_column(columns: Sequence[ColumnProfile], fields: Fields) -> Fields:
    """A column of ranges gives the low and the high, beside an average or under "Min-Max"."""
    if fields.keys() & {"low", "high"}:
        return {}
    prices = (
        column
        for column in unused(columns, fields)
        if column.meanings & {"price", "range", "low"}
        and column.meanings.isdisjoint(_NO_PRICE - {"low", "high"})
    )
    ranges = next(filter(has_ranges, prices), None)
    return {"low": ranges, "high": ranges} if ranges else {}


def range_in_two_columns(columns: Sequence[ColumnProfile], fields: Fields) -> Fields:
    """One header above two columns, of which the second is never lower, gives a low and a high."""
    price = fields.get("avg")
    if not price or fields.keys() & {"low", "high"}:
        return {}
    pair = [c for c in columns if c.header == price.header and c.is_price]
    if len(pair) != 2 or pair[0].sample == pair[1].sample:
        return {}
    is_ordered = all(low <= high for low, high in _amounts(pair))
    return {"low": pair[0], "high": pair[1]} if is_ordered else {}


def has_ranges(column: ColumnProfile) -> bool:
    return column.share(lambda text: len(set(range_ends(text))) > 1) > 0.2


def order_by_values(columns: Sequence[ColumnProfile]) -> Fields:
    """Three columns as low, average and high, if their values are in that order."""
    if len(columns) == len(PRICES):
        for order in permutations(columns):
            rows = [*_amounts(order)]
            ordered = sum(a <= b <= c for a, b, c in rows)
            if len(rows) >= _MIN_ORDERED_ROWS and ordered >= 0.97 * len(rows):
                return dict(zip(PRICES, order, strict=True))
    return {}


def may_be_low_and_high(first: ColumnProfile, second: ColumnProfile) -> bool:
    """Whether one is never above the other, in so many rows that it is hardly chance."""
    signs = [a < b for a, b in _amounts((first, second)) if a != b]
    return len(signs) >= _MIN_ORDERED_ROWS and len(set(signs)) == 1


def order_vague_prices(columns: Sequence[ColumnProfile], fields: Fields) -> Fields:
    """Orders three prices whose headers are unclear, such as LPrice, MPrice and PPrice."""
    prices = [fields[name] for name in PRICES if name in fields]
    vague = [c for c in unexplained_numbers(columns, fields) if c.meanings == {"price"}]
    found = order_by_values([*prices, *vague]) if vague else {}
    agrees = all(c.meanings == {"price"} or fields.get(name) is c for name, c in found.items())
    return found if agrees else {}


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
