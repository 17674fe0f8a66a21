"""The GEKS-Jevons price index, on a rolling window with a mean splice. Levels are logarithms."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from statistics import fmean
from typing import Final, NamedTuple

import polars as pl

from marketday.analysis import resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.price_frames import Prices
from marketday.schema import format_days

WINDOW: Final = 13
_SPARSE, _MANY_SERIES = 1 / 5, 20
"""GEKS weighs all periods alike, so one with two of sixty products would bend its whole window."""

Links = Sequence[Mapping[int, float]]
"""For each period, the Jevons index to it from each near period that it shares a series with."""


class Level(NamedTuple):
    chain: int
    """Levels can be compared only within a chain of periods that shared series join."""
    value: float


def index(prices: Prices, by: str, first: date) -> pl.DataFrame:
    means = prices.means(by, first)
    if by != "day":
        means = resample.with_thin(means, prices.series(resample.start_of(first, by)))
        means = means.filter(~pl.col("thin"))
    counts = means["period"].value_counts().sort("period")
    usual = pl.col("count").rolling_median(WINDOW, min_samples=1, center=True)
    is_sparse = (usual >= _MANY_SERIES) & (pl.col("count") < usual * _SPARSE)
    if len(sparse := counts.filter(is_sparse)["period"]):
        prices.note(f"Too few products were quoted for an index: {format_days(list(sparse), 5)}.")
    calendar = counts.filter(~is_sparse)["period"]
    means = means.filter(pl.col("period").is_in(calendar.implode()))
    levels = spliced(jevons(means, calendar)) if len(calendar) else []
    lengths = Counter(level.chain for level in levels)
    if max(lengths.values(), default=0) < 2:
        raise TooLittleHistory(
            f"An index needs two {by}s in which the same product is quoted, and there are none."
            + ("" if by == "day" else " Try --by day.")
        )
    longest = max(lengths, key=lengths.__getitem__)
    linked = pl.Series([level.chain == longest for level in levels])
    if not linked.all():
        prices.note(
            f"No product links these to the other {by}s, so they have no index: "
            f"{format_days(calendar.filter(~linked).to_list(), 5)}. --from starts one there."
        )
    prices.note_if_unfinished(by, means)
    values = [level.value for level in levels if level.chain == longest]
    numbers = [round(100 * math.exp(value - values[0]), 9) for value in values]
    return pl.DataFrame({"period": calendar.filter(linked), "index": numbers})


def jevons(means: pl.DataFrame, calendar: pl.Series) -> Links:
    """Periods without prices are not counted, so a closed market does not shorten the window."""
    # Series lie further apart on this line than a window is long, so one sort lines up all pairs.
    count, series = len(calendar), means["series"].unique()
    period = pl.col("period").replace_strict(calendar, range(count), return_dtype=pl.Int64)
    row = pl.col("series").replace_strict(series, range(len(series)), return_dtype=pl.Int64)
    place = row * (count + WINDOW) + pl.col("period")
    line = means.with_columns(period).select("period", place=place, log=pl.col("price").log())
    line = line.sort("place")
    sums = pl.concat(
        line.lazy()
        .select("period", back=pl.col("place").diff(rows), change=pl.col("log").diff(rows))
        .filter(pl.col("back") < WINDOW)
        .group_by(pair=pl.col("period") * WINDOW + pl.col("back"))
        .agg(pl.col("change").sum(), pl.len())
        .collect()
        for rows in range(1, WINDOW)
    )
    links: list[dict[int, float]] = [{} for _ in range(count)]
    for pair, change, matched in sums.group_by("pair").sum().iter_rows():
        to, back = divmod(pair, WINDOW)
        links[to][to - back], links[to - back][to] = change / matched, -change / matched
    return links


def spliced(links: Links) -> list[Level]:
    """Each new period moves the index by the mean of what every splice point would give."""
    old = geks(links, range(min(WINDOW, len(links))))
    published = [old[period] for period in sorted(old)]
    lengths = Counter(level.chain for level in published)
    for now in range(WINDOW, len(links)):
        new = geks(links, range(now - WINDOW + 1, now + 1))
        joined = [period for period in new if period != now and new[period].chain == new[now].chain]
        level = Level(now, 0)
        if joined:
            last = max(joined, key=lambda period: (lengths[published[period].chain], period))
            step = fmean(
                (new[now].value - new[point].value) - (old[last].value - old[point].value)
                for point in joined
                if old[point].chain == old[last].chain
            )
            level = Level(published[last].chain, published[last].value + step)
        published.append(level)
        lengths[level.chain] += 1
        old = new
    return published


def geks(links: Links, window: range) -> dict[int, Level]:
    """The levels that come nearest to all the window's Jevons indexes, by least squares."""
    levels: dict[int, Level] = {}
    for start in window:
        if start not in levels:
            chain = [start]
            for period in chain:  # grows as it goes
                if len(chain) < len(window):
                    chain += [
                        near for near in links[period] if near in window and near not in chain
                    ]
            for period, value in zip(chain, _fitted(links, chain), strict=True):
                levels[period] = Level(start, value)
    return levels


def _fitted(links: Links, chain: list[int]) -> list[float]:
    changes = [[links[to][since] for since in chain if since in links[to]] for to in chain]
    if all(len(own) == len(chain) - 1 for own in changes):
        return [sum(own) / len(chain) for own in changes]  # the textbook's geometric mean
    # Where two periods share nothing, the mean of the other links would lean to one side. These
    # are the normal equations, plus the sum of all levels, which is thereby held at zero.
    rows = [
        [*(len(own) + 1.0 if other == to else other not in links[to] for other in chain), sum(own)]
        for to, own in zip(chain, changes, strict=True)
    ]
    for place in range(len(rows)):
        pivot = rows[place] = [cell / rows[place][place] for cell in rows[place]]
        for other, row in enumerate(rows):
            if other != place and (factor := row[place]):
                rows[other] = [cell - factor * by for cell, by in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]
