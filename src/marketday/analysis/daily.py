"""Reduces quotes to one price for each series and day, and marks likely typing errors."""

from dataclasses import dataclass
from datetime import date
from typing import Final, Self

import polars as pl

from marketday.analysis import resample
from marketday.bulletins.figures import DOUBTFUL

SERIES_KEY: Final = ("market", "product", "spec", "unit", "currency")
"""Quotes with the same values in these columns belong to one series."""
NAMES: Final = ("source", *SERIES_KEY, "commodity", "category")
_PRICES = ("low", "avg", "high", "per_kg")

RETAIL: Final = r"(?i:retail|零售|menudeo|minorista|varejo|détail|perakende)"

NEIGHBOUR_DAYS: Final = 35
"""The maximum distance to a quote that a price is checked against. It covers monthly sources."""
_TYPO_RATIO = 5
"""A misplaced decimal point gives 10 times the price, or 5.5 times if the day has two rows."""
_TYPO_RATIO_AT_END = 8
"""A stricter ratio for the first and last price, since a real jump may start or end there."""
_MAX_NEIGHBOUR_RATIO = 2


@dataclass(frozen=True, slots=True, eq=False)
class PriceChunk:
    """One source's prices over a range of days."""

    series: pl.DataFrame
    """Columns: series (an id that is the same in every chunk), NAMES, first, last, days, price."""
    days: pl.DataFrame
    """Columns: series, date, low, avg, high, per_kg, typing_error. Sorted by series and date."""
    months: pl.DataFrame

    @classmethod
    def of(cls, quotes: pl.LazyFrame, first: date, last: date) -> Self:
        """`quotes` must extend NEIGHBOUR_DAYS before `first` and after `last`."""
        rows = _usable_quotes(quotes)
        names = rows.filter(pl.col("series").is_last_distinct()).select("series", *NAMES)
        days = _daily_prices(rows)
        days = days.with_columns(typing_error=_typing_errors(days))
        return cls._from_days(names, days.filter(pl.col("date").is_between(first, last)))

    def until(self, last: date) -> Self:
        if not (self.series["last"] > last).any():
            return self
        names = self.series.select("series", *NAMES)
        return self._from_days(names, self.days.filter(pl.col("date") <= last))

    def size(self) -> int:
        return int(sum(frame.estimated_size() for frame in (self.series, self.days, self.months)))

    @classmethod
    def _from_days(cls, names: pl.DataFrame, days: pl.DataFrame) -> Self:
        spans = days.group_by("series").agg(
            first=pl.col("date").min(),
            last=pl.col("date").max(),
            days=pl.len().cast(pl.Int64),
            price=pl.col("avg").filter(~pl.col("typing_error")).last(),
        )
        return cls(names.join(spans, on="series"), days, resample.means(days, "month"))


def series_labels(series: pl.DataFrame) -> list[str]:
    """A label for each row's series, for use in messages and charts."""
    return [
        f"{product}{f' ({spec})' if spec else ''}, {market}"
        for product, spec, market in series.select("product", "spec", "market").rows()
    ]


def _usable_quotes(quotes: pl.LazyFrame) -> pl.DataFrame:
    low, avg, high = (pl.col(name).cast(pl.Float64) for name in ("low", "avg", "high"))
    is_doubtful = pl.any_horizontal(pl.col("flags").list.contains(flag) for flag in DOUBTFUL)
    is_usable = pl.col("final") & ~is_doubtful & (pl.col("avg") > 0)
    return (
        quotes.with_columns(
            spec=_spec_with_retail(),
            low=low,
            avg=pl.coalesce(avg, (low + high) / 2, low, high),
            high=high,
            per_kg=pl.col("price_per_kg").cast(pl.Float64),
        )
        .select(*NAMES, "date", *_PRICES, is_usable=is_usable, series=pl.struct(SERIES_KEY).hash())
        # Collect first. Otherwise the flags are read for every row, before the product filter.
        .collect()
        .filter("is_usable")
    )


def _spec_with_retail() -> pl.Expr:
    """Add "retail" to the spec if another column says so. Wholesale is the default."""
    pattern = rf"{RETAIL}(?i: prices?|价格?)?"
    elsewhere = pl.col("category").str.contains(f"^{pattern}$") | pl.col("extra").str.contains(
        f'": ?"{pattern}"'
    )
    in_spec = pl.col("spec").str.contains(RETAIL).fill_null(False)
    marked = pl.concat_str("spec", pl.lit("retail"), separator=", ", ignore_nulls=True)
    return pl.when(elsewhere & ~in_spec).then(marked).otherwise("spec")


def _daily_prices(rows: pl.DataFrame) -> pl.DataFrame:
    """Merge the rows of a series and day, such as those for several origins, into one."""
    rows = rows.select("series", "date", *_PRICES).sort("series", "date")
    is_new = (pl.col("series") != pl.col("series").shift()) | (
        pl.col("date") != pl.col("date").shift()
    )
    day = is_new.fill_null(True).cum_sum().set_sorted()  # much faster to group by than two columns
    days = (
        rows.with_columns(day=day)
        .group_by("day", maintain_order=True)
        .agg(
            pl.col("series", "date").first(),
            pl.col("low").min(),
            pl.col("avg", "per_kg").mean(),
            pl.col("high").max(),
        )
    )
    return days.drop("day")


def _typing_errors(days: pl.DataFrame) -> pl.Series:
    """Mark the prices that are far from two neighbouring quotes that agree with each other.

    The neighbours are the quotes before and after. At either end of a series, they are the two
    nearest quotes.
    """

    def ratio(back: int) -> pl.Expr:
        is_own = pl.col("series").shift(back) == pl.col("series")
        is_near = pl.col("date").cast(pl.Int32).diff(back).abs() <= NEIGHBOUR_DAYS
        return pl.when(is_own & is_near).then(pl.col("avg") / pl.col("avg").shift(back))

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
