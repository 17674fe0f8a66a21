"""`import` of a million rows in several forms, of one more row, and of many PDFs."""

import argparse
import csv
import gzip
import os
import random
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl
from reportlab.platypus import LongTable, SimpleDocTemplate

from bench import large, pdf
from bench.crawlers import PEERS, Cost, timed
from bench.markdown import print_header, print_row
from marketday import Workspace
from marketday.practice import Quote

_PANDAS = Path(__file__).resolve().parent / "peers" / "csv_with_pandas.py"
_PRICES = ("low", "avg", "high")
_FILES, _PDFS, _PDF_PAGES = 100, 40, 4


def write(path: Path, quotes: Sequence[Quote]) -> Path:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Quote._fields, *quotes])
    return path


def run(store: Path, *arguments: object) -> Cost:
    cost = timed(store.parent, sys.executable, "-m", "marketday", *arguments, "--store", store)
    if cost.status:
        sys.exit(f"marketday failed:\n{cost.log}")
    return cost


def load(store: Path, *files: Path) -> Cost:
    return run(store, "import", *files, "--source", "files", "--currency", "CNY")


def check(store: Path, quotes: Sequence[Quote]) -> None:
    """Every field of every row."""
    types = {"date": pl.String()} | dict.fromkeys(_PRICES, pl.Decimal(18, 2))
    given = pl.DataFrame(quotes, dict.fromkeys(Quote._fields, pl.String), orient="row")
    stored = Workspace(store, folder=store.parent).prices().select(Quote._fields)
    ours, theirs = (
        rows.with_columns(pl.col(pl.String).fill_null("")).cast(pl.Schema(types)).hash_rows().sort()
        for rows in (given, stored)
    )
    if not ours.equals(theirs):
        sys.exit(f"{store.name} does not have the rows of its files.")


def show(name: str, *costs: Cost) -> float:
    wall, cpu = median(cost.wall for cost in costs), median(cost.cpu for cost in costs)
    print_row([name, f"{wall:.1f}", f"{cpu:.1f}", round(max(cost.megabytes for cost in costs))])
    return cpu


@contextmanager
def one_core() -> Iterator[None]:
    """Commands then start no workers. Only Linux can do this."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def one_more_row(store: Path, quotes: Sequence[Quote]) -> float:
    """Returns its CPU time, in times that of the same import into an empty store."""
    added = [quotes[len(quotes) * n // 4]._replace(market=f"新市场{n}") for n in (1, 2, 3)]
    files = [write(store.with_name(f"row{n}.csv"), [quote]) for n, quote in enumerate(added)]
    costs = [(load(file.with_suffix(""), file), load(store, file)) for file in files]
    empty, full = zip(*costs, strict=True)
    ratio = show("Then one more row, into a stored day", *full)
    ratio /= show("The same row, into an empty store", *empty)
    show("`withdraw` of a day", run(store, "withdraw", "files", added[0].date))
    show("`restore` of it", run(store, "restore", "files", added[0].date))
    check(store, [*quotes, *added])
    return ratio


def with_pandas(path: Path, quotes: Sequence[Quote]) -> None:
    cost = timed(path.parent, PEERS, _PANDAS, path)
    if cost.log.split() != [str(len(quotes)), f"{sum(Decimal(q.avg) for q in quotes):.2f}"]:
        sys.exit(f"pandas failed:\n{cost.log}")
    show("pandas: `read_csv` and a sort of that file", cost)


def many_pdfs(folder: Path) -> None:
    rows, files = pdf.generate(_PDF_PAGES), []
    for number in range(_PDFS):
        files.append(folder / f"{number}.pdf")
        dated = [(f"2024-{number // 28 + 1:02}-{number % 28 + 1:02}", *row[1:]) for row in rows]
        table = LongTable([pdf.HEADER, *dated], repeatRows=1)
        SimpleDocTemplate(str(files[-1])).build([table])
    stores = [folder / "pdfs"]
    show(f"{_PDFS} PDFs of {_PDF_PAGES} pages", load(stores[0], *files))
    if sys.platform == "linux":
        stores.append(folder / "pdfs-on-one-core")
        with one_core():
            show("The same on one core", load(stores[1], *files))
    total = _PDFS * sum(Decimal(row[4].replace(",", "")) for row in rows)
    if any(Workspace(store, folder=folder).prices()["avg"].sum() != total for store in stores):
        sys.exit("The prices of the PDFs are not stored.")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.imports", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    count = parser.parse_args().rows
    double = [*islice(large.Graded(), 2 * count)]
    quotes, step = double[:count], -(-count // _FILES)
    print_header("Import", "Wall, s", "CPU, s", "Peak memory, MB")
    with TemporaryDirectory() as temp:
        folder, store = Path(temp), Path(temp, "store")
        path = write(folder / "prices.csv", quotes)
        show(f"{count:,} rows in one CSV", load(store, path))
        if PEERS.exists():
            with_pandas(path, quotes)
        ratio = one_more_row(store, quotes)
        shuffled = random.Random(1).sample(quotes, count)
        parts = [write(folder / f"{n}.csv", quotes[n : n + step]) for n in range(0, count, step)]
        for name, files, expected in (
            (f"{count:,} rows, unsorted, in a gzip", [write(folder / "p.gz", shuffled)], quotes),
            (f"{count:,} rows in {len(parts)} CSVs", parts, quotes),
            (f"{len(double):,} rows in one CSV", [write(path, double)], double),
        ):
            shutil.rmtree(store)
            show(name, load(store, *files))
            check(store, expected)
        many_pdfs(folder)
    print(f"\nOne more row takes {ratio:.2f} times the CPU that it takes in an empty store.")


if __name__ == "__main__":
    main()
