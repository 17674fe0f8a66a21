"""The days that a task has handled in asset-triggered runs, to store in an Airflow Variable."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Self

from marketday.airflow.matching import MatchedDay

_VersionsByDay = dict[str, list[int]]


@dataclass(frozen=True, slots=True)
class Watermarks:
    """A task cannot record its own success, so it records its attempt and the next run checks it.

    The field names are the keys of the stored JSON, so they must not change.
    """

    assets: list[str]
    since: int
    """The log's last id at the first run. Older days are taken only when they are announced."""
    done: _VersionsByDay = field(default_factory=dict)
    last_run: str | None = None
    tried: _VersionsByDay = field(default_factory=dict)

    @classmethod
    def load(cls, text: str | None, assets: Sequence[str], log_end: int) -> Self:
        """A task whose assets have changed, or whose store has shrunk, starts from scratch."""
        empty = cls(sorted(assets), log_end)
        saved = cls(**json.loads(text)) if text else empty
        return saved if saved.assets == empty.assets and saved.since <= log_end else empty

    def dump(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    def handled(self) -> list[MatchedDay]:
        return [
            MatchedDay(date.fromisoformat(day), dict(zip(self.assets, versions, strict=True)))
            for day, versions in self.done.items()
        ]

    def unfinished(self) -> set[date]:
        return set(map(date.fromisoformat, self.tried))

    def with_attempt(self, run: str, days: Sequence[MatchedDay]) -> Self:
        tried = {str(day.partition): [day.versions[a] for a in self.assets] for day in days}
        return replace(self, last_run=run, tried=tried)

    def with_success(self) -> Self:
        return replace(self, done=self.done | self.tried, last_run=None, tried={})
