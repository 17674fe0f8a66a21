"""The cells of a table's columns, as a layout names them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from marketday.errors import Cause, PageError
from marketday.extract import html_text, patterns
from marketday.extract.formats.html import Row
from marketday.extract.grid import Line, header_key
from marketday.extract.layout import Column


class Columns:
    """Remembers which places were read, so that the others can be kept in `extra`."""

    def __init__(self, header: Line, rows: Sequence[Line], *, keyed: bool) -> None:
        self._rows, self._keyed = rows, keyed
        self.texts: list[Sequence[str]] = list(zip_longest(*rows, fillvalue=""))
        self.texts += [("",) * len(rows)] * (len(header) - len(self.texts))
        self.header = [*header, *[""] * (len(self.texts) - len(header))]
        self.keys = tuple(map(header_key, self.header))
        self.used: dict[int, str] = {}

    def read(self, field: str, column: Column) -> Sequence[str] | None:
        """None for an optional column that is not there."""
        try:
            texts = self._texts(field, column)
        except _Missing:
            if column.optional:
                return None
            raise
        if column.pattern:
            texts = patterns.captured_in_each(column.pattern, texts)
        if column.fill_down:
            above = ""
            texts = [above := text or above for text in texts]
        return texts

    def name(self, place: int) -> str:
        """A column's header, or its number where that is missing or taken."""
        name = " ".join(self.header[place].split())
        taken = self.header[place] in self.header[:place]
        return name if name and not taken else f"{name} {place + 1}".strip()

    def _texts(self, field: str, column: Column) -> Sequence[str]:
        if column.join:
            parts = [texts for part in column.join if (texts := self.read(field, part)) is not None]
            rows = zip(*parts, [""] * len(self._rows), strict=True)
            return [" ".join(filter(None, row)) for row in rows]
        if (place := _only_place(self.keys, column.header)) is not None:
            self.used[place] = field
            return self.texts[place]
        if column.in_markup:
            return self._in_markup(field, column)
        places = self._places(field, column)
        for place in places:
            self.used[place] = field
        if len(places) == 1:
            return self.texts[places[0]]
        choices = zip(*(self.texts[place] for place in places), strict=True)
        return [next(filter(None, row), "") for row in choices]

    def _places(self, field: str, column: Column) -> list[int]:
        if column.number and column.number <= len(self.keys):
            return [column.number - 1]
        keys = [key for key in map(header_key, column.header) if key in self.keys]
        if not keys:
            has = ", ".join(f'"{text[:60]}"' for text in self.header[:40] if text) or "none"
            raise _Missing(field, column, f"its columns: {has}")
        if self.keys.count(keys[0]) > 1 and self._differ(keys[0]):
            raise PageError(f"has two columns {column}; give {field} a number instead")
        # Each record has its own keys, so one list can mix the headers that a column may have.
        return [self.keys.index(key) for key in (keys if self._keyed else keys[:1])]

    def _differ(self, key: str) -> bool:
        return len({tuple(self.texts[n]) for n, own in enumerate(self.keys) if own == key}) > 1

    def _in_markup(self, field: str, column: Column) -> list[str]:
        rows = [row.element for row in self._rows if isinstance(row, Row)]
        nodes = [row.css_first(column.css) if column.css else row for row in rows]
        texts = [
            None if node is None else html_text.value(node, column.attribute) for node in nodes
        ]
        if texts and texts.count(None) == len(texts):
            raise _Missing(field, column, "no row has it")
        return [(text or "").strip() for text in texts]


@lru_cache(maxsize=1024)
def _only_place(keys: tuple[str, ...], headers: tuple[str, ...]) -> int | None:
    """The usual case, which is the same on every page: just one column has one of the headers."""
    wanted = set(map(header_key, headers))
    places = [place for place, key in enumerate(keys) if key in wanted]
    return places[0] if len(places) == 1 else None


class _Missing(PageError):
    def __init__(self, field: str, column: Column, detail: str) -> None:
        super().__init__(
            f"has no column {column} for {field}", cause=Cause.CHANGED_LAYOUT, detail=detail
        )
