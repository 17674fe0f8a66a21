"""Chooses the layout of an archived page. On a redesign's day, its crawl's definition decides."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Self
from zoneinfo import ZoneInfo

from marketday.errors import PageError
from marketday.extract.layout import Layout, TableLayout
from marketday.ingest.pages import ParsedPage
from marketday.ingest.receipts import ArchiveIndex
from marketday.sources import Source
from marketday.sources.definition import layout_parts
from marketday.store import Record

_NEAR = timedelta(days=7)
"""A page is proven within this time of being fetched, even if its crawl is resumed."""


@dataclass(frozen=True, slots=True)
class LayoutHistory:
    """What the archive knows about past crawls. Executors get a copy."""

    definitions: Mapping[datetime, bytes]
    """Each crawl's definition, by its start."""
    unread: frozenset[str]
    """The pages of failed crawls. The site may have changed before the definition did."""
    proven_at: Mapping[str, set[datetime]]
    """When crawls used each page. One may resume another's pages under a new definition."""

    @classmethod
    def of(cls, index: ArchiveIndex, source: Source | None) -> Self:
        crawls = {at: text for at, text in index.definitions.items() if at not in index.reparsed}
        unread = frozenset(id for ids in index.unread for id in ids)
        redesigns = [layout.until for layout in source.earlier] if source else []
        proven_at = defaultdict(set)
        for at, receipt in index.written:
            if not receipt.decided and any(abs(at.date() - day) <= _NEAR for day in redesigns):
                for id in {id for id, _, _ in receipt.spans} - unread:
                    proven_at[id].add(at)
        return cls(crawls, unread, dict(proven_at))

    def read(
        self, source: Source, record: Record, read_as: Callable[[Layout], ParsedPage]
    ) -> ParsedPage:
        """Raise PageError if the page's layout does not fit, or cannot be known."""
        layouts = source.layouts_at(record.at)
        if len(layouts) == 1:
            return read_as(layouts[0])
        new, old = layouts
        fetched = record.at.astimezone(ZoneInfo(source.timezone))
        moments = self.proven_at.get(record.id, {fetched})
        first, *others = (self._crawled_with(at, fetched, old, new) for at in moments)
        crawled_with = first if all(other is first for other in others) else None
        if crawled_with and record.id not in self.unread:
            return read_as(crawled_with)
        try:
            as_new = read_as(new)
        except PageError:
            return read_as(old)
        try:
            as_old = read_as(old)
        except PageError:
            return as_new
        if crawled_with is new or _rows(as_old) == _rows(as_new):
            return as_new
        raise PageError(
            f"fits both the [[earlier]] layout until {fetched.date()} and the next one, with "
            "different rows, and the archive does not show which one the site used",
            detail=f"it was fetched that day at {fetched:%H:%M}; set `until` one day later if it "
            "has the old layout, or one day earlier if it has the new one",
        )

    def _crawled_with(
        self, at: datetime, fetched: datetime, old: Layout, new: Layout
    ) -> Layout | None:
        """Which of the two the crawl running `at` that time used. Both may be corrected since."""
        if not (used := self._definition_at(at)):
            return None
        was, before, after = _keys(used), _keys(old), _keys(new)
        changed = [key for key in before | after if before.get(key) != after.get(key)]
        is_old, is_new = (
            all(was.get(k) == keys.get(k) for k in changed) for keys in (before, after)
        )
        midnight = datetime.combine(fetched, time(), fetched.tzinfo)
        if any(layout.until == fetched.date() for layout in used.earlier):
            is_new = True  # it already knew of the redesign
        elif first := self._definition_at(max(midnight, min(self.definitions))):
            # It had not been edited that day, nor on an earlier day to prepare for the redesign.
            is_old |= _keys(first) == was and all(
                past.get(key) == was.get(key) for past in self._keys_before(at) for key in changed
            )
        return None if is_old == is_new else old if is_old else new

    def _keys_before(self, moment: datetime) -> list[dict[tuple[str, str], object]]:
        texts = {text for at, text in self.definitions.items() if at <= moment}
        return [_keys(source) for source in map(_parse_definition, texts) if source]

    def _definition_at(self, moment: datetime) -> Source | None:
        start = max((at for at in self.definitions if at <= moment), default=None)
        return _parse_definition(self.definitions[start]) if start else None


@lru_cache(maxsize=16)
def _parse_definition(text: bytes) -> Source | None:
    with suppress(ValueError):  # a definition that is no longer valid is no evidence
        return Source.model_validate(json.loads(text))
    return None


def _keys(layout: Layout) -> dict[tuple[str, str], object]:
    return {
        (prefix + name, key): value
        for prefix, part in layout_parts(layout).items()
        for name, keys in part.model_dump(include=set(TableLayout.model_fields)).items()
        for key, value in keys.items()
    }


def _rows(page: ParsedPage) -> object:
    """Everything that cleaning reads."""
    fields = {name: list(texts) for name, texts in page.cells.fields.items()}
    return fields, page.layout.table.date_format, page.layout.table.decimal
