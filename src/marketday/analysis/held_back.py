"""The days that crawls have held back. They are in no version of the store."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Self

from marketday.analysis.notes import message
from marketday.localized import Localized, name_list
from marketday.monitor.coverage import Coverage
from marketday.read.notes import day_range
from marketday.sources.catalog import Catalog
from marketday.store import Store


@dataclass(frozen=True, slots=True)
class HeldDays:
    ranges: tuple[tuple[str, date, date], ...]
    """Each has a source, and its first and last day."""

    @classmethod
    def load(cls, store: Store, catalog: Catalog) -> Self:
        snapshot = store.snapshot()
        sources = (name for name in snapshot.active_sources() if store.crawl_state(name).held_back)
        return cls(
            tuple(
                (source, held.first or date.min, held.last or date.max)
                for source in sources
                for unproven in Coverage.load(store, snapshot, catalog, source).unproven
                for held in unproven.missing
            )
        )

    def within(self, sources: Collection[str], first: date, last: date) -> Self:
        cut = ((name, max(start, first), min(end, last)) for name, start, end in self.ranges)
        return type(self)(tuple(each for each in cut if each[0] in sources and each[1] <= each[2]))

    def note(self) -> Localized | None:
        parts = (message("part", market=name, days=day_range(*days)) for name, *days in self.ranges)
        return message("held_back", parts=name_list(parts, 5, "; ")) if self.ranges else None
