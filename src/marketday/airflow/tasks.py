"""The tasks of the generated DAGs. They open the store; parsing a DAG does not."""

import logging

from airflow.sdk import Asset, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from marketday.airflow import extras
from marketday.errors import MarketdayError
from marketday.workspace import Workspace

log = logging.getLogger(__name__)


def crawl(folder: str, source: str) -> None:
    (report,) = Workspace(folder=folder).crawl(source)
    log.info("%s: %d rows found, %d days written.", source, report.rows, report.days_written)
    for note in report.notes:
        log.warning("%s: %s", source, note)
    if not report.complete:
        raise MarketdayError(
            f"{source} is incomplete. Its proven days are published, and will be announced. "
            f"Held back: {'; '.join(map(str, report.missing))}."
        )


def build(folder: str) -> None:
    builds = Workspace(folder=folder).build()
    others = [each for each in builds if each.state != "built"]
    log.info("%d bulletins and reports built.", len(builds) - len(others))
    for each in others:
        log.info("%s of %s, %s: %s", each.asset, each.partition, each.state, each.reason)


def notify(folder: str) -> None:
    problems: list[str] = []
    deliveries = Workspace(folder=folder).notify(note=problems.append)
    if problems := problems + [each.error for each in deliveries if each.error]:
        raise MarketdayError("\n".join(problems))


def compact(folder: str) -> None:
    if Workspace(folder=folder).compact(if_due=True) is None:
        raise AirflowSkipException("No compaction is needed yet.")


def sync(folder: str) -> None:
    done = Workspace(folder=folder).sync()
    log.info("%s: %d days copied, %d removed.", done.table, done.days_copied, done.days_removed)


def announce(folder: str, uri: str) -> None:
    context, asset = get_current_context(), Asset(uri)
    earlier = context["inlet_events"][asset].ascending(False).limit(extras.MAX_EVENTS_SEARCHED)
    events = Workspace(folder=folder).events()
    extra = extras.announcement(uri, events, [event.extra or {} for event in earlier])
    if extra is None:
        # A task that succeeds always updates its outlets, and one that is skipped never does.
        raise AirflowSkipException(f"{uri} has nothing new.")
    context["outlet_events"][asset].extra = dict(extra)
