"""Tells the parts of one JSON list, such as its days or categories, from other lists beside it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from marketday.errors import UsageError
from marketday.infer_layout import header_words
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.hints import OtherTable


def without_side_lists(tables: Sequence[TableProfile], *, may_change: bool) -> list[TableProfile]:
    """Drops the selections and summaries, and each path with a `*` that would read them too.

    If the document `may_change`, as a site does, a side list that is empty now may be filled later.
    """
    groups: defaultdict[str, dict[str, TableProfile]] = defaultdict(dict)
    for table in tables:
        parent, _, key = _path(table).rpartition(".")
        groups[parent][key] = table
    dropped: list[TableProfile] = []
    for lists in groups.values():
        every = lists.pop("*", None)
        side = _side_keys(lists, every)
        has_main = any(header_words.has("main_list", key) for key in lists)
        if not (side or (has_main and may_change)) or len(side) == len(lists):
            continue
        if every and side and len(lists) - len(side) > 1:
            raise UsageError(
                f'The list "{side[0]}" seems to repeat or summarise the lists beside it, and they '
                "cannot be read together without it. Remove it from the file, or write a source "
                f'with `table.at = "{_path(every)}"` and a `table.skip` for its rows.'
            )
        dropped += filter(None, [every, *(lists[key] for key in side)])
    return [table for table in tables if not any(table is other for other in dropped)]


def as_other_table(table: TableProfile, chosen: TableProfile) -> Iterator[OtherTable]:
    """A list of prices that the chosen path neither reads nor leads into."""
    steps = zip(_path(chosen).split("."), _path(table).split("."), strict=False)
    if table.is_price_table and table.rows and any(a != b and "*" not in (a, b) for a, b in steps):
        grid = table.candidate.grid._replace(place=f'the list "{_path(table)}"')
        rows = set(map(tuple, table.rows))
        is_side = header_words.has("side_list", _path(table).rpartition(".")[2])
        if is_side or rows <= set(map(tuple, chosen.rows)):
            yield OtherTable(
                grid, "It selects or summarises the rows of another.", has_prices=False
            )
        else:
            yield OtherTable(grid, "Only one list of a document is read.", has_prices=True)


def _side_keys(lists: Mapping[str, TableProfile], every: TableProfile | None) -> list[str]:
    if main := [key for key in lists if header_words.has("main_list", key)]:
        # A name such as "data" is not one of several categories.
        best = max(main, key=lambda key: lists[key].weight)
        return [
            key for key in lists if key != best and lists[key].weight[:2] <= lists[best].weight[:2]
        ]
    # If the key is the rows' date or market, equal rows under two keys are different quotes.
    is_field = every and any(column.header == "../key" for column in every.fields.values())
    parts = {key: table for key, table in lists.items() if not header_words.has("side_list", key)}
    return [
        key
        for key, table in lists.items()
        if key not in parts
        or (not is_field and not re.search(r"\d", key) and _is_selection(table, parts))
    ]


def _is_selection(table: TableProfile, lists: Mapping[str, TableProfile]) -> bool:
    rows = set(map(tuple, table.rows))
    longer = (other for other in lists.values() if len(other.rows) > len(table.rows))
    return any(rows <= set(map(tuple, other.rows)) for other in longer)


def _path(table: TableProfile) -> str:
    return str(table.candidate.settings.get("at", ""))
