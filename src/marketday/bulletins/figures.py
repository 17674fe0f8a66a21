"""The figures in a bulletin for each market and day, computed for many days at once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from marketday.clean.names import known_regions
from marketday.read.series import (
    IS_DOUBTFUL,
    IS_ONE_SIDED,
    MARKET,
    QUOTE_PRICE,
    TRADE,
    SeriesRules,
    change,
    daily_prices,
    market_labels,
)
from marketday.store import Snapshot

MarketDay = tuple[date, str]
"""The market is named as in `labelled_rows`."""
Item = Mapping[str, Any]
Aliases = Mapping[str, str]
"""The `markets` setting."""

MAX_MOVERS = 5
MAX_KEY_PRICES = 10
MAX_NAMED_ITEMS = 12
STAPLES = (
    *("chinese_cabbage", "cabbage", "potato", "tomato", "cucumber", "onion", "apple", "banana"),
    *("pork", "beef", "chicken", "egg", "rice", "maize", "wheat"),
)

_ITEM_KEY = ("product", "spec", "unit", "currency")
"""The names of an item, which is a series."""
_NEW_OR_GONE = (*_ITEM_KEY, "needs_unit")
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
    one_sided: int = 0
    """How many quotes of this day and the previous one have only a low or only a high price."""
    lacks_region: bool = False
    """Its rows have no region, and several regions have a market of its name."""
    lists: dict[str, tuple[int, list[Item]]] = field(default_factory=dict)
    """For each list's name: its total number of items, and the first few."""
    products: list[str] = field(default_factory=list)
    """Every product that the market listed, so that a search for any of them finds the bulletin."""


def labelled_rows(
    snapshot: Snapshot, source: str, aliases: Aliases, first: date = date.min, last: date = date.max
) -> pl.LazyFrame:
    """A source's rows, with a `market` that alone tells markets apart. With no name, it is "".

    A market keeps the name that the source gives it, unless the source has several for it. Then
    `alias` is the name that the row had. `lacks_region` marks the rows with no region that several
    markets could own.
    """
    distinct = snapshot.distinct(source, *MARKET).with_columns(pl.col("market").fill_null(""))
    stored = distinct.sort(MARKET).rows()
    spellings = Counter(aliases.get(name, name) for name in {name for name, _ in stored})
    merged = {alias: name for alias, name in aliases.items() if spellings[name] > 1}
    markets = [(merged.get(name, name), region) for name, region in stored]
    regions = known_regions(markets)
    labels = market_labels((name, region) for (name, _), region in regions.items())
    table = pl.LazyFrame(
        [
            (*own, m[0], regions[m], labels[m[0], regions[m]])
            for own, m in zip(stored, markets, strict=True)
        ],
        dict.fromkeys((*MARKET, "name", "known_region", "label"), pl.String()),
        orient="row",
    ).select(
        *MARKET,
        "label",
        alias=pl.when(pl.col("market") != pl.col("name")).then("market"),
        lacks_region=pl.col("known_region").is_null()
        & (pl.col("label").n_unique().over("name") > 1),
    )
    rows = snapshot.scan(source, first, last).with_columns(pl.col("market").fill_null(""))
    labelled = rows.join(table, on=MARKET, nulls_equal=True, maintain_order="left")
    return labelled.with_columns(market="label", region=pl.lit(None, pl.String)).drop("label")


def previous_days(market_days: Iterable[MarketDay]) -> dict[MarketDay, date | None]:
    """For each market day, the previous day with prices of the same market."""
    last: dict[str, date] = {}
    previous = {}
    for day, market in sorted(market_days):
        previous[day, market], last[market] = last.get(market), day
    return previous


