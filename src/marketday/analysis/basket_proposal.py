"""Proposes a basket of the staples that a store quotes most regularly."""

from collections.abc import Collection
from itertools import chain, count

import polars as pl
import tomlkit

from marketday.analysis import resample
from marketday.analysis.basket_items import message
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.items import KIND, labelled_series
from marketday.analysis.price_frames import PriceFrames
from marketday.bulletins.figures import STAPLES

_MAX_ITEMS = 8
_HISTORY_DAYS = 365
_MIN_SHARE = 0.8
"""An item needs prices in this share of the weeks that the best-quoted one has."""


def propose(prices: PriceFrames, taken: Collection[str]) -> str:
    """A table `[baskets.NAME]` with one kilogram of each item. Its name is not `taken`."""
    first = resample.before(prices.latest, _HISTORY_DAYS)
    vocabulary, series = prices.loader.rules.vocabulary, labelled_series(prices, first)
    quoted = series.select("unit", "currency").rows()
    has_weight = [bool(vocabulary.kilograms(unit or "", currency)) for unit, currency in quoted]
    series = series.filter(pl.Series(has_weight, dtype=pl.Boolean))
    weeks = prices.means("week", first).select("series", "period").join(series, on="series")
    if weeks.is_empty():
        raise TooLittleHistory(message("no_staples"))
    kind = _best_quoted_kind(weeks)
    items = _regular_items(weeks.join(kind, on=kind.columns, how="semi", nulls_equal=True))
    quantities = tomlkit.inline_table()
    quantities.update(dict.fromkeys(items, 1))
    own = kind.row(0, named=True) | {"markets": list(prices.scope.markets), "items": quantities}
    table = {"title": "Staples"} | {key: value for key, value in own.items() if value}
    names = chain(["staples"], (f"staples-{number}" for number in count(2)))
    return tomlkit.dumps({"baskets": {next(name for name in names if name not in taken): table}})


def _best_quoted_kind(weeks: pl.DataFrame) -> pl.DataFrame:
    kinds = weeks.group_by(KIND).len().sort("len", *KIND)
    return kinds.tail(1).drop("len")


def _regular_items(weeks: pl.DataFrame) -> list[str]:
    """Those that are quoted nearly always, and in the latest week too. Staples come first."""
    period = pl.col("period")
    items = weeks.group_by(name=pl.coalesce("commodity", "product")).agg(
        weeks=period.n_unique(), last=period.max(), quotes=pl.len()
    )
    current = items.filter(pl.col("last") == pl.col("last").max())
    regular = current.filter(pl.col("weeks") >= pl.col("weeks").max() * _MIN_SHARE)
    rank = pl.col("name").replace_strict(STAPLES, range(len(STAPLES)), default=len(STAPLES))
    ranked = regular.sort(rank, "weeks", "quotes", "name", descending=[False, True, True, False])
    return ranked["name"].head(_MAX_ITEMS).to_list()
