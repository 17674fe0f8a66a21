"""Commands that maintain the store: manual overrides of a day, compaction and repair."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

import marketday
from marketday.cli import options
from marketday.cli.console import INCOMPLETE, counted, print_json, print_stderr, print_stdout


def accept(
    source: options.SourceArgument,
    date: options.DayArgument,
    reason: Annotated[
        str, Option(metavar="TEXT", help="Why you accept it. `status` shows this text.")
    ],
    end: Annotated[
        str | None, Option("--to", metavar="DATE", help="Accept all days from DATE to this one.")
    ] = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Accept a missing day, or a day that has lost rows.

    An accepted missing day raises no alarm. If a day is held back because the site now has fewer
    rows for it, the site's version is published.
    """
    _print_decisions(
        marketday.Workspace(store).accept(source, date, reason=reason, end=end), as_json
    )


def withdraw(
    source: options.SourceArgument,
    date: options.DayArgument,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Remove a day from the published prices.

    Later crawls do not publish it again. `marketday restore` undoes this. For a price index,
    DATE can be a month, such as 2023-06.
    """
    _print_decisions([marketday.Workspace(store).withdraw(source, date)], as_json)


def restore(
    source: options.SourceArgument,
    date: options.DayArgument,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Restore the previous version of a day.

    This also undoes `marketday withdraw`. For a price index, DATE can be a month, such as 2023-06.
    """
    _print_decisions([marketday.Workspace(store).restore(source, date)], as_json)


def _print_decisions(decisions: "Sequence[marketday.Decision]", as_json: bool) -> None:
    for decision in decisions:
        day = f"{decision.source}: {decision.date}"
        if as_json:
            print_json(asdict(decision))
        elif decision.version is None:
            print_stdout(f"{day} is accepted. It raises no alarm, and `status` still shows it.")
        else:
            rows = counted(decision.rows, "row")
            print_stdout(f"{day} is {decision.outcome}: version {decision.version} has {rows}.")
    if any(decision.version for decision in decisions):
        print_stderr("The next `marketday build` or `update` will update the bulletins and search.")


def compact(
    keep: Annotated[
        float, Option(metavar="DAYS", help="How long older versions of the store stay readable.")
    ] = 30,
    if_due: Annotated[
        bool, Option("--if-due", help="Do nothing unless the store has many small files.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Merge small files, and delete the files of expired versions."""
    result = marketday.Workspace(store).compact(keep=keep, if_due=if_due)
    if result is None:
        print_stderr("No compaction is needed yet.")
    elif as_json:
        print_json(asdict(result))
    else:
        print_stdout(
            f"The store had {counted(result.files_before, 'file')}, "
            f"and now has {result.files_after:,}. "
            f"The oldest readable version is {result.oldest_version}."
        )


def mend(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE", help="The sources to check.  [default: all in the store]"),
    ] = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Check all archive and table files, and repair damaged ones."""
    repairs = marketday.Workspace(store).mend(*sources or ())
    for repair in repairs:
        if as_json:
            print_json(asdict(repair) | {"complete": repair.complete})
        else:
            print_stdout("\n  ".join(_describe_repair(repair)))
    if not all(repair.complete for repair in repairs):
        raise Exit(INCOMPLETE)


def _describe_repair(repair: "marketday.Mending") -> Iterator[str]:
    from marketday.schema import format_days

    if repair.damaged:
        yield f"{repair.source}: {counted(len(repair.damaged), 'damaged file')}."
        yield from repair.damaged
    else:
        yield f"{repair.source}: no file is damaged."
    if repair.rebuilt:
        yield f"Rebuilt from the archive: {format_days(repair.rebuilt, 3)}."
    if repair.unarchived:
        yield (
            f"The archive has lost pages of {format_days(repair.unarchived, 3)}. The next crawl "
            "fetches them again. For an import, withdraw those days and import them again."
        )
    if repair.unreadable:
        yield (
            f"Still unreadable: {format_days(repair.unreadable, 3)}. Restore the files from a "
            "backup. Or crawl again, withdraw any day that the site no longer has, and run "
            "`marketday mend` again."
        )
