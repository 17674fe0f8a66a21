"""`marketday export`, pandas' to_excel and Polars' write_excel write the same rows as xlsx."""

import argparse
import sys
from datetime import date
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from python_calamine import CalamineWorkbook

from bench import large
from bench.crawlers import PEERS, timed
from bench.markdown import print_header, print_row
from bench.sync import publish
from marketday import Workspace

_PEER = Path(__file__).resolve().parent / "peers" / "to_excel.py"
_EXPORT = (sys.executable, "-m", "marketday", "export", "--store", "store", "-o", "out.xlsx")
_LARGER = 4


def has_rows(path: Path, rows: pl.DataFrame) -> bool:
    """Compares every cell, as calamine reads it."""
    expected = rows.with_columns(pl.col(pl.Decimal).cast(pl.String).cast(pl.Float64))
    expected = expected.with_columns(pl.col("flags").list.join("|"))
    book = CalamineWorkbook.from_path(path)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    found = (row for sheet in sheets for row in islice(sheet.iter_rows(), 1, None))
    return all(
        cells == ["" if value is None else value for value in row]
        for cells, row in zip(found, expected.iter_rows(), strict=True)
    )


def compare(folder: Path, count: int, peers: Path) -> None:
    workspace, file = Workspace(folder / "store", folder=folder), folder / "out.xlsx"

    def measure(name: str, start: date | None, *command: object) -> None:
        file.unlink(missing_ok=True)
        cost, rows = timed(folder, *command), workspace.prices(start=start)
        if cost.status or not has_rows(file, rows):
            sys.exit(f"{name} failed:\n{cost.log}")
        times = (f"{cost.wall:.1f}", f"{cost.cpu:.1f}", round(len(rows) / cost.cpu))
        print_row(
            [name, len(rows), *times, round(cost.megabytes), f"{file.stat().st_size / 2**20:.1f}"]
        )

    quotes = list(islice(large.Graded(), count * _LARGER))
    publish(workspace, folder, quotes)
    start = date.fromisoformat(str(quotes[count].date))
    workspace.export(folder / "rows.csv", start=start, verbatim=True)
    print_header(
        "", "Rows", "Wall, s", "CPU, s", "Rows a CPU second", "Peak memory, MB", "File, MB"
    )
    measure("pandas `to_excel`", start, peers, _PEER, "pandas", "rows.csv", file)
    measure("Polars `write_excel`", start, peers, _PEER, "polars", "rows.csv", file)
    measure("`marketday export`", start, *_EXPORT, "--from", start)
    measure("`marketday export`", None, *_EXPORT)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.xlsx", description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--peers", type=Path, default=PEERS, help="a Python with the peers")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        compare(Path(folder), arguments.rows, arguments.peers)


if __name__ == "__main__":
    main()
