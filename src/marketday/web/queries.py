"""What pages and the API ask of the workspace, each answer kept with its edition."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from marketday.analysis import TooLittleHistory
from marketday.errors import UsageError
from marketday.web.cache import VersionCache, cached
from marketday.workspace import Status

KEY = ("market", "product", "spec", "unit", "currency")
"""Quotes that agree in these are one series."""
STATES = ("proven", "provisional", "closed", "held_back", "accepted", "withdrawn", "never_crawled")
"""What is known of a source's day."""
Row = Mapping[str, Any]


class Market(NamedTuple):
    name: str
    source: str
    last: date
    products: int
    """How many series it quoted on that day."""


def analysis(edition: VersionCache, method: str, /, **options: Any) -> pl.DataFrame | None:
    """None where there is too little history. An option that is None is not passed on."""
    return _analysis(edition, method, **{k: v for k, v in options.items() if v is not None})


@cached
def _analysis(edition: VersionCache, method: str, /, **options: Any) -> pl.DataFrame | None:
    try:
        rows: pl.DataFrame = getattr(edition.workspace.analyze, method)(**options)
    except TooLittleHistory:
        return None
    return rows


def of_series(
    edition: VersionCache, method: str, series: Row, **options: Any
) -> pl.DataFrame | None:
    """An analysis of just one series. None where that has too little history, or no rows."""
    rows = analysis(edition, method, **choice_of(series), **options)
    own = None if rows is None else rows.filter(is_series(series))
    return None if own is None or own.is_empty() else own


def choice_of(series: Row) -> dict[str, Any]:
    return {"exact": True} | {name: series[name] or "" for name in KEY if name != "currency"}


def is_series(series: Row) -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(series[name]) for name in KEY)


@cached
def series(edition: VersionCache) -> pl.DataFrame:
    """Every series: the most recent first, and among those the longest."""
    every = edition.workspace.analyze.series()
    return every.sort("last", "days", descending=True, maintain_order=True)


@cached
def markets(edition: VersionCache) -> dict[str, Market]:
    """The most recent first, and among those the largest."""
    latest = series(edition).filter(pl.col("last") == pl.col("last").max().over("market"))
    rows = latest.group_by("market").agg(pl.col("source", "last").first(), pl.len())
    ordered = rows.sort("last", "len", "market", descending=[True, True, False])
    return {row[0]: Market(*row) for row in ordered.rows()}


@cached
def names(edition: VersionCache) -> dict[str, list[str]]:
    """For each product whose commodity is known, that commodity's names."""
    known = series(edition).drop_nulls("commodity").unique("product", keep="first")
    found = {}
    for product, commodity in known.select("product", "commodity").rows():
        try:
            found[product] = edition.workspace.names(commodity)
        except UsageError:  # the vocabulary that knew it is no longer among the settings
            found[product] = [commodity.replace("_", " ")]
    return found


def coverage(edition: VersionCache, status: Status) -> pl.DataFrame:
    """Kept by the status too: a crawl that fails leaves the store's version as it was."""
    key = status.source, status.last_attempt, status.held_back, status.accepted
    return edition.answer((coverage, *key), lambda: edition.workspace.coverage(status.source))
