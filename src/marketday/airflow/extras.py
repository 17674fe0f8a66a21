"""The `extra` of an Airflow asset event: the days that are ready, and a cursor into the log."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from marketday.workspace import Event

EventExtra = Mapping[str, Any]
DayVersions = dict[date, int]

EXAMPLE = '{"partitions": {"2025-10-01": 1}}'
MAX_EVENTS_SEARCHED = 20
"""How many of an asset's events to search for the cursor. Events added by hand have none."""


def announcement(
    asset: str, log: Sequence[Event], earlier: Iterable[EventExtra]
) -> EventExtra | None:
    """The extra for the asset's events that no `earlier` extra covers, or None if there are none.

    The cursor is part of the announcement, so a crash cannot save one without the other.
    """
    asset_events = [event for event in log if event.asset == asset]
    cursors = [extra.get("through") for extra in earlier]
    announced = max((event.id for event in asset_events if _cursor(event) in cursors), default=0)
    if not (new_events := [event for event in asset_events if event.id > announced]):
        return None
    versions = newest_versions((event.partition, event.version) for event in new_events)
    return {
        "partitions": {day.isoformat(): versions[day] for day in sorted(versions)},
        "through": _cursor(new_events[-1]),
    }


def versions_in(extras: Iterable[EventExtra]) -> DayVersions:
    """The newest version of each day in the extras, which can be in any order."""
    return newest_versions(pair for extra in extras for pair in _day_version_pairs(extra))


def newest_versions(pairs: Iterable[tuple[date, int]]) -> DayVersions:
    return dict(sorted(pairs))


def is_version(value: object) -> bool:
    return type(value) is int and value > 0


def _cursor(event: Event) -> dict[str, object]:
    # A store that was replaced reuses the ids, so the time is needed to tell the logs apart.
    return {"id": event.id, "at": event.at.isoformat(timespec="seconds")}


def _day_version_pairs(extra: EventExtra) -> list[tuple[date, int]]:
    """Empty if any part of the extra is invalid. Raising would make every later run fail too."""
    try:
        pairs = [(date.fromisoformat(day), n) for day, n in extra["partitions"].items()]
    except (KeyError, AttributeError, TypeError, ValueError):
        return []
    return pairs if all(is_version(version) for _, version in pairs) else []
