"""Combines the drafts of a document's tables into one layout, and checks it by reading them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from marketday.clean import find_dates
from marketday.config.toml import validate
from marketday.errors import UsageError
from marketday.extract import Document
from marketday.extract.cells import latest_date, select_tables
from marketday.extract.grid import Grid
from marketday.extract.layout import Layout, TableLayout
from marketday.extract.tables import TableReading, read_table
from marketday.infer_layout import picks
from marketday.infer_layout.checks import KnownPrices, check_paths, check_reading
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import Guess

_Keys = dict[str, Any]
_LISTS = ("skip", "extra", "ignore", "skip_groups", "varieties", "drop", "spec", "roles")
_OPTIONAL = (
    *("units", "heading_units", "name_units", "note_units"),
    *("dates", "currencies", "groups", "wrapped", "categories"),
)
"""The keys in which tables of one kind may differ."""


@dataclass
class _Kind:
    """Tables that one set of keys reads."""

    keys: _Keys
    drafts: list[LayoutDraft]
    readings: list[TableReading]


@dataclass
class Combination:
    document: Document
    drafts: list[LayoutDraft] = field(default_factory=list)
    _kinds: list[_Kind] = field(default_factory=list)
    _prices: KnownPrices = field(default_factory=KnownPrices)

    @property
    def latest(self) -> str:
        """The date of the first kind of table, if it has only one."""
        readings = self._kinds[0].readings if self._kinds else ()
        return latest_date(readings) if len({day for r in readings for day in r.dates}) == 1 else ""

    def add(self, draft: LayoutDraft) -> None:
        """Raises UsageError if the table cannot be read beside the others."""
        table = draft.parts[0]
        is_unknown = not any(c.meanings or find_dates(c.header) for c in table.columns)
        if is_unknown and any(table.follows(earlier.parts[0]) for earlier in self.drafts):
            raise UsageError("Its header may be only a row of remarks in the table above.")
        if len(draft.tables) == 1 and not (draft.profile.across or "matching" in draft.table):
            readings = []  # a plain list on its own needs no check
        else:
            readings = [self._read(part, draft.keys) for part in draft.parts]
        for reading in readings:
            check_paths(reading)
            if self.drafts and (problem := check_reading(reading, draft.vocabulary).problem):
                raise UsageError(f"It {problem}")
        if "matching" in draft.table or self.drafts:
            self._prices.add(readings[0])
        if not any(self._joins(kind, draft, readings[0]) for kind in self._kinds):
            self._kinds.append(_Kind(draft.keys, [draft], readings))
        self.drafts.append(draft)

    def guess(self) -> Guess:
        taken: set[int] = set()
        kinds = [(keys, kind) for kind in self._kinds for keys in self._selections(kind, taken)]
        (first, _), *more = kinds
        layout = validate(
            Layout, first | {"more": [keys for keys, _ in more]}, "The inferred layout"
        )
        comments = {
            (f"more.{n - 1}.{key}" if n else key): comment
            for n, (_, kind) in enumerate(kinds)
            for key, comment in kind.drafts[0].comments.items()
        }
        notes = [note for kind in self._kinds for note in self._notes(kind)]
        warnings = dict.fromkeys(w for kind in self._kinds for w in kind.drafts[0].warnings)
        return Guess(layout, notes, [*warnings], comments)

    def _notes(self, kind: _Kind) -> Iterator[str]:
        draft = kind.drafts[0]
        if "matching" in draft.table:
            places = [*dict.fromkeys(reading.grid.place for reading in kind.readings)]
            where = ", ".join(places[:3]) + f" and {len(places) - 3} more" * (len(places) > 3)
            tables = f"{len(kind.readings)} tables" if len(kind.readings) > 1 else "a table"
            where = f" in {where}" if any(places) else ""
            yield f"Prices are in {tables}{where}, read as {draft.format.name}."
        yield from draft.notes

    def _read(self, table: TableProfile, keys: _Keys) -> TableReading:
        layout = validate(TableLayout, keys, "The inferred layout")
        return read_table(self.document, table.candidate.grid, layout, self.latest)

    def _joins(self, kind: _Kind, draft: LayoutDraft, reading: TableReading) -> bool:
        """Adds the table to a kind, if the merged keys read every table as its own keys do."""
        if "matching" not in draft.table or _without_lists(kind.keys) != _without_lists(draft.keys):
            return False
        merged = _merge(kind.keys, draft.keys)
        known = [*zip(kind.drafts, kind.readings, strict=True)] if merged != kind.keys else []
        known += [(draft, reading)] if merged != draft.keys else []
        if any(self._read(d.parts[0], merged).fields != before.fields for d, before in known):
            return False
        kind.keys = merged
        kind.drafts.append(draft)
        kind.readings.append(reading)
        return True

    def _selections(self, kind: _Kind, taken: set[int]) -> Iterator[_Keys]:
        """Keys that select exactly the kind's tables: by header, or by title, or else by number."""
        table = kind.keys["table"]
        if "matching" not in table:
            yield kind.keys
            return
        wanted = [reading.grid for reading in kind.readings]
        ids = set(map(id, wanted))
        fitting = self._select(kind.keys | {"table": table | {"all": True}})
        for choice in ({}, *_title_choices(kind.drafts)):
            keys = kind.keys | {"table": table | {"all": True} | choice}
            if set(map(id, self._select(keys))) - taken == ids:
                yield keys
                break
        else:
            numbers = [n for n, grid in enumerate(fitting, 1) if id(grid) in ids]
            yield from (kind.keys | {"table": table | {"nth": n}} for n in numbers)
        taken |= ids

    def _select(self, keys: _Keys) -> list[Grid]:
        return select_tables(self.document, validate(TableLayout, keys, "The inferred layout"))


def _title_choices(drafts: Sequence[LayoutDraft]) -> Iterator[_Keys]:
    """Patterns for the tables' nearest titles, then for the next ones, and then for their names."""
    titles = [draft.parts[0].titles for draft in drafts]
    for texts in (*zip(*titles, strict=False), [own[-1] for own in titles if own]):
        if (patterns := dict.fromkeys(map(_without_dates, texts))) and all(patterns):
            yield {"titled": "|".join(patterns)}


def _without_dates(title: str) -> str:
    """A pattern for the longest part of a title that will not change with the date."""
    edges = [0, *(n for found in find_dates(title) for n in (found.start, found.end)), len(title)]
    pieces = (title[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return picks.literal(max(pieces, key=len).strip()[:40])


def _without_lists(keys: Any) -> Any:
    if not isinstance(keys, dict):
        return keys
    return {
        key: _without_lists(value)
        for key, value in keys.items()
        if key not in _OPTIONAL
        and not (key in _LISTS and (isinstance(value, list) or key == "roles"))
    }


def _merge(first: Any, second: Any) -> Any:
    if isinstance(first, dict):
        return second | {key: _merge(value, second.get(key, value)) for key, value in first.items()}
    if isinstance(first, list):
        return [*first, *(item for item in second if item not in first)]
    return first
