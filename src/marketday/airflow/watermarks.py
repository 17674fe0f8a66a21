"""What one task has handled in its asset-triggered runs, in a form that fits a Variable. Pure."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Self

from marketday.airflow.matching import MatchedDay

Entries = dict[str, list[int]]


@dataclass(frozen=True, slots=True)
class Watermarks:
    """A task cannot record its own success. So it notes what it tries, and the next run settles."""

    assets: list[str]
    since: int
    """The log's last id at the first run. Older days are taken only when they are announced."""
    done: Entries = field(default_factory=dict)
    last_run: str | None = None
    tried: Entries = field(default_factory=dict)

    @classmethod
    def load(cls, text: str | None, assets: Sequence[str], log_end: int) -> Self:
        """A task whose assets have changed, or whose store has shrunk, starts afresh."""
        fresh = cls(sorted(assets), log_end)
        kept = cls(**json.loads(text)) if text else fresh
        return kept if kept.assets == fresh.assets and kept.since <= log_end else fresh

    def dump(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    def handled(self) -> list[MatchedDay]:
        return [
            MatchedDay(date.fromisoformat(day), dict(zip(self.assets, versions, strict=True)))
            for day, versions in self.done.items()
        ]

    def unfinished(self) -> set[date]:
        return set(map(date.fromisoformat, self.tried))

    def trying(self, run: str, days: Sequence[MatchedDay]) -> Self:
        tried = {str(day.partition): [day.versions[a] for a in self.assets] for day in days}
        return replace(self, last_run=run, tried=tried)

    def succeeded(self) -> Self:
        return replace(self, done=self.done | self.tried, last_run=None, tried={})
