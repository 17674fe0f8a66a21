"""Finds the days of a run that all of its assets have. It does no I/O."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from marketday.airflow.extras import EXAMPLE, DayVersions
from marketday.airflow.run_params import RequestedDay, RequestedRange
from marketday.errors import MarketdayError, UsageError, suggestion
from marketday.localized import name_list

VersionsByAsset = Mapping[str, DayVersions]


class UnmatchedError(MarketdayError):
    """A run has no day that all of its assets have."""


class WaitingError(UnmatchedError):
    """The run's days are known, but some asset does not have them yet."""


@dataclass(frozen=True, slots=True)
class MatchedDay:
    """One date, and each asset's version of that same date, by the asset's URI."""

    partition: date
    versions: Mapping[str, int]


def match_requested(
    requested: RequestedDay | RequestedRange | None, available: VersionsByAsset
) -> list[MatchedDay]:
    """The days of a manual or an interval run. It runs only once, so it gets them all or fails."""
    match requested:
        case RequestedDay(day, versions):
            (newest,) = _require_all([day], available)
            return [_with_pinned_versions(newest, versions)]
        case RequestedRange(first, last):
            first_asset = next(iter(available))
            if days := [day for day in available[first_asset] if first <= day <= last]:
                return _require_all(days, available)
            raise WaitingError(
                f"{first_asset} has no day from {first} to {last} "
                f"({_describe_last_day(available[first_asset])})."
            )
    raise UnmatchedError(
        "This run names no day, and today's date is never assumed. Trigger it with the conf "
        '{"partition": "2025-10-01"}, or schedule it on assets or with a timetable that has data '
        "intervals, such as CronDataIntervalTimetable."
    )


def match_announced(
    announced: VersionsByAsset,
    available: VersionsByAsset,
    pending: Collection[date],
    done: Collection[MatchedDay],
) -> list[MatchedDay]:
    """The days of an asset-triggered run. Empty if it only repeats what is `done`.

    The `announced` events only start the run. It also takes the `pending` days from the store's
    log, so no day is missed when an event is lost or its run fails.
    """
    for asset, versions in announced.items():
        for day, version in versions.items():
            if version > available[asset].get(day, 0):
                raise UnmatchedError(
                    f"{asset} was announced with version {version} of {day}, which is not in the "
                    "store's log. Do the producer and this task use the same store?"
                )
    named = {day for versions in announced.values() for day in versions}
    handled = {day.partition: day.versions for day in done}
    matched = _common_days(named.union(pending), available)
    if unhandled := [day for day in matched if day.versions != handled.get(day.partition)]:
        return unhandled
    if not named:
        raise UnmatchedError(
            f"No event of this run names a day of {' or '.join(available)}. An event's extra must "
            f"look like {EXAMPLE}. Set it through outlet_events; a task's return value is not used."
        )
    _require_all(named, available)
    return []


def _common_days(days: Iterable[date], available: VersionsByAsset) -> list[MatchedDay]:
    return [
        MatchedDay(day, {asset: versions[day] for asset, versions in available.items()})
        for day in sorted(days)
        if all(day in versions for versions in available.values())
    ]


def _require_all(days: Collection[date], available: VersionsByAsset) -> list[MatchedDay]:
    gaps = [
        f"{asset} has no {name_list(missing)} ({_describe_last_day(versions)})."
        for asset, versions in available.items()
        if (missing := sorted(set(days) - versions.keys()))
    ]
    if gaps:
        raise WaitingError(" ".join([*gaps, "Days of different dates are never joined."]))
    return _common_days(days, available)


def _with_pinned_versions(newest: MatchedDay, versions: Mapping[str, int]) -> MatchedDay:
    for asset, version in versions.items():
        if asset not in newest.versions:
            raise UsageError(
                f'conf "versions": this task does not use {asset}. '
                + suggestion(asset, newest.versions)
            )
        if version > newest.versions[asset]:
            raise UnmatchedError(
                f"{asset} has no version {version} of {newest.partition}; "
                f"its newest is {newest.versions[asset]}."
            )
    return MatchedDay(newest.partition, {**newest.versions, **versions})


def _describe_last_day(versions: DayVersions) -> str:
    return f"its last day is {max(versions)}" if versions else "it has no days at all"
