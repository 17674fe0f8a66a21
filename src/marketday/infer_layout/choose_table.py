"""Choosing the price tables among a document's candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, UsageError
from marketday.extract import Document, headers
from marketday.extract.data_rows import in_blocks
from marketday.extract.grid import Line, header_key, lone_cell
from marketday.extract.layout import Format
from marketday.infer_layout import candidates, find_header, map_columns
from marketday.infer_layout.candidates import Candidate
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.hints import Hints, NoPrices
from marketday.infer_layout.map_columns import PRICES, Fields

_SAMPLE = 200


@dataclass(frozen=True)
class TableProfile:
    candidate: Candidate
    above: Sequence[Line]
    depth: int | None
    """How many rows the header has. None where the rows have keys."""
    header: Line
    block_width: int | None
    rows: Sequence[Line]
    columns: Sequence[ColumnProfile]
    fields: Fields
    across: map_columns.Across | None

    @property
    def prices(self) -> list[ColumnProfile]:
        named = [self.fields[name] for name in PRICES if name in self.fields]
        return list(self.across.columns) if self.across else named

    @property
    def is_price_table(self) -> bool:
        quoted = any(column.filled for column in self.prices)
        described = len(self.prices) < sum(bool(column.filled) for column in self.columns)
        return (quoted and described) or (bool(self.prices) and "product" in self.fields)

    @property
    def weight(self) -> tuple[bool, bool, float]:
        """Orders the price tables of a page: the one with most to say is greatest."""
        quoted = any(column.filled for column in self.prices)
        return quoted, "product" in self.fields, len(self.rows) ** 0.5 * (len(self.fields) + 1)

    def cells(self, column: ColumnProfile) -> list[str]:
        place = column.place
        return [row[place] if place < len(row) else "" for row in self.rows]


def study(candidate: Candidate, hints: Hints, vocabulary: Vocabulary) -> TableProfile:
    grid = candidate.grid
    lines = [line for line in grid.rows if any(line)]
    if grid.header and not candidates.is_positional(grid):
        above, head, depth, header, rows = lines[:0], lines[:0], None, grid.header, lines
    else:
        named = [name for name in hints.columns.values() if name and not name.isdecimal()]
        place = find_header.find(lines, named)
        above, head = lines[: place.start], lines[place.start : place.stop]
        depth, header = len(head), headers.stacked(head)
        rows = [line for line in lines[place.stop :] if line not in head]
    if width := find_header.block_width(header):
        header, rows = header[:width], in_blocks(rows, width)
    columns = _profiles(header, rows, vocabulary)
    fields = map_columns.by_values(
        columns, map_columns.by_headers(columns, hints.columns), hints.columns
    )
    across = None
    if header and hints.columns.keys().isdisjoint(PRICES):
        across = map_columns.find(columns, fields) or map_columns.under_markets(
            columns, fields, head
        )
    if across:
        fields = {name: c for name, c in fields.items() if name not in (*PRICES, across.field)}
    elif fields.keys().isdisjoint(PRICES) and (header or grid.header):
        fields |= _prices_by_values(columns, fields, hints, in_record=bool(grid.header))
    elif hints.columns.keys().isdisjoint(PRICES):
        fields |= map_columns.sorted_out(columns, fields)
    return TableProfile(candidate, above, depth, header, width, rows, columns, fields, across)


def _profiles(header: Line, rows: Sequence[Line], vocabulary: Vocabulary) -> list[ColumnProfile]:
    spaced = islice(rows, 0, None, len(rows) // _SAMPLE + 1)
    sample = [row for row in spaced if not lone_cell(row) and not find_header.is_tags(row)]
    return [
        ColumnProfile(place, name, texts, vocabulary)
        for place, (name, *texts) in enumerate(zip_longest(header, *sample, fillvalue=""))
    ]


def _prices_by_values(
    columns: Sequence[ColumnProfile], fields: Fields, hints: Hints, *, in_record: bool
) -> Fields:
    """Numbers under unknown headers are prices only beside known products, or as a bare pair."""
    numbers = map_columns.unexplained_numbers(columns, fields)
    is_pair = in_record and len(columns) == 2 and not any(column.header for column in columns)
    if not is_pair and not ("product" in fields and fields["product"].products >= 0.25):
        return {}
    found = {"avg": numbers[0]} if len(numbers) == 1 else map_columns.in_order(numbers)
    return {name: column for name, column in found.items() if name not in hints.columns}


def price_tables(
    document: Document, format: Format, hints: Hints, vocabulary: Vocabulary
) -> list[TableProfile]:
    """In the document's order. Raises if there is none."""
    misfits: dict[int, UsageError] = {}  # by the number of rows

    def studied(found: Iterable[candidates.Candidate]) -> Iterable[TableProfile]:
        for candidate in found:
            try:
                yield study(candidate, hints, vocabulary)
            except UsageError as error:  # it lacks a column that the user named
                misfits[len(candidate.grid.rows)] = error

    studies = [*studied(candidates.tables(document, format, hints))]
    if format == "html" and not any(s.is_price_table and s.rows for s in studies):
        studies += studied(candidates.lists(document))
    if tables := [study for study in studies if study.is_price_table]:
        return tables
    if misfits:
        raise misfits[max(misfits)]
    raise _refusal(studies)


def alike(best: TableProfile, tables: Iterable[TableProfile]) -> list[TableProfile]:
    """The tables that have the best one's header, without copies such as one for small screens."""
    found: list[TableProfile] = []
    for table in tables:
        same = _shape(table) == _shape(best)
        is_copy = table.candidate.node and any(table.rows == other.rows for other in found)
        if same and not is_copy:
            found.append(table)
    return found


def _shape(table: TableProfile) -> object:
    named = {name: header_key(c.header) or c.place for name, c in table.fields.items()}
    return named, table.depth, table.candidate.item, table.across and table.across.field


def _refusal(studies: Iterable[TableProfile]) -> MarketdayError:
    """A list of products with numbers only lacks the user's word on which number is the price."""
    for table in sorted(studies, key=lambda table: -len(table.rows)):
        product = table.fields.get("product")
        numbers = map_columns.unexplained_numbers(table.columns, table.fields)
        if numbers and product and (product.products >= 0.25 or "product" in product.meanings):
            lack = "No header names a price" if table.header else "The table has no header"
            first = ", ".join(
                f'{c.place + 1} "{c.filled[0][:20]}"' for c in table.columns[:16] if c.filled
            )
            return UsageError(
                f"{lack}. Name the columns, as in --column product={product.place + 1} "
                f"--column avg=N (also low, high, date, unit). They begin: {first}."
            )
    return NoPrices(
        "No prices were found: no table has a column of prices. "
        "If one has, name its columns with --column product=… --column avg=…"
    )
