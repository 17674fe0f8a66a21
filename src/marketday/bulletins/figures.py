"""The figures in a bulletin for each market and day, computed for many days at once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from marketday.read.series import DOUBTFUL

MarketDay = tuple[date, str]
"""A market with no name is ""."""
Item = Mapping[str, Any]

MAX_MOVERS = 5
MAX_KEY_PRICES = 10
MAX_NAMED_ITEMS = 12
STAPLES = (
    *("chinese_cabbage", "cabbage", "potato", "tomato", "cucumber", "onion", "apple", "banana"),
    *("pork", "beef", "chicken", "egg", "rice", "maize", "wheat"),
)

_ITEM_KEY = ("product", "spec", "unit", "currency")
"""Within a market, quotes with equal values in these columns are one item."""
_MARKET_DAY = ("date", "market")
_PRICE_COLUMNS = (*_ITEM_KEY, "price", "before", "change")


@dataclass(slots=True)
class MarketFigures:
    previous: date | None
    matched: int = 0
    change: float | None = None
    """The geometric mean of the matched items' changes, as a fraction."""
    risen: int = 0
    fallen: int = 0
    lists: dict[str, tuple[int, list[Item]]] = field(default_factory=dict)
    """For each list's name: its total number of items, and the first few."""
    products: list[str] = field(default_factory=list)
    """Every product that the market listed, so that a search for any of them finds the bulletin."""


def previous_days(market_days: Iterable[MarketDay]) -> dict[MarketDay, date | None]:
    """For each market day, the previous day with prices of the same market."""
    last: dict[str, date] = {}
    previous = {}
    for day, market in sorted(market_days):
        previous[day, market], last[market] = last.get(market), day
    return previous


def compute_figures(
    rows: pl.DataFrame, previous: Mapping[MarketDay, date | None]
) -> dict[date, dict[str, MarketFigures]]:
    """Figures for the market days in `previous`. `rows` has those days and their previous days."""
    quotes = rows.with_row_index("place").with_columns(
        pl.col("market").fill_null(""),
        doubtful=pl.col("flags").list.eval(pl.element().is_in(DOUBTFUL)).list.any(),
    )
    schema = {"date": pl.Date(), "market": pl.String(), "previous": pl.Date()}
    days = pl.DataFrame([(*key, before) for key, before in previous.items()], schema, orient="row")
    items = _join_previous_prices(_item_prices(quotes), days)
    change = pl.col("change")

    found: dict[date, dict[str, MarketFigures]] = defaultdict(dict)
    for (day, market), before in sorted(previous.items()):
        found[day][market] = MarketFigures(before)
    overall = items.group_by(_MARKET_DAY).agg(
        matched=change.count(),
        change=change.log1p().mean().exp() - 1,
        risen=(change > 0).sum(),
        fallen=(change < 0).sum(),
    )
    for day, market, *numbers in overall.rows():
        of = found[day][market]
        of.matched, of.change, of.risen, of.fallen = numbers

    listed = quotes.join(days, on=_MARKET_DAY, how="semi").sort("place").group_by(_MARKET_DAY)
    for day, market, products in listed.agg(pl.col("product").unique(maintain_order=True)).rows():
        found[day][market].products = products

    compared = items.join(days.drop_nulls("previous"), on=_MARKET_DAY, how="semi").sort("place")
    doubtful = quotes.filter("doubtful").join(days, on=_MARKET_DAY, how="semi").sort("place")
    lists = {
        "key": (_staples_first(items), _PRICE_COLUMNS, MAX_KEY_PRICES),
        "rises": (items.filter(change > 0).sort(-change, "place"), _PRICE_COLUMNS, MAX_MOVERS),
        "falls": (items.filter(change < 0).sort(change, "place"), _PRICE_COLUMNS, MAX_MOVERS),
        "new": (compared.filter(pl.col("listed_before").is_null()), _ITEM_KEY, MAX_NAMED_ITEMS),
        "gone": (compared.filter(pl.col("listed").is_null()), _ITEM_KEY, MAX_NAMED_ITEMS),
        "doubtful": (doubtful, (*_ITEM_KEY, "low", "avg", "high", "flags"), MAX_NAMED_ITEMS),
    }
    for name, (frame, columns, most) in lists.items():
        grouped = frame.group_by(_MARKET_DAY).agg(pl.len(), pl.struct(columns).head(most))
        for day, market, count, first in grouped.rows():
            found[day][market].lists[name] = count, first
    return found


def _item_prices(quotes: pl.DataFrame) -> pl.DataFrame:
    """An item whose quotes are all doubtful is listed, but has no price."""
    low, avg, high = (pl.col(name).cast(pl.Float64) for name in ("low", "avg", "high"))
    price = pl.when(~pl.col("doubtful")).then(pl.coalesce(avg, (low + high) / 2, low, high))
    return quotes.group_by(*_MARKET_DAY, *_ITEM_KEY).agg(
        pl.col("commodity").first(), pl.col("place").min(), price=price.mean(), listed=True
    )


def _join_previous_prices(items: pl.DataFrame, days: pl.DataFrame) -> pl.DataFrame:
    today = items.join(days.drop("previous"), on=_MARKET_DAY)
    earlier = items.rename({"date": "previous", "price": "before", "listed": "listed_before"})
    before = earlier.drop("commodity").join(days, on=["previous", "market"]).drop("previous")
    both = today.join(
        before, on=[*_MARKET_DAY, *_ITEM_KEY], how="full", coalesce=True, nulls_equal=True
    )
    return both.with_columns(
        place=pl.coalesce("place", "place_right"),
        # Rounded, so that floating-point noise in a mean does not count as a change.
        change=(pl.col("price") / pl.col("before") - 1).round(9),
    )


def _staples_first(items: pl.DataFrame) -> pl.DataFrame:
    """One item of each staple, then of each other commodity, in the market's order."""
    priced = items.drop_nulls("price").sort("place")
    rank = pl.col("commodity").replace_strict({s: n for n, s in enumerate(STAPLES)}, default=None)
    is_first = pl.col("commodity").is_first_distinct().over(_MARKET_DAY)
    return priced.sort(pl.when(is_first).then(rank), ~is_first, "place", nulls_last=True)
