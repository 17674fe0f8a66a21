"""Commands by which a user overrules what the store holds of a day."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

import marketday
from marketday.cli import options
from marketday.cli.console import INCOMPLETE, counted, print_stderr, print_stdout, show_json

Source = Annotated[str, Argument(metavar="SOURCE", help="A name or a .toml file.")]
Day = Annotated[str, Argument(metavar="DATE", help="The market day, as 2024-06-30.")]


def accept(
    source: Source,
    date: Day,
    reason: Annotated[str, Option(metavar="TEXT", help="Shown with the gap from now on.")],
    end: Annotated[
        str | None, Option("--to", metavar="DATE", help="Also the days up to this one.")
    ] = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Do without a day that cannot be had, or take the site's version of one that shrank."""
    _tell(marketday.Workspace(store).accept(source, date, reason=reason, end=end), as_json)


def withdraw(
    source: Source, date: Day, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Take a day out. `restore` undoes it."""
    _tell([marketday.Workspace(store).withdraw(source, date)], as_json)


def restore(
    source: Source, date: Day, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Bring back the version of a day before its present one."""
    _tell([marketday.Workspace(store).restore(source, date)], as_json)


def _tell(decisions: "Sequence[marketday.Decision]", as_json: bool) -> None:
    for decision in decisions:
        day = f"{decision.source}: {decision.date}"
        if as_json:
            show_json(asdict(decision))
        elif decision.version is None:
            print_stdout(f"{day} is accepted. It raises no alarm, and `status` goes on showing it.")
        else:
            rows = counted(decision.rows, "row")
            print_stdout(f"{day} is {decision.outcome}: version {decision.version} has {rows}.")
    if any(decision.version for decision in decisions):
        print_stderr("Bulletins and search follow at the next `marketday build` or `update`.")


def compact(
    keep: Annotated[
        float, Option(metavar="DAYS", help="How long older versions of the store stay readable.")
    ] = 30,
    if_due: Annotated[
        bool, Option("--if-due", help="Do nothing unless many small files have gathered.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Merge small files, and remove what only expired versions need."""
    done = marketday.Workspace(store).compact(keep=keep, if_due=if_due)
    if done is None:
        print_stderr("No compaction is due.")
    elif as_json:
        show_json(asdict(done))
    else:
        print_stdout(
            f"The store had {counted(done.files_before, 'file')}, and has {done.files_after:,}. "
            f"Versions from {done.oldest_version} on can be read."
        )


def mend(
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="With none, all that are stored.")
    ] = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Check every archive and table file, and mend those that are damaged."""
    mendings = marketday.Workspace(store).mend(*sources or ())
    for mending in mendings:
        if as_json:
            show_json(asdict(mending) | {"complete": mending.complete})
        else:
            print_stdout("\n  ".join(_account(mending)))
    if not all(mending.complete for mending in mendings):
        raise Exit(INCOMPLETE)


def _account(mending: "marketday.Mending") -> Iterator[str]:
    from marketday.schema import format_days

    if mending.damaged:
        yield f"{mending.source}: {counted(len(mending.damaged), 'damaged file')}."
        yield from mending.damaged
    else:
        yield f"{mending.source}: every file is sound."
    if mending.rebuilt:
        yield f"Rebuilt from the archive: {format_days(mending.rebuilt, 3)}."
    if mending.unarchived:
        yield (
            f"The archive has lost pages of {format_days(mending.unarchived, 3)}. The next crawl "
            "fetches them again. For an import, withdraw those days and import them again."
        )
    if mending.unreadable:
        yield (
            f"Still unreadable: {format_days(mending.unreadable, 3)}. Restore the files from a "
            "backup; or crawl again, withdraw any day that the site no longer has, and mend again."
        )
