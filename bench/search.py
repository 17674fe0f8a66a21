"""Measures indexing and search on generated documents in English, Chinese and Russian."""

import argparse
import json
import os
import random
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from bench.crawlers import timed
from bench.markdown import print_header, print_row
from services.opensearch import opensearch_server

WORDS = 20_000
QUERIES = 100
STOP_WORDS = 20
"""The number of stop words. Each is in about half of its language's documents, or more."""
PRODUCTS = ("tomato", "garlic", "onion", "potato", "西红柿", "大葱", "大白菜", "黄瓜")

rng = random.Random(6)


class Language:
    """Generated words, whose frequencies follow Zipf's law."""

    def __init__(self, letters: str, lengths: range, space: str, stop: str) -> None:
        self.space, self._stop = space, stop
        weights = list(accumulate(1 / (rank + 10) for rank in range(len(letters))))
        self._words = [
            "".join(rng.choices(letters, cum_weights=weights, k=rng.choice(lengths)))
            for _ in range(WORDS)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, WORDS + 1)))
        self.stop_words = self._words[:STOP_WORDS]

    def words(self, count: int) -> str:
        return self.space.join(rng.choices(self._words, cum_weights=self._weights, k=count))

    def keyword(self) -> str:
        """A word that is not a stop word, chosen by its frequency."""
        while (word := self.words(1)) in self.stop_words:
            pass
        return word

    def markdown(self) -> str:
        def paragraph() -> str:
            sentences = [self.words(12), f"**{self.words(2)}**", f"[{self.words(3)}](/a.html)"]
            return self._stop.join([*sentences, self.words(14), self.words(14), ""])

        table = f"| {self.words(1)} | 2025 |\n|---|---|\n| {rng.choice(PRODUCTS)} | 1.50 |"
        items = "\n".join(f"- {self.words(4)}" for _ in range(3))
        return "\n\n".join(
            [f"# {self.words(4)}", paragraph(), items, paragraph(), table, paragraph()]
        )


ENGLISH = Language("etaoinshrdlcumwfgypbvk", range(3, 10), " ", ". ")
CHINESE = Language("".join(map(chr, range(0x4E00, 0x4E00 + 3000))), range(2, 4), "", "。")
RUSSIAN = Language("оеаинтсрвлкмдпуяызбг", range(3, 10), " ", ". ")


def random_language() -> Language:
    return rng.choices([ENGLISH, CHINESE, RUSSIAN], [5, 4, 1])[0]


def write(folder: Path, number: int) -> int:
    language = random_language()
    front = {
        "doc_id": f"note-{number}",
        "title": language.words(5),
        "url": f"/articles/note-{number}.html",
        "section": f"section-{number % 8}",
        "tags": [f"tag-{number % 50}"],
        "identifiers": [f"GB/T {number % 5000}"],
        "visibility": "public" if number % 10 else "internal",
        "revision": 1,
        "modified": f"2025-{number % 12 + 1:02}-15",
    }
    path = folder / str(number // 1000) / f"{number}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_bytes(f"---\n{json.dumps(front)}\n---\n{language.markdown()}\n".encode())


def time_index(name: str, home: Path, expected: int) -> None:
    """Time the whole command, with Python's start-up and the workers."""
    cost = timed(home, sys.executable, "-m", "marketday", "index", "articles", "--json")
    if cost.status:
        sys.exit(cost.log)
    changes = json.loads(cost.log)
    if (sent := changes["added"] + changes["updated"]) != expected:
        sys.exit(f"{name}: {sent:,} documents were sent, and not {expected:,}.")
    print_row([name, sent, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", round(cost.megabytes)])


def check_found(home: Path) -> None:
    """A sample of the documents, changed and unchanged, must be found by their last sentence."""
    from marketday import Workspace

    library = Workspace(folder=home).docs
    for path in sorted(home.glob("articles/*/*.md"), key=lambda path: int(path.stem))[::250]:
        last = path.read_text(encoding="utf-8").strip(".。 \n")
        sentence = re.split("[.。]", last)[-1]
        hits = library.search(f'"{sentence}"', internal=True)
        if [hit.doc_id for hit in hits] != [f"note-{path.stem}"]:
            sys.exit(f"{path} is not found by its last sentence.")


def kinds_of_query() -> Iterator[tuple[str, Callable[[], str], dict[str, str]]]:
    def two_words() -> str:
        language = random_language()
        return language.keyword() + language.space + language.keyword()

    yield "One word", lambda: random_language().keyword(), {}
    yield "Two words", two_words, {}
    yield "One Chinese character", lambda: CHINESE.keyword()[0], {}
    yield "A product, with synonyms", lambda: rng.choice(PRODUCTS), {}
    yield "One word and a tag", lambda: random_language().keyword(), {"tag": "tag-7"}
    yield "A stop word alone", lambda: rng.choice(random_language().stop_words), {}


def time_queries(home: Path) -> None:
    from marketday import Workspace

    library = Workspace(folder=home).docs
    assert library.search(PRODUCTS[0])
    print_header("Query", "p50 ms", "p95 ms", "CPU p95 ms")
    walls: dict[str, list[float]] = {}
    cpus: dict[str, list[float]] = {}
    for name, make, filters in kinds_of_query():
        for query in [make() for _ in range(QUERIES)]:
            wall, cpu = time.perf_counter(), time.process_time()
            library.search(query, **filters)
            walls.setdefault(name, []).append(time.perf_counter() - wall)
            cpus.setdefault(name, []).append(time.process_time() - cpu)
    for times in (walls, cpus):
        times["All"] = [seconds for kind in times.values() for seconds in kind]
    for name in walls:
        wall_cuts, cpu_cuts = (quantiles(times[name], n=20) for times in (walls, cpus))
        print_row([name, *(f"{s * 1000:.1f}" for s in (wall_cuts[9], wall_cuts[18], cpu_cuts[18]))])


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.search", description=__doc__)
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument(
        "--opensearch", action="store_true", help="start a local OpenSearch, and use it"
    )
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("MARKETDAY_")]:
        del os.environ[name]  # they could name a real index
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory()))
        if options.opensearch:
            address = f"{stack.enter_context(opensearch_server()).url}/bench"
            (home / "marketday.toml").write_text(f'search = "{address}"')
        size = sum(write(home / "articles", number) for number in range(options.documents))
        print(f"{options.documents:,} generated documents, {size / 1e6:.0f} MB")
        print_header("Run of `index`", "Sent", "Seconds", "CPU seconds", "Peak MB")
        time_index("First", home, options.documents)
        time_index("No change", home, 0)
        for number in (changed := range(0, options.documents, 100)):
            write(home / "articles", number)
        time_index("1% changed", home, len(changed))
        check_found(home)
        time_queries(home)


if __name__ == "__main__":
    main()