def compute_figures(
    rows: pl.DataFrame, previous: Mapping[MarketDay, date | None], rules: SeriesRules
) -> dict[date, dict[str, MarketFigures]]:
    """Figures for the market days in `previous`. `rows` has those days and their previous days."""
    marked = rows.with_row_index("place").with_columns(trade=TRADE, doubtful=IS_DOUBTFUL)
    quotes = rules.identify(marked)
    schema = {"date": pl.Date(), "market": pl.String(), "previous": pl.Date()}
    days = pl.DataFrame([(*key, before) for key, before in previous.items()], schema, orient="row")
    items = _join_previous_prices(_item_prices(quotes), days)
    moved = pl.col("change")

    found: dict[date, dict[str, MarketFigures]] = defaultdict(dict)
    for (day, market), before in sorted(previous.items()):
        found[day][market] = MarketFigures(before)
    overall = items.group_by(_MARKET_DAY).agg(
        matched=moved.count(),
        change=moved.log1p().mean().exp() - 1,
        risen=(moved > 0).sum(),
        fallen=(moved < 0).sum(),
    )
    for day, market, *numbers in overall.rows():
        of = found[day][market]
        of.matched, of.change, of.risen, of.fallen = numbers

    one_sided = Counter(quotes.filter(IS_ONE_SIDED, ~pl.col("doubtful")).select(_MARKET_DAY).rows())
    for (day, market), before in previous.items():
        found[day][market].one_sided = one_sided[day, market] + one_sided[before, market]

    by_market = quotes.join(days, on=_MARKET_DAY, how="semi").sort("place").group_by(_MARKET_DAY)
    listed = by_market.agg(
        pl.col("product").unique(maintain_order=True), pl.col("lacks_region").any()
    )
    for day, market, products, lacks_region in listed.rows():
        found[day][market].products, found[day][market].lacks_region = products, lacks_region

    compared = items.join(days.drop_nulls("previous"), on=_MARKET_DAY, how="semi").sort("place")
    names = pl.struct(pl.col("product", "spec").str.to_lowercase())
    compared = compared.with_columns(needs_unit=pl.len().over(*_MARKET_DAY, names) > 1)
    doubtful = quotes.filter("doubtful").join(days, on=_MARKET_DAY, how="semi").sort("place")
    lists = {
        "key": (_staples_first(items), _PRICE_COLUMNS, MAX_KEY_PRICES),
        "rises": (items.filter(moved > 0).sort(-moved, "place"), _PRICE_COLUMNS, MAX_MOVERS),
        "falls": (items.filter(moved < 0).sort(moved, "place"), _PRICE_COLUMNS, MAX_MOVERS),
        "new": (compared.filter(pl.col("listed_before").is_null()), _NEW_OR_GONE, MAX_NAMED_ITEMS),
        "gone": (compared.filter(pl.col("listed").is_null()), _NEW_OR_GONE, MAX_NAMED_ITEMS),
        "doubtful": (doubtful, (*_ITEM_KEY, "low", "avg", "high", "flags"), MAX_NAMED_ITEMS),
    }
    for name, (frame, columns, most) in lists.items():
        grouped = frame.group_by(_MARKET_DAY).agg(pl.len(), pl.struct(columns).head(most))
        for day, market, count, first in grouped.rows():
            found[day][market].lists[name] = count, first
    return found


def _item_prices(quotes: pl.DataFrame) -> pl.DataFrame:
    """An item whose quotes are all doubtful is listed, but has no price."""
    priced = daily_prices(quotes.filter(~pl.col("doubtful"), QUOTE_PRICE > 0), "unit")
    prices = priced.select("series", "date", "scale", price="avg", price_unit="unit")
    items = quotes.group_by(*_MARKET_DAY, "series").agg(
        pl.col(*_ITEM_KEY, "commodity").first(), pl.col("place").min(), listed=True
    )
    found = items.join(prices, on=["series", "date"], how="left")
    return found.with_columns(unit=pl.coalesce("price_unit", "unit")).drop("price_unit")


def _join_previous_prices(items: pl.DataFrame, days: pl.DataFrame) -> pl.DataFrame:
    """The earlier price is converted to the day's unit."""
    today = items.join(days.drop("previous"), on=_MARKET_DAY)
    earlier = items.rename({"date": "previous", "price": "before", "listed": "listed_before"})
    before = earlier.drop("commodity").join(days, on=["previous", "market"]).drop("previous")
    both = today.join(before, on=[*_MARKET_DAY, "series"], how="full", coalesce=True)
    is_listed = pl.col("listed").is_not_null()
    return both.with_columns(
        *(
            pl.when(is_listed).then(name).otherwise(f"{name}_right")
            for name in (*_ITEM_KEY, "place")
        ),
        before=pl.col("before") * (pl.col("scale") / pl.col("scale_right")),
    ).with_columns(change=change(pl.col("price"), pl.col("before")))


def _staples_first(items: pl.DataFrame) -> pl.DataFrame:
    """One item of each staple, then of each other commodity, in the market's order."""
    priced = items.drop_nulls("price").sort("place")
    rank = pl.col("commodity").replace_strict({s: n for n, s in enumerate(STAPLES)}, default=None)
    is_first = pl.col("commodity").is_first_distinct().over(_MARKET_DAY)
    return priced.sort(pl.when(is_first).then(rank), ~is_first, "place", nulls_last=True)
