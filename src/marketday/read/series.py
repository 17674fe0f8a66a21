"""What a series is, and its price on one day. Bulletins, analysis and the dashboard all use this.

A series is one product and spec, at one market, in one currency and one trade. It goes on across a
change of source or of the unit of weight. Packages are series of their own.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, NamedTuple

import polars as pl

from marketday.clean import Vocabulary, units
from marketday.clean.names import is_placeholder_name
from marketday.clean.text import fold
from marketday.read.specs import NOT_A_TRADE

MARKET: Final = ("market", "region")
MarketLabels = dict[tuple[str, str | None], str]
SERIES_KEY: Final = (*MARKET, "product", "spec", "unit", "currency")
"""The names that a series is shown with, which are its latest. No two series share them all."""

DOUBTFUL: Final = ("no_price", "low_above_high", "avg_outside_range")
IS_DOUBTFUL: Final = pl.any_horizontal(pl.col("flags").list.contains(flag) for flag in DOUBTFUL)

_LOW, _AVG, _HIGH = (pl.col(name).cast(pl.Float64) for name in ("low", "avg", "high"))
QUOTE_PRICE: Final = pl.coalesce(_AVG, (_LOW + _HIGH) / 2, _LOW, _HIGH)
IS_ONE_SIDED: Final = _AVG.is_null() & (_LOW.is_null() | _HIGH.is_null())

_RETAIL = "(?i:retail|零售|menudeo|minorista|varejo|détail|perakende)"
_WHOLESALE = "(?i:wholesale|批发|批發|mayoreo|mayorista|atacado|toptan)"
_PRICE_WORD = "(?i: prices?|价格?|價格?)?"
_TRADE_WORD = re.compile(f"({NOT_A_TRADE})|(?:{_RETAIL}|{_WHOLESALE}){_PRICE_WORD}")

EXTRA_IS_RETAIL: Final = pl.col("extra").str.contains(f'": ?"{_RETAIL}{_PRICE_WORD}"')
_IS_RETAIL = (
    pl.col("spec").str.replace_all(NOT_A_TRADE, "").str.contains(_RETAIL)
    | pl.col("category").str.contains(f"^{_RETAIL}{_PRICE_WORD}$")
    | EXTRA_IS_RETAIL
)
TRADE: Final = pl.when(_IS_RETAIL).then(pl.lit("retail")).otherwise(pl.lit("wholesale"))

NAME_COLUMNS: Final = (*SERIES_KEY, "trade")
"""The columns of a quote that decide its series. `trade` comes from `TRADE`."""


class _Measure(NamedTuple):
    name: str
    """The same for each spelling of the unit."""
    kilograms: float | None
    """None if the unit has no known weight, or is a container."""
    may_be_package: bool
    """True for a weight with a number, such as "90 kg"."""


@dataclass(frozen=True, slots=True)
class SeriesRules:
    vocabulary: Vocabulary
    packages: frozenset[int] = frozenset()
    """The numbered weights that are quoted beside another unit. See `find_packages`."""

    def identify(self, quotes: pl.DataFrame) -> pl.DataFrame:
        """Add the id of the `series`, and of its `variant` in the quote's unit.

        Also add `scale`: prices that are divided by it can be compared within their series.

        `quotes` has the NAME_COLUMNS. Their `spec` is replaced by the one to show.
        """
        keys = quotes.select(key=pl.struct(NAME_COLUMNS).hash())
        distinct = quotes.select(*NAME_COLUMNS, *keys)[keys["key"].arg_unique()]
        names = _describe(distinct, self.vocabulary)
        is_package = pl.col("may_be_package") & pl.col("in_measure").is_in(
            pl.Series(list(self.packages), dtype=pl.UInt64).implode()
        )
        by_weight = pl.col("kilograms").is_not_null() & ~is_package
        found = names.select(
            "key",
            "spec",
            "unit",
            series=pl.when(by_weight).then("item").otherwise("in_measure"),
            scale=pl.when(by_weight).then("kilograms").otherwise(1.0),
        ).with_columns(variant=pl.struct("series", "unit").hash())
        places = keys["key"].replace_strict(found["key"], range(len(found)), return_dtype=pl.UInt32)
        return quotes.with_columns(found.drop("key", "unit")[places])


def find_packages(quotes: pl.LazyFrame, vocabulary: Vocabulary) -> frozenset[int]:
    """The numbered weights that one source quotes in the same span of days as another unit.

    "500 g" is a unit of weight if it replaces "kg", and a package if it stands beside it.
    """
    used = quotes.select("unit", "currency").unique().collect().rows()
    if len(used) < 2 or not any(_measure(*unit, vocabulary).may_be_package for unit in used):
        return frozenset()
    span = {"first": pl.col("first").min(), "last": pl.col("last").max()}
    dated = quotes.with_columns(trade=TRADE, first="date", last="date")
    names = _describe(dated.group_by(NAME_COLUMNS).agg(**span).collect(), vocabulary)
    weights = names.drop_nulls("kilograms").group_by("item", "in_measure").agg(**span)
    side_by_side = weights.join(weights, on="item").filter(
        pl.col("in_measure") != pl.col("in_measure_right"),
        pl.col("first") <= pl.col("last_right"),
        pl.col("first_right") <= pl.col("last"),
    )
    return frozenset(side_by_side["in_measure"])


def daily_prices(quotes: pl.DataFrame, *kept: str) -> pl.DataFrame:
    """Merge the usable quotes of each series and day, such as those of several origins, into one.

    `quotes` come from `SeriesRules.identify`. If a day has two units, the larger one is used, and
    the columns `kept` are those of a quote in that unit. The result is sorted by series and date.
    """
    rows = quotes.select(
        *("series", "date", "scale", *kept),
        low=_LOW,
        avg=QUOTE_PRICE,
        high=_HIGH,
        per_kg=pl.col("price_per_kg").cast(pl.Float64),
    ).sort("series", "date")
    is_new = pl.any_horizontal(pl.col("series", "date") != pl.col("series", "date").shift())
    day = is_new.fill_null(True).cum_sum().set_sorted()  # much faster to group by than two columns
    rows = rows.with_columns(day=day)
    if not rows.filter(~is_new, pl.col("scale").diff() != 0).is_empty():
        factor = pl.col("scale").max().over("day") / pl.col("scale")
        rows = rows.with_columns(pl.col("low", "avg", "high") * factor).sort("day", "scale")
    days = rows.group_by("day", maintain_order=True).agg(
        pl.col("series", "date", "scale", *kept).last(),
        pl.col("low").min(),
        pl.col("avg", "per_kg").mean(),
        pl.col("high").max(),
    )
    return days.drop("day")


def change(price: pl.Expr, before: pl.Expr) -> pl.Expr:
    """The change as a fraction, rounded to remove floating-point noise and negative zero."""
    return (price / before).round(9).sub(1).round(9)


@lru_cache(maxsize=1 << 14)
def spec_key(spec: str | None) -> tuple[str, bool]:
    """What tells a spec from others: its text without case and trade, and whether it is retail."""
    return spec_without_trade(spec).lower(), bool(re.search(_RETAIL, _split_spec(spec)[1]))


def spec_without_trade(spec: str | None) -> str:
    text, _ = _split_spec(spec)
    return "" if is_placeholder_name(text) else text


def _split_spec(spec: str | None) -> tuple[str, str]:
    """The spec without the words for its trade, and those words."""
    trades = [found[0] for found in _TRADE_WORD.finditer(spec or "") if not found[1]]
    text = _TRADE_WORD.sub(r"\1", spec or "")
    return text.strip(" ,;:/|()[]-_，；、（）") if trades else text, " ".join(trades)


def in_categories(*names: str) -> pl.Expr:
    """Letter case does not matter, because sources differ in it."""
    return pl.col("category").str.to_lowercase().is_in([name.lower() for name in names])


def category_names(series: pl.DataFrame) -> list[str]:
    """One spelling of each category, in order."""
    names = series["category"].drop_nulls().unique().sort(descending=True)
    return sorted(names.filter(names.str.to_lowercase().is_first_distinct()))


def unit_label(currency: str | None, unit: str | None) -> str:
    """Such as CNY/kg. A unit that already names its money, such as 元/斤, is shown alone."""
    kinds = "".join(map(units.kind_of, units.WORD.findall(fold(unit or "")))).replace(" ", "")
    names_money = kinds == "M" or "M/" in kinds
    return "/".join(filter(None, (None if names_money else currency, unit)))


def market_labels(markets: Iterable[tuple[str, str | None]]) -> MarketLabels:
    """A label for each market. It has the region only if the name alone is ambiguous."""
    markets = list(markets)
    regions: dict[str, set[str | None]] = {}
    for name, region in markets:
        regions.setdefault(name, set()).add(region)

    def label(name: str, region: str | None) -> str:
        if not region or len(regions[name]) == 1:
            return name
        bracketed = f"{name} ({region})"  # which can be another market's name
        return f"{name} · {region}" if bracketed in regions else bracketed

    return {market: label(*market) for market in markets}


def _describe(names: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """Add each unit's measure, and the ids of the `item` in any unit and `in_measure`."""
    measures = pl.DataFrame(
        [_measure(*unit, vocabulary) for unit in names.select("unit", "currency").rows()],
        {"measure": pl.String, "kilograms": pl.Float64, "may_be_package": pl.Boolean},
        orient="row",
    )
    grade = pl.Series("grade", [spec_key(spec)[0] for spec in names["spec"]], pl.String)
    shown = (shown_spec(*row) for row in names.select("spec", "trade").rows())
    item = (*MARKET, pl.col("product").str.to_lowercase(), "grade", "trade", "currency")
    return names.with_columns(*measures, grade, pl.Series("spec", shown, pl.String)).with_columns(
        item=pl.struct(item).hash(), in_measure=pl.struct(*item, "measure").hash()
    )


@lru_cache(maxsize=1 << 12)
def _measure(unit: str | None, currency: str | None, vocabulary: Vocabulary) -> _Measure:
    words = units.words(unit or "")
    words = words[1:] if words[:1] == ("1",) else words
    kinds = "".join(map(units.kind_of, words))
    kilograms = vocabulary.kilograms(unit or "", currency) if kinds in ("W", "NW") else None
    if kilograms is None:
        name = (unit or "").lower() if "?" in kinds else " ".join(map(units.usual_spelling, words))
        return _Measure(name, None, False)
    return _Measure(f"{kilograms.normalize()} kg", float(kilograms), kinds == "NW")


def shown_spec(spec: str | None, trade: str) -> str | None:
    """A retail series always says so in its spec."""
    text, trades = _split_spec(spec)
    spec = (trades or None) if is_placeholder_name(text) else spec
    if trade == "retail" and not spec_key(spec)[1]:
        return f"{spec}, retail" if spec else "retail"
    return spec
