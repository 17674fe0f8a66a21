"""Finds the columns in which a value is written once for several rows, like a merged cell."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from marketday.extract.columns import filled_down
from marketday.extract.grid import lone_cell
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option

_FIELDS = ("date", "market", "region", "category", "product")
_MAX_ROWS = 2_000

_Texts = Mapping[str, Sequence[str]]
"""The cells of each field's column."""


def find_fill_down(draft: LayoutDraft) -> None:
    if draft.profile.depth is None:
        return
    rows = [row for row in draft.profile.rows[:_MAX_ROWS] if not lone_cell(row)]
    columns = {name: column for name in _FIELDS if (column := draft.used.get(name))}
    texts = {n: ["".join(row[c.index : c.index + 1]) for row in rows] for n, c in columns.items()}
    for name, column in columns.items():
        if not _is_written_once(texts[name]):
            continue
        if name == "region" and (market := columns.get("market")) and market is not column:
            # After the market, it describes each market, and does not head a group of them.
            if market.index < column.index or _would_move_a_market(texts):
                continue
            if any(a == b != "" for a, b in pairwise(texts["market"])):
                draft.warnings.append(
                    f"An empty cell in {column} is read as the region above it, although the "
                    "markets are written in every row. If that is wrong, write each market's "
                    f"region in the file, or give {column_option('region', '')} to read none."
                )
        keys = draft.columns[name]
        first = parts[0] if isinstance(parts := keys.get("join"), list) else keys
        first["fill_down"] = True
        draft.notes.append(f"An empty cell in {column} repeats the value above it.")


def _is_written_once(texts: Sequence[str]) -> bool:
    is_never_repeated = all(a != b for a, b in pairwise(filter(None, texts)))
    return bool(texts and texts[0]) and is_never_repeated and texts.count("") >= len(texts) / 5


def _would_move_a_market(texts: _Texts) -> bool:
    """Whether the region above would give a market one region on one day, and another later."""
    if "date" not in texts:
        return False
    filled = (filled_down(texts[name]) for name in ("date", "market", "region"))
    regions: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for day, market, region, written in zip(*filled, texts["region"], strict=True):
        if not written:
            regions[market][day].add(region)
    days = (pairwise(by_day.values()) for by_day in regions.values())
    return any(one.isdisjoint(other) for pairs in days for one, other in pairs)
