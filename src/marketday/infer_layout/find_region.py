"""Finds the state or province that a market is in."""

import re
from collections.abc import Iterator, Mapping

from marketday.extract.headings import without_label
from marketday.infer_layout import find_header, header_words, picks
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.context import Snippet
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.infer_layout.titles import labelled_values

_MAX_ROWS = 5_000
_MAX_NAME_WORDS = 5
_LEVELS = ("province", "maybe_province")
"""The meanings of a region's header. Earlier is better."""


def find_region(draft: LayoutDraft) -> None:
    if not draft.may_assign("region"):
        return
    market = draft.used.get("market")
    columns = [*draft.unused, *filter(None, [market])]
    levels = [(level, c) for c in columns if (level := _level(draft, c)) is not None]
    best = min(levels, key=lambda pair: (pair[0], pair[1] is market), default=None)
    if not best:
        _region_from_titles(draft)
    elif (column := best[1]) is market or _locates_markets(draft, column):
        draft.assign("region", column)
    else:
        draft.warnings.append(
            f"The column {column} varies within a market, so it is not read as the market's "
            f"region. If it is, give {column_option('region', column.as_argument)}. If it says "
            f"where a product comes from, give {column_option('origin', column.as_argument)}."
        )


def are_regions(draft: LayoutDraft, headings: Mapping[int, str]) -> bool:
    """Whether the headings of a table's groups of rows name the regions of its markets."""
    profile = draft.profile
    if "region" in draft.hints.columns and "region" not in profile.fields:
        return False
    places = {profile.rows[n].index(text) for n, text in headings.items()}
    for column in (c for c in profile.columns if {c.index} == places and not c.filled):
        if column is profile.fields.get("region") or _header_level(column) is not None:
            return True  # the headings have a column of their own
    if all(map(_is_called_province, headings.values())):
        return True
    # Above the products of one market, the name of a province is their origin.
    market = profile.fields.get("market")
    is_shared = market and "province" in header_words.exact_meanings(market.header)
    known = sum(map(_is_known_province, headings.values()))
    return bool(market) and bool(is_shared or 2 * known > len(headings))


def _level(draft: LayoutDraft, column: ColumnProfile) -> int | None:
    """How surely the column has provinces. Lower is surer, and None means that it has none."""
    if not column.is_text or "origin" in header_words.exact_meanings(column.header):
        return None
    if column.share(lambda text: header_words.has("condition", text)) > 0.5:
        return None
    tags = next(filter(find_header.is_tags, draft.parts[0].rows[:1]), ())
    if any(header_words.exact_meanings(tag) == {"province"} for tag in tags[column.index :][:1]):
        return 0
    level = _header_level(column)
    if level is None and column.meanings - {"name"} == {"region"}:
        is_plain = not header_words.parse_header(column.header).unknown
        return len(_LEVELS) if is_plain and column.share(_is_known_province) > 0.8 else None
    return level


def _header_level(column: ColumnProfile) -> int | None:
    return _label_level(column.labels[-1] if column.labels else column.header)


def _label_level(label: str) -> int | None:
    """Any other word may make it another place, as in "Producing state" or "Office state"."""
    meanings = header_words.exact_meanings(label) - {"name", "market"}
    return min(map(_LEVELS.index, meanings)) if meanings and meanings <= {*_LEVELS} else None


def _locates_markets(draft: LayoutDraft, column: ColumnProfile) -> bool:
    """A market is in one region. A column that changes with the product is about the product."""

    def count(*columns: ColumnProfile) -> int:
        rows = zip(*(draft.profile.cells(c)[:_MAX_ROWS] for c in columns), strict=True)
        return len({row for row in rows if row[-1]})

    if not (market := draft.used.get("market")):
        has_several = draft.table.get("groups") == "market" or len(draft.parts) > 1
        return has_several or len(set(column.filled)) == 1
    if count(market, column) <= 1.5 * count(market) + 1:
        return True
    # A name such as "Central Market" is in many regions, each with its own price for a product.
    others = [c for c in draft.used.values() if not c.is_price]
    return count(*others, column) >= 1.5 * count(*others, market)


def _region_from_titles(draft: LayoutDraft) -> None:
    """A label such as "State: Punjab" above the table, or a sheet for each province."""
    for snippet in (s for s in draft.own_snippets if s.pick_keys().get("title") == "table"):
        for name in _labelled_provinces(snippet):
            if pick := picks.by_neighbours(draft, snippet, name):
                draft.set_value("region", pick, name, snippet.where)
                draft.titles_used.add(snippet.text)
                return
    names = [table.candidate.grid.title for table in draft.siblings]
    are_provinces = all(_is_called_province(n) or _is_known_province(n) for n in names)
    if len(names) > 1 and are_provinces and "market" in draft.columns:
        draft.table["title"] = "region"
        draft.titles_used.update(names)
        draft.explain("table.title", "Each table's title gives its region", names[0])


def _labelled_provinces(snippet: Snippet) -> Iterator[str]:
    for label, value in labelled_values(snippet.text.strip()):
        is_name = len(value.split()) <= _MAX_NAME_WORDS and re.search(r"[^\W\d]", value)
        is_other = header_words.has("everything", value) or header_words.has("condition", value)
        if is_name and not is_other and _label_level(label) == 0:
            yield value


def _is_called_province(text: str) -> bool:
    """As in "State: Punjab", "Kano State" or "Estado de Sonora"."""
    if header_words.has("condition", without_label(text)):
        return False
    if labelled := labelled_values(text):
        return len(labelled) == 1 and _label_level(labelled[0][0]) is not None
    meanings = header_words.exact_meanings(text)
    is_name = "" in meanings and meanings.isdisjoint(("origin", "market", "price", "product"))
    return is_name and "province" in meanings and len(text.split()) <= _MAX_NAME_WORDS


def _is_known_province(text: str) -> bool:
    return header_words.has("province_name", text)
