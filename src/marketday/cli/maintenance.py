"""Commands that maintain the store: `compact` and `mend`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

import marketday
from marketday.cli import completion, options
from marketday.cli.console import INCOMPLETE, counted, print_json, print_stderr, print_stdout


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
        Argument(
            metavar="SOURCE",
            help="The sources to check.  [default: all in the store]",
            autocompletion=completion.stored_sources,
        ),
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
    from marketday.days import format_days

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
