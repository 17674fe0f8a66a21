"""Reduces quotes to one price for each series and day, and marks likely typing errors."""

from dataclasses import dataclass
from datetime import date
from typing import Final, Self

import polars as pl

from marketday.analysis import resample
from marketday.cpi.deflator import MONTH
from marketday.read.products import commodity_of
from marketday.read.series import (
    IS_DOUBTFUL,
    IS_ONE_SIDED,
    NAME_COLUMNS,
    QUOTE_PRICE,
    TRADE,
    SeriesRules,
    daily_prices,
)

NAMES: Final = ("source", *NAME_COLUMNS, "commodity", "category")

_VARIANT = ("series", "variant", "scale", *NAMES)

_NEIGHBOUR_DAYS = 35
"""The maximum distance to the next quote that a price is checked against. It covers a month."""
MARGIN_DAYS: Final = 2 * _NEIGHBOUR_DAYS
"""The first and the last price of a series are checked against two quotes on one side."""
_TYPO_RATIO = 5
"""A misplaced decimal point gives 10 times the price, or 5.5 times if the day has two rows."""
_TYPO_RATIO_AT_END = 8
"""A stricter ratio for the first and last price, since a real jump may start or end there."""
_MAX_NEIGHBOUR_RATIO = 2


_LEFT_OUT = pl.coalesce(
    pl.when(pl.col("outranked_by").is_not_null()).then(pl.lit("outranked")),
    pl.when(~pl.col("final")).then(pl.lit("provisional")),
    pl.when(IS_DOUBTFUL | ~(QUOTE_PRICE > 0).fill_null(False)).then(pl.lit("doubtful")),
)


@dataclass(frozen=True, slots=True, eq=False)
class PriceChunk:
    """One source's prices over a range of days, each in the unit that it was quoted in.

    A `variant` is a series in one unit. Its id, like that of the `series`, is the same everywhere.
    """

    variants: pl.DataFrame
    """Columns: series, variant, scale, NAMES, first, last, days, price and price_date. The last
    five are null if every quote is left out."""
    days: pl.DataFrame
    """Columns: series, variant, date, low, avg, high, per_kg and typing_error."""
    months: pl.DataFrame
    left_out: pl.DataFrame
    """Columns: variant, date, reason, outranked_by and the count of those quotes. The quotes with
    the reasons "one_sided", "two_units" and "two_categories" are used, but need a note too. The
    reason "no_index" counts days, not quotes."""

    @classmethod
    def of(cls, quotes: pl.LazyFrame, first: date, last: date, rules: SeriesRules) -> Self:
        """`quotes` must extend MARGIN_DAYS before `first` and after `last`."""
        prices = ("date", "low", "avg", "high", "price_per_kg")
        rows = quotes.with_columns(trade=TRADE, reason=_LEFT_OUT)
        found = rules.identify(rows.select(*NAMES, *prices, "reason", "outranked_by").collect())
        is_within, is_used = pl.col("date").is_between(first, last), pl.col("reason").is_null()
        figures = found.drop(NAMES)  # much faster to filter
        days = daily_prices(figures.filter(is_used), "variant")
        days = days.with_columns(typing_error=typing_errors(days)).drop("scale").filter(is_within)
        reason = pl.col("reason").fill_null(pl.when(IS_ONE_SIDED).then(pl.lit("one_sided")))
        mixed = _mixed_days(found).select(figures.columns)
        noted = pl.concat([figures.with_columns(reason).filter(~is_used), mixed])
        left_out = noted.filter(is_within).group_by("variant", "date", "reason", "outranked_by")
        names = _latest_names(found, is_within, rules)
        return cls._from_days(names, days, left_out.len("count"))

    def until(self, last: date) -> Self:
        if not ((self.variants["last"] > last).any() or (self.left_out["date"] > last).any()):
            return self
        names, until = self.variants.select(_VARIANT), pl.col("date") <= last
        return self._from_days(names, self.days.filter(until), self.left_out.filter(until))

    def deflated(self, variants: pl.DataFrame, factors: pl.DataFrame) -> Self:
        """The real prices of some variants. `factors` are those of a `Deflator`."""
        factor = pl.col("real_factor").cast(pl.Float64)
        days = (
            self.days.with_columns(MONTH)
            .join(variants.select("variant", "currency"), on="variant", maintain_order="left")
            .join(factors, on=["currency", "month"], how="left", maintain_order="left")
        )
        real = days.filter(factor.is_not_null()).with_columns(
            pl.col("low", "avg", "high", "per_kg") * factor
        )
        lost = days.filter(factor.is_null()).select(
            "variant", "date", reason=pl.lit("no_index"), count=pl.lit(1, pl.UInt32)
        )
        left_out = pl.concat([self.left_out, lost], how="diagonal")
        return self._from_days(variants.select(_VARIANT), real.select(self.days.columns), left_out)

    def size(self) -> int:
        frames = (self.variants, self.days, self.months, self.left_out)
        return int(sum(frame.estimated_size() for frame in frames))

    @classmethod
    def _from_days(cls, names: pl.DataFrame, days: pl.DataFrame, left_out: pl.DataFrame) -> Self:
        spans = days.group_by("variant").agg(
            first=pl.col("date").min(),
            last=pl.col("date").max(),
            days=pl.len().cast(pl.Int64),
            price=pl.col("avg").filter(~pl.col("typing_error")).last(),
            price_date=pl.col("date").filter(~pl.col("typing_error")).last(),
        )
        months = resample.means(days, "month", "variant")
        return cls(names.join(spans, on="variant", how="left"), days, months, left_out)


