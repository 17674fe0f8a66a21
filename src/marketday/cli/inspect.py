"""The command that shows what a page or a file holds, and writes a source for it."""

import shlex
import sys
from typing import Annotated

from typer import Argument, Option

import marketday
from marketday.cli import options
from marketday.cli.console import counted, print_stderr, print_stdout, show_table

_ROWS_SHOWN = 20
_NUMBERS = ("low", "avg", "high", "volume", "price_per_kg")
_NOT_SHOWN = ("source", "extra", "page")


def inspect(
    target: Annotated[
        str,
        Argument(
            metavar="URL|FILE|SOURCE", help="A page or a file with prices, or a source to check."
        ),
    ],
    write: Annotated[
        str | None, Option(metavar="FILE.toml", help="Save a source that `crawl` runs.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Let --write replace a file.")] = False,
    depth: Annotated[
        int, Option(metavar="N", help="Look for tables up to N links away from the page.")
    ] = 0,
    rate: options.Rate = None,
    base_url: options.BaseUrl = None,
    column: options.Column = None,
    product: options.Product = None,
    unit: options.Unit = None,
    currency: options.Currency = None,
    market: options.Market = None,
    date: options.Date = None,
    date_format: options.DateFormat = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Find the price table, and print its rows and each guess. Nothing is stored.

    Given a source, show how its site differs from its definition, and propose the edit.
    """
    from marketday.export import JSON_COLUMNS, save

    found = marketday.Workspace(store).inspect(
        target,
        depth=depth,
        write=write,
        force=force,
        rate=rate,
        base_url=base_url,
        columns=options.columns(column),
        product=product,
        unit=unit,
        currency=currency,
        market=market,
        date=date,
        date_format=date_format,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    if as_json:
        save([found.rows], found.rows.schema, "jsonl", sys.stdout.buffer, JSON_COLUMNS)
    else:
        _show_rows(found)
    sys.stdout.flush()
    for guess in found.guesses:
        print_stderr(f"guess: {guess}")
    for reason, cells in found.rejected.select("reason", "cells").iter_rows():
        print_stderr(f"rejected: {reason}: {cells}")
    for warning in found.warnings:
        print_stderr(f"warning: {warning}")
    for difference in found.differences or ():
        print_stderr(f"edit: {difference}")
    if write and found.definition:
        print_stderr(f"Wrote {write}. Next: marketday crawl {shlex.quote(write)}")
    elif found.differences:
        print_stderr(
            "--write FILE.toml saves these edits, and keeps the old layout for archived pages."
        )
    elif found.differences is not None:
        print_stderr("The site's first page is as the definition says.")


def _show_rows(found: "marketday.Inspection") -> None:
    first = found.rows.head(_ROWS_SHOWN).drop(_NOT_SHOWN)
    first = first.select(column for column in first if any(column.to_list()))
    show_table(first.columns, first.rows(), right=_NUMBERS)
    rejected = f", and {len(found.rejected):,} rejected" if len(found.rejected) else ""
    rest = f" These are the first {len(first)}; --json prints all." * (len(found.rows) > len(first))
    print_stdout(f"{counted(len(found.rows), 'row')}{rejected}.{rest}")
