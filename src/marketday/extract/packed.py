"""Dictionary-encoded columns and rows. A cell takes a byte or two, where a `str` takes over 50.

They behave as lists do, but a row is made anew each time that it is read. The functions at the end
take either form, and keep a packed table packed.
"""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, zip_longest
from operator import eq, getitem
from typing import Any, Generic, TypeVar, overload

from marketday.extract.grid import Line

T = TypeVar("T")


class _ListLike(Sequence[T]):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))


class PackedColumn(_ListLike[T]):
    """Each code is the place of a cell in `values`. Some values may be unused, or repeated."""

    def __init__(self, values: Sequence[T], codes: "array[int]") -> None:
        self.values, self.codes = values, codes

    @staticmethod
    def of(cells: Iterable[T]) -> "PackedColumn[T]":
        if isinstance(cells, PackedColumn):
            return cells
        packer = ColumnPacker[T]()
        packer.add(cells)
        return interned(packer.values, packer.codes)

    def __reduce__(self) -> tuple[Any, ...]:
        return interned, (self.values, self.codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[T]:
        return map(self.values.__getitem__, self.codes)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "PackedColumn[T]": ...
    def __getitem__(self, index: int | slice) -> "T | PackedColumn[T]":
        if isinstance(index, slice):
            return PackedColumn(self.values, self.codes[index])
        return self.values[self.codes[index]]

    def take(self, numbers: Sequence[int]) -> "PackedColumn[T]":
        if isinstance(numbers, range) and numbers.step > 0:
            return self[numbers.start : numbers.stop : numbers.step]
        codes = array(self.codes.typecode, map(self.codes.__getitem__, numbers))
        return PackedColumn(self.values, codes)


def interned(values: Iterable[Any], codes: "array[int]") -> PackedColumn[Any]:
    """A column that shares its texts with the columns of other files."""
    return PackedColumn([sys.intern(str(v)) if isinstance(v, str) else v for v in values], codes)


class ColumnPacker(Generic[T]):
    def __init__(self) -> None:
        self.values = defaultdict[T, int](count().__next__)
        self.codes = array("B")

    def add(self, cells: Iterable[T]) -> None:
        codes = [*map(self.values.__getitem__, cells)]
        if len(self.values) > 256**self.codes.itemsize:
            self.codes = array("H" if len(self.values) <= 2**16 else "I", self.codes)
        self.codes.fromlist(codes)


class PackedRows(_ListLike[Line]):
    """Those rows of a table that `numbers` selects. Short rows are padded in the columns."""

    def __init__(
        self,
        columns: Sequence[PackedColumn[str]],
        lengths: PackedColumn[int],
        numbers: Sequence[int],
    ) -> None:
        self._columns, self._lengths, self.numbers = columns, lengths, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Line]:
        return chain.from_iterable(self[n : n + 1024]._lines() for n in range(0, len(self), 1024))

    @overload
    def __getitem__(self, index: int) -> Line: ...
    @overload
    def __getitem__(self, index: slice) -> "PackedRows": ...
    def __getitem__(self, index: int | slice) -> "Line | PackedRows":
        if isinstance(index, slice):
            return self.at(self.numbers[index])
        number = self.numbers[index]
        return [column[number] for column in self._columns[: self._lengths[number]]]

    def at(self, numbers: Sequence[int]) -> "PackedRows":
        """Other rows of the same table. The numbers must rise."""
        if numbers and numbers[-1] - numbers[0] == len(numbers) - 1:
            numbers = range(numbers[0], numbers[-1] + 1)
        return PackedRows(self._columns, self._lengths, numbers)

    def column(self, index: int) -> Sequence[str]:
        is_known = index < len(self._columns)
        return self._columns[index].take(self.numbers) if is_known else [""] * len(self)

    def columns(self) -> list[PackedColumn[str]]:
        width = max(self._lengths.take(self.numbers), default=0)
        return [column.take(self.numbers) for column in self._columns[:width]]

    def _lines(self) -> Iterable[Line]:
        lengths, columns = self._lengths.take(self.numbers), self.columns()
        if not columns:
            return [[] for _ in lengths]
        lines = map(list, zip(*columns, strict=True))
        return lines if min(lengths) == len(columns) else map(getitem, lines, map(slice, lengths))


def selected(rows: Sequence[Line], chosen: Iterable[object]) -> Sequence[Line]:
    """The rows for which `chosen` has a true value."""
    if isinstance(rows, PackedRows):
        return rows.at(array("I", compress(rows.numbers, chosen)))
    return [*compress(rows, chosen)]


def concatenated(parts: Sequence[Sequence[Line]]) -> Sequence[Line]:
    """Parts of one table, in the table's order."""
    packed = [part for part in parts if isinstance(part, PackedRows)]
    if packed and len(packed) == len(parts):
        return packed[0].at(array("I", chain.from_iterable(part.numbers for part in packed)))
    return [*chain.from_iterable(parts)]


def column_of(rows: Sequence[Line], index: int) -> Sequence[str]:
    if isinstance(rows, PackedRows):
        return rows.column(index)
    return [row[index] if index < len(row) else "" for row in rows]


def columns_of(rows: Sequence[Line]) -> Sequence[Sequence[str]]:
    return rows.columns() if isinstance(rows, PackedRows) else [*zip_longest(*rows, fillvalue="")]


def take(cells: Sequence[T], numbers: Sequence[int]) -> Sequence[T]:
    return cells.take(numbers) if isinstance(cells, PackedColumn) else [cells[n] for n in numbers]
