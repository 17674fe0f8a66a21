"""The alarms of a source: the problems that need a person's attention."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import Literal

from marketday.config import durations
from marketday.schema import format_days
from marketday.sources import Source
from marketday.sources.calendar import UNSTATED
from marketday.store import CrawlState, Ledger


@dataclass(frozen=True, slots=True)
class Alarm:
    """The message follows the source's name, so it starts in lower case."""

    kind: Literal["failed", "gap", "overdue"]
    message: str


def find_alarms(
    source: Source | None, ledger: Ledger, state: CrawlState, now: datetime
) -> Iterator[Alarm]:
    """`source` is None if the source was crawled, but its definition is not available."""
    if state.failure:
        yield Alarm("failed", state.failure)
    if not state.catching_up:
        yield from (Alarm("gap", f"held back {held}.") for held in state.held_back)
    if source and (missed := _missed_days(source, ledger, state)):
        yield Alarm(
            "gap", f"no crawl fetched {format_days(missed)}, and the site keeps no history."
        )
    if message := _overdue_message(source, ledger, state, now):
        yield Alarm("overdue", message)


def _missed_days(source: Source, ledger: Ledger, state: CrawlState) -> list[date]:
    """Open days between the stored days, for a site that cannot be asked for past days."""
    if source.keeps_history or not (calendar := source.calendar):
        return []
    known = sorted({*ledger.latest, *(day.date for day in state.accepted)})
    between = (a + timedelta(days=n) for a, b in pairwise(known) for n in range(1, (b - a).days))
    return list(filter(calendar.is_open, between))


def _overdue_message(
    source: Source | None, ledger: Ledger, state: CrawlState, now: datetime
) -> str | None:
    calendar = (source and source.calendar) or UNSTATED
    # A mistyped date on the site, such as next year's, must not suppress the alarm.
    tomorrow = now.date() + timedelta(days=1)
    days = {day: version for day, version in ledger.latest.items() if day <= tomorrow}
    if not days:
        return "it has no days yet." if state.last_attempt else "it has never been crawled."
    done = [day for day in days if days[day].final] + [day.date for day in state.accepted]
    due = calendar.next_open(max(done)) if done else min(days)
    closing = source.closing(due) if source else datetime.combine(due, time.max, now.tzinfo)
    if now <= closing + calendar.grace:
        return None
    late = f"more than {durations.format_duration(calendar.grace)} after its closing time"
    if due in days:
        return f"{due} is still provisional, {late}. Crawl after that time, or set `closes`."
    return f"{due} has no prices, {late}. The newest day is {max(days)}."
