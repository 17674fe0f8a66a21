"""Accounts for every number in a document's price tables, by giving each cell a role."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, repeat

from marketday.clean import Vocabulary
from marketday.extract import Document
from marketday.extract.cell_kinds import is_data_row, is_number, is_year
from marketday.extract.cells import new_quotes, read_tables
from marketday.extract.data_rows import Block
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import Grid, Line, table_titles
from marketday.extract.tables import TableReading
from marketday.infer_layout import candidates, find_header
from marketday.infer_layout.checks import check_reading
from marketday.infer_layout.column_profile import ColumnProfile, profile_columns
from marketday.infer_layout.hints import Guess, Hints, OtherTable, column_option
from marketday.infer_layout.map_columns import PRICES


class Role(StrEnum):
    PRICE = "prices"
    VOLUME = "volumes"
    EARLIER = "earlier prices"
    CHANGE = "changes"
    OTHER_PRICE = "other prices"
    CODE = "codes"
    OTHER = "other numbers"
    REPEAT = "repeats"
    SKIPPED = "skipped numbers"
    REJECTED = "rejected numbers"
    UNREAD = "unread numbers"
    LABEL = "labels"
    HEADER = "headers"
    TEXT = "other texts"


_BY_FIELD = {
    **dict.fromkeys((*PRICES, "range"), Role.PRICE),
    "volume": Role.VOLUME,
    "earlier": Role.EARLIER,
    "change": Role.CHANGE,
    "id": Role.CODE,
}
_BY_MEANING = {
    "change": Role.CHANGE,
    "previous": Role.EARLIER,
    **dict.fromkeys(("code", "serial"), Role.CODE),
    **dict.fromkeys(
        ("volume", "turnover", "index", "other", "spec", "package", "unit"), Role.OTHER
    ),
    **dict.fromkeys(
        ("reference", "converted", "modal", "middle", "retail", "wholesale", "producer", "avg"),
        Role.OTHER_PRICE,
    ),
    **dict.fromkeys(("year", "month", "day", "week", "date"), Role.CODE),
}
_MAX_TITLES = 4
_UNCOUNTED = (Role.HEADER, Role.TEXT)

_Marks = Sequence[tuple[Line, Sequence[Role]]]


@dataclass(frozen=True)
class MarkedTable:
    name: str
    titles: Sequence[str]
    note: str
    """Why it is not read, or ""."""
    marks: _Marks

    @property
    def rows(self) -> Iterator[Sequence[tuple[str, Role]]]:
        for line, roles in self.marks:
            yield [(text, _cell_role(text, role)) for text, role in zip(line, roles, strict=False)]


@dataclass(frozen=True)
class Account:
    tables: Sequence[MarkedTable]
    counts: Mapping[Role, int]
    unread: Sequence[str]
    """A sentence for each table or column that looks like prices, but is not read."""
    warnings: Sequence[str]

    @property
    def summary(self) -> str:
        parts = (f"{n:,} {role}" for role, n in self.counts.items() if role is not Role.UNREAD)
        total, read = sum(self.counts.values()), ", ".join(parts) or "no prices"
        count = self.counts.get(Role.UNREAD)
        unread = f"{count:,}" if count else "some" if self.unread else "none"
        return f"{total:,} numbers: {read}; {unread} unread"


def account(
    document: Document, guess: Guess, vocabulary: Vocabulary, *, has_roles: bool = True
) -> Account:
    """Without `has_roles`, it has no `tables` and `counts`, which take much time and memory."""
    layout = guess.layout
    document = document.opened(layout.table.member, layout.table.encoding)
    format, readings = FORMATS[layout.table.format], read_tables(document, layout)
    markers = [_Marker(reading, vocabulary, guess.is_complete) for reading in readings]
    unread = [*format.unreadable_parts(document)]
    unread += (sentence for marker in markers for sentence in dict.fromkeys(marker.unread))
    tables = []
    if has_roles:
        for marker, is_new in zip(markers, new_quotes(readings, layout), strict=True):
            grid = marker.reading.grid
            tables.append(MarkedTable(_name(grid), _near_titles(grid), "", marker.marks(is_new)))
        tables += map(_mark_other, guess.others)
    for other in guess.others:
        if other.has_prices:
            unread.append(
                f"{_describe(other.grid)} looks like prices, but is not read. {other.reason}"
            )
    cells = Counter(
        chain.from_iterable(zip(*mark, strict=False) for t in tables for mark in t.marks)
    )
    counts = Counter[Role]()
    for (text, role), times in cells.items():
        if role not in _UNCOUNTED and (is_number(text) or _is_rejected_number(text, role)):
            counts[Role.CODE if role is Role.LABEL else role] += times
    passed = (o for o in guess.others if not o.has_prices and o.reason)
    warnings = [
        *format.warnings(document),
        *(f"{_describe(o.grid)} is not read. {o.reason}" for o in passed),
    ]
    return Account(tables, {role: counts[role] for role in Role if counts[role]}, unread, warnings)


def unread_tables(document: Document, hints: Hints) -> list[MarkedTable]:
    """The tables of a document for which there is no layout."""
    document = candidates.choose_encoding(document.opened(), hints).document
    found = candidates.list_candidates(document, candidates.recognise_format(document), hints)
    return [_mark_other(OtherTable(table.grid, "", has_prices=True)) for table in found]


class _Marker:
    """Gives a role to each cell of a table that is read."""

    def __init__(self, reading: TableReading, vocabulary: Vocabulary, is_complete: bool) -> None:
        self.reading, self._vocabulary, self._is_complete = reading, vocabulary, is_complete
        self._columns = profile_columns(reading.columns.header, (), reading.data.rows, vocabulary)
        self.unread: list[str] = []
        self._usual = [self._column_role(n) for n in range(len(reading.columns.texts))]
        self._rejected, problem = check_reading(reading, vocabulary)
        if problem and not (is_complete and not self._rejected):
            self._report(problem)
        self._lost = [] if is_complete else self._lost_rows()
        if self._lost:
            example = " ".join(filter(None, self._lost[0]))[:60]
            self._report(f'has numbers outside its rows of prices, such as "{example}".')

    def marks(self, is_new: Sequence[bool]) -> _Marks:
        reading, data = self.reading, self.reading.data
        by_row = self._with_exceptions(self._usual, is_new)
        width = max(map(len, reading.grid.rows), default=0)
        found: dict[int, Sequence[Role]] = {}
        for line, roles in zip(data.rows, by_row, strict=True):
            while isinstance(line, Block):
                whole = [*found.get(id(line.line), [Role.SKIPPED] * width)]
                for place, role in zip(line.places, roles, strict=False):
                    if 0 <= place < width:
                        whole[place] = role
                line, roles = line.line, whole
                found[id(line)] = roles
            found[id(line)] = roles
        found |= {id(line): [Role.TEXT] * width for line in (*data.skipped, *data.above)}
        found |= {id(line): [Role.LABEL] * width for line in data.headings.lines}
        found |= {id(line): [Role.UNREAD] * width for line in self._lost}
        head, skipped = [Role.HEADER] * width, [Role.SKIPPED] * width
        lines = filter(any, reading.grid.rows)
        marks = [
            (line, found.get(id(line)) or (head if line in data.head else skipped))
            for line in lines
        ]
        return [(reading.grid.header, head), *marks] if reading.grid.header else marks

    def _lost_rows(self) -> list[Line]:
        """Prices among the titles and headings show that the table's shape was misjudged."""
        data = self.reading.data
        prices = [n for n, role in enumerate(self._usual) if role is Role.PRICE]
        lost = [line for line in (*data.skipped, *data.above) if is_data_row(line, prices)]
        if len(lost) < 2 and not any(
            self._vocabulary.commodity(text) for line in lost for text in line
        ):
            lost = []
        headings = data.headings.lines
        return lost + [h for h in headings if any(is_number(t) and not is_year(t) for t in h)]

    def _with_exceptions(
        self, usual: Sequence[Role], is_new: Sequence[bool]
    ) -> list[Sequence[Role]]:
        """The roles of each data row: the usual ones, apart from row roles, repeats and rejects."""
        reading = self.reading
        rows: list[Sequence[Role]] = [usual] * len(reading.data.rows)
        if (cross_tab := reading.cross_tab) and cross_tab.row_roles:
            for row in range(len(rows)):
                own = {p.index: _BY_FIELD.get(cross_tab.role(row, p)) for p in cross_tab.paths}
                rows[row] = [own.get(n) or role for n, role in enumerate(usual)]
        repeats = ((n, Role.REPEAT) for n, new in enumerate(is_new) if not new)
        values = [n for n, role in enumerate(usual) if role in (Role.PRICE, Role.VOLUME)]
        for n, role in chain(zip(self._rejected, repeat(Role.REJECTED)), repeats):
            places = reading.quotes[n].cells.values() if cross_tab else zip(repeat(n), values)
            for row, column in places:
                rows[row] = [*rows[row][:column], role, *rows[row][column + 1 :]]
        return rows

    def _column_role(self, index: int) -> Role:
        reading, field = self.reading, self.reading.columns.used.get(index)
        paths = reading.cross_tab.paths if reading.cross_tab else ()
        if field == "avg" and paths:
            field = next(path.role for path in paths if path.index == index)
        if field and field != "other":
            return _BY_FIELD.get(field, Role.LABEL)
        column = self._columns[index]
        if role := next((role for m, role in _BY_MEANING.items() if m in column.meanings), None):
            return role
        if column.is_signed:
            return Role.CHANGE
        if self._vocabulary.is_unit(column.header) and "money" not in column.meanings:
            return Role.OTHER  # the weight of the package
        if column.is_row_number:
            return Role.CODE
        if self._is_complete or not self._resembles_prices(column):
            return Role.OTHER_PRICE if column.meanings & {"price", "money"} else Role.OTHER
        self._report(
            f"has a column {column} that looks like prices, but is not read. "
            f"Choose the prices with {column_option('avg')}"
        )
        return Role.UNREAD

    def _resembles_prices(self, column: ColumnProfile) -> bool:
        """By its header, or by numbers of the same size as the prices."""
        if (
            not column.filled
            or not column.is_price
            or len(set(column.filled)) < min(3, len(column.filled))
        ):
            return False
        used = self.reading.columns.used
        prices = [self._columns[n] for n, field in used.items() if field in PRICES][:3]
        if any(column.sample == price.sample for price in prices):
            return False
        if column.meanings and any(column.meanings == price.meanings for price in prices):
            return True
        if column.meanings & {"price", "money", "low", "high"}:
            return not any(
                price.meanings & {"low", "avg", "high", "wholesale"} for price in prices
            ) or bool(column.meanings & {"low", "high"})
        return any(price.filled and abs(price.size - column.size) < 1 for price in prices)

    def _report(self, problem: str) -> None:
        self.unread.append(f"{_describe(self.reading.grid)} {problem}")


