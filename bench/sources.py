"""How commands and the dashboard grow with the number of sources."""

import argparse
import json
import resource
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import crawlers, scale
from bench.markdown import print_header, print_row
from marketday import Workspace, practice
from marketday.practice import PracticeMarket

DAYS, PRODUCTS = 3, 5
MAX_OPEN_FILES = 256
"""The lowest default of the common systems."""


def configure(folder: Path, site: PracticeMarket, count: int) -> None:
    """Each source reads the same list, and gives it a market of its own."""
    files = [f"sources/s{n:04}.toml" for n in range(count)]
    (folder / "sources").mkdir(parents=True)
    for file in files:
        path = crawlers.define(folder / file, site.url)
        text = path.read_text(encoding="utf-8").replace('market = "市场"\n', "")
        path.write_text(f'{text}market = "Market {path.stem}"\n', encoding="utf-8")
    (folder / "marketday.toml").write_text(f"sources = {json.dumps(files)}\n")


def commands(folder: Path, site: PracticeMarket, count: int) -> dict[str, crawlers.Cost]:
    update = ("update", "--base-url", site.url, "--rate", 0)
    arguments = {
        "The first `update`": update,
        "`update` with nothing new": update,
        "`status`": ("status",),
        "`status --check`": ("status", "--check"),
        "`events`": ("events",),
        "`build` with nothing new": ("build",),
        "`compact`": ("compact", "--keep", 0),
    }
    costs = {name: scale.run(folder, name, *scale.MARKETDAY, *a) for name, a in arguments.items()}
    workspace = Workspace(folder=folder)
    if [status.rows for status in workspace.status(unknown=False)] != [len(site.quotes)] * count:
        sys.exit("The store lacks rows.")
    if [event.id for event in workspace.events()] != [*range(1, 2 * DAYS * count + 1)]:
        sys.exit("Each day must have one event for its prices, and one for its bulletin.")
    return costs


def pages(folder: Path) -> dict[str, float]:
    addresses = {"The dashboard's first page": "/", "Its home page": "/", "`/metrics`": "/metrics"}
    with scale.dashboard(folder) as connection:
        return {name: scale.milliseconds(connection, at) / 1000 for name, at in addresses.items()}


def measure(folder: Path, counts: list[int]) -> None:
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    quotes = practice.generate(days=2 * DAYS, last=yesterday, markets=1, products=PRODUCTS)
    open_days = sorted({quote.date for quote in quotes})[-DAYS:]  # a few days are holidays
    quotes = [quote for quote in quotes if quote.date in open_days]
    costs, seconds = [], []
    with PracticeMarket(quotes) as site:
        for count in counts:
            configure(own := folder / str(count), site, count)
            costs.append(commands(own, site, count))
            seconds.append({name: cost.wall for name, cost in costs[-1].items()} | pages(own))
    walls = (f"{count:,} sources, s" for count in counts)
    print_header("", *walls, "Growth", "Growth of CPU time", "Peak memory, MB")
    for name in seconds[0]:
        few, many = seconds[0][name], seconds[-1][name]
        cells = [name, f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}"]
        if cost := costs[-1].get(name):
            print_row([*cells, f"{cost.cpu / costs[0][name].cpu:.1f}", round(cost.megabytes)])
        else:
            print_row([*cells, "", ""])


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.sources", description=__doc__)
    parser.add_argument("--sources", type=int, nargs=2, default=[100, 1000], metavar="N")
    parser.add_argument("--folder", type=Path, help="a new folder that keeps the stores")
    arguments = parser.parse_args()
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_OPEN_FILES, hard_limit))
    with TemporaryDirectory() as passing:
        measure((arguments.folder or Path(passing)).resolve(), arguments.sources)


if __name__ == "__main__":
    main()
