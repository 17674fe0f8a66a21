"""`[follow]`: which tables a later crawl need not read again.

A table is *dated* if its URL names a day, all its rows are of that day, and it is not redirected
and leads to no further table. It is like the page of a source with `{date}`, so it is read only
while that day is needed, or when the links of older days have changed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from itertools import chain
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from marketday.urls import canonical_url, path_and_query


class DatedTables:
    """For one walk through the links."""

    def __init__(self, to_skip: Mapping[str, date] | None = None) -> None:
        """`to_skip` is a part of what the last crawl gave in `for_next_crawl`."""
        self._to_skip = to_skip or {}
        self._skipped: dict[str, date] = {}
        self._days: dict[str, set[date]] = defaultdict(set)
        self._leading_on: set[str] = set()

    def can_skip(self, url: str) -> bool:
        return _key(url) in self._to_skip

    def record_skipped(self, url: str) -> None:
        self._skipped[_key(url)] = self._to_skip[_key(url)]

    @property
    def has_lost_links(self) -> bool:
        """Whether the table of an older day is no longer linked."""
        return self._skipped.keys() != self._to_skip.keys()

    @property
    def has_skipped(self) -> bool:
        return bool(self._skipped)

    def record_days(self, url: str, days: Iterable[date], *, leads_on: bool = False) -> None:
        """`leads_on` is for a link to a further table, or a redirect."""
        self._days[url].update(days)
        self._leading_on |= {url} if leads_on else set()

    @property
    def oldest_day_read(self) -> date:
        return min(chain.from_iterable(self._days.values()), default=date.max)

    def for_next_crawl(self) -> dict[str, date]:
        """Empty if some other table has older days, because all tables are then read anyway."""
        dated, newest = dict(self._skipped), max(chain([date.min], *self._days.values()))
        for url, days in self._days.items():
            if len(days) == 1 and url not in self._leading_on and names_day(url, min(days)):
                dated[_key(url)] = min(days)
            elif days - {newest}:
                return {}
        return dated


def names_day(url: str, day: date) -> bool:
    """As 20250630 or 2025/6/30, or with the day or the month first."""
    year, month, number = day.year, day.month, day.day
    orders = ((year, month, number), (number, month, year), (month, number, year))
    numbers = re.findall(r"\d+", unquote(path_and_query(url)))
    runs = (numbers[at : at + n] for at in range(len(numbers)) for n in (1, 2, 3))
    written = {"".join(part.zfill(2) for part in run) for run in runs}
    return any(f"{a:02}{b:02}{c:02}" in written for a, b, c in orders)


def _key(url: str) -> str:
    return xxh3_64_hexdigest(canonical_url(url).encode())
