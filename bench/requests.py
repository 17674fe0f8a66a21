"""The requests and bytes that each kind of source costs, against the fewest possible."""

import argparse
import csv
import io
import random
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from email.message import Message
from functools import partial
from hashlib import blake2b
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlencode

import time_machine

from bench import crawlers, source_kinds
from bench.markdown import print_header, print_row
from bench.source_kinds import Site
from marketday import Workspace
from marketday.fx.rates import DailyRates
from marketday.practice import Quote, Request, Response, generate
from marketday.practice.pdf_list import PDF_DEFINITION, PdfList
from marketday.practice.server import Server
from marketday.sources import ecb_files
from marketday.store import Store

FIRST_RUN = date(2025, 12, 15)
"""A Monday, so that the ECB publishes on each of the days after it."""
DAILY_RUNS = 4
_CURRENCIES = [f"{a}{b}X" for a in "ABCDE" for b in "ABCDEF"]


class SiteOnDay(NamedTuple):
    """A site as it is on one evening."""

    definition: str | None
    """None for the built-in `ecb`."""
    pages: Mapping[str, Response]
    all_rows: Sequence[str]
    """The addresses that hold a row or lead to one."""
    new_rows: Sequence[str]
    """The same for the rows of its newest day."""
    signs: int
    """How many requests can show that nothing is new."""
    is_stored: Callable[[Workspace], bool]


class Traffic(NamedTuple):
    requests: float
    kilobytes: float

    @classmethod
    def of(cls, responses: Sequence[Response]) -> "Traffic":
        return cls(len(responses), sum(len(response.body) for response in responses) / 1024)


def prices(build: Callable[[Sequence[Quote]], Site], days: int, today: date) -> SiteOnDay:
    quotes = generate(days=days, last=today, markets=3, products=10)
    site = build(quotes)
    pages = {address: page.render(page.rows) for address, page in site.tables.items()}
    new = [address for address, page in site.tables.items() if page.rows[0].date == str(today)]
    index = [a for a in site.others if a in ("/", "/products") or a.startswith("/months/")]
    signs = len(new) + 1 if "/products" in index else min(len(index) + 1, 2)
    if len(site.quotes) < len(quotes):  # it shows only today
        quotes = [quote for quote in quotes if quote.date >= str(FIRST_RUN)]
    return SiteOnDay(
        site.definition,
        {**site.others, **pages},
        [*index, *pages],
        [*index[:2], *new],
        signs,
        partial(_has_quotes, quotes),
    )


