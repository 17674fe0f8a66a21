"""Commands for what follows from published days."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument, Option

import marketday
from marketday.cli import options, run_reports
from marketday.cli.console import (
    INCOMPLETE,
    counted,
    print_stderr,
    print_stdout,
    show_json,
    show_table,
)
from marketday.errors import MarketdayError


def events(
    after: Annotated[int, Option(metavar="ID", help="Only those after this one.")] = 0,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """List the events: one for each new version of a day."""
    found = marketday.Workspace(store).events(after=after)
    if as_json:
        for event in found:
            show_json(event.as_json())
        return
    rows = (
        [e.id, e.asset, e.partition, e.version, e.rows, "final" if e.final else "provisional"]
        for e in found
    )
    header = ["id", "asset", "partition", "version", "rows", "state"]
    show_table(header, rows, right=["id", "version", "rows"])


def build(store: options.Store = None, as_json: options.Json = False) -> None:
    """Build the bulletins that are out of date. Status 3 means that some wait for rates."""
    builds = marketday.Workspace(store).build()
    _tell(builds, as_json)
    if any(build.state == "waiting" for build in builds):
        raise typer.Exit(INCOMPLETE)


def bulletin(
    source: Annotated[str, Argument(metavar="SOURCE")],
    date: Annotated[str, Argument(metavar="DATE")],
    market: Annotated[str | None, Option(metavar="NAME", help="Only this market.")] = None,
    store: options.Store = None,
) -> None:
    """Print one day's bulletin as Markdown."""
    print_stdout(
        marketday.Workspace(store).bulletin(source, date, market=market).removesuffix("\n")
    )


def update(
    base_url: options.BaseUrl = None,
    rate: options.Rate = None,
    check: options.Check = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only alarms and failures.")] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Crawl the configured sources, build, and compact when due: the one line for cron."""
    with run_reports.progress_bars() as progress:
        done = marketday.Workspace(store).update(base_url=base_url, rate=rate, progress=progress)
    if not quiet:
        run_reports.print_reports(done.reports, as_json)
        for source in done.skipped:
            print_stderr(f"{source}: left alone, because another process is writing it.")
        _tell(done.builds, as_json)
    for source, alarms in done.alarms.items():
        # The reports have named the rest.
        run_reports.print_alarms(
            source, [alarm for alarm in alarms if quiet or alarm.kind == "overdue"]
        )
    for failure in done.failures:
        print_stderr(failure)
    if done.failures:
        raise typer.Exit(1)
    if done.alarms if check else not all(report.complete for report in done.reports):
        raise typer.Exit(INCOMPLETE)


def _tell(builds: "Sequence[marketday.Build]", as_json: bool) -> None:
    from marketday.schema import format_days

    if as_json:
        for build in builds:
            show_json(asdict(build))
        return
    if not builds:
        print_stdout("The bulletins are up to date.")
    for (asset, state), count in Counter((b.asset, b.state) for b in builds).items():
        if state != "waiting":
            print_stdout(f"{asset}: {counted(count, 'bulletin')} {state}.")
    waiting = [build for build in builds if build.state == "waiting"]
    for asset, latest in {build.asset: build for build in waiting}.items():
        days = format_days([build.partition for build in waiting if build.asset == asset])
        print_stderr(f"{asset}: waiting for the rates of {days}; {latest.reason}.")


def announce(
    airflow: Annotated[str, Option(metavar="URL", help="The address of Airflow's API server.")],
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Tell Airflow about the days that it has not heard of.

    The login is MARKETDAY_AIRFLOW_TOKEN, or MARKETDAY_AIRFLOW_USERNAME and
    MARKETDAY_AIRFLOW_PASSWORD.
    """
    from marketday.airflow import rest

    states = set()
    for result in rest.announce(airflow, marketday.Workspace(store).events()):
        states.add(result.state)
        words = {
            "announced": f"{counted(result.days, 'day')} announced",
            "unchanged": "nothing new",
            "unused": "no DAG uses it",
        }
        if as_json:
            show_json(asdict(result))
        else:
            print_stdout(f"{result.asset}: {words[result.state]}.")
    if not states:
        print_stderr("The store has no events yet.")
    elif states == {"unused"}:
        raise MarketdayError(
            "Airflow knows none of this store's assets. It learns of one when it has parsed a DAG "
            "that produces it or is scheduled on it."
        )
