"""Lists the tables that a layout does not read, and tells which of them a user would miss."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from marketday.clean import Vocabulary, find_dates
from marketday.extract import Document
from marketday.extract.cell_kinds import is_number
from marketday.extract.cells import read_tables
from marketday.extract.formats.base import Format
from marketday.extract.formats.registry import FORMATS
from marketday.extract.layout import Layout
from marketday.infer_layout import choose_table, sibling_lists
from marketday.infer_layout.candidates import list_candidates
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.hints import Hints, OtherTable

_MIN_REPEATED = 8


def not_read(
    format: Format,
    tables: Sequence[TableProfile],
    read: Sequence[TableProfile],
    failures: Mapping[int, str],
) -> Iterator[OtherTable]:
    """`failures` says why a table could not be read, by the `id` of its profile."""
    for table in tables:
        grid = table.candidate.grid
        if any(table is part or table.rows == part.rows for part in read):
            continue
        is_cut_off = not table.other_subject and any(map(table.follows, read))
        if format.has_keys:
            yield from sibling_lists.as_other_table(table, read[0])
        elif table.looks_like_prices and _is_translation(table, read):
            yield OtherTable(grid, "It repeats the numbers of another table.", has_prices=False)
        elif id(table) in failures:
            yield OtherTable(grid, failures[id(table)], has_prices=True)
        elif is_cut_off or (table.looks_like_prices and not table.candidate.row_tag):
            has_columns = table.is_price_table
            reason = "It has other columns." if has_columns else "Its headers were not understood."
            yield OtherTable(grid, reason, has_prices=True)
        elif table.other_subject and format.has_sections:
            yield OtherTable(grid, f"It has {table.other_subject}.", has_prices=False)


def _is_translation(table: TableProfile, read: Sequence[TableProfile]) -> bool:
    """Whether a table that is read has its numbers in the same order, under the same dates."""

    def numbers(part: TableProfile) -> list[str]:
        return [text for row in part.rows for text in row if is_number(text)]

    def dates(part: TableProfile) -> set[str]:
        texts = (*part.titles, *part.header)
        return {str(found.date) for text in texts for found in find_dates(text) if found.date}

    own = numbers(table)
    return len(set(own)) >= _MIN_REPEATED and any(
        own == numbers(part) and dates(table) <= dates(part) for part in read
    )


def passed_over(document: Document, layout: Layout, vocabulary: Vocabulary) -> list[OtherTable]:
    """For a user's layout. A price table is missed only if some kind under `more` found none."""
    format = FORMATS[layout.table.format]
    if not layout.table.matching:
        return []
    document = document.opened(layout.table.member, layout.table.encoding)
    readings = read_tables(document, layout)
    read = [reading.grid.rows for reading in readings]
    found = chain(list_candidates(document, format, Hints()), format.fallback_candidates(document))
    if all(candidate.grid.rows in read for candidate in found):
        return []
    is_missing = len({id(reading.layout) for reading in readings}) < len(layout.kinds)
    reason = "The layout may need its new header." if is_missing else "The layout passes over it."
    return [
        OtherTable(table.candidate.grid, reason, has_prices=is_missing)
        for table in choose_table.profile_tables(document, format, Hints(), vocabulary)
        if table.looks_like_prices and table.candidate.grid.rows not in read
    ]
