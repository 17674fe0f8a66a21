"""The alarms of a source: the problems that need a person's attention."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple

from marketday.config import durations
from marketday.days import format_days, summarize_days
from marketday.localized import localized
from marketday.monitor.coverage import Coverage
from marketday.monitor.messages import MESSAGES
from marketday.prove import periods
from marketday.sources.calendar import UNSTATED


@dataclass(frozen=True, slots=True)
class Alarm:
    """The message follows the source's name, so it starts in lower case."""

    kind: Literal["failed", "gap", "overdue"]
    message: str


class Overdue(NamedTuple):
    message: str
    day: date | None = None
    """The first day that is late. None if the source has no days."""


def find_alarms(coverage: Coverage, now: datetime) -> Iterator[Alarm]:
    if coverage.state.failure:
        yield Alarm("failed", coverage.state.failure)
    for held, missing, published in () if coverage.state.catching_up else coverage.unproven:
        yield from (Alarm("gap", f"held back {part}.") for part in missing)
        if published:
            days = f"{summarize_days(published)} {'are' if published[1:] else 'is'} published"
            yield Alarm("gap", f"{days}, but the re-read failed, because {held.reason}.")
    if missed := _missed_days(coverage):
        yield Alarm(
            "gap", f"no crawl fetched {format_days(missed)}, and the site keeps no history."
        )
    if overdue := find_overdue(coverage, now):
        yield Alarm("overdue", overdue.message)


def _missed_days(coverage: Coverage) -> list[date]:
    """Open days between the stored days, for a site that cannot be asked for past days."""
    source = coverage.source
    if coverage.is_imported or not source or source.keeps_history or not source.calendar:
        return []
    known = {*coverage.ledger.latest, *(day.date for day in coverage.state.accepted)}
    between = periods.days_of((min(known), max(known))) if known else ()
    return [day for day in between if day not in known and coverage.day(day).state != "closed"]


def find_overdue(coverage: Coverage, now: datetime) -> Overdue | None:
    """An imported source is never overdue: a calendar is about a site, not about its files."""
    if coverage.is_imported:
        return None
    source, state = coverage.source, coverage.state
    grace = ((source and source.calendar) or UNSTATED).grace
    # A mistyped date on the site, such as next year's, must not suppress the alarm.
    tomorrow = now.date() + timedelta(days=1)
    days = {day: version for day, version in coverage.ledger.latest.items() if day <= tomorrow}
    if not days:
        return Overdue(MESSAGES("no_days" if state.last_attempt else "never_crawled"))
    done = [day for day in days if days[day].final] + [day.date for day in state.accepted]
    due = coverage.next_due(max(done)) if done else min(days)
    closing = source.closing(due) if source else datetime.combine(due, time.max, now.tzinfo)
    if now <= closing + grace:
        return None
    message = MESSAGES(
        "still_provisional" if due in days else "no_prices",
        day=due,
        newest=max(days),
        grace=_duration(grace),
    )
    return Overdue(message, due)


def _duration(length: timedelta) -> str:
    days, rest = divmod(length, timedelta(days=1))
    chinese = f"{length / timedelta(hours=1):.4g} 小时" if rest else f"{days} 天"
    return localized({"en": durations.format_duration(length), "zh": chinese})
