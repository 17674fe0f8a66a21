"""Chooses the price tables among a document's candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, UsageError
from marketday.extract import Document, headers
from marketday.extract.data_rows import split_blocks
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import Line, header_key, lone_cell
from marketday.infer_layout import candidates, find_header, map_columns
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.hints import Hints, NoPrices, column_option
from marketday.infer_layout.map_columns import PRICES, Fields

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class TableProfile:
    candidate: Candidate
    above: Sequence[Line]
    depth: int | None
    """How many rows the header has. None if the rows have keys."""
    header: Line
    block_width: int | None
    rows: Sequence[Line]
    columns: Sequence[ColumnProfile]
    fields: Fields
    across: map_columns.WideColumns | None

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
        """Ranks the price tables of a page. The one with the most data ranks highest."""
        quoted = any(column.filled for column in self.prices)
        return quoted, "product" in self.fields, len(self.rows) ** 0.5 * (len(self.fields) + 1)

    def cells(self, column: ColumnProfile) -> list[str]:
        index = column.index
        return [row[index] if index < len(row) else "" for row in self.rows]


def _profile_table(candidate: Candidate, hints: Hints, vocabulary: Vocabulary) -> TableProfile:
    grid = candidate.grid
    lines = [line for line in grid.rows if any(line)]
    if grid.header and not grid.is_positional:
        above, head, depth, header, rows = lines[:0], lines[:0], None, grid.header, lines
    else:
        named = [name for name in hints.columns.values() if name and not name.isdecimal()]
        header_rows = find_header.find_header_rows(lines, named)
        above, head = lines[: header_rows.start], lines[header_rows.start : header_rows.stop]
        depth, header = len(head), headers.join_rows(head)
        rows = [line for line in lines[header_rows.stop :] if line not in head]
    if width := find_header.block_width(header):
        header, rows = header[:width], split_blocks(rows, width)
    columns = _profile_columns(header, rows, vocabulary)
    fields = map_columns.by_values(
        columns, map_columns.by_headers(columns, hints.columns), hints.columns
    )
    across = None
    if header and hints.columns.keys().isdisjoint(PRICES):
        across = map_columns.find_wide_columns(columns, fields) or map_columns.find_market_groups(
            columns, fields, head
        )
    if across:
        fields = {name: c for name, c in fields.items() if name not in (*PRICES, across.field)}
    elif fields.keys().isdisjoint(PRICES) and (header or grid.header):
        fields |= _prices_by_values(columns, fields, hints, in_record=bool(grid.header))
    elif hints.columns.keys().isdisjoint(PRICES):
        fields |= map_columns.order_vague_prices(columns, fields)
    return TableProfile(candidate, above, depth, header, width, rows, columns, fields, across)


def _profile_columns(
    header: Line, rows: Sequence[Line], vocabulary: Vocabulary
) -> list[ColumnProfile]:
    spaced = islice(rows, 0, None, len(rows) // _SAMPLE_ROWS + 1)
    sample = [row for row in spaced if not lone_cell(row) and not find_header.is_tags(row)]
    return [
        ColumnProfile(index, name, texts, vocabulary)
        for index, (name, *texts) in enumerate(zip_longest(header, *sample, fillvalue=""))
    ]


def _prices_by_values(
    columns: Sequence[ColumnProfile], fields: Fields, hints: Hints, *, in_record: bool
) -> Fields:
    """Numbers under unknown headers are prices only next to known products, or in a plain pair."""
    numbers = map_columns.unexplained_numbers(columns, fields)
    is_pair = in_record and len(columns) == 2 and not any(column.header for column in columns)
    if not is_pair and not ("product" in fields and fields["product"].products >= 0.25):
        return {}
    found = {"avg": numbers[0]} if len(numbers) == 1 else map_columns.order_by_values(numbers)
    return {name: column for name, column in found.items() if name not in hints.columns}


def find_price_tables(
    document: Document, format: Format, hints: Hints, vocabulary: Vocabulary
) -> list[TableProfile]:
    """In the document's order. Raises NoPrices or UsageError if there is none."""
    errors: dict[int, UsageError] = {}  # by the number of rows

    def profile_each(found: Iterable[Candidate]) -> Iterable[TableProfile]:
        for candidate in found:
            try:
                yield _profile_table(candidate, hints, vocabulary)
            except UsageError as error:  # it lacks a column that the user named
                errors[len(candidate.grid.rows)] = error

    profiles = [*profile_each(candidates.list_candidates(document, format, hints))]
    if not any(s.is_price_table and s.rows for s in profiles):
        profiles += profile_each(format.fallback_candidates(document))
    if tables := [profile for profile in profiles if profile.is_price_table]:
        return tables
    if errors:
        raise errors[max(errors)]
    raise _no_prices_error(profiles)


def with_same_columns(best: TableProfile, tables: Iterable[TableProfile]) -> list[TableProfile]:
    """The tables with the same columns as `best`, without duplicates such as a mobile version."""
    found: list[TableProfile] = []
    for table in tables:
        same = _signature(table) == _signature(best)
        is_copy = table.candidate.node and any(table.rows == other.rows for other in found)
        if same and not is_copy:
            found.append(table)
    return found


def _signature(table: TableProfile) -> object:
    named = {name: header_key(c.header) or c.index for name, c in table.fields.items()}
    return named, table.depth, table.candidate.row_tag, table.across and table.across.field


def _no_prices_error(profiles: Iterable[TableProfile]) -> MarketdayError:
    """If a table has products and numbers, the user only needs to say which is the price."""
    for table in sorted(profiles, key=lambda table: -len(table.rows)):
        product = table.fields.get("product")
        numbers = map_columns.unexplained_numbers(table.columns, table.fields)
        if numbers and product and (product.products >= 0.25 or "product" in product.meanings):
            problem = (
                "No header was recognised as a price" if table.header else "The table has no header"
            )
            first = ", ".join(
                f'{c.index + 1} "{c.filled[0][:20]}"' for c in table.columns[:16] if c.filled
            )
            return UsageError(
                f"{problem}. Name the columns, as in {column_option('product', product.index + 1)} "
                f"{column_option('avg', 'N')} (also low, high, date, unit). "
                f"Their first values: {first}."
            )
    return NoPrices(
        "No prices were found: no table has a column of prices. "
        f"If one does, name its columns with {column_option('product')} {column_option('avg')}"
    )
