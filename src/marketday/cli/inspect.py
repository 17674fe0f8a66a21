"""The `inspect` command: shows the prices in a page or a file, and saves how to read them."""

import shlex
import sys
from typing import Annotated

from typer import Argument, Exit, Option

import marketday
from marketday.cli import options
from marketday.cli.console import INCOMPLETE, counted, print_stderr, print_stdout, print_table

_MAX_ROWS_SHOWN = 20
_NUMERIC_COLUMNS = ("low", "avg", "high", "volume", "price_per_kg")
_HIDDEN_COLUMNS = ("source", "extra", "page")


def inspect(
    target: Annotated[
        str,
        Argument(
            metavar="URL|FILE|SOURCE",
            help="A page or a file with prices, a HAR or cURL file from a browser, or a source to "
            "compare with its site.",
        ),
    ],
    write: Annotated[
        str | None,
        Option(
            metavar="FILE.toml",
            help="Save a URL's definition for `marketday crawl`, or a file's layout for --layout.",
        ),
    ] = None,
    show: Annotated[
        str | None,
        Option(metavar="PAGE.html", help="Save a page with a file's cells, coloured by role."),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Let --write and --show overwrite existing files.")
    ] = False,
    layout: options.Layout = None,
    depth: Annotated[
        int, Option(metavar="N", help="Look for tables up to N links away from the page.")
    ] = 0,
    browser: Annotated[
        bool,
        Option("--browser", help="Open the URL in Chrome, Edge or Chromium to find its requests."),
    ] = False,
    older_ciphers: Annotated[
        bool, Option("--older-ciphers", help="Allow the TLS versions and ciphers of old servers.")
    ] = False,
    ca_file: Annotated[
        str | None, Option(metavar="FILE", help="Also trust the certificates in this file.")
    ] = None,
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
    """Find the price table in a page or a file, and show its rows.

    Each guess about the table is printed too. Nothing is added to the store.

    The last line counts the numbers by role. If a file has a table that looks like prices but is
    not read, the exit status is 3.

    For a page that a script fills, add --browser, or give a file that holds a HAR or the
    browser's "Copy as cURL".

    Given a source, it shows how the site differs from the definition, and suggests edits.
    """
    from marketday.export import JSON_COLUMNS, save

    found = marketday.Workspace(store).inspect(
        target,
        depth=depth,
        write=write,
        show=show,
        force=force,
        layout=layout,
        browser=browser,
        older_ciphers=older_ciphers,
        ca_file=ca_file,
        rate=rate,
        base_url=base_url,
        columns=options.parse_columns(column),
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
        _print_rows(found)
    sys.stdout.flush()
    _print_messages(found)
    _print_next_step(found, target, write)
    if show:
        print_stderr(f"Wrote {show}. Open it in a browser.")
    for sentence in found.unread:
        print_stderr(f"unread: {sentence}")
    if found.summary:
        print_stderr(found.summary)
    if found.unread:
        raise Exit(INCOMPLETE)


def _print_messages(found: "marketday.Inspection") -> None:
    for guess in found.guesses:
        print_stderr(f"guess: {guess}")
    for reason, cells in found.rejected.select("reason", "cells").iter_rows():
        print_stderr(f"rejected: {reason}: {cells}")
    for warning in found.warnings:
        print_stderr(f"warning: {warning}")
    for difference in found.differences or ():
        print_stderr(f"edit: {difference}")


def _print_next_step(found: "marketday.Inspection", target: str, write: str | None) -> None:
    if write and found.definition:
        print_stderr(f"Wrote {write}. Next: marketday crawl {shlex.quote(write)}")
    elif found.differences:
        print_stderr(
            "--write FILE.toml saves these edits, and keeps the old layout for archived pages."
        )
    elif found.differences is not None:
        unwritten = f" {write} was not written." if write else ""
        print_stderr(f"The site's first page matches the definition.{unwritten}")
    elif write:
        command = shlex.join(["marketday", "import", target, "--layout", write, "--source", "NAME"])
        print_stderr(f"Wrote {write}. Next: {command}")


def _print_rows(found: "marketday.Inspection") -> None:
    first = found.rows.head(_MAX_ROWS_SHOWN).drop(_HIDDEN_COLUMNS)
    first = first.select(column for column in first if any(column.to_list()))
    print_table(first.columns, first.rows(), right=_NUMERIC_COLUMNS)
    rejected = f", and {len(found.rejected):,} rejected" if len(found.rejected) else ""
    rest = f" These are the first {len(first)}; --json prints them all." * (
        len(found.rows) > len(first)
    )
    print_stdout(f"{counted(len(found.rows), 'row')}{rejected}.{rest}")