def documents(days: int, today: date) -> SiteOnDay:
    site = PdfList(days, today)
    files = [f"/files/{today.toordinal() - age}.pdf" for age in range(days)]
    site(Request("GET", files[0], {}, Message(), b""))  # its first download fails
    pages = {a: site(Request("GET", a, {}, Message(), b"")) for a in ["/notice.html", *files]}
    for number in range(1, days // 5 + 2):
        reply = site(Request("GET", "/bulletins", {"page": str(number)}, Message(), b""))
        pages["/bulletins" + f"?page={number}" * (number > 1)] = reply
    blank = {"category": "", "spec": "", "origin": "", "unit": "斤"}
    is_stored = partial(_has_quotes, [quote._replace(**blank) for quote in site.quotes])
    definition = PDF_DEFINITION.read_text(encoding="utf-8")
    return SiteOnDay(definition, pages, [*pages][1:], ["/bulletins", files[0]], 1, is_stored)


def ecb(days: int, today: date) -> SiteOnDay:
    """Thirty currencies since 1999, in a file of about the real size."""
    history = (today - timedelta(age) for age in range((today - date(1999, 1, 3)).days))
    rates = {day: [*_rates(day)] for day in filter(ecb_files.calendar().is_open, history)}
    lines = [["Date", *_CURRENCIES, ""], *([day, *row, ""] for day, row in rates.items())]
    csv.writer(text := io.StringIO()).writerows(lines)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as packed:
        member = zipfile.ZipInfo("eurofxref-hist.csv")  # with a fixed time
        packed.writestr(member, text.getvalue(), zipfile.ZIP_DEFLATED)
    address = "/stats/eurofxref/eurofxref-hist.zip"
    pages = {address: Response(content.getvalue(), content_type="application/zip")}
    return SiteOnDay(None, pages, [address], [address], 1, partial(_has_rates, rates))


KINDS: Mapping[str, Callable[[int, date], SiteOnDay]] = {
    "numbered": partial(prices, source_kinds.numbered_list),
    "cursor": partial(prices, source_kinds.cursor_chain),
    "next-link": partial(prices, source_kinds.next_link_chain),
    "dates": partial(prices, source_kinds.page_for_each_date),
    "products": partial(prices, source_kinds.list_for_each_product),
    "products-numbered": partial(
        prices, partial(source_kinds.paged_list_for_each_product, numbered=True)
    ),
    "products-chained": partial(
        prices, partial(source_kinds.paged_list_for_each_product, numbered=False)
    ),
    "links": partial(prices, source_kinds.tables_behind_links),
    "documents": documents,
    "file": partial(prices, source_kinds.one_file),
    "today": partial(prices, source_kinds.todays_page),
    "ecb": ecb,
}


def _rates(day: date) -> Iterator[Decimal]:
    rng = random.Random(day.toordinal())
    return (Decimal(rng.randint(10_000, 99_999)).scaleb(-4) for _ in _CURRENCIES)


def _has_quotes(quotes: Sequence[Quote], workspace: Workspace) -> bool:
    stored = workspace.prices().select(Quote._fields).iter_rows(named=True)
    return crawlers.counted(stored) == crawlers.truth(quotes)


def _has_rates(rates: Mapping[date, Sequence[Decimal]], workspace: Workspace) -> bool:
    store = Store(workspace.store)
    days = store.snapshot().ledger("ecb", "rates").days_read
    texts = store.blobs("ecb", "rates").get({version.digest for version in days.values()})
    stored = {day: DailyRates.from_text(texts[v.digest]).rates for day, v in days.items()}
    return {day: [rate.rate for rate in row] for day, row in stored.items()} == rates


def crawl(site: SiteOnDay, at: datetime, folder: Path, server: Server) -> Traffic:
    """Every page has an ETag. The request for robots.txt is not counted."""
    sent: list[Response] = []

    def answer(request: Request) -> Response:
        address = request.path + (f"?{urlencode(request.params)}" if request.params else "")
        if address == "/robots.txt":
            return Response(status=404)
        page = site.pages.get(address, Response(status=404))
        etag = f'"{blake2b(page.body, digest_size=8).hexdigest()}"'
        page = Response(status=304) if request.headers["If-None-Match"] == etag else page
        sent.append(page)
        return replace(page, headers={"ETag": etag})

    server.handler, workspace, path = answer, Workspace(folder / "store"), folder / "site.toml"
    if site.definition:
        path.write_text(f"closes = 18:00:00\n{site.definition}", encoding="utf-8")
    with time_machine.travel(at, tick=True):
        source = path if site.definition else "ecb"
        (report,) = workspace.crawl(source, base_url=server.url, rate=0)
    if not (report.complete and site.is_stored(workspace)):
        sys.exit(f"marketday did not give the true rows on {at:%F}: {report}")
    return Traffic.of(sent)


def measure(kind: str, days: int) -> list[str]:
    runs: dict[str, list[tuple[Traffic, Traffic]]] = {"first": [], "daily": [], "again": []}
    server = Server(lambda _: Response(status=404))
    try:
        with TemporaryDirectory() as name:
            for later in range(DAILY_RUNS + 1):
                evening = datetime.combine(FIRST_RUN + timedelta(later), time(20), UTC)
                site = KINDS[kind](days + later, evening.date())
                needed = [site.pages[a] for a in (site.new_rows if later else site.all_rows)]
                traffic = crawl(site, evening, Path(name), server)
                runs["daily" if later else "first"].append((traffic, Traffic.of(needed)))
            traffic = crawl(site, evening + timedelta(hours=1), Path(name), server)
            runs["again"].append((traffic, Traffic(site.signs, 0)))
    finally:
        server.stop()
    return [
        f"{round(mean(cost[n] for cost, _ in pairs), 1 - n):,g} "
        f"({round(mean(fewest[n] for _, fewest in pairs), 1 - n):,g})"
        for pairs in runs.values()
        for n in (0, 1)
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.requests", description=__doc__)
    parser.add_argument("--days", type=int, default=200, help="of history, up to 340")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    runs = ("First crawl", "One new day", "Nothing new")
    print_header("Source", *(name for run in runs for name in (f"{run}: requests", "KB")))
    for kind in options.kinds:
        print_row([kind, *measure(kind, options.days)])


if __name__ == "__main__":
    main()
