"""The options of one crawl command, and how they combine with a source's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from marketday.config.settings import Settings
from marketday.sources import Source


@dataclass(frozen=True, slots=True)
class CrawlOptions:
    settings: Settings
    first: date = date.min
    last: date = date.max
    rate: float | None = None
    """The rate that the caller gave. It overrides a source's own, which overrides the setting."""
    unattended: bool = False
    """Sources have deadlines, and a source that another process is writing is skipped."""
    concurrency: int | None = None
    """The concurrency that the caller gave. It ranks as `rate` does."""
    definition_files: Mapping[str, str] = field(default_factory=dict)
    """The absolute paths of the definitions that the caller gave as files, by source."""
    base_url: str | None = None

    def rate_of(self, source: Source) -> float:
        return source.rate if source.rate and self.rate is None else self.settings.rate

    def concurrency_of(self, source: Source) -> int:
        if source.is_sequential:
            return 1
        return self.concurrency or source.concurrency or self.settings.concurrency

    def pause_of(self, source: Source) -> timedelta:
        """The pause after a 503. A caller who lifts the rate limit lifts this too."""
        return timedelta() if self.rate == 0 else source.pause_after_503

    def deadline_of(self, source: Source) -> timedelta:
        """Zero means no deadline."""
        own = self.settings.deadline if source.deadline is None else source.deadline
        return own if self.unattended else timedelta()
