"""What earlier crawls and the definition say that a reply should have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date

from xxhash import xxh3_64_hexdigest

from marketday.prove.findings import TargetDays


class ReplySizes:
    """How much each page had in the last crawl and in this one, by a hash of the page's name."""

    def __init__(self, before: Mapping[str, int] | None = None) -> None:
        self._before = before or {}
        self.now: dict[str, int] = {}

    def last_time(self, name: str) -> int:
        return self._before.get(xxh3_64_hexdigest(name.encode()), 0)

    def record(self, name: str, size: int) -> None:
        self.now[xxh3_64_hexdigest(name.encode())] = size


@dataclass(frozen=True, slots=True)
class Prior:
    """What is known when a crawl starts."""

    stored: TargetDays = field(default_factory=TargetDays)
    """Its settled days are all the stored days."""
    sizes: ReplySizes = field(default_factory=ReplySizes)
    is_open: Callable[[date], bool] = lambda _: True