def _mark_other(other: OtherTable) -> MarkedTable:
    grid = other.grid
    lines = [line for line in grid.rows if any(line)]
    head = range(0) if grid.header else find_header.find_header_rows(lines, ())
    role = Role.UNREAD if other.has_prices else Role.OTHER
    roles = (
        Role.HEADER if n in head else Role.TEXT if n < head.start else role
        for n in range(len(lines))
    )
    marks = [(line, [role] * len(line)) for line, role in zip(lines, roles, strict=True)]
    header = [(grid.header, [Role.HEADER] * len(grid.header))] if grid.header else []
    return MarkedTable(_name(grid), _near_titles(grid), other.reason, header + marks)


def _cell_role(text: str, role: Role) -> Role:
    """Most roles are those of numbers. Words in such a place are only text."""
    keeps_role = (
        role in (Role.LABEL, Role.HEADER) or is_number(text) or _is_rejected_number(text, role)
    )
    return role if text and keeps_role else Role.TEXT


def _is_rejected_number(text: str, role: Role) -> bool:
    return role is Role.REJECTED and any(map(str.isdecimal, text))


def _near_titles(grid: Grid) -> list[str]:
    """In reading order."""
    return table_titles(grid, ())[:_MAX_TITLES][::-1]


def _name(grid: Grid) -> str:
    return grid.place or grid.title or "the table"


def _describe(grid: Grid) -> str:
    """A table's place, and its first words, by which a user can find it."""
    first = next(filter(any, (grid.header, *grid.rows)), ())
    words = " ".join(" | ".join(dict.fromkeys(filter(None, first))).split())
    place = f" in {grid.place}" if grid.place else ""
    return f'The table "{words[:50]}{"…" * (len(words) > 50)}"{place}'
