"""Chooses the layout of an archived page. On a redesign's day, its crawl's definition decides."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from functools import lru_cache
from typing import Self
from zoneinfo import ZoneInfo

from marketday.errors import PageError
from marketday.extract.layout import Layout
from marketday.ingest.pages import ParsedPage
from marketday.ingest.receipts import ArchiveIndex
from marketday.sources import Source
from marketday.store import Record


@dataclass(frozen=True, slots=True)
class LayoutHistory:
    """What the archive knows about past crawls. It is small enough to send to executors."""

    definitions: Mapping[datetime, bytes]
    """Each crawl's definition, by its start."""
    unread: frozenset[str]
    """The pages of failed crawls. The site may have changed before the definition did."""

    @classmethod
    def of(cls, index: ArchiveIndex) -> Self:
        crawls = {at: text for at, text in index.definitions.items() if at not in index.reparsed}
        return cls(crawls, frozenset(id for ids in index.unread for id in ids))

    def read(
        self, source: Source, record: Record, read_as: Callable[[Layout], ParsedPage]
    ) -> ParsedPage:
        """Raise PageError if the page's layout does not fit, or cannot be known."""
        layouts = source.layouts_at(record.at)
        if len(layouts) == 1:
            return read_as(layouts[0])
        new, old = layouts
        fetched = record.at.astimezone(ZoneInfo(source.timezone))
        crawled_with = self._crawled_with(fetched, old, new)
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

    def _crawled_with(self, fetched: datetime, old: Layout, new: Layout) -> Layout | None:
        """Which of the two the crawl's layout was. Either may have been corrected since."""
        if not (used := self._definition_at(fetched)):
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
            is_old |= _keys(first) == was  # it had not been edited that day
        return None if is_old == is_new else old if is_old else new

    def _definition_at(self, moment: datetime) -> Source | None:
        start = max((at for at in self.definitions if at <= moment), default=None)
        return _parse_definition(self.definitions[start]) if start else None


@lru_cache(maxsize=16)
def _parse_definition(text: bytes) -> Source | None:
    with suppress(ValueError):  # a definition that is no longer valid is no evidence
        return Source.model_validate(json.loads(text))
    return None


def _keys(layout: Layout) -> dict[tuple[str, str], object]:
    sections = layout.model_dump(include=set(Layout.model_fields))
    return {(name, key): value for name, keys in sections.items() for key, value in keys.items()}


def _rows(page: ParsedPage) -> object:
    """Everything that cleaning reads."""
    fields = {name: list(texts) for name, texts in page.cells.fields.items()}
    return fields, page.layout.table.date_format, page.layout.table.decimal
