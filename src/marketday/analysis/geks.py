"""The GEKS-Jevons price index, on a rolling window with a mean splice. Levels are logarithms."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import pairwise
from statistics import fmean
from typing import Final, NamedTuple

import polars as pl

from marketday.analysis import resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message, period_list, period_word
from marketday.analysis.omissions import note_left_out, note_partial_periods
from marketday.analysis.price_frames import PriceFrames
from marketday.option_names import option

WINDOW: Final = 13
_LONG_GAP_DAYS = 366
_MIN_SHARE_QUOTED, _MIN_USUAL_SERIES = 1 / 5, 20
"""A period is skipped if it has under this share of the usual series, and those are this many.

GEKS gives all periods equal weight, so one with two of sixty products would distort its window.
"""

JevonsLinks = Sequence[Mapping[int, float]]
"""For each period, the Jevons index from each nearby period that has a series in common."""


class IndexLevel(NamedTuple):
    chain: int
    """A chain is a set of periods linked by common series. Only its own levels are comparable."""
    value: float


def index(prices: PriceFrames, by: str, first: date) -> pl.DataFrame:
    means = prices.means(by, first)
    if by != "day":
        every, means = len(means), resample.drop_missed(prices.with_market_days(means, by))
        if every > len(means):
            prices.note(message("sparse_means", count=every - len(means), period=period_word(by)))
    counts = means["period"].value_counts().sort("period")
    usual = pl.col("count").rolling_median(WINDOW, min_samples=1, center=True)
    is_sparse = (usual >= _MIN_USUAL_SERIES) & (pl.col("count") < usual * _MIN_SHARE_QUOTED)
    if len(sparse := counts.filter(is_sparse)["period"]):
        prices.note(message("few_products", periods=period_list(sparse, by)))
    periods = counts.filter(~is_sparse)["period"]
    means = means.filter(pl.col("period").is_in(periods.implode()))
    levels = splice(jevons(means, periods)) if len(periods) else []
    lengths = Counter(level.chain for level in levels)
    if max(lengths.values(), default=0) < 2:
        advice = "" if by == "day" else message("try", option=option("by", "day"))
        raise TooLittleHistory(message("no_index", period=period_word(by), advice=advice))
    longest = max(lengths, key=lengths.__getitem__)
    linked = pl.Series([level.chain == longest for level in levels])
    if not linked.all():
        skipped = period_list(periods.filter(~linked), by)
        prices.note(
            message("unlinked", periods=skipped, period=period_word(by), start=option("start"))
        )
    if (last := max(periods.filter(linked))) < resample.start_of(prices.latest, by):
        prices.note(message("index_ends", last=period_list([last], by), latest=prices.latest))
    for before, after in long_gaps(periods.filter(linked)):
        ends = {"before": period_list([before], by), "after": period_list([after], by)}
        prices.note(message("long_gap", **ends, start=option("start")))
    note_partial_periods(
        prices, by, means.filter(pl.col("period").is_in(periods.filter(linked).implode()))
    )
    note_left_out(prices, resample.start_of(first, by))
    values = [level.value for level in levels if level.chain == longest]
    numbers = [round(100 * math.exp(value - values[0]), 9) for value in values]
    return pl.DataFrame({"period": periods.filter(linked), "index": numbers})


def long_gaps(periods: Iterable[date]) -> list[tuple[date, date]]:
    """The periods on either side of each gap of over a year."""
    return [pair for pair in pairwise(periods) if (pair[1] - pair[0]).days > _LONG_GAP_DAYS]


def jevons(means: pl.DataFrame, periods: pl.Series) -> JevonsLinks:
    """Periods without prices are not counted, so a market closure does not shorten the window."""
    # Put all series on one axis, more than a window apart, so that one sort aligns all pairs.
    count, series = len(periods), means["series"].unique()
    period = pl.col("period").replace_strict(periods, range(count), return_dtype=pl.Int64)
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
        for rows in range(1, WINDOW)
    ).collect()
    links: list[dict[int, float]] = [{} for _ in range(count)]
    for pair, change, matched in sums.group_by("pair").sum().iter_rows():
        to, back = divmod(pair, WINDOW)
        links[to][to - back], links[to - back][to] = change / matched, -change / matched
    return links


def splice(links: JevonsLinks) -> list[IndexLevel]:
    """Extend the index one period at a time, by the mean change over all splice points."""
    old = geks(links, range(min(WINDOW, len(links))))
    published = [old[period] for period in sorted(old)]
    lengths = Counter(level.chain for level in published)
    for now in range(WINDOW, len(links)):
        new = geks(links, range(now - WINDOW + 1, now + 1))
        joined = [period for period in new if period != now and new[period].chain == new[now].chain]
        level = IndexLevel(now, 0)
        if joined:
            last = max(joined, key=lambda period: (lengths[published[period].chain], period))
            step = fmean(
                (new[now].value - new[point].value) - (old[last].value - old[point].value)
                for point in joined
                if old[point].chain == old[last].chain
            )
            level = IndexLevel(published[last].chain, published[last].value + step)
        published.append(level)
        lengths[level.chain] += 1
        old = new
    return published


def geks(links: JevonsLinks, window: range) -> dict[int, IndexLevel]:
    """The levels that best fit all the Jevons indexes in the window, by least squares."""
    levels: dict[int, IndexLevel] = {}
    for start in window:
        if start not in levels:
            chain = [start]
            for period in chain:  # breadth-first search: the list grows in the loop
                if len(chain) < len(window):
                    chain += [
                        near for near in links[period] if near in window and near not in chain
                    ]
            for period, value in zip(chain, _fit_levels(links, chain), strict=True):
                levels[period] = IndexLevel(start, value)
    return levels


def _fit_levels(links: JevonsLinks, chain: list[int]) -> list[float]:
    changes = [[links[to][since] for since in chain if since in links[to]] for to in chain]
    if all(len(own) == len(chain) - 1 for own in changes):
        return [sum(own) / len(chain) for own in changes]  # the standard geometric mean
    # If two periods have no series in common, the mean of the other links would be biased. Solve
    # the normal equations instead. Adding the sum of all levels to each one fixes that sum at zero.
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
