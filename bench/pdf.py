"""marketday and pdfplumber on a generated price bulletin, with and without ruled lines."""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from reportlab.platypus import LongTable, SimpleDocTemplate

from bench.crawlers import PEERS, Cost, timed
from bench.markdown import print_header, print_row
from marketday import Workspace

_PAGE_ROWS = 37
HEADER = ("Date", "Product", "Unit", "Min", "Average", "Max")
_PRODUCTS = ("Tomato", "Red onion", "Sweet potato", "Cabbage", "Green bell pepper")

Row = tuple[str, ...]


def generate(pages: int) -> list[Row]:
    chance, rows = random.Random(1), []
    for number in range(pages * _PAGE_ROWS):
        prices = sorted(f"{chance.uniform(1000, 9000):,.2f}" for _ in range(3))
        rows.append(("2024-05-16", f"{chance.choice(_PRODUCTS)} No. {number}", "kg", *prices))
    return rows


def comparable(cells: Sequence[str]) -> Row:
    """A row counts as right even if its name is cut into several cells."""
    return "".join("".join(cells[:-3]).split()), *cells[-3:]


def with_marketday(path: Path) -> tuple[Cost, set[Row]]:
    with TemporaryDirectory() as store:
        arguments = ("import", path, "--source", "bulletin", "--store", store)
        cost = timed(path.parent, sys.executable, "-m", "marketday", *arguments)
        rows = Workspace(store).prices().select("date", "product", "unit", "low", "avg", "high")
    return cost, {
        comparable([*map(str, row[:3]), *(f"{price:,.2f}" for price in row[3:])])
        for row in rows.rows()
    }


def with_pdfplumber(path: Path, strategy: str) -> tuple[Cost, set[Row]]:
    script = Path(__file__).parent / "peers" / "with_pdfplumber.py"
    cost = timed(path.parent, PEERS, script, path, strategy)
    rows = json.loads((path.parent / "rows.json").read_bytes())
    return cost, {comparable(cells) for row in rows if (cells := [*filter(None, row)])}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.pdf", description=__doc__)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    truth = generate(options.pages)
    print_header("Table", "Tool", "Right rows", "Seconds a page", "Peak memory, MB")
    with TemporaryDirectory() as folder:
        for ruled in (True, False):
            path, style = Path(folder, "prices.pdf"), [("GRID", (0, 0), (-1, -1), 0.5, "black")]
            table = LongTable([HEADER, *truth], style=style if ruled else [], repeatRows=1)
            SimpleDocTemplate(str(path)).build([table])
            peer = partial(with_pdfplumber, strategy="lines" if ruled else "text")
            for name, read in (("marketday", with_marketday), ("pdfplumber", peer)):
                costs, found = zip(*(read(path) for _ in range(options.rounds)), strict=True)
                right = f"{len(found[0].intersection(map(comparable, truth))) / len(truth):.0%}"
                seconds = f"{median(cost.wall for cost in costs) / options.pages:.3f}"
                memory = round(median(cost.megabytes for cost in costs))
                print_row(["Ruled" if ruled else "Unruled", name, right, seconds, memory])


if __name__ == "__main__":
    main()
