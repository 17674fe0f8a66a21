"""How each tool handles seven kinds of source: healthy, with passing faults, and with lasting ones.

docs/benchmarks.md has the method.
"""

import argparse
import random
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bench import crawlers
from bench.faulty_server import Fault, FaultyServer
from bench.markdown import print_header, print_row
from bench.source_kinds import KINDS, LAST_DAY, MAX_PAGES, Site

SHARE = 0.03
"""The share of pages that each passing fault strikes."""
TOOLS = ("marketday", "Scrapy", "Crawlee")
_CRAWLS_AT_ONCE = 3
"""No time is measured, and much of a crawl is waiting before a retry."""


class Result(NamedTuple):
    share: float
    wrong: int
    requests: int
    status: int


def crawl(
    tool: str, kind: str, site: Site, passing: Mapping[str, Fault], lasting: Fault | None = None
) -> Result:
    with FaultyServer(site, passing, lasting) as server, TemporaryDirectory() as name:
        folder, days = Path(name), [quote.date for quote in site.quotes]
        if tool == "marketday":
            (folder / "site.toml").write_text(site.definition, encoding="utf-8")
            options = ["--base-url", server.url, "--rate", 0, "--concurrency", 16]
            options += ["--to", LAST_DAY] if kind == "dates" else []
            cost, rows = crawlers.marketday(folder, "crawl", "site.toml", *options, check=False)
        else:
            script = Path(__file__).resolve().with_name("peers") / f"faults_{tool.lower()}.py"
            cost, rows = crawlers.peer(folder, script, kind, server.url, min(days), max(days))
    truth = crawlers.truth(site.quotes)
    right, wrong = (rows & truth).total(), (rows - truth).total()
    return Result(right / truth.total(), wrong, server.requests, cost.status)


def passing_faults(site: Site, seed: int) -> list[dict[str, Fault]]:
    """The faults of each run, by address. A site of one page needs a run for each fault.

    A longer site's first page has no fault: the peers learn from it how many pages there are.
    """
    first, *others = site.tables
    if not others:
        return [{first: fault} for fault in Fault]
    count = max(round(len(site.tables) * SHARE), 1) * len(Fault)
    return [dict(zip(random.Random(seed).sample(others, count), cycle(Fault)))]


def measure(tool: str, kind: str, site: Site, seed: int, lasting: Sequence[Fault]) -> list[str]:
    healthy = crawl(tool, kind, site, {})
    if (healthy.share, healthy.wrong, healthy.status) != (1, 0, 0):
        raise SystemExit(f"{tool} did not give the true rows of the healthy {kind} site: {healthy}")
    runs = [crawl(tool, kind, site, faults) for faults in passing_faults(site, seed)]
    shares, wrong, requests, statuses = zip(*runs, strict=True)
    cells = [f"{healthy.requests:,}", _percent(mean(shares))]
    cells += [f"{round(mean(counts), 1):,g}" for counts in (wrong, requests)]
    cells.append(" or ".join(map(str, sorted(set(statuses)))))
    for fault in lasting:
        result = crawl(tool, kind, site, {}, fault)
        cells.append(f"{_percent(result.share)}, {result.status}")
    return cells


def _percent(share: float) -> str:
    """Nothing less than all is rounded up to 100%."""
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.faults", description=__doc__)
    parser.add_argument("--pages", type=int, default=100, help="of each site")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument(
        "--lasting", nargs="*", type=Fault, choices=Fault, default=[Fault.LOGIN, Fault.LATEST]
    )
    options = parser.parse_args()
    if not len(Fault) < options.pages <= MAX_PAGES:
        parser.error(f"--pages must be from {len(Fault) + 1} to {MAX_PAGES}")
    passing = ("Passing: right rows", "Wrong rows", "Requests", "Status")
    lasting = (f"Lasting {fault}: right rows, status" for fault in options.lasting)
    print_header("Source", "Tool", "Healthy: requests", *passing, *lasting)
    sites = {kind: KINDS[kind](options.pages) for kind in options.kinds}
    with ThreadPoolExecutor(_CRAWLS_AT_ONCE) as pool:
        rows = {
            (kind, tool): pool.submit(measure, tool, kind, site, options.seed, options.lasting)
            for kind, site in sites.items()
            for tool in options.tools
        }
        for names, cells in rows.items():
            print_row([*names, *cells.result()])


if __name__ == "__main__":
    main()
