"""Recognises a cross-tabulation, and writes down what its headers mean as `[table.across]`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from marketday.extract.cell_kinds import MIN_DAYS_ACROSS, is_written_date, is_year
from marketday.extract.column_paths import PRICE_ROLES
from marketday.extract.partial_dates import is_bare, is_bare_day
from marketday.extract.table_spec import ValueRole
from marketday.infer_layout import header_words, map_columns
from marketday.infer_layout.column_profile import ColumnProfile, product_in
from marketday.infer_layout.header_parts import STAGES, HeaderParts, Word, cut_headers
from marketday.infer_layout.map_columns import PRICES, Fields

_ROLES: dict[str, ValueRole] = {
    **dict.fromkeys(("reference", "index", "code", "turnover", "other"), "other"),
    "change": "change",
    "previous": "earlier",
    "volume": "volume",
    "range": "range",
    "low": "low",
    "high": "high",
}
_AVERAGES = ("avg", "modal", "middle")
"""In order of preference. Only the first that a table has is its average."""
_LABELS = {"code", "serial", "year", "month", "day", "week", "date", "delivery"}
_DETAILS = {"variety", "spec", "package", "origin", "unit", "category", "other", "stage"}
_ROW_ROLES = {*_ROLES, *_AVERAGES, "value", "price"} - {"code", "other"}
_MAX_ROW_ROLES = 8


@dataclass(frozen=True)
class CrossTabProfile:
    field: str | None
    headers: Sequence[HeaderParts]
    """Every column of numbers."""
    prices: Sequence[HeaderParts]
    row_roles: ColumnProfile | None

    @property
    def is_dated(self) -> bool:
        return any(header.date for header in self.prices)

    def keys(self) -> dict[str, object]:
        """`[table.across]`, without `latest` and `rows`."""
        roles, spec, drop = defaultdict(list), [], []
        stages = {word.meaning for p in self.prices for word in p.words} & STAGES
        words = [(word, header in self.prices) for header in self.headers for word in header.words]
        labels = set(self.row_roles.filled if self.row_roles else ())
        words += [(Word(t, m), True) for t in sorted(labels) for m in header_words.meanings(t)]
        average = _average([word for word, is_price in words if is_price])
        for word, is_price in words:
            if role := _role(word.meaning, average):
                roles[role].append(word.text)
            elif word.meaning in STAGES and len(stages) > 1:
                spec.append(word.text)
            elif is_price or word.meaning == "shared":
                drop.append(word.text)
        for header in self.headers:
            if "converted" in header.meanings and header not in self.prices:
                roles["other"] += [w.text for w in header.words if w.meaning == "converted"]
            elif not self.field and header in self.prices and header.name:
                drop.append(header.name)
        plain = [p.column for p in self.prices if not any(_role(m, average) for m in p.meanings)]
        has_ranges = "avg" in roles and plain and all(map(map_columns.has_ranges, plain))
        keys = {
            "field": self.field,
            "value": "range" if has_ranges else None,
            "dates": any(header.date for header in self.headers),
            "units": any(header.unit for header in self.headers),
            "roles": {role: _distinct(phrases) for role, phrases in roles.items()},
            "spec": _distinct(spec),
            "drop": _distinct(drop),
        }
        return {key: value for key, value in keys.items() if value}


def find_row_roles(columns: Iterable[ColumnProfile]) -> ColumnProfile | None:
    """A column with labels such as Current, Previous and Change, or Min and Max."""
    for column in columns:
        if column.is_text and 1 < len(labels := set(column.filled)) <= _MAX_ROW_ROLES:
            parsed = [*map(header_words.parse_header, labels)]
            roles = {frozenset(p.meanings & _ROW_ROLES) for p in parsed}
            if all(roles) and len(roles) > 1 and not any(p.unknown for p in parsed):
                return column
    return None


def is_price_row(label: str) -> bool:
    return all(
        _ROLES.get(meaning, "avg") in PRICE_ROLES for meaning in header_words.meanings(label)
    )


def find_cross_tab(
    columns: Sequence[ColumnProfile],
    fields: Fields,
    row_roles: ColumnProfile | None,
    date_format: str | None,
) -> CrossTabProfile | None:
    labels = {name: column for name, column in fields.items() if name not in (*PRICES, "volume")}
    # A market with no prices today looks like an empty column of market names.
    taken = {meaning for column in columns if column.is_price for meaning in column.meanings}
    labels = {name: c for name, c in labels.items() if c.filled or name not in taken}
    numeric = [c for c in map_columns.unused(columns, labels) if c.header and _holds_values(c)]
    repeats = Counter(column.header for column in numeric)
    if sum(repeats[column.header] > 1 for column in numeric) < len(numeric) / 3:
        numeric = [column for column in numeric if repeats[column.header] == 1]
    headers = cut_headers(numeric, date_format)
    if _has_false_dates(headers, columns):
        headers = cut_headers(numeric, date_format, has_dates=False)
    headers = [h for h in headers if h.date or h.name or not _has_codes_or_dates(h.column)]
    prices = [h for h in headers if all(_ROLES.get(m, "avg") in PRICE_ROLES for m in h.meanings)]
    prices = [h for h in prices if "converted" not in h.meanings] or prices
    dated = [header for header in prices if header.date]
    if len(dated) > 2 and not any("avg" in header.meanings for header in dated):
        prices = [h for h in prices if h.date or "avg" not in h.meanings]  # that of all the dates
    if not any(header.column.filled for header in prices):
        return None
    named = [header for header in prices if header.name]
    if field := _named_field(named, prices, headers, labels, columns):
        return CrossTabProfile(field, headers, named, row_roles)
    if len({header.name for header in prices}) > 1:
        prices = [header for header in prices if not header.name]
    if prices and (row_roles or _has_dates_across(prices, headers, columns)):
        return CrossTabProfile(None, headers, prices, row_roles)
    return None


def _has_false_dates(headers: Sequence[HeaderParts], columns: Sequence[ColumnProfile]) -> bool:
    """As in "Coffee (since May 1998)" beside a column of dates, or the grades 1 and 2."""
    dates = [header.date for header in headers if header.date]
    if 0 < sum(map(is_bare_day, dates)) < MIN_DAYS_ACROSS or sum(map(is_bare, dates)) == 1:
        return True
    return 0 < len(dates) < len(headers) / 2 and _is_time_series(columns)


def _has_codes_or_dates(column: ColumnProfile) -> bool:
    return bool(column.meanings & _LABELS) and "change" not in column.meanings


def _holds_values(column: ColumnProfile) -> bool:
    if not column.filled:
        return column.meanings.isdisjoint(_DETAILS)
    if column.is_signed:  # a change, which is kept in `extra` unless a word gives its role
        return "change" in column.meanings
    is_label = column.is_row_number or column.meanings == {"serial"} or column.described_as
    words = header_words.parse_header(column.header)
    is_size = (
        words.meanings & {"package", "unit"} and words.meanings <= _DETAILS and not words.unknown
    )
    return column.figures >= 0.5 and not is_label and not is_size


def _has_dates_across(
    prices: Sequence[HeaderParts], headers: Sequence[HeaderParts], columns: Sequence[ColumnProfile]
) -> bool:
    """One dated column beside an undated price is only an earlier price."""
    dated = [header for header in prices if header.date]
    if all(is_year(header.date) for header in dated):
        # Years need months in the rows, or must compare one day with the same day of other years.
        has_months = any(column.lacks_years for column in columns)
        is_comparison = len(dated) <= 3 and any("change" in header.meanings for header in headers)
        return len(dated) > 1 and (has_months or is_comparison)
    return len(dated) == len(prices) or len({header.date for header in dated}) > 1


def _named_field(
    named: Sequence[HeaderParts],
    prices: Sequence[HeaderParts],
    headers: Sequence[HeaderParts],
    labels: Fields,
    columns: Sequence[ColumnProfile],
) -> str | None:
    """What the names in the headers are, if there is reason to think that each has prices."""
    wanted = {header.name for header in named}
    names = Counter(header.name for header in headers if header.name in wanted)
    if not names:
        return None
    vocabulary, product = columns[0].vocabulary, labels.get("product")
    products = sum(bool(product_in(name, vocabulary)) for name in names)
    has_names = product and ("product" in product.meanings or product.mentions_products >= 0.25)
    if products >= max(min(2, len(prices)), len(names) / 5) and not has_names:
        return "product"
    if len(names) < 2 or _are_copies(named):
        return None
    meanings = [header_words.meanings(name) for name in names]
    if sum(bool(m & {"spec", "variety"}) for m in meanings) > len(names) / 2:
        return "spec" if product else None
    is_place = sum(bool(m & {"market", "region"}) for m in meanings) >= len(names) / 2
    if len(named) < 4 and len({"price" in h.column.meanings for h in named}) > 1 and not is_place:
        return None  # as in "Net weight" beside "Board price"
    if not (is_place or min(names.values()) > 1 or _are_alike(named, prices)):
        return None
    if has_names:
        return None if "market" in labels else "market"
    rows = [c.meanings for c in columns if c.is_text]
    if any(meanings & {"market", "region"} for meanings in rows) and not product:
        return "product"
    return "market" if is_place or _is_time_series(columns) or min(names.values()) > 1 else None


def _are_copies(headers: Sequence[HeaderParts]) -> bool:
    """As in a table that has each column in two languages."""
    first = headers[0].column
    return len(set(first.filled)) > 2 and all(h.column.sample == first.sample for h in headers)


def _is_time_series(columns: Iterable[ColumnProfile]) -> bool:
    return any(column.share(is_written_date) > 0.5 for column in columns)


def _are_alike(named: Sequence[HeaderParts], prices: Sequence[HeaderParts]) -> bool:
    """Whether columns under unknown words are several prices of one kind."""
    filled = [header.column for header in named if header.column.filled]
    if len(filled) < 2 or map_columns.order_by_values([header.column for header in prices]):
        return False
    if len(prices) == 2 and map_columns.may_be_low_and_high(*filled):
        return False
    has_own_price = any(h.meanings - {"avg", "money", "shared"} for h in prices if not h.name)
    is_priced = all(h.meanings & {"price", "money"} or h.unit or h.date for h in named)
    if has_own_price and not (len(named) > 3 or is_priced):
        return False
    usual = median(column.size for column in filled)
    return len(named) > 3 or is_priced or all(abs(column.size - usual) <= 0.5 for column in filled)


def _average(words: Iterable[Word]) -> str | None:
    meanings = {word.meaning for word in words}
    return next((meaning for meaning in _AVERAGES if meaning in meanings), None)


def _role(meaning: str, average: str | None) -> ValueRole | None:
    if meaning in _AVERAGES:
        return "avg" if meaning == average else "other"
    return _ROLES.get(meaning)


def _distinct(phrases: Iterable[str]) -> list[str]:
    return [*{phrase.casefold(): phrase for phrase in phrases}.values()]
