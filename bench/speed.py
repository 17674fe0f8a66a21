"""marketday, Scrapy and Crawlee on the same pages, from nginx on loopback."""

import argparse
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench import crawlers, static_site
from bench.crawlers import CRAWLERS, Cost, Rows
from bench.markdown import print_header, print_row
from marketday.practice import Quote

REPARSE = "marketday reparse"
_USUAL_PAGES = 4_000
_WARM_UP_PAGES = 40

Costs = Mapping[str, Sequence[Cost]]


def one_round(
    names: Sequence[str], site: str, folder: Path
) -> Iterator[tuple[str, tuple[Cost, Rows]]]:
    for name in names:
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir()
        yield name, CRAWLERS[name](site, folder / name)
        if name == "marketday":  # into a new store, so that every day is written again
            shutil.rmtree(again := folder / "again", ignore_errors=True)
            shutil.copytree(folder / name / "store" / "archive", again / "store" / "archive")
            yield REPARSE, crawlers.marketday(again, "reparse", folder / name / "practice.toml")


def measure(
    names: Sequence[str], quotes: Sequence[Quote], rounds: int, folder: Path
) -> tuple[Costs, int]:
    """Each round starts with another tool. Also returns the bytes served in one crawl."""
    served, truth = static_site.write_pages(folder / "pages", quotes), crawlers.truth(quotes)
    costs = defaultdict(list)
    with static_site.nginx(folder) as site:
        for turn in (number % len(names) for number in range(rounds)):
            for name, (cost, rows) in one_round([*names[turn:], *names[:turn]], site, folder):
                if cost.status or rows != truth:
                    sys.exit(f"{name} did not give the true rows:\n{cost.log}")
                costs[name].append(cost)
    return costs, served


def print_costs(costs: Costs, pages: int) -> None:
    ours = median(cost.wall for cost in costs["marketday"])
    print_header("Tool", "Wall, s", "Pages a second", "Times ours", "CPU, s", "Peak memory, MB")
    for name, series in costs.items():
        walls = [cost.wall for cost in series]
        wall = median(walls)
        print_row(
            [
                name,
                f"{wall:.2f} ({min(walls):.2f} to {max(walls):.2f})",
                round(pages / wall),
                f"{wall / ours:.2f}",
                f"{median(cost.cpu for cost in series):.2f}",
                round(max(cost.megabytes for cost in series)),
            ]
        )


def print_sizes(store: Path, pages: int, rows: int, served: int) -> None:
    def size(folder: Path) -> int:
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    sizes = [served, size(store / "archive"), size(store / "prices"), size(store)]
    print_header("Pages", "Rows", "Served, MB", "Archive, MB", "Table, MB", "Whole store, MB")
    print_row([pages, rows, *(f"{n / 2**20:,.1f}" for n in sizes)])


def plot(costs: Costs, pages: int, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 2.8), layout="constrained")
    figure.suptitle(f"{pages:,} generated pages from nginx on loopback: medians, less is better")
    colours = ["#2e7d32" if name.startswith("marketday") else "#9e9e9e" for name in costs]
    titles = {"wall": "Wall time (s)", "cpu": "CPU time (s)", "megabytes": "Peak memory (MB)"}
    panels = figure.subplots(1, len(titles), sharey=True)
    for panel, (field, title) in zip(panels, titles.items(), strict=True):
        values = [median(getattr(cost, field) for cost in series) for series in costs.values()]
        panel.bar_label(panel.barh([*costs], values, color=colours), fmt="%.3g", padding=3)
        panel.set(xlabel=title, xlim=(0, 1.2 * max(values)))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=100)


def compare(title: str, names: Sequence[str], quotes: Sequence[Quote], rounds: int) -> Costs:
    pages = -(-len(quotes) // crawlers.PAGE_ROWS)
    print(f"\n{title} rows, on {pages:,} pages:")
    with TemporaryDirectory() as folder:
        costs, served = measure(names, quotes, rounds, Path(folder))
        print_costs(costs, pages)
        print_sizes(Path(folder, "marketday", "store"), pages, len(quotes), served)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.speed", description=__doc__)
    parser.add_argument("--pages", type=int, default=_USUAL_PAGES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["marketday"], help="leave out the peers and the plot")
    parser.add_argument("--plot", type=Path, default=Path("docs/speed.png"))
    parser.add_argument("--rows", choices=["generated", "real"], help="the default is both")
    options = parser.parse_args()
    if min(options.pages, options.rounds) < 1:
        parser.error("--pages and --rounds count from 1")
    names = [options.only] if options.only else [*CRAWLERS]
    with TemporaryDirectory() as folder:  # compiles each tool's bytecode
        measure(names, static_site.quotes_for(_WARM_UP_PAGES), 1, Path(folder))
    if options.rows != "real":
        costs = compare("Generated", names, static_site.quotes_for(options.pages), options.rounds)
        if not options.only:
            plot(costs, options.pages, options.plot)
    if options.rows != "generated":
        if static_site.REAL_ROWS.exists():
            compare("Xinfadi's real", names, static_site.real_quotes(), options.rounds)
        else:
            print("\n../shared is absent, so no real rows were measured.")


if __name__ == "__main__":
    main()
