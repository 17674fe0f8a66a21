"""Commands that put days into the store."""

from typing import Annotated

from typer import Argument, Option

import marketday
from marketday.cli import options, run_reports


def crawl(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE...", help="Names or .toml files.  [default: the configured ones]"),
    ] = None,
    start: options.Start = None,
    end: options.End = None,
    base_url: options.BaseUrl = None,
    rate: options.Rate = None,
    concurrency: Annotated[
        int | None, Option(help="Requests in flight for each source.  [default: 8]")
    ] = None,
    retries: Annotated[
        int | None, Option(help="How often one page is asked for again.  [default: 4]")
    ] = None,
    timeout: Annotated[
        float | None, Option(help="Seconds of silence that end a request.  [default: 30]")
    ] = None,
    engine: options.Engine = None,
    master: options.Master = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Fetch prices, and publish each day that is proven complete."""
    workspace = marketday.Workspace(store)
    with run_reports.progress_bars() as progress:
        done = workspace.crawl(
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
    run_reports.finish(done, as_json)


def reparse(
    source: Annotated[str, Argument(metavar="SOURCE", help="A name or a .toml file.")],
    engine: options.Engine = None,
    master: options.Master = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Rebuild a source's days from the archive alone, offline."""
    report = marketday.Workspace(store).reparse(source, engine=engine, master=master)
    run_reports.finish([report], as_json, crawled=False)


def import_files(
    files: Annotated[list[str], Argument(metavar="FILE...", help="CSV, JSON, Excel or HTML.")],
    source: Annotated[str, Option(metavar="NAME", help="The name to store their days under.")],
    kind: Annotated[str, Option(metavar="prices|rates", help="What the files hold.")] = "prices",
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
        bool, Option("--replace", help="Let the files replace the markets' days that they have.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Take in files of prices. The options fill in what a file does not say."""
    report = marketday.Workspace(store).import_files(
        *files,
        source=source,
        kind=kind,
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
        replace=replace,
    )
    run_reports.finish([report], as_json, crawled=False)
