"""What each recipient of a channel has got. The store has one file for each channel."""

import logging
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Final, get_args, get_type_hints

from pydantic import BaseModel, PlainSerializer, TypeAdapter, ValidationError

from marketday.monitor.alarms import Alarm
from marketday.store import Store

log = logging.getLogger(__name__)

WEBHOOK_VARIABLE: Final = "MARKETDAY_WEBHOOK"
"""Also the name of its channel. No `[notify.NAME]` can have it, because names are in lower case."""
_ALARM_KINDS = get_args(get_type_hints(Alarm)["kind"])

Days = dict[int, Annotated[set[date], PlainSerializer(sorted)]]
"""Days on which a series met a condition. The key is 1 for above or a rise, and otherwise -1."""


class SeriesRecord(BaseModel):
    names: tuple[str | None, ...]
    since: date
    """A crossing that ended before this day is history."""
    first: date
    latest: date
    """The day of its latest price."""
    latest_seen: date
    """The day of the first run that saw that price."""
    sent: Days = {1: set(), -1: set()}
    """The days of the crossings that were sent."""
    history: Days = {1: set(), -1: set()}
    """The days of the crossings that were too old to send."""


class AlertRecord(BaseModel):
    rule: str
    series: list[SeriesRecord] = []
    problem: str | None = None
    """The one that was sent, as long as it lasts."""


class ReportRecord(BaseModel):
    since: date
    """Periods that end before this day are history."""
    sent: dict[str, str] = {}
    """The checksum of the figures that were sent for each period."""


class Record(BaseModel):
    alarmed: dict[str, set[str]] = {}
    """For each source that is reported as bad, the kinds of alarm that were sent since then."""
    alerts: dict[str, AlertRecord] = {}
    reports: dict[str, ReportRecord] = {}


_JSON = TypeAdapter(dict[str, Record])


class RecordFile:
    """The alarms of `MARKETDAY_WEBHOOK` are in `alarmed.json`, which older versions use too.

    That file has no kinds, so this channel gets no second alarm for a source that is still bad.
    """

    def __init__(self, store: Store, channel: str, recipients: Sequence[str]) -> None:
        self._store, self._path = store, f"notified/{channel}.json"
        stored = self._read()
        self.records = {name: stored.get(name) or Record() for name in recipients}
        self._legacy = self.records[recipients[0]] if channel == WEBHOOK_VARIABLE else None
        if self._legacy:
            with store.alarmed() as sources:
                self._legacy.alarmed = {source: set(_ALARM_KINDS) for source in sorted(sources)}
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
