"""Commands that override what is published: `accept`, `withdraw`, `restore` and `remove`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import marketday
from marketday.cli import options
from marketday.cli.console import counted, print_json, print_stderr, print_stdout
from marketday.errors import UsageError

_NEXT_BUILD = "The next `marketday build` or `update` will update the bulletins and search."

_FirstDay = Annotated[
    str | None, Argument(metavar="DATE", help="The market day, such as 2024-06-30.")
]
_File = Annotated[
    str | None, Option("--file", metavar="FILE", help="An imported file, instead of a DATE.")
]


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
    date: _FirstDay = None,
    end: Annotated[
        str | None, Option("--to", metavar="DATE", help="Withdraw all days from DATE to this one.")
    ] = None,
    file: _File = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Take back a day, a range of days, or an imported file.

    Later crawls do not publish the days again. `marketday restore` undoes this. For a price index,
    DATE can be a month, such as 2023-06.
    """
    workspace = marketday.Workspace(store)
    if file is not None:
        _refuse_days(date, end)
        _print_range(workspace.withdraw_file(source, file), as_json)
    elif date is None:
        raise UsageError("Give a DATE or --file. `marketday remove` takes out a whole source.")
    elif end is None:
        _print_decisions([workspace.withdraw(source, date)], as_json)
    else:
        _print_range(workspace.withdraw(source, date, end=end), as_json)


def restore(
    source: options.SourceArgument,
    date: _FirstDay = None,
    end: Annotated[
        str | None,
        Option("--to", metavar="DATE", help="Restore the withdrawn days from DATE to this one."),
    ] = None,
    file: _File = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Restore a day's earlier version, a file or a source.

    With a DATE or --file, this undoes `withdraw`. With neither, it undoes `remove`. With --to,
    only withdrawn days change. For a price index, DATE can be a month, such as 2023-06.
    """
    workspace = marketday.Workspace(store)
    if file is not None:
        _refuse_days(date, end)
        _print_range(workspace.restore_file(source, file), as_json)
    elif end is not None:
        _print_range(workspace.restore(source, date, end=end), as_json)
    elif date is not None:
        _print_decisions([workspace.restore(source, date)], as_json)
    elif as_json:
        print_json(asdict(workspace.restore(source)))
    else:
        print_stdout("\n".join(_describe_removal(workspace.restore(source), workspace)))


def remove(
    source: options.SourceArgument,
    purge: Annotated[
        bool, Option("--purge", help="Also delete its archive and rows. This cannot be undone.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="Do it. Without this, only say what would be removed.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Take a whole source out of the store.

    `marketday restore SOURCE` undoes this, until you purge the source.
    """
    workspace = marketday.Workspace(store)
    removed = [] if purge else workspace.removed_sources()
    result = workspace.remove(source, purge=purge, dry_run=not yes)
    is_repeat = result.source in removed
    if as_json:
        print_json(asdict(result) | {"dry_run": not yes})
    elif yes or is_repeat:
        print_stdout("\n".join(_describe_removal(result, workspace, is_repeat)))
    elif purge:
        print_stdout(
            f"This would purge {result.source}: {_extent(result)}. Its archive, rows and "
            "bulletins would be deleted, with all their versions. That cannot be undone."
        )
    else:
        print_stdout(f"This would remove {result.source}: {_extent(result)}. That can be undone.")
    if not (yes or is_repeat):
        command = workspace.command("remove", result.source, *["--purge"] * purge, "--yes")
        raise UsageError(f"Nothing was changed. To go ahead, run: {command}")


def _refuse_days(date: str | None, end: str | None) -> None:
    if date is not None or end is not None:
        raise UsageError("Give either days or --file, not both.")


def _describe_removal(
    result: "marketday.Removal", workspace: "marketday.Workspace", is_repeat: bool = False
) -> Iterator[str]:
    name = result.source
    yield f"{name} is {'already ' * is_repeat}{result.outcome}: {_extent(result)}."
    if result.outcome == "removed":
        yield f"To undo this, run: {workspace.command('restore', name)}"
        yield f"To delete it for good, run: {workspace.command('remove', name, '--purge', '--yes')}"
    if result.outcome == "restored" and not result.days:
        yield f"If its archive has days, publish them with: {workspace.command('reparse', name)}"
    if result.configured and result.outcome != "restored":
        effect = "crawl it again" if result.outcome == "purged" else "report it as a failure"
        yield f"Take it out of the `sources` setting, or `update` will {effect}."
    if result.days and not is_repeat:
        yield "The next `marketday build` or `update` will update what was built from it."


def _extent(result: "marketday.Removal") -> str:
    from marketday.days import format_range

    if not result.days:
        return "no published days"
    days = counted(result.days, "month" if result.kind == "cpi" else "day")
    return f"{days} with {counted(result.rows, 'row')}, {format_range(result.first, result.last)}"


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
        print_stderr(_NEXT_BUILD)


def _print_range(decisions: "Sequence[marketday.Decision]", as_json: bool) -> None:
    """One line for each outcome, because a range may have thousands of days."""
    from marketday.days import summarize_days

    if as_json:
        _print_decisions(decisions, as_json)
        return
    groups = defaultdict(list)
    for decision in sorted(decisions, key=lambda decision: bool(decision.reason)):
        groups[decision.outcome, decision.reason].append(decision)
    for (outcome, reason), own in groups.items():
        days = f"{summarize_days([each.date for each in own])} {'are' if own[1:] else 'is'}"
        rows = sum(each.rows for each in own)
        detail = f": {reason}" if reason else f", with {counted(rows, 'row')}" if rows else ""
        print_stdout(f"{own[0].source}: {days} {outcome}{detail}.")
    if decisions:
        print_stderr(_NEXT_BUILD)
