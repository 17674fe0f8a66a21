"""Commands that act on published days: events, bulletins, `update` and `announce`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer
from typer import Option

import marketday
from marketday.cli import options, run_reports
from marketday.cli.console import (
    INCOMPLETE,
    counted,
    print_json,
    print_stderr,
    print_stdout,
    print_table,
)
from marketday.cli.sync import print_sync
from marketday.errors import MarketdayError


def events(
    after: Annotated[
        int, Option(metavar="ID", help="Only the events after the one with this id.")
    ] = 0,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List the event log: one event for each new version of a day."""
    found = marketday.Workspace(store).events(after=after)
    if as_json:
        for event in found:
            print_json(event.as_json())
        return
    rows = (
        [e.id, e.asset, e.partition, e.version, e.rows, "final" if e.final else "provisional"]
        for e in found
    )
    header = ["id", "asset", "partition", "version", "rows", "state"]
    print_table(header, rows, right=["id", "version", "rows"])


def build(store: options.Store = None, as_json: options.Json = False) -> None:
    """Build the bulletins and reports that are missing or out of date.

    Exits with 3 if one is waiting for exchange rates or an index, or a report is incomplete.
    """
    from marketday.bulletins.build import BuildError

    try:
        builds = marketday.Workspace(store).build()
    except BuildError as error:
        if error.builds:
            _print_builds(error.builds, as_json)
        raise
    _print_builds(builds, as_json)
    if any(build.state in ("waiting", "incomplete") for build in builds):
        raise typer.Exit(INCOMPLETE)


def bulletin(
    source: options.SourceArgument,
    date: options.DayArgument,
    market: Annotated[str | None, Option(metavar="NAME", help="Only this market.")] = None,
    language: Annotated[
        str | None, Option(metavar="en|zh", help="Translate it, and its product names.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Print one day's bulletin as Markdown."""
    workspace, notes = marketday.Workspace(store), list[str]()
    text = workspace.bulletin(source, date, market=market, language=language, note=notes.append)
    print_stdout(text.removesuffix("\n"))
    for note in notes:  # last, so that a long bulletin does not scroll it away
        print_stderr(note)


def update(
    base_url: options.BaseUrl = None,
    rate: options.Rate = None,
    check: options.Check = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only alarms and failures.")] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Crawl, build, sync and notify in one command, for cron.

    Crawls the configured sources, builds the bulletins and reports, compacts the store if it has
    many small files, syncs the configured database, and sends the notifications that are due.
    """
    with run_reports.progress_bars() as progress:
        result = marketday.Workspace(store).update(base_url=base_url, rate=rate, progress=progress)
    if not quiet:
        run_reports.print_reports(result.reports, as_json)
        for source in result.skipped:
            print_stderr(f"{source}: skipped, because another process is writing it.")
        _print_builds(result.builds, as_json)
        if result.sync:
            print_sync(result.sync, as_json)
    else:
        for conflict in (build for build in result.builds if build.state == "conflict"):
            print_stderr(conflict.reason)
    for source, alarms in result.alarms.items():
        # Without --quiet, the reports above have already shown the other kinds of alarm.
        run_reports.print_alarms(
            source, [alarm for alarm in alarms if quiet or alarm.kind == "overdue"]
        )
    for failure in result.failures:
        print_stderr(failure)
    if result.failures:
        raise typer.Exit(1)
    if result.alarms if check else not all(report.complete for report in result.reports):
        raise typer.Exit(INCOMPLETE)


def _print_builds(builds: "Sequence[marketday.Build]", as_json: bool) -> None:
    from marketday.days import format_days

    if as_json:
        for build in builds:
            print_json(asdict(build))
        return
    if not builds:
        print_stdout("The bulletins and reports are up to date.")
    groups = defaultdict(list)
    for build in builds:
        groups[build.asset, build.state].append(build)
    for (asset, state), own in groups.items():
        noun = "report" if asset.startswith("marketday://reports/") else "bulletin"
        days, reason = format_days([build.partition for build in own]), own[-1].reason
        if noun == "report" and len(own) > 1:
            days = f"{len(own):,} periods from {own[0].partition} to {own[-1].partition}. The last"
        match state:
            case "built" | "withdrawn":
                print_stdout(f"{asset}: {counted(len(own), noun)} {state}.")
            case "written":
                print_stdout(f"{asset}: {counted(len(own), 'file')} written, the last {reason}.")
            case "conflict":
                print_stderr("\n".join(build.reason for build in own))
            case "waiting" if noun == "bulletin":
                print_stderr(f"{asset}: waiting for the exchange rates of {days}; {reason}.")
            case _:
                print_stderr(f"{asset}: {state}: {days}: {reason}")


def announce(
    airflow: Annotated[str, Option(metavar="URL", help="The URL of Airflow's API server.")],
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Send new and changed days to Airflow as asset events.

    To log in, set MARKETDAY_AIRFLOW_TOKEN, or set MARKETDAY_AIRFLOW_USERNAME and
    MARKETDAY_AIRFLOW_PASSWORD.
    """
    from marketday.airflow import rest

    states = set()
    for result in rest.announce(airflow, marketday.Workspace(store).events()):
        states.add(result.state)
        descriptions = {
            "announced": f"{counted(result.days, 'day')} announced",
            "unchanged": "nothing new",
            "unused": "no DAG uses it",
        }
        if as_json:
            print_json(asdict(result))
        else:
            print_stdout(f"{result.asset}: {descriptions[result.state]}.")
    if not states:
        print_stderr("The store has no events yet.")
    elif states == {"unused"}:
        raise MarketdayError(
            "Airflow knows none of this store's assets. Add a DAG that produces one or is "
            "scheduled on one, wait until Airflow has parsed it, and run this command again."
        )
