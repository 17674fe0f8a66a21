"""The `sync` command."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import marketday
from marketday.cli import options
from marketday.cli.console import counted, print_json, print_stdout


def sync(
    url: Annotated[
        str | None,
        Argument(
            metavar="URL",
            help="Such as postgresql://user@host/database.  [default: the `sync` setting]",
        ),
    ] = None,
    table: Annotated[
        str | None,
        Option(
            metavar="[SCHEMA.]NAME",
            help="The table to fill.  [default: the `sync_table` setting, or prices]",
        ),
    ] = None,
    reset: Annotated[
        bool, Option("--reset", help="Delete all rows of marketday's table, and copy them again.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Keep a table in PostgreSQL equal to the store's prices.

    It creates the table, and later copies only the days that have changed. Put the password in
    the variable PGPASSWORD.
    """
    print_sync(marketday.Workspace(store).sync(url, table=table, reset=reset), as_json)


def print_sync(done: "marketday.Sync", as_json: bool) -> None:
    if as_json:
        print_json(asdict(done))
        return
    changes = []
    if done.days_copied:
        changes += [
            f"copied {counted(done.days_copied, 'day')} ({counted(done.rows_copied, 'row')})"
        ]
    if done.days_removed:
        changes += [f"removed {counted(done.days_removed, 'day')}"]
    print_stdout(
        f"{done.table} in {done.database}: {', '.join(changes) or 'nothing has changed'}. "
        f"It has {counted(done.rows, 'row')}."
    )
