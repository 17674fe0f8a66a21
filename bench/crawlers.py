"""Runs marketday and its peers as whole processes, and compares their rows with the true ones."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from marketday import Workspace
from marketday.practice import DEFINITION, Quote

PAGE_ROWS = 20
_HERE = Path(__file__).resolve().parent
PEERS = _HERE.parent / ".venv-peers" / "bin" / "python"
_PRICES = ("low", "avg", "high")

Rows = Counter[tuple[object, ...]]


class Cost(NamedTuple):
    status: int
    wall: float
    cpu: float
    megabytes: float
    log: str


Crawler = Callable[[str, Path], tuple[Cost, Rows]]
"""Crawls the practice list at an address, into an empty folder."""


def timed(folder: Path, *command: object) -> Cost:
    """No setting or proxy reaches the command. It keeps its bytecode, as installed code does."""
    foreign = ("MARKETDAY_", "SCRAPY_", "CRAWLEE_", "PYTHONDONTWRITEBYTECODE")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(foreign) and not name.lower().endswith("_proxy")
    }
    watched = [sys.executable, _HERE / "stopwatch.py", *map(str, command)]
    done = subprocess.run(
        watched, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=True
    )
    return Cost(*json.loads(done.stdout), log=done.stderr)


def marketday(folder: Path, *arguments: object, check: bool = True) -> tuple[Cost, Rows]:
    """Without `check`, a failure is a result too."""
    cost = timed(folder, sys.executable, "-m", "marketday", *arguments, "--store", "store")
    if cost.status not in ((0, 3) if check else (0, 1, 3)):
        sys.exit(f"marketday failed:\n{cost.log}")
    stored = Workspace(folder / "store", folder=folder).prices().select(Quote._fields)
    return cost, counted(stored.iter_rows(named=True))


def define(path: Path, site: str, page_rows: int = PAGE_ROWS) -> Path:
    text = DEFINITION.read_text(encoding="utf-8").replace("size = 100", f"size = {page_rows}")
    path.write_text(text.replace("http://127.0.0.1", site), encoding="utf-8")
    return path


def with_marketday(site: str, folder: Path) -> tuple[Cost, Rows]:
    source = define(folder / "practice.toml", site)
    return marketday(folder, "crawl", source, "--base-url", site, "--rate", 0, "--concurrency", 16)


def with_scrapy(site: str, folder: Path) -> tuple[Cost, Rows]:
    spider = _HERE / "peers" / "with_scrapy.py"
    options = ("-a", f"site={site}", "-O", "rows.json")
    return peer(folder, "-m", "scrapy", "runspider", spider, *options)


def with_crawlee(site: str, folder: Path) -> tuple[Cost, Rows]:
    return peer(folder, _HERE / "peers" / "with_crawlee.py", site, "rows.json")


CRAWLERS: Mapping[str, Crawler] = {
    "marketday": with_marketday,
    "Scrapy": with_scrapy,
    "Crawlee": with_crawlee,
}


def counted(rows: Iterable[Mapping[str, object]]) -> Rows:
    """Rows in a form that is the same from every tool.

    2.50 is 2.5000, and null is empty. So is a price of zero, which marketday stores as null.
    """

    def comparable(name: str, value: object) -> object:
        if value and name in _PRICES:
            return Decimal(str(value)) or ""
        return sys.intern(str(value or ""))

    return Counter(tuple(comparable(name, row.get(name)) for name in Quote._fields) for row in rows)


def truth(quotes: Iterable[Quote]) -> Rows:
    return counted(quote._asdict() for quote in quotes)


def peer(folder: Path, *arguments: object) -> tuple[Cost, Rows]:
    if not PEERS.exists():
        sys.exit("The peers are not installed. `make bench` installs them.")
    cost, output = timed(folder, PEERS, *arguments), folder / "rows.json"
    if not output.exists():
        sys.exit(f"A peer wrote no rows:\n{cost.log}")
    return cost, counted(json.loads(output.read_bytes()))
