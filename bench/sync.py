"""`marketday sync`, psql's \\copy and pandas' to_sql load the same rows into a local PostgreSQL."""

import argparse
import csv
import os
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench import large
from bench.crawlers import PEERS, timed
from bench.markdown import print_header, print_row
from marketday import Workspace
from marketday.practice import Quote
from marketday.sync.copy_text import COLUMNS
from services import PostgresServer, postgres_server

_PANDAS = Path(__file__).resolve().parent / "peers" / "with_pandas.py"


def publish(workspace: Workspace, folder: Path, quotes: list[Quote]) -> None:
    with (path := folder / "quotes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Quote._fields, *quotes])
    workspace.import_files(path, source="practice", currency="CNY", replace=True)


def compare(folder: Path, server: PostgresServer, count: int, peers: Path) -> None:
    url, workspace = server.url(), Workspace(folder / "store", folder=folder)
    psql = (server.programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", url, "-c")
    sync = (sys.executable, "-m", "marketday", "sync", url, "--table", "loaded", "--store", "store")

    def ask(statement: str) -> str:
        return subprocess.check_output([*psql, statement], text=True, stderr=subprocess.DEVNULL)

    def measure(
        name: str, rows: int, before: Callable[[], object], *command: object, rounds: int = 3
    ) -> None:
        costs = []
        for _ in range(rounds):
            before()
            costs.append(cost := timed(folder, *command))
            found = ask("SELECT count(*), round(sum(avg)::numeric, 2) FROM loaded").split("|")
            prices = workspace.prices()["avg"]
            if cost.status or [*map(Decimal, found)] != [len(prices), prices.sum()]:
                sys.exit(f"{name} failed:\n{cost.log}")
        wall, cpu = median(cost.wall for cost in costs), median(cost.cpu for cost in costs)
        speed, peak = round(rows / wall) or "", round(max(cost.megabytes for cost in costs))
        print_row([name, f"{wall:.2f}", speed, f"{cpu:.2f}", peak])

    def drop() -> None:
        ask("DROP TABLE IF EXISTS loaded; CHECKPOINT")

    def create() -> None:
        drop()  # a CSV file has the flags as one text
        columns = (f"{name} {type.removesuffix('[]')}" for name, type in COLUMNS.items())
        ask(f"CREATE TABLE loaded ({', '.join(columns)})")

    def correct_a_day() -> None:
        day.pop()
        publish(workspace, folder, day)

    quotes = list(islice(large.Graded(), count))
    day = [quote for quote in quotes if quote.date == quotes[0].date]
    publish(workspace, folder, quotes[len(day) :])
    publish(workspace, folder, day)  # a file of its own is quicker to correct
    workspace.export(folder / "all.csv", verbatim=True)
    print_header(f"{count:,} rows", "Wall, s", "Rows a second", "Client CPU, s", "Peak memory, MB")
    measure("psql `\\copy`", count, create, *psql, "\\copy loaded FROM all.csv CSV HEADER")
    measure("pandas `to_sql`", count, drop, peers, _PANDAS, "all.csv", url, rounds=1)
    measure("The first `sync`", count, drop, *sync)
    measure("`sync` with nothing new", 0, lambda: None, *sync)
    measure("`sync` of one corrected day", 0, correct_a_day, *sync)
    measure("`sync --reset`", count, lambda: None, *sync, "--reset", rounds=1)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.sync", description=__doc__)
    parser.add_argument("--rows", type=int, default=400_000)
    parser.add_argument("--peers", type=Path, default=PEERS, help="a Python with the peers")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, postgres_server(durable=True) as server:
        os.environ["PGPASSWORD"] = server.password
        compare(Path(folder), server, arguments.rows, arguments.peers)


if __name__ == "__main__":
    main()
