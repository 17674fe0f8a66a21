"""What a command asks of its sources, and what a source may set for itself."""

from dataclasses import dataclass
from datetime import date, timedelta

from marketday.config.settings import Settings
from marketday.sources import Source


@dataclass(frozen=True, slots=True)
class CrawlOptions:
    settings: Settings
    first: date = date.min
    last: date = date.max
    rate: float | None = None
    """From a flag, which stands above a source's own rate."""
    unattended: bool = False
    """Sources have deadlines, and one that is being written is left alone."""

    def rate_of(self, source: Source) -> float:
        return source.rate if source.rate and self.rate is None else self.settings.rate

    def deadline_of(self, source: Source) -> timedelta:
        """Zero is none."""
        own = self.settings.deadline if source.deadline is None else source.deadline
        return own if self.unattended else timedelta()
