"""Profiles a document's tables, and judges which of them have prices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from marketday.clean import Vocabulary, unit_in
from marketday.errors import MarketdayError, UsageError
from marketday.extract import Document, headers
from marketday.extract.cell_kinds import is_data_row, value_columns
from marketday.extract.data_rows import split_blocks
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.grid import Line, header_key, table_titles
from marketday.extract.packed import column_of, selected
from marketday.infer_layout import candidates, cross_tab, find_header, header_words, map_columns
from marketday.infer_layout.column_profile import ColumnProfile, profile_columns
from marketday.infer_layout.header_parts import NOT_A_PRICE
from marketday.infer_layout.hints import Hints, NoPrices, column_option
from marketday.infer_layout.map_columns import PRICES, Fields
from marketday.infer_layout.titles import has_prices_in_prose, is_prose, meanings_in

_SAMPLE_ROWS = 200
_NEAR_TITLES = 4
_MONEY = {"price", "money"}


@dataclass(frozen=True)
class TableProfile:
    candidate: Candidate
    above: Sequence[Line]
    head: Sequence[Line]
    depth: int | None
    """How many rows the header has. None if the rows have keys."""
    header: Line
    block_width: int | None
    rows: Sequence[Line]
    columns: Sequence[ColumnProfile]
    fields: Fields
    across: cross_tab.CrossTabProfile | None

    @cached_property
    def titles(self) -> list[str]:
        return table_titles(self.candidate.grid, self.above)

    @property
    def all_titles(self) -> list[str]:
        """With those that it inherits. A pick of the table's titles reads these."""
        return [*self.titles, *self.candidate.grid.inherited]

    @property
    def prices(self) -> list[ColumnProfile]:
        named = [self.fields[name] for name in PRICES if name in self.fields]
        return [header.column for header in self.across.prices] if self.across else named

    @property
    def is_price_table(self) -> bool:
        quoted = any(column.filled for column in self.prices)
        described = len(self.prices) < sum(bool(column.filled) for column in self.columns)
        fits = ((described or self.across) and quoted) or (self.prices and "product" in self.fields)
        return bool(fits) and not self.other_subject

    @cached_property
    def other_subject(self) -> str:
        """What the table's numbers are, if its words show that they are not market prices."""
        near = [text for text in self.titles[:_NEAR_TITLES] if not is_prose(text)]
        labels = self.header[:1]
        if any(header_words.has("not_quotes", text) for text in (*near, *labels)):
            return "totals of a season, futures or indices"
        if any(column.meanings & _MONEY for column in self.prices):
            return ""
        numeric = [c for c in self.columns if c.figures >= 0.5 and not c.is_row_number]
        if numeric and all(column.meanings & NOT_A_PRICE for column in numeric):
            return "volumes, changes or other figures"
        for title in near:
            meanings = meanings_in(title)
            if meanings & _MONEY:
                break
            if meanings & {"volume", "index", "turnover"}:
                has_ends = any(c.meanings & {"low", "high", "modal"} for c in self.prices)
                return "" if has_ends else "volumes or indices"
            if unit_in(title) and "(" in title:
                return "" if self.fields.keys() & PRICES else "volumes or indices"
        return ""

    @property
    def looks_like_prices(self) -> bool:
        """Whether a user should be told if it is not read."""
        values = [n for n in value_columns(self.rows) if not self._is_row_number(n)]
        if values == [0]:  # numbered notes
            return False
        count = sum(is_data_row(row, values) for row in self.rows[:_SAMPLE_ROWS])
        if self.is_price_table or self.other_subject or count < 2:
            return self.is_price_table and count > 0
        texts = (*self.titles[:_NEAR_TITLES], *self.header)
        has_money = any(meanings_in(text) & _MONEY for text in texts)
        has_names = any(column.is_text for column in self.columns)
        has_products = any(column.mentions_products >= 0.25 for column in self.columns)
        is_large = self.candidate.node is None and self.depth is not None and count >= 5
        if not has_names:  # as when the last columns of a wide sheet are printed on their own page
            return is_large and len(values) > 1 and bool(self.depth)
        return has_products or is_large or (has_money and self.depth is not None)

    @property
    def weight(self) -> tuple[bool, bool, float]:
        """Ranks the price tables of a page. The one with the most data ranks highest."""
        quoted = any(column.filled for column in self.prices)
        has_product = "product" in self.fields or bool(
            self.across and self.across.field == "product"
        )
        width = len(self.fields) + (len(self.prices) if self.across else 0)
        return quoted, has_product, len(self.rows) ** 0.5 * (width + 1)

    @property
    def signature(self) -> object:
        """The same for tables that have the same columns."""
        named = {name: header_key(c.header) or c.index for name, c in self.fields.items()}
        return named, self.depth, self.candidate.row_tag, self.across and self.across.field

    def follows(self, other: "TableProfile") -> bool:
        """Whether it starts right below another table, so that its header may be a row of that."""
        grid = self.candidate.grid
        is_adjacent = self.depth == 1 and grid.rows[0] == self.head[0] and not grid.context
        is_cut = "matching" in self.candidate.settings and grid.place == other.candidate.grid.place
        prices = {column.index for column in other.prices}
        return is_adjacent and is_cut and not prices.isdisjoint(value_columns(self.rows))

    def _is_row_number(self, index: int) -> bool:
        return any(column.is_row_number for column in self.columns[index : index + 1])

    def cells(self, column: ColumnProfile) -> Sequence[str]:
        return column_of(self.rows, column.index)


