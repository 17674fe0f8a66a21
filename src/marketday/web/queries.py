"""The workspace queries that pages and the API share, cached for each version of the store."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from marketday.analysis import TooLittleHistory
from marketday.errors import UsageError
from marketday.read.series import SERIES_KEY
from marketday.web.cache import VersionCache, cached
from marketday.workspace import Status

STATES = ("proven", "provisional", "closed", "held_back", "accepted", "withdrawn", "never_crawled")
"""The states that a source's day can have."""
RowDict = Mapping[str, Any]


class MarketInfo(NamedTuple):
    name: str
    source: str
    last: date
    products: int
    """How many series it quoted on that day."""


def analysis(cache: VersionCache, method: str, /, **options: Any) -> pl.DataFrame | None:
    """Run an analysis, or return None for too little history. None options are omitted."""
    return _analysis(cache, method, **{k: v for k, v in options.items() if v is not None})


@cached
def _analysis(cache: VersionCache, method: str, /, **options: Any) -> pl.DataFrame | None:
    try:
        rows: pl.DataFrame = getattr(cache.workspace.analyze, method)(**options)
    except TooLittleHistory:
        return None
    return rows


def series_analysis(
    cache: VersionCache, method: str, series: RowDict, **options: Any
) -> pl.DataFrame | None:
    """Run an analysis on one series. Return None for too little history or no rows."""
    rows = analysis(cache, method, **series_options(series), **options)
    own = None if rows is None else rows.filter(matches_series(series))
    return None if own is None or own.is_empty() else own


def series_options(series: RowDict) -> dict[str, Any]:
    return {"exact": True} | {name: series[name] or "" for name in SERIES_KEY if name != "currency"}


def matches_series(series: RowDict) -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(series[name]) for name in SERIES_KEY)


@cached
def series(cache: VersionCache) -> pl.DataFrame:
    """All series, sorted by last day and then by length, both descending."""
    every = cache.workspace.analyze.series()
    return every.sort("last", "days", descending=True, maintain_order=True)


@cached
def markets(cache: VersionCache) -> dict[str, MarketInfo]:
    """All markets, sorted by last day and then by size, both descending."""
    latest = series(cache).filter(pl.col("last") == pl.col("last").max().over("market"))
    rows = latest.group_by("market").agg(pl.col("source", "last").first(), pl.len())
    ordered = rows.sort("last", "len", "market", descending=[True, True, False])
    return {row[0]: MarketInfo(*row) for row in ordered.rows()}


@cached
def names(cache: VersionCache) -> dict[str, list[str]]:
    """Map each product with a known commodity to the names of that commodity."""
    known = series(cache).drop_nulls("commodity").unique("product", keep="first")
    found = {}
    for product, commodity in known.select("product", "commodity").rows():
        try:
            found[product] = cache.workspace.names(commodity)
        except UsageError:  # its vocabulary file was removed from the settings
            found[product] = [commodity.replace("_", " ")]
    return found


def coverage(cache: VersionCache, status: Status) -> pl.DataFrame:
    """The cache key includes the status, because a failed crawl does not change the version."""
    key = status.source, status.last_attempt, status.held_back, status.accepted
    return cache.get((coverage, *key), lambda: cache.workspace.coverage(status.source))
