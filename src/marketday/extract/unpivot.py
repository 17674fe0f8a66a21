"""Turns a cross-tabulation into quotes: one for each row and each market, date or product."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from marketday.clean import currency_of, extra_cells, parse_date, range_ends
from marketday.extract import extra_columns
from marketday.extract.cell_kinds import is_year
from marketday.extract.column_paths import (
    PRICE_ROLES,
    QUOTE_ROLES,
    ColumnPath,
    row_role,
)
from marketday.extract.columns import Columns
from marketday.extract.partial_dates import complete_date
from marketday.extract.table_spec import Across, ValueRole


class Quote(NamedTuple):
    """The cells of one quote, each as its row and its column."""

    row: int
    path: ColumnPath
    cells: Mapping[str, tuple[int, int]]
    """By role."""
    kept: Sequence[tuple[int, int]]
    """Changes, earlier prices and other numbers that go with it into `extra`."""


class _Group(NamedTuple):
    """The columns that give one quote in each row."""

    columns: list[ColumnPath]
    kept: list[int]


class CrossTab:
    """A table whose column paths are known."""

    def __init__(
        self,
        columns: Columns,
        paths: Sequence[ColumnPath],
        across: Across,
        row_dates: Sequence[str],
        format: str | None,
    ) -> None:
        """`row_dates` has the date that each row has apart from the header, or ""."""
        self._columns, self._across, self._row_dates = columns, across, row_dates
        self._date = cache(lambda own, row: str(complete_date(own, row, format) or own or row))
        if across.dates and len(set(row_dates)) == 1 and is_year(row_dates[0]):
            paths = self._across_new_year(paths)
        self.paths = self._mark_earlier(paths) if across.latest else paths
        labels = (columns.read("role", across.rows) if across.rows else None) or ()
        roles = {label: row_role(label, across) for label in set(labels)}
        self._labels = labels
        self.row_roles: Sequence[ValueRole | None] = [roles[label] for label in labels]

    def quotes(self, rejections: Sequence[str]) -> Iterator[Quote]:
        """A ragged row gives at least one quote, so that it is rejected and not lost."""
        texts, groups = self._columns.texts, self._groups()
        for rows in self._row_groups():
            found = [quote for group in groups if (quote := self._quote(rows, group)).cells]
            if not found and rejections and rejections[rows[0]]:
                path = groups[0].columns[0]
                found = [Quote(rows[0], path, {self._across.value: (rows[0], path.index)}, ())]
            for quote in found:
                yield quote._replace(kept=[(r, c) for r, c in quote.kept if texts[c][r]])

    def fields(
        self, quotes: Sequence[Quote], by_row: Mapping[str, Sequence[str]]
    ) -> dict[str, Sequence[str]]:
        """The text of each quote's fields. `by_row` has those that the rows give."""
        across, texts = self._across, self._columns.texts
        fields: dict[str, Sequence[str]]
        fields = {name: [cells[q.row] for q in quotes] for name, cells in by_row.items()}
        for role in sorted({role for quote in quotes for role in quote.cells}):
            places = (quote.cells.get(role) for quote in quotes)
            fields[role] = [texts[place[1]][place[0]] if place else "" for place in places]
        if ranges := fields.pop("range", None):
            lows, highs = zip(*map(range_ends, ranges), strict=True)
            fields["low"] = fill_empty(fields.get("low"), lows)
            fields["high"] = fill_empty(fields.get("high"), highs)
        if across.field == "spec":
            fields["spec"] = join_texts(fields.get("spec"), [q.path.name for q in quotes])
        elif across.field:
            fields[across.field] = [quote.path.name for quote in quotes]
        if across.spec:
            fields["spec"] = join_texts(fields.get("spec"), [q.path.spec for q in quotes])
        if across.units:
            fields["unit"] = fill_empty(fields.get("unit"), [q.path.unit for q in quotes])
        if across.currencies:
            codes = [*map(currency_of, self._columns.header)]
            stated = [codes[quote.path.index] or "" for quote in quotes]
            fields["currency"] = fill_empty(fields.get("currency"), stated)
        if across.dates:
            fields["date"] = [self._date(q.path.date, self._row_dates[q.row]) for q in quotes]
        if any(quote.kept for quote in quotes):
            extras = fields.get("extra") or [""] * len(quotes)
            fields["extra"] = [*map(self._with_kept, extras, quotes)]
        return fields

    def _across_new_year(self, paths: Sequence[ColumnPath]) -> Sequence[ColumnPath]:
        """Where a title gives one year, dates that run from December into January lie in two."""
        days = [(path, parse_date(self._day(path))) for path in paths if path.date]
        months = [day.month if day else 0 for _, day in days]
        turns = [n for n, pair in enumerate(pairwise(months), 1) if pair == (12, 1)]
        if len(turns) != 1 or len({day.year for _, day in days if day}) > 1:
            return paths
        # The title's year is that of most columns.
        part, years = (days[: turns[0]], -1) if 2 * turns[0] <= len(days) else (days[turns[0] :], 1)
        moved = {
            p: replace(p, date=str(day + relativedelta(years=years))) for p, day in part if day
        }
        return [moved.get(path, path) for path in paths]

    def _mark_earlier(self, paths: Sequence[ColumnPath]) -> list[ColumnPath]:
        latest: defaultdict[tuple[str, str], str] = defaultdict(str)
        for path in (path for path in paths if path.role in PRICE_ROLES):
            latest[path.name, path.spec] = max(latest[path.name, path.spec], self._day(path))
        return [
            replace(path, role="earlier")
            if path.role in QUOTE_ROLES and self._day(path) < latest[path.name, path.spec]
            else path
            for path in paths
        ]

    def _day(self, path: ColumnPath) -> str:
        return self._date(path.date, next(iter(self._row_dates), ""))

    def _groups(self) -> list[_Group]:
        groups: dict[tuple[str, str, str, int], _Group] = {}
        seen = Counter[object]()
        for path in (path for path in self.paths if path.role in PRICE_ROLES):
            key = path.name, path.spec, self._day(path)
            seen[key, path.role] += 1  # a repeated header starts another quote
            groups.setdefault((*key, seen[key, path.role]), _Group([], [])).columns.append(path)
        latest = {key[:2]: groups[key] for key in sorted(groups)}
        for path in (path for path in self.paths if path.role not in PRICE_ROLES):
            day = self._day(path)
            own = groups.get((path.name, path.spec, day, 1)) or groups.get(("", path.spec, day, 1))
            days = [group for key, group in groups.items() if key[:2] == (path.name, path.spec)]
            if not (own or path.date) and len(days) == 1:
                own = days[0]
            if path.role == "volume" and own and all(c.role != "volume" for c in own.columns):
                own.columns.append(path)
                continue
            named = [group for key, group in latest.items() if key == (path.name, path.spec)]
            for group in [own] if own and path.date else named or latest.values():
                group.kept.append(path.index)
        return [*groups.values()]

    def _row_groups(self) -> Iterator[range]:
        """The rows of one quote. A label of `across.rows` that comes again starts the next."""
        start, seen = 0, set[str]()
        for row in range(count := len(self._row_dates)):
            label = self._labels[row] if self._labels else ""
            is_price = not self._labels or not self.row_roles[row]
            if label in seen or (is_price and "" in seen):
                yield range(start, row)
                start, seen = row, set()
            seen |= {label, ""} if is_price else {label}
        if count:
            yield range(start, count)

    def _quote(self, rows: range, group: _Group) -> Quote:
        texts, cells = self._columns.texts, dict[str, tuple[int, int]]()
        kept = [(row, index) for row in rows for index in group.kept]
        for row in rows:
            for path in (path for path in group.columns if texts[path.index][row]):
                role = self.role(row, path)
                if role in QUOTE_ROLES and role not in cells:
                    cells[role] = row, path.index
                else:
                    kept.append((row, path.index))
        return Quote(rows[0], group.columns[0], cells, kept)

    def role(self, row: int, path: ColumnPath) -> ValueRole:
        """A row's role replaces the default role of a column, and a non-quote replaces any."""
        own, given = path.role or "other", self.row_roles[row] if self.row_roles else None
        is_default = own == self._across.value
        return given if given and (is_default or given not in QUOTE_ROLES) else own

    def _with_kept(self, extra: str, quote: Quote) -> str:
        kept = {}
        for row, column in quote.kept:
            name = f"{self._columns.name(column)} {self._labels[row] if self._labels else ''}"
            kept[name.strip()] = self._columns.texts[column][row]
        return extra_columns.encode(extra_cells(extra) | kept) if kept else extra


def fill_empty(texts: Sequence[str] | None, defaults: Sequence[str]) -> Sequence[str]:
    return (
        [text or other for text, other in zip(texts, defaults, strict=True)] if texts else defaults
    )


def join_texts(first: Sequence[str] | None, second: Sequence[str]) -> Sequence[str]:
    return [f"{a} {b}".strip() for a, b in zip(first, second, strict=True)] if first else second
