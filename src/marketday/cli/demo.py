"""The demo: a crawl of the practice market, through its faults."""

import time
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from typer import Option

import marketday
from marketday.cli import run_reports
from marketday.cli.console import print_stdout, show_table
from marketday.errors import MarketdayError

_YEARS = 3
_LATEST = """
    SELECT market, product, unit, low, avg, high, commodity, price_per_kg AS "per kg" FROM prices
    WHERE source = 'practice' AND date = (SELECT max(date) FROM prices WHERE source = 'practice')
    QUALIFY row_number() OVER (PARTITION BY market ORDER BY commodity) <= 3
    ORDER BY market, commodity
"""


def demo(
    store: Annotated[
        str, Option(metavar="FOLDER", help="The demo's own store.")
    ] = "marketday-demo",
) -> None:
    """Crawl a practice market through its faults, with no network."""
    from marketday import practice

    yesterday = date.today() - timedelta(days=1)  # noqa: DTZ011
    quotes = practice.generate(days=365 * _YEARS, last=yesterday, products=8)
    workspace, started = marketday.Workspace(store), time.monotonic()
    with practice.PracticeMarket(quotes, page_size=100) as site:
        site.storm(0.1)
        site.spoil(site.pages // 2, practice.Fault.STALL)
        site.spoil(site.pages // 3, practice.Fault.SLOW_DOWN)
        print_stdout(
            f"The practice market lists {len(quotes):,} generated prices on {site.pages:,} pages,"
        )
        print_stdout("and spoils some of its responses. Crawling it…\n")
        with run_reports.progress_bars() as progress:
            (report,) = workspace.crawl(
                practice.DEFINITION,
                start=quotes[-1].date,  # so that a second demo reads it all again
                base_url=site.url,
                rate=0,
                retries=4,
                timeout=1,
                progress=progress,
            )
    faults = [(fault, n) for fault, n in site.spoiled.most_common()]
    show_table(["The site answered with", "times"], faults, right=["times"])
    print_stdout(
        f"\nAsked again and mended: {', '.join(f'{c} ×{n}' for c, n in report.mended.items())}."
    )
    print_stdout(run_reports.summary(report))

    stored = workspace.prices(source="practice", start=quotes[-1].date)
    truth = Counter((q.date, q.market, q.product, Decimal(q.avg)) for q in quotes)
    rows = stored.select("date", "market", "product", "avg").rows()
    if Counter((str(day), *rest) for day, *rest in rows) != truth:
        raise MarketdayError(
            f"The store differs from the practice market. Delete {store} and try again."
        )
    print_stdout(
        f"Every stored row equals the site's own. It took {time.monotonic() - started:.1f} s.\n"
    )

    latest = workspace.query(_LATEST)
    print_stdout(f"Some prices of {quotes[0].date}, in yuan:")
    show_table(latest.columns, latest.rows(), right=["low", "avg", "high", "per kg"])
    option = f'--store "{store}"' if " " in store else f"--store {Path(store)}"
    print_stdout(f"\nNext:\n  marketday status {option}")
    print_stdout(f"  marketday export {option} --product tomato -o tomato.xlsx")
    print_stdout(f"\nOpen the dashboard:\n  marketday serve {option}")
