"""What each recipient of a channel has got. The store has one file for each channel."""

import logging
from collections.abc import Sequence
from datetime import date
from typing import Final

from pydantic import BaseModel, TypeAdapter, ValidationError

from marketday.store import Store

log = logging.getLogger(__name__)

WEBHOOK_VARIABLE: Final = "MARKETDAY_WEBHOOK"
"""Also the name of its channel. No `[notify.NAME]` can have it, because names are in lower case."""


class Span(BaseModel):
    """Days on which a series met an alert's condition."""

    side: int
    """1 for above or a rise, and -1 for below or a fall."""
    first: date
    last: date


class SeriesRecord(BaseModel):
    names: tuple[str | None, ...]
    since: date
    """A span that ended before this day is history."""
    latest: date
    """The day of its latest price."""
    latest_seen: date
    """The day of the first run that saw that price."""
    sent: list[Span] = []


class AlertRecord(BaseModel):
    rule: str
    series: list[SeriesRecord] = []
    problem_sent: bool = False


class ReportRecord(BaseModel):
    since: date
    """Periods that end before this day are history."""
    sent: dict[str, str] = {}
    """The checksum of the figures that were sent for each period."""


class Record(BaseModel):
    alarmed: set[str] = set()
    """The sources that were last reported as bad."""
    alerts: dict[str, AlertRecord] = {}
    reports: dict[str, ReportRecord] = {}


_JSON = TypeAdapter(dict[str, Record])


class RecordFile:
    """The alarms of `MARKETDAY_WEBHOOK` are in `alarmed.json`, which older versions use too."""

    def __init__(self, store: Store, channel: str, recipients: Sequence[str]) -> None:
        self._store, self._path = store, f"notified/{channel}.json"
        stored = self._read()
        self.records = {name: stored.get(name) or Record() for name in recipients}
        self._legacy = self.records[recipients[0]] if channel == WEBHOOK_VARIABLE else None
        if self._legacy:
            with store.alarmed() as sources:
                self._legacy.alarmed = set(sources)
        self._saved = _JSON.dump_json(self.records)

    def save(self) -> None:
        if (content := _JSON.dump_json(self.records)) == self._saved:
            return
        if self._legacy:
            with self._store.alarmed() as sources:
                sources.clear()
                sources.update(self._legacy.alarmed)
        self._store.files.write(self._path, content)
        self._saved = content

    def _read(self) -> dict[str, Record]:
        try:
            return _JSON.validate_json(self._store.files.read(self._path))
        except FileNotFoundError:
            return {}
        except ValidationError:
            log.warning("%s in the store is damaged, so the channel starts anew.", self._path)
            return {}
