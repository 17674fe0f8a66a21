"""The demo: a crawl of the practice market, a local site that injects faults."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import marketday
from marketday.cli import run_reports
from marketday.cli.console import print_stdout, print_table
from marketday.errors import MarketdayError

if TYPE_CHECKING:
    from marketday.practice import Quote

_DEFAULT_STORE = "marketday-demo"
_YEARS = 3
_PDF_DAYS = 12
_LATEST_PRICES_SQL = """
    SELECT market, product, unit, low, avg, high, commodity, price_per_kg AS "per kg" FROM prices
    WHERE source = 'practice' AND date = (SELECT max(date) FROM prices WHERE source = 'practice')
    QUALIFY row_number() OVER (PARTITION BY market ORDER BY commodity) <= 3
    ORDER BY market, commodity
"""


def demo(
    store: Annotated[
        str | None,
        Option(
            metavar="FOLDER", help=f"A folder for the demo's prices.  [default: {_DEFAULT_STORE}]"
        ),
    ] = None,
) -> None:
    """Try marketday on a local practice market, with no network.

    The practice market serves generated prices, and makes some of its responses fail. The demo
    has its own store: it ignores the `store` setting.
    """
    from marketday import practice

    store = store or _DEFAULT_STORE  # given None, `Workspace` would open the configured store
    workspace = marketday.Workspace(store)
    yesterday = date.today() - timedelta(days=1)  # noqa: DTZ011
    quotes = practice.generate(days=365 * _YEARS, last=yesterday, products=8)
    started = time.monotonic()
    with practice.PracticeMarket(quotes, page_size=100) as site:
        site.storm(0.1)
        site.spoil(site.pages // 2, practice.Fault.STALL)
        site.spoil(site.pages // 3, practice.Fault.SLOW_DOWN)
        print_stdout(
            f"The practice market lists {len(quotes):,} generated prices on {site.pages:,} pages,"
        )
        print_stdout("and makes some of its responses fail. Crawling it…\n")
        with run_reports.progress_bars() as progress:
            (report,) = workspace.crawl(
                practice.DEFINITION,
                start=quotes[-1].date,  # so that a second demo fetches every page again
                base_url=site.url,
                rate=0,
                retries=4,
                timeout=1,
                progress=progress,
            )
    print_table(["The site answered with", "times"], site.spoiled.most_common(), right=["times"])
    print_stdout(f"\nRecovered by retrying: {run_reports.format_counts(report.mended)}.")
    print_stdout(run_reports.format_summary(report))

    _check_store(workspace, report.source, quotes)
    print_stdout(
        f"Every stored row equals the site's own. It took {time.monotonic() - started:.1f} s.\n"
    )

    _crawl_pdfs(workspace, yesterday)

    latest = workspace.query(_LATEST_PRICES_SQL)
    print_stdout(f"Some prices for {quotes[0].date}, in yuan:")
    print_table(latest.columns, latest.rows(), right=["low", "avg", "high", "per kg"])
    option = f'--store "{store}"' if " " in store else f"--store {Path(store)}"
    print_stdout(f"\nNext:\n  marketday status {option}")
    print_stdout(f"  marketday export {option} --product tomato -o tomato.xlsx")
    print_stdout(f"  marketday report {option} --source {report.source} -o week.docx")
    print_stdout(f"\nOpen the dashboard:\n  marketday serve {option}")


def _crawl_pdfs(workspace: "marketday.Workspace", last: date) -> None:
    from marketday.practice.pdf_list import PDF_DEFINITION, PdfList
    from marketday.practice.server import Server

    ministry = PdfList(_PDF_DAYS, last)
    print_stdout("The practice ministry posts one generated PDF a day. Crawling its list…")
    server = Server(ministry)
    try:
        first = ministry.quotes[-1].date
        (report,) = workspace.crawl(PDF_DEFINITION, start=first, base_url=server.url, rate=0)
    finally:
        server.stop()
    print_stdout("\n".join([run_reports.format_summary(report), *report.notes]))
    _check_store(workspace, report.source, ministry.quotes)
    print_stdout("Every stored row equals its PDF's.\n")


def _check_store(workspace: "marketday.Workspace", source: str, quotes: Sequence["Quote"]) -> None:
    stored = workspace.prices(source=source, start=quotes[-1].date)
    expected = Counter((q.date, q.market, q.product, Decimal(q.avg)) for q in quotes)
    rows = stored.select("date", "market", "product", "avg").rows()
    if Counter((str(day), *rest) for day, *rest in rows) != expected:
        raise MarketdayError(
            f"The store differs from the practice site. Delete {workspace.store} and try again."
        )
