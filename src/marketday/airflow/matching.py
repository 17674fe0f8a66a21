"""From what a run asks for to the days that all of its assets hold. Pure."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from marketday.airflow.extras import FORM, Versions
from marketday.airflow.run_params import DateRange, Partition
from marketday.errors import MarketdayError, UsageError, suggestion

ByAsset = Mapping[str, Versions]
_MAX_NAMED = 5


class UnmatchedError(MarketdayError):
    """A run has no day that all of its assets hold."""


class WaitingError(UnmatchedError):
    """The run's days are known, and some asset does not hold them yet."""


@dataclass(frozen=True, slots=True)
class MatchedDay:
    """One date, and each asset's version of that same date, by the asset's URI."""

    partition: date
    versions: Mapping[str, int]


def match_asked(asked: Partition | DateRange | None, held: ByAsset) -> list[MatchedDay]:
    """The days of a manual or an interval run. It comes only once, so it gets all or fails."""
    match asked:
        case Partition(day, versions):
            (newest,) = _all_of([day], held)
            return [_pinned(newest, versions)]
        case DateRange(first, last):
            leader = next(iter(held))
            if days := [day for day in held[leader] if first <= day <= last]:
                return _all_of(days, held)
            raise WaitingError(
                f"{leader} has no day from {first} to {last} ({_end(held[leader])})."
            )
    raise UnmatchedError(
        "This run names no day, and today's date is never assumed. Trigger it with the conf "
        '{"partition": "2025-10-01"}, or schedule it on assets or with a timetable that has data '
        "intervals, such as CronDataIntervalTimetable."
    )


def match_announced(
    announced: ByAsset, held: ByAsset, owed: Collection[date], done: Collection[MatchedDay]
) -> list[MatchedDay]:
    """The days of an asset-triggered run; none if it only repeats what is `done`.

    The events that were `announced` only wake the run. It also takes the days that are `owed`
    by the store's log, so that an event which was lost, or whose run failed, loses no day.
    """
    for asset, versions in announced.items():
        for day, version in versions.items():
            if version > held[asset].get(day, 0):
                raise UnmatchedError(
                    f"{asset} was announced with version {version} of {day}, which is not in the "
                    "store's log. Do the producer and this task use the same store?"
                )
    named = {day for versions in announced.values() for day in versions}
    handled = {day.partition: day.versions for day in done}
    matched = _matched(named.union(owed), held)
    if fresh := [day for day in matched if day.versions != handled.get(day.partition)]:
        return fresh
    if not named:
        raise UnmatchedError(
            f"No event of this run names a day of {' or '.join(held)}. An event's extra must be "
            f"like {FORM}; set it through outlet_events, as a task's return value is not used."
        )
    _all_of(named, held)
    return []


def _matched(days: Iterable[date], held: ByAsset) -> list[MatchedDay]:
    return [
        MatchedDay(day, {asset: versions[day] for asset, versions in held.items()})
        for day in sorted(days)
        if all(day in versions for versions in held.values())
    ]


def _all_of(days: Collection[date], held: ByAsset) -> list[MatchedDay]:
    gaps = [
        f"{asset} has no {_listed(lacking)} ({_end(versions)})."
        for asset, versions in held.items()
        if (lacking := sorted(set(days) - versions.keys()))
    ]
    if gaps:
        raise WaitingError(" ".join([*gaps, "Days of different dates are never joined."]))
    return _matched(days, held)


def _pinned(newest: MatchedDay, versions: Mapping[str, int]) -> MatchedDay:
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


def _listed(days: list[date]) -> str:
    more = len(days[_MAX_NAMED:])
    return ", ".join(map(str, days[:_MAX_NAMED])) + (f" and {more:,} more" if more else "")


def _end(versions: Versions) -> str:
    return f"its last day is {max(versions)}" if versions else "it has no days at all"
