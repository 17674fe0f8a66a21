"""Commands that read the store: `status`, `export` and `query`."""

import sys
from dataclasses import asdict
from typing import Annotated, BinaryIO

from typer import Argument, Exit, Option

import marketday
from marketday.cli import options
from marketday.cli.console import (
    INCOMPLETE,
    counted,
    print_json,
    print_stderr,
    print_stdout,
    print_table,
)
from marketday.cli.run_reports import held_back_as_json, print_alarms
from marketday.errors import UsageError

_MAX_GAPS_SHOWN = 3

Verbatim = Annotated[
    bool,
    Option(
        "--verbatim",
        help="For a database: CSV or TSV with no apostrophe before formulas, and no BOM.",
    ),
]


def status(
    check: options.Check = False, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Show each source's published, missing and held-back days."""
    workspace = marketday.Workspace(store)
    sources = workspace.check() if check else workspace.status()
    removed = workspace.removed_sources()
    if as_json:
        for source in sources:
            ranges = {"held_back": source.held_back, "reread_failed": source.reread_failed}
            print_json(
                asdict(source) | {k: [*map(held_back_as_json, v)] for k, v in ranges.items()}
            )
    elif not sources and not removed:
        print_stderr(
            f"Nothing has been crawled into {workspace.store} yet. Try `marketday crawl --help`."
        )
    else:
        _print_status(sources)
        if removed:
            print_stdout(f"\nRemoved, and kept until they are purged: {', '.join(removed)}")
    if check:
        sys.stdout.flush()
        for source in sources:
            print_alarms(source.source, source.alarms)
        # A check that looks at the wrong folder must not pass.
        if not sources or any(source.alarms for source in sources):
            raise Exit(INCOMPLETE)


def _print_status(sources: "list[marketday.Status]") -> None:
    from marketday.days import format_days, format_range

    header = ["source", "days", "first", "last", "rows", "rejected", "last complete crawl"]
    rows = (
        [
            *(s.source, f"{s.days:,}", s.first, s.last, f"{s.rows:,}", f"{s.rejected:,}"),
            s.last_success and f"{s.last_success.astimezone():%Y-%m-%d %H:%M}",
        ]
        for s in sources
    )
    print_table(header, rows, right=("days", "rows", "rejected"))
    for source in sources:
        lines = [f"held back: {held}" for held in source.held_back]
        lines += [f"published, but the re-read failed: {held}" for held in source.reread_failed]
        lines += [f"overdue: {a.message}" for a in source.alarms if a.kind == "overdue"]
        lines += [f"failed: {a.message}" for a in source.alarms if a.kind == "failed"]
        for label, published in (("accepted", False), ("published, and accepted as it is", True)):
            for reason, days in source.accepted_by_reason(published=published).items():
                lines.append(f"{label}: {format_days(days)}: {reason}")
        if source.gaps:
            latest = ", ".join(format_range(*gap) for gap in source.gaps[-_MAX_GAPS_SHOWN:])
            lines.append(
                f"{counted(len(source.gaps), 'gap')} without prices, most recently {latest}"
            )
        for state in ("provisional", "withdrawn", "restored"):
            if dates := getattr(source, state):
                lines.append(f"{state}: {format_days(dates)}")
        for what, names in (("products", source.unknown_products), ("units", source.unknown_units)):
            if names:
                lines.append(
                    f"unknown {what}: " + ", ".join(f"{k} ({n:,})" for k, n in names.items())
                )
        if lines:
            print_stdout("\n  ".join([f"\n{source.source}", *lines]))


def export(
    source: options.SourceFilter = None,
    market: options.MarketFilter = None,
    region: options.RegionFilter = None,
    product: options.ProductFilter = None,
    start: options.Start = None,
    end: options.End = None,
    format: options.Format = None,
    output: options.Output = None,
    currency: Annotated[
        str | None, Option(metavar="CODE", help="Convert prices at each day's exchange rate.")
    ] = None,
    real: options.Real = None,
    append: Annotated[
        bool, Option("--append", help="Append only new and changed days to a TSV file.")
    ] = False,
    rejected: Annotated[
        bool, Option("--rejected", help="Export the rejected rows instead of the prices.")
    ] = False,
    at_version: Annotated[
        int | None, Option(metavar="N", help="Export from this earlier version of the store.")
    ] = None,
    verbatim: Verbatim = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Export prices as CSV, TSV, JSON Lines, Parquet or Excel.

    Without -o or --format, it prints CSV.
    """
    format = "jsonl" if as_json else format
    rows = marketday.Workspace(store).export(
        output or _standard_output(format),
        format=format,
        append=append,
        rejected=rejected,
        source=source or (),
        market=market or (),
        region=region or (),
        product=product or (),
        start=start,
        end=end,
        at_version=at_version,
        currency=currency,
        real=real,
        verbatim=verbatim,
        note=print_stderr,
    )
    if output:
        print_stderr(f"Wrote {counted(rows, 'row')} to {output}.")
    elif not rows:
        print_stderr("No rows match.")


def query(
    sql: Annotated[
        str, Argument(metavar="SQL", help="One statement, in the SQL dialect of DuckDB.")
    ],
    format: options.Format = None,
    output: options.Output = None,
    verbatim: Verbatim = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Run a read-only SQL query on the store.

    The tables are `prices` (all published rows), `quotes` (the same, with overlapping sources
    counted once) and `rejected` (rows that could not be parsed).
    """
    format = "jsonl" if as_json else format
    workspace = marketday.Workspace(store)
    if format or output:
        to = output or _standard_output(format)
        workspace.export_query(sql, to, format=format, verbatim=verbatim)
    else:
        frame = workspace.query(sql)
        numbers = [name for name, type in frame.schema.items() if type.is_numeric()]
        print_table(frame.columns, frame.rows(), numbers)


def _standard_output(format: str | None) -> BinaryIO:
    if format in ("parquet", "xlsx") and sys.stdout.isatty():
        raise UsageError(f"A terminal cannot show {format}. Write it to a file with -o.")
    return sys.stdout.buffer
