"""The days that a manual or an interval run requests. The current time is never used."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from marketday.airflow.extras import is_version
from marketday.errors import UsageError


@dataclass(frozen=True, slots=True)
class RequestedDay:
    day: date
    versions: Mapping[str, int] = field(default_factory=dict)
    """By asset. For an asset that is not listed, the newest version is used."""


@dataclass(frozen=True, slots=True)
class RequestedRange:
    first: date
    last: date


def days_in_conf(conf: Mapping[str, Any]) -> RequestedDay | RequestedRange | None:
    """The days that a run's conf requests. Keys other than these four are ignored."""
    given = {
        key: conf[key]
        for key in ("partition", "versions", "from", "to")
        if conf.get(key) is not None
    }
    match given:
        case {"partition": str(text), **rest} if rest.keys() <= {"versions"}:
            versions = rest.get("versions", {})
            if isinstance(versions, dict) and all(map(is_version, versions.values())):
                return RequestedDay(_date(text, "partition"), versions)
        case {"from": str(first), "to": str(last), **rest} if not rest:
            span = RequestedRange(_date(first, "from"), _date(last, "to"))
            if span.first <= span.last:
                return span
    if not given:
        return None
    raise UsageError(
        f'The conf {given} is invalid. Write {{"partition": "2025-10-01"}}, optionally with '
        '"versions": {"ASSET": 2}, or {"from": "2025-10-01", "to": "2025-10-07"}.'
    )


def days_in_interval(
    start: datetime | None, end: datetime | None, zone: tzinfo
) -> RequestedRange | None:
    """From the day on which the interval starts, up to but not including the day it ends."""
    # A plain cron schedule has an empty interval at the time of the run, which is today's date.
    if start is None or end is None or start >= end:
        return None
    first = start.astimezone(zone).date()
    return RequestedRange(first, max(first, end.astimezone(zone).date() - timedelta(days=1)))


def _date(text: str, key: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise UsageError(f'conf "{key}": "{text}" is not a date. Write it as 2025-10-01.') from None
