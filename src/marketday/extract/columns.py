"""Reads the columns that a layout names."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from marketday.errors import Cause, PageError
from marketday.extract import dittos, html_cell, patterns
from marketday.extract.data_rows import Block
from marketday.extract.grid import ElementRow, Line, header_key
from marketday.extract.layout import Column
from marketday.extract.packed import columns_of


class Columns:
    """A table by column. It records which columns were read, so the rest can go to `extra`."""

    def __init__(self, header: Line, rows: Sequence[Line], *, keyed: bool) -> None:
        self._rows, self._keyed = rows, keyed
        self.texts: list[Sequence[str]] = [
            dittos.fill(column, rows, _list_start) for column in columns_of(rows)
        ]
        self.texts += [("",) * len(rows)] * (len(header) - len(self.texts))
        self.header = [*header, *[""] * (len(self.texts) - len(header))]
        self.keys = tuple(map(header_key, self.header))
        self.used: dict[int, str] = {}

    @property
    def of_region(self) -> set[int]:
        """The columns that give only the region. They are kept in `extra` too."""
        return {index for index, field in self.used.items() if field == "region"}

    def read(self, field: str, column: Column) -> Sequence[str] | None:
        """Returns None for an optional column that is missing."""
        try:
            texts = self._read_cells(field, column)
        except _MissingColumn:
            if column.optional:
                return None
            raise
        if column.pattern:
            texts = patterns.captured_in_each(column.pattern, texts)
        return filled_down(texts) if column.fill_down else texts

    def name(self, index: int) -> str:
        """A column's header. Its number is added if the header is empty or repeated."""
        return self._names[index]

    @cached_property
    def _names(self) -> list[str]:
        return column_names(self.header)

    def _read_cells(self, field: str, column: Column) -> Sequence[str]:
        if column.join:
            parts = [texts for part in column.join if (texts := self.read(field, part)) is not None]
            rows = zip(*parts, [""] * len(self._rows), strict=True)
            return [" ".join(filter(None, row)) for row in rows]
        if (index := _unique_index(self.keys, column.header)) is not None:
            self._mark_used(index, field)
            return self.texts[index]
        if column.in_markup:
            return self._read_from_elements(field, column)
        indexes = self._find_indexes(field, column)
        for index in indexes:
            self._mark_used(index, field)
        if len(indexes) == 1:
            return self.texts[indexes[0]]
        choices = zip(*(self.texts[index] for index in indexes), strict=True)
        return [next(filter(None, row), "") for row in choices]

    def _mark_used(self, index: int, field: str) -> None:
        if field != "region" or index not in self.used:
            self.used[index] = field

    def _find_indexes(self, field: str, column: Column) -> list[int]:
        if column.number and column.number <= len(self.keys):
            return [column.number - 1]
        keys = [key for key in map(header_key, column.header) if key in self.keys]
        if not keys:
            has = ", ".join(f'"{text[:60]}"' for text in self.header[:40] if text) or "none"
            raise _MissingColumn(field, column, f"its columns: {has}")
        if self.keys.count(keys[0]) > 1 and self._duplicates_differ(keys[0]):
            raise PageError(f"has two columns {column}; select the one for {field} by its number")
        # Each record has its own keys, so the rows of one list can use different headers.
        return [self.keys.index(key) for key in (keys if self._keyed else keys[:1])]

    def _duplicates_differ(self, key: str) -> bool:
        return len({tuple(self.texts[n]) for n, own in enumerate(self.keys) if own == key}) > 1

    def _read_from_elements(self, field: str, column: Column) -> Sequence[str]:
        rows = [row.element for row in self._rows if isinstance(row, ElementRow)]
        nodes = [row.css_first(column.css) if column.css else row for row in rows]
        texts = [
            None if node is None else html_cell.value(node, column.attribute) for node in nodes
        ]
        if texts and texts.count(None) == len(texts):
            raise _MissingColumn(field, column, "no row has it")
        return dittos.fill([(text or "").strip() for text in texts], [()] * len(texts), _list_start)


def filled_down(texts: Sequence[str]) -> list[str]:
    """Each empty cell repeats the value above it."""
    above = ""
    return [above := text or above for text in texts]


def column_names(header: Line) -> list[str]:
    first = {text: index for index, text in reversed([*enumerate(header)])}
    return [
        name if (name := " ".join(text.split())) and first[text] == n else f"{name} {n + 1}".strip()
        for n, text in enumerate(header)
    ]


def _list_start(row: Line) -> int:
    """The first column of the row's list, if several lists are side by side."""
    start = 0
    while isinstance(row, Block) and isinstance(row.places, range):
        start, row = start + row.places.start, row.line
    return start


@lru_cache(maxsize=1024)
def _unique_index(keys: tuple[str, ...], headers: tuple[str, ...]) -> int | None:
    """The usual case, cached across pages: exactly one column has one of the headers."""
    wanted = set(map(header_key, headers))
    indexes = [index for index, key in enumerate(keys) if key in wanted]
    return indexes[0] if len(indexes) == 1 else None


class _MissingColumn(PageError):
    def __init__(self, field: str, column: Column, detail: str) -> None:
        super().__init__(
            f"has no column {column} for {field}", cause=Cause.CHANGED_LAYOUT, detail=detail
        )