def profile_tables(
    document: Document, format: Format, hints: Hints, vocabulary: Vocabulary
) -> list[TableProfile]:
    """Every table, in the document's order."""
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
    if errors and not any(profile.is_price_table for profile in profiles):
        raise errors[max(errors)]
    return profiles


def with_same_columns(best: TableProfile, tables: Iterable[TableProfile]) -> list[TableProfile]:
    """The tables with the same columns as `best`, without duplicates such as a mobile version."""
    found: list[TableProfile] = []
    for table in tables:
        is_copy = table.candidate.node and any(table.rows == other.rows for other in found)
        if table.signature == best.signature and not is_copy:
            found.append(table)
    return found


def no_prices_error(profiles: Sequence[TableProfile], text: str) -> MarketdayError:
    """If a table has products and numbers, the user only needs to say which is the price."""
    for table in sorted(profiles, key=lambda table: -len(table.rows)):
        likely = max(table.columns, key=lambda column: column.mentions_products, default=None)
        product = table.fields.get("product") or likely
        numbers = map_columns.unexplained_numbers(table.columns, table.fields)
        is_named = product and (product.mentions_products >= 0.25 or "product" in product.meanings)
        if numbers and product and is_named and not table.other_subject:
            problem = (
                "No header was recognised as a price" if table.header else "The table has no header"
            )
            first = ", ".join(
                f'{c.index + 1} "{c.filled[0][:20]}"' for c in table.columns[:16] if c.filled
            )
            return UsageError(
                f"{problem}. Name the columns, as in "
                f"{column_option('product', product.index + 1)} "
                f"{column_option('avg', 'N')} (also low, high, date, unit). "
                f"Their first values: {first}."
            )
    if has_prices_in_prose(text):
        return NoPrices(
            "No table of prices was found: its prices are in sentences, which are not read. "
            "Look for a version with tables, such as a spreadsheet that goes with it."
        )
    subject = next((f" One has {t.other_subject}." for t in profiles if t.other_subject), "")
    return NoPrices(
        f"No prices were found: no table has a column of prices.{subject} "
        f"If one does, name its columns with {column_option('product')} {column_option('avg')}"
    )


def _profile_table(candidate: Candidate, hints: Hints, vocabulary: Vocabulary) -> TableProfile:
    grid = candidate.grid
    lines = selected(grid.rows, map(any, grid.rows))
    if grid.header and not grid.is_positional:
        above, head, depth, header, rows = lines[:0], lines[:0], None, grid.header, lines
    else:
        named = [name for name in hints.columns.values() if name and not name.isdecimal()]
        header_rows = find_header.find_header_rows(lines, named)
        above, head = lines[: header_rows.start], [*lines[header_rows.start : header_rows.stop]]
        depth, header = len(head), headers.join_rows(head)
        rows = lines[header_rows.stop :]
        rows = selected(rows, (line not in head for line in rows))
    if width := find_header.block_width(header):
        header, rows = header[:width], split_blocks(rows, width)
    labels = headers.column_labels(head) if len(head) > 1 else ()
    columns = profile_columns(header, labels, rows, vocabulary)
    may_cross = bool(header) and hints.columns.keys().isdisjoint(PRICES)
    if roles := cross_tab.find_row_roles(columns) if may_cross else None:
        n = roles.index
        priced = [row for row in rows if cross_tab.is_price_row("".join(row[n : n + 1]))]
        columns = profile_columns(header, labels, priced, vocabulary)
        roles = columns[n] = replace(roles, described_as=frozenset({"other"}))
    fields = map_columns.by_values(
        columns, map_columns.by_headers(columns, hints.columns), hints.columns
    )
    across = (
        cross_tab.find_cross_tab(columns, fields, roles, hints.date_format) if may_cross else None
    )
    if may_cross and not across:
        fields |= map_columns.range_in_one_column(columns, fields)
    if across:
        crossed = (*PRICES, "volume", across.field)
        indexes = {header.column.index for header in across.headers}
        fields = {n: c for n, c in fields.items() if n not in crossed and c.index not in indexes}
    elif fields.keys().isdisjoint(PRICES) and (header or grid.header):
        fields |= _prices_by_values(columns, fields, hints, in_record=bool(grid.header))
    elif may_cross:
        fields |= map_columns.order_vague_prices(columns, fields)
        if ends := map_columns.range_in_two_columns(columns, fields):
            fields = {name: column for name, column in fields.items() if name != "avg"} | ends
    return TableProfile(candidate, above, head, depth, header, width, rows, columns, fields, across)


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
