"""Write time on HDFS against data size, replication and block size.

The experiment of Yang et al. 2017, doi:10.3969/j.issn.1000-386x.2017.03.013.
"""

import argparse
import os
import random
import sys
import time
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from matplotlib.figure import Figure

from bench.markdown import print_header, print_row
from marketday.config.settings import Hdfs
from marketday.practice import generate
from marketday.store.files import open_files
from services import Unavailable, hdfs_cluster

MB = 2**20
SIZES = (32, 160, 288)
REPLICATIONS = (1, 2, 3)
BLOCKS = (64, 128)


class Trial(NamedTuple):
    size: int
    replication: int
    block: int


Timings = dict[Trial, list[float]]


def rows_as_text(size: int) -> bytes:
    """Repeats ten years of quotes, which HDFS cannot exploit: it does not compress."""
    text = "".join("\t".join(quote) + "\n" for quote in generate(days=3650)).encode()
    return (text * (size // len(text) + 1))[:size]


def time_write(url: str, trial: Trial, content: bytes) -> float:
    files = open_files(url, hdfs=Hdfs(replication=trial.replication, block_size=trial.block * MB))
    files.list("")  # connecting is no part of writing
    began = time.perf_counter()
    files.write("prices.tsv", content)
    seconds = time.perf_counter() - began
    assert [entry.size for entry in files.list("")] == [len(content)]
    files.delete("prices.tsv")
    return seconds


def measure(url: str, rounds: int) -> Timings:
    """Each round has its own order, so that a slow minute does not fall on one setting."""
    text = rows_as_text(max(SIZES) * MB)
    contents = {size: text[: size * MB] for size in SIZES}
    trials = [Trial(*values) for values in product(SIZES, REPLICATIONS, BLOCKS)]
    for block in BLOCKS:  # lets the DataNodes' JIT compilers settle
        time_write(url, Trial(max(SIZES), max(REPLICATIONS), block), text)
    timings: Timings = defaultdict(list)
    for number in range(1, rounds + 1):
        print(f"Round {number} of {rounds}, load {os.getloadavg()[0]:.1f}", file=sys.stderr)
        for trial in random.Random(number).sample(trials, len(trials)):
            timings[trial].append(time_write(url, trial, contents[trial.size]))
    return timings


def print_table(timings: Timings) -> None:
    print_header("Replicas", "Block", *(f"{size} MB" for size in SIZES))
    for replication, block in product(REPLICATIONS, BLOCKS):
        series = [timings[Trial(size, replication, block)] for size in SIZES]
        cells = [f"{median(s):.2f} ({min(s):.2f} to {max(s):.2f})" for s in series]
        print_row([replication, f"{block} MB", *cells])


def print_comparisons(timings: Timings) -> None:
    """Pairs the writes of one round that differ in one setting only."""
    print_header("Compared", "Ratio of times", "Faster in")
    for name, setting, value, usual in [
        ("1 replica with 3", "replication", 1, 3),
        ("2 replicas with 3", "replication", 2, 3),
        ("128 MB blocks with 64 MB", "block", 128, 64),
    ]:
        ratios = [
            seconds / other
            for trial in timings
            if getattr(trial, setting) == value and trial.size > min(BLOCKS)
            for seconds, other in zip(
                timings[trial], timings[trial._replace(**{setting: usual})], strict=True
            )
        ]
        faster = f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)} pairs"
        print_row([name, f"{geometric_mean(ratios):.2f}", faster])


def plot(timings: Timings, path: Path) -> None:
    figure = Figure(figsize=(9, 4), layout="constrained")
    figure.suptitle("Writing one file to HDFS: median, and fastest to slowest")
    panels = figure.subplots(1, len(BLOCKS), sharey=True)
    for panel, block in zip(panels, BLOCKS, strict=True):
        for replication, marker in zip(REPLICATIONS, "os^", strict=True):
            series = [timings[Trial(size, replication, block)] for size in SIZES]
            panel.plot(SIZES, [*map(median, series)], marker=marker, label=str(replication))
            panel.fill_between(SIZES, [*map(min, series)], [*map(max, series)], alpha=0.15)
        panel.set(title=f"Blocks of {block} MB", xlabel="File size (MB)", xticks=SIZES)
        panel.grid(alpha=0.3)
    panels[0].set(ylabel="Seconds", ylim=(0, None))
    panels[0].legend(title="Replicas", loc="upper left", reverse=True)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.hdfs", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", type=Path, default=Path("docs/hdfs-writes.png"))
    options = parser.parse_args()
    try:
        with hdfs_cluster() as cluster:
            timings = measure(f"{cluster.url}/bench", options.rounds)
    except Unavailable as error:
        sys.exit(str(error))
    print_table(timings)
    print_comparisons(timings)
    plot(timings, options.plot)


if __name__ == "__main__":
    main()
