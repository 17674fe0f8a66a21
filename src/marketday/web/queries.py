"""The workspace queries that pages and the API share, cached for each version of the store."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from marketday.analysis import TooLittleHistory
from marketday.errors import IncompleteError, UsageError
from marketday.option_names import spelled
from marketday.read.notes import ignore_note
from marketday.read.series import MARKET, SERIES_KEY, market_labels
from marketday.web.cache import RecentCache, VersionCache, cached
from marketday.web.spelling import as_page_control
from marketday.workspace import Status

STATES = ("proven", "provisional", "closed", "held_back", "accepted", "withdrawn", "never_crawled")
"""The states that a source's day can have."""
NO_ANSWER = (TooLittleHistory, IncompleteError)
"""What an analysis raises if it has too few prices, or too few with a price index."""
RowDict = Mapping[str, Any]


class View(NamedTuple):
    """The settings that every page takes, and that its links keep."""

    source: str | None = None
    end: date | None = None
    """The "as of" date. Later prices are ignored."""
    real: str | None = None
    """A month such as "2023-02". Prices are then in that month's money."""


WHOLE_STORE = View()


class Answer(NamedTuple):
    rows: pl.DataFrame | None
    """None if there is too little history. The last note then says what is needed."""
    notes: tuple[str, ...]
    earlier_end: date | None = None
    """Set if the answer is for this day, because the requested one has none."""


class MarketInfo(NamedTuple):
    label: str
    name: str
    region: str | None
    sources: tuple[str, ...]
    """The latest first, and of those the one with the most series on its last day."""
    last: date
    products: int
    """How many series it quoted on that day."""

    def options(self) -> dict[str, str]:
        return {"market": self.name, "region": self.region or ""}


def analysis(cache: VersionCache, method: str, view: View, /, **options: Any) -> Answer:
    """Run an analysis for a page. Options that are None are omitted."""
    return _analysis(cache, method, **_given(view, options))


def latest_day(cache: VersionCache, method: str, view: View, /, **options: Any) -> date | None:
    """The latest day, up to the view's, on which the analysis has an answer."""
    return _latest_day(cache, method, **_given(view, options))


def series_analysis(
    cache: VersionCache, method: str, view: View, series: RowDict, **options: Any
) -> Answer:
    """Run an analysis on one series."""
    names = {name: series[name] or "" for name in SERIES_KEY if name != "currency"}
    rows, notes, _ = analysis(cache, method, view, exact=True, **names, **options)
    own = None if rows is None else rows.filter(pl.col("currency").eq_missing(series["currency"]))
    return Answer(own, notes)


def matches_series(series: RowDict) -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(series[name]) for name in SERIES_KEY)


@cached
def series(cache: VersionCache, view: View = WHOLE_STORE) -> pl.DataFrame:
    """All series, sorted by last day and then by length, both descending."""
    if isinstance(cache, RecentCache):
        recent = cache.workspace.analyze.recent_series()
        return recent.sort("last", descending=True, maintain_order=True)
    every = cache.workspace.analyze.series(note=ignore_note, **_given(view, {}))
    return every.sort("last", "days", descending=True, maintain_order=True)


def without_waiting(cache: VersionCache, view: View) -> VersionCache:
    """The cache from which the home page is quickest to make.

    The notes on real prices and the page of an only market need all years, as the alerts do.
    """
    is_loading = view == WHOLE_STORE and not cache.has_history and cache.is_large
    return cache.recent if is_loading and len(markets(cache.recent)) > 1 else cache


def real_notes(cache: VersionCache, view: View) -> tuple[str, ...]:
    """The price index that the view uses, and the months that it leaves out."""
    return analysis(cache, "series", view).notes if view.real else ()


@cached
def price_indices(cache: VersionCache) -> dict[str, list[date]]:
    """The months of each source that has a consumer price index."""
    return cache.workspace.analyze.price_indices()


def base_months(indices: Mapping[str, list[date]]) -> list[str]:
    """The values that `real` can have, the latest first."""
    return sorted({f"{month:%Y-%m}" for own in indices.values() for month in own}, reverse=True)


@cached
def sources(cache: VersionCache) -> list[str]:
    """The sources that have prices."""
    return cache.workspace.analyze.sources()


@cached
def labels(cache: VersionCache) -> dict[tuple[str, str | None], str]:
    """The label of each market and region. It also stands for the market in a page's URL."""
    return market_labels(series(cache).select(MARKET).unique().rows())


@cached
def markets(cache: VersionCache, view: View = WHOLE_STORE) -> dict[str, MarketInfo]:
    """All markets by their label, sorted by last day and then by size, both descending."""
    last = pl.col("last")
    counts = series(cache, view).group_by(*MARKET, "source", "last").len()
    rows = counts.sort("last", "len", "source", descending=[True, True, False]).group_by(MARKET)
    found = rows.agg(
        pl.col("source").unique(maintain_order=True),
        last.max(),
        size=pl.col("len").filter(last == last.max()).sum(),
    ).sort("last", "size", *MARKET, descending=[True, True, False, False])
    infos = (
        MarketInfo(labels(cache).get((name, region), name), name, region, tuple(own), day, size)
        for name, region, own, day, size in found.rows()
    )
    return {info.label: info for info in infos}


def markets_named(cache: VersionCache, name: str) -> list[MarketInfo]:
    """The markets that have this name or alias, in the order of `markets`."""
    every = markets(cache).values()
    if name and all(market.name != name for market in every):
        rows = analysis(cache, "series", WHOLE_STORE, market=name).rows
        name = name if rows is None or rows.is_empty() else rows["market"][0]
    return [market for market in every if market.name == name]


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
    crawls = status.last_attempt, status.last_success
    key = crawls, status.accepted, status.held_back, status.reread_failed
    if not (found := cache.coverages.get(status.source)) or found[0] != key:
        found = cache.coverages[status.source] = key, cache.workspace.coverage(status.source)
    return found[1]


def _given(view: View, options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in {**view._asdict(), **options}.items() if v is not None}


@cached
def _analysis(cache: VersionCache, method: str, /, **options: Any) -> Answer:
    notes: list[str] = []
    try:
        with spelled(as_page_control):
            rows = getattr(cache.workspace.analyze, method)(note=notes.append, **options)
    except NO_ANSWER as error:
        return Answer(None, error.args)
    return Answer(rows, tuple(notes))


@cached
def _latest_day(cache: VersionCache, method: str, /, **options: Any) -> date | None:
    try:
        return cache.workspace.analyze.latest(method, note=ignore_note, **options)
    except NO_ANSWER:
        return None