def _mixed_days(quotes: pl.DataFrame) -> pl.DataFrame:
    """The used quotes of the days on which a series has two weights or two categories."""
    category = pl.col("category").str.to_lowercase()
    kinds = {"two_units": pl.col("scale"), "two_categories": category}
    distinct = quotes.select("series", "scale", "category").unique()  # much faster than by day
    several = distinct.filter(pl.col("series").is_duplicated())
    used = quotes.join(several, on="series", how="semi").filter(pl.col("reason").is_null())
    return pl.concat(
        used.filter((kind.min() != kind.max()).over("series", "date")).with_columns(
            reason=pl.lit(reason)
        )
        for reason, kind in kinds.items()
    )


def _latest_names(quotes: pl.DataFrame, is_within: pl.Expr, rules: SeriesRules) -> pl.DataFrame:
    days = quotes.select("variant", "date").with_row_index().filter(is_within)
    newest = days.group_by("variant").agg(pl.col("index").get(pl.col("date").arg_max()))
    names = quotes.select(_VARIANT)[newest["index"]]
    stored = names.select("product", "commodity").rows()
    commodities = [commodity_of(*product, rules.vocabulary) for product in stored]
    return names.with_columns(commodity=pl.Series(commodities, dtype=pl.String))


def typing_errors(days: pl.DataFrame) -> pl.Series:
    """Mark the prices that are far from two neighbouring quotes that agree with each other.

    The neighbours are the quotes before and after. At either end of a series, they are the two
    nearest quotes.
    """
    price = pl.col("avg") / pl.col("scale")

    def ratio(back: int) -> pl.Expr:
        is_own = pl.col("series").shift(back) == pl.col("series")
        is_near = pl.col("date").cast(pl.Int32).diff(back).abs() <= _NEIGHBOUR_DAYS * abs(back)
        return pl.when(is_own & is_near).then(price / price.shift(back))

    def is_outlier(neighbours: tuple[str, str], times: float) -> pl.Expr:
        """Null if a neighbour is missing."""
        one, other = map(pl.col, neighbours)
        agree = (one / other).is_between(1 / _MAX_NEIGHBOUR_RATIO, _MAX_NEIGHBOUR_RATIO)
        above, below = (one >= times) & (other >= times), (one <= 1 / times) & (other <= 1 / times)
        return pl.when(agree.is_not_null()).then(agree & (above | below))

    ratios = days.select(earlier=ratio(2), previous=ratio(1), next=ratio(-1), later=ratio(-2))
    verdict = pl.coalesce(
        is_outlier(("previous", "next"), _TYPO_RATIO),
        is_outlier(("earlier", "previous"), _TYPO_RATIO_AT_END),
        is_outlier(("next", "later"), _TYPO_RATIO_AT_END),
        False,
    )
    return ratios.select(verdict).to_series()
