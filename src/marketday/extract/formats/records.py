"""Shared code for the formats whose rows name their own cells, such as JSON and XML."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat

from marketday.errors import PageError
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import Grid, check_shape
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec


class RecordFormat(Format):
    has_keys = True

    def record_paths(self, body: ResponseBody) -> Iterable[str]:
        """The values of `table.at` that may lead to a list of records."""
        return ()

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        for path in self.record_paths(body):
            with suppress(PageError):  # the path leads to a list in only some of the items
                (grid,) = self.read(body, TableSpec(format=self.name, at=path))
                merged, aliases = _merge_lists_and_objects(grid)
                yield Candidate(merged, {"at": path} if path else {}, aliases=aliases)


def to_grid(records: Sequence[Mapping[str, str]]) -> Grid:
    header = list(dict.fromkeys(chain.from_iterable(records)))
    check_shape(records, len(header))
    return Grid(header, [[*map(record.get, header, repeat(""))] for record in records])


def _merge_lists_and_objects(grid: Grid) -> tuple[Grid, dict[str, str]]:
    """If some rows are lists and the rest are objects of the same length, pairs their columns."""
    places = [n for n, key in enumerate(grid.header) if key.isdecimal()]
    named = [n for n in range(len(grid.header)) if n not in places]
    pairs = list(zip(named, places, strict=False))
    if len(places) != len(named) or any(row[a] and row[b] for row in grid.rows for a, b in pairs):
        return grid, {}
    aliases = {grid.header[a]: grid.header[b] for a, b in pairs}
    return Grid([*aliases], [[row[a] or row[b] for a, b in pairs] for row in grid.rows]), aliases
