"""Commands that add days to the store: `crawl`, `reparse` and `import`."""

from typing import Annotated

from typer import Argument, Option

import marketday
from marketday.cli import completion, options, run_reports
from marketday.cli.console import print_stderr


def crawl(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SOURCE",
            help="Source names or .toml files.  [default: the `sources` setting]",
            autocompletion=completion.sources_to_crawl,
        ),
    ] = None,
    start: options.Start = None,
    end: options.End = None,
    base_url: options.BaseUrl = None,
    rate: options.Rate = None,
    concurrency: Annotated[
        int | None, Option(metavar="N", help="Parallel requests for each source.  [default: 8]")
    ] = None,
    retries: Annotated[
        int | None, Option(metavar="N", help="How many times to retry a page.  [default: 4]")
    ] = None,
    timeout: Annotated[
        float | None,
        Option(
            metavar="SECONDS", help="End a request after this long without data.  [default: 30]"
        ),
    ] = None,
    engine: options.Engine = None,
    master: options.Master = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Fetch prices, and publish each day that is proven complete.

    The first crawl fetches all that the site has. Later crawls are incremental: they fetch what
    is new, changed or missing. With --from, every day from that date is fetched again.
    """
    workspace = marketday.Workspace(store)
    with run_reports.progress_bars() as progress:
        reports = workspace.crawl(
            *sources or (),
            start=start,
            end=end,
            base_url=base_url,
            rate=rate,
            concurrency=concurrency,
            retries=retries,
            timeout=timeout,
            engine=engine,
            master=master,
            progress=progress,
        )
    run_reports.print_and_set_status(reports, as_json)


def reparse(
    source: options.SourceArgument,
    engine: options.Engine = None,
    master: options.Master = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Rebuild a source's days from the archive, offline.

    The archived pages are parsed again with the current definition and vocabulary.
    """
    report = marketday.Workspace(store).reparse(source, engine=engine, master=master)
    run_reports.print_and_set_status([report], as_json, crawled=False)


def import_files(
    files: Annotated[list[str], Argument(metavar="FILE", help="Price files, or zips of them.")],
    source: Annotated[str, Option(metavar="NAME", help="The source name to store the days under.")],
    kind: Annotated[
        str,
        Option(
            metavar="prices|rates|cpi",
            help="Whether the files hold prices, exchange rates or a consumer price index.",
        ),
    ] = "prices",
    layout: options.Layout = None,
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
    replace: Annotated[
        bool,
        Option(
            "--replace",
            help="Overwrite stored prices of the same market and day, and all rows from an "
            "earlier import of the same file.",
        ),
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Import price files.

    The columns, dates and units are detected. Use the options for anything that a file does not
    state. `marketday inspect FILE` shows what would be imported.

    If a table that looks like prices is not read, the rest is stored, and the exit status is 3.
    """
    report = marketday.Workspace(store).import_files(
        *files,
        source=source,
        kind=kind,
        layout=layout,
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
        replace=replace,
        note=print_stderr,
    )
    run_reports.print_and_set_status([report], as_json, crawled=False)
