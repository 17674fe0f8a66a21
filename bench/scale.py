"""Everyday commands, and the dashboard's pages, on a store of five million rows and ten years."""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote

import polars as pl
from selectolax.lexbor import LexborHTMLParser

from bench import crawlers, large
from bench.markdown import print_header, print_row
from marketday import Workspace
from marketday.practice import PracticeMarket, Quote

MARKETDAY = (sys.executable, "-m", "marketday")
_BARE_IMPORT = (sys.executable, "-c", "import polars, deltalake")
_WARM_UP_SECONDS = 60


def run(folder: Path, name: str, *command: object) -> crawlers.Cost:
    if (cost := crawlers.timed(folder, *command)).status:
        sys.exit(f"{name} failed:\n{cost.log}")
    return cost


def command(folder: Path, name: str, *arguments: object, rounds: int = 5) -> None:
    """Each run follows a bare import, so that a change in the machine's speed affects both."""
    bare, costs = [], []
    for _ in range(rounds):
        bare.append(run(folder, name, *_BARE_IMPORT).wall)
        costs.append(run(folder, name, *([*MARKETDAY, *arguments] if arguments else _BARE_IMPORT)))
    wall, megabytes = median(c.wall for c in costs), max(c.megabytes for c in costs)
    print_row([name, f"{wall:.2f}", f"{wall / median(bare):.2f}", round(megabytes)])


def commands(folder: Path, site: PracticeMarket) -> None:
    source = crawlers.define(folder / "practice.toml", site.url, large.PAGE_ROWS)
    crawl = ("crawl", source, "--base-url", site.url, "--rate", 0)
    print_header("Command", "Wall, s", "In bare imports", "Peak memory, MB")
    command(folder, f'`python -c "{_BARE_IMPORT[-1]}"`')
    command(folder, "`--help`", "--help", rounds=9)
    if not Workspace(folder=folder).status(unknown=False):
        command(folder, f"The first `crawl`, of {len(site.quotes):,} rows", *crawl, rounds=1)
        command(folder, "`compact`", "compact", "--keep", 0, rounds=1)
    if Workspace(folder=folder).status(unknown=False)[0].rows != len(site.quotes):
        sys.exit("The store lacks rows.")
    command(folder, "`crawl` with nothing new", *crawl)
    command(folder, "`status`", "status")
    one = ("--product", site.quotes[0].product, "--market", site.quotes[0].market)
    command(folder, "`export` of one product in one market", "export", *one, "-o", "one.csv")
    exported = pl.read_csv(folder / "one.csv")
    if len(exported) != site.quotes.count_of(site.quotes[0].product, site.quotes[0].market):
        sys.exit("The export has the wrong number of rows.")
    year = ("--from", large.LAST.replace(year=large.LAST.year - 1))
    command(folder, "`export` of a year, as CSV", "export", *year, "-o", "all.csv", rounds=1)
    command(folder, "`export` of all ten, as CSV", "export", "-o", "all.csv", rounds=1)
    (folder / "all.csv").unlink()


@contextmanager
def dashboard(folder: Path) -> Iterator[HTTPConnection]:
    serve = [*MARKETDAY, "serve", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield HTTPConnection(re.search("http://([^/]+)", server.stderr.readline())[1])
        finally:
            server.terminate()


def body(connection: HTTPConnection, address: str) -> bytes:
    connection.request("GET", quote(address, "/?=&"))
    with connection.getresponse() as response:
        if response.status != 200:
            sys.exit(f"{address} answers {response.status}.")
        return response.read()


def milliseconds(connection: HTTPConnection, address: str) -> float:
    start = time.perf_counter()
    body(connection, address)
    return (time.perf_counter() - start) * 1000


def first_page(connection: HTTPConnection) -> None:
    """As in a browser, the home page is followed by the request that fills in its alerts."""
    start = time.perf_counter()
    first = whole = LexborHTMLParser(body(connection, "/"))
    print(f"\nThe first page after the start took {time.perf_counter() - start:.2f} s.")
    if later := first.css_first("[data-later]"):
        whole = LexborHTMLParser(body(connection, later.attributes["data-later"]))
    print(f"Its alerts were there after {time.perf_counter() - start:.2f} s.")
    figures = ".heading, .market-summary > :nth-child(-n + 3)"
    before, after = ([part.html for part in page.css(figures)] for page in (first, whole))
    if before != after or not whole.css(".market-summary > :nth-child(4) li"):
        sys.exit("The first page changed its figures, or got no alerts.")


def pages(folder: Path, quotes: list[Quote]) -> None:
    """Each kind of page is requested for several products, markets or days."""
    kinds = {
        "Today": "/",
        "A market": "/market?market={market}",
        "Products": "/products?market={market}",
        "A product": "/product?market={market}&product={product}&spec={spec}",
        "Its ten years": "/product?market={market}&product={product}&spec={spec}&range=all",
        "Movers": "/movers?market={market}",
        "Alerts": "/alerts?market={market}",
        "Averages": "/averages?date={date}",
        "Coverage": "/coverage",
        "A day": "/day?source=practice&date={date}",
        "Search": "/search?q={product}",
        "`/api/prices`": "/api/prices?product={product}&from={date}",
        "`/metrics`": "/metrics",
        "A forecast, loaded after its page": "/forecast?market={market}&product={product}",
    }
    with dashboard(folder) as connection:
        first_page(connection)
        connection.close()
        time.sleep(_WARM_UP_SECONDS)
        print_header("Page", "First visit, ms", "Slowest first visit, ms", "Again, ms")
        for name, pattern in kinds.items():
            addresses = dict.fromkeys(pattern.format(**quote._asdict()) for quote in quotes)
            first, again = ([milliseconds(connection, at) for at in addresses] for _ in range(2))
            print_row([name, round(median(first)), round(max(first)), round(median(again))])


def measure(folder: Path) -> None:
    quotes = large.Graded()
    with PracticeMarket(quotes, large.PAGE_ROWS) as site:
        commands(folder, site)
    pages(folder, [quotes[n * 100_003] for n in range(7)])


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.scale", description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the store for the next run")
    with TemporaryDirectory() as passing:
        (folder := parser.parse_args().folder or Path(passing)).mkdir(exist_ok=True)
        measure(folder.resolve())


if __name__ == "__main__":
    main()
