"""Reduces quotes to one price for each series and day, and marks likely typing errors."""

from dataclasses import dataclass
from datetime import date
from typing import Final, Self

import polars as pl

from marketday.analysis import resample
from marketday.cpi.deflator import MONTH
from marketday.read.products import commodity_of
from marketday.read.series import (
    EXTRA_IS_RETAIL,
    IS_DOUBTFUL,
    IS_ONE_SIDED,
    NAME_COLUMNS,
    QUOTE_PRICE,
    SERIES_KEY,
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
_NO_JUMP = 1 / (_TYPO_RATIO - 1), _TYPO_RATIO - 1
"""A series whose every step is in this range has no typing error."""

_SPELLING = (*SERIES_KEY, "commodity", "category")
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15
_IS_OUTRANKED = pl.col("outranked_by").is_not_null()
_IS_USED = ~_IS_OUTRANKED & pl.col("final") & ~IS_DOUBTFUL.fill_null(False) & (QUOTE_PRICE > 0)
_REASON = pl.coalesce(
    pl.when("is_used").then(pl.lit("one_sided")),
    pl.when(_IS_OUTRANKED).then(pl.lit("outranked")),
    pl.when(~pl.col("final")).then(pl.lit("provisional")),
    pl.lit("doubtful"),
)
"""Of a quote that is not used, or is one-sided."""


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
        """`quotes` are of one source, and extend MARGIN_DAYS before `first` and after `last`."""
        rows, spellings = _numbered(quotes, rules)
        is_within = pl.col("date").is_between(first, last)
        days = _days(rows.filter("is_used"), spellings)
        days = days.with_columns(typing_error=typing_errors(days)).drop("scale").filter(is_within)
        days = days.with_columns(spellings.select("series", "variant")[days["variant"]])
        noted = rows.filter(~pl.col("is_used") | IS_ONE_SIDED).with_columns(reason=_REASON)
        noted = pl.concat([noted, *_mixed_days(rows, spellings)]).filter(is_within)
        variant = spellings["variant"].gather(noted["spelling"])
        left_out = noted.with_columns(variant).group_by("variant", "date", "reason", "outranked_by")
        names = _latest_names(rows.select("spelling", "date").filter(is_within), spellings, rules)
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
        months = _months(days)
        return cls(names.join(spans, on="variant", how="left"), days, months, left_out)


def _numbered(quotes: pl.LazyFrame, rules: SeriesRules) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The quotes' figures, and each distinct way in which they are named.

    A quote's `spelling` is a row number of the second frame. Work on text is done there, once.
    """
    prices = pl.col("low", "avg", "high", "price_per_kg").cast(pl.Float64)
    texts, figures = ("source", *_SPELLING, "extra"), ("date", "final", "outranked_by")
    rows = (
        quotes.select(*texts, *figures, "flags", prices)
        .with_columns(is_used=_IS_USED.fill_null(False), is_retail=EXTRA_IS_RETAIL)
        .drop("flags")
        .collect()
    )
    key, multiplier = pl.col("is_retail").hash(), pl.lit(_HASH_MULTIPLIER, pl.UInt64)
    for name in _SPELLING:  # much faster than the hash of a struct
        if rows[name].null_count() < len(rows):
            key = key * multiplier + pl.col(name).hash()
    keys = rows.select(key).to_series()
    firsts = keys.arg_unique()
    spellings = rules.identify(rows.select(texts)[firsts].with_columns(trade=TRADE))
    numbers = pl.int_range(len(firsts), dtype=pl.UInt32, eager=True)
    spelling = keys.replace_strict(keys.gather(firsts), numbers, return_dtype=pl.UInt32)
    return rows.drop(*texts, "is_retail").with_columns(spelling=spelling), spellings


def _days(used: pl.DataFrame, spellings: pl.DataFrame) -> pl.DataFrame:
    """`daily_prices`, with a rank as the `series` and a spelling as the `variant`.

    Most days have one quote, and need no merging.
    """
    names = spellings.select(pl.col("series").rank("dense"), "scale")
    rows = used.select("date", "low", "high", "price_per_kg", avg=QUOTE_PRICE, variant="spelling")
    if not rows["date"].is_sorted():
        rows = rows.sort("date", maintain_order=True)
    ranks = names.select("series")[rows["variant"]].with_row_index()
    groups = ranks.group_by("series").agg("index").sort("series")  # much faster than a sort
    rows = rows.rechunk()[groups["index"].explode(empty_as_null=False)]
    rows = rows.with_columns(names[rows["variant"]]).with_columns(
        place=pl.col("series").cast(pl.Int64) * 2**32 + pl.col("date").cast(pl.Int64)
    )
    is_repeat = rows["place"].eq_missing(rows["place"].shift())
    columns = ("series", "date", "scale", "variant", "place", "low", "avg", "per_kg", "high")
    days = rows.rename({"price_per_kg": "per_kg"}).select(columns)
    if is_repeat.any():
        is_shared = is_repeat | is_repeat.shift(-1, fill_value=False)
        merged = daily_prices(rows.filter(is_shared), "variant", "place")
        days = days.filter(~is_shared).merge_sorted(merged.select(columns), "place")
    return days.drop("place")


def _months(days: pl.DataFrame) -> pl.DataFrame:
    """The mean of each run of days with one variant and month. `merge_means` joins the runs."""
    day, keys = pl.col("date"), pl.col("variant", "period")
    valid = days.select("series", "variant", "date", "avg").filter(~days["typing_error"])
    run = pl.any_horizontal(keys.ne_missing(keys.shift())).cum_sum().set_sorted()
    runs = valid.with_columns(period=resample.period_of(day, "month")).group_by(run=run)
    return runs.agg(
        pl.col("series", "variant", "period").first(),
        price=pl.col("avg").mean(),
        days=pl.len().cast(pl.Int32),
        first=day.min(),
        last=day.max(),
    ).drop("run")


def _mixed_days(rows: pl.DataFrame, spellings: pl.DataFrame) -> list[pl.DataFrame]:
    """The used quotes of the days on which a series has two weights or two categories."""
    if spellings["series"].is_unique().all():
        return []
    kinds = {"two_units": pl.col("scale"), "two_categories": pl.col("category").str.to_lowercase()}
    names = spellings.select("series", **kinds).with_row_index("spelling")
    found = []
    for reason in kinds:
        differs = pl.col(reason).min() != pl.col(reason).max()
        if len(several := names.filter(differs.over("series"))):
            used = rows.filter("is_used").join(several, on="spelling")
            mixed = used.filter(differs.over("series", "date")).select(rows.columns)
            found.append(mixed.with_columns(reason=pl.lit(reason)))
    return found


def _latest_names(days: pl.DataFrame, spellings: pl.DataFrame, rules: SeriesRules) -> pl.DataFrame:
    """Each variant's spelling in the first quote of its last day."""
    order = pl.col("date").cast(pl.Int64) * 2**32 - pl.int_range(pl.len())
    latest = days.select("spelling", order=order).group_by("spelling").max().sort("order")
    names = spellings.select(_VARIANT)[latest["spelling"]].unique("variant", keep="last")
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

    step = price / price.shift()
    is_jump = (pl.col("series") == pl.col("series").shift()) & ~step.is_between(*_NO_JUMP)
    jumping = days.select(pl.col("series").filter(is_jump).unique())["series"]
    marks = pl.repeat(False, len(days), eager=True)
    if jumping.is_empty():
        return marks
    suspects = days["series"].is_in(jumping.implode()).arg_true()
    ratios = days[suspects].select(
        earlier=ratio(2), previous=ratio(1), next=ratio(-1), later=ratio(-2)
    )
    verdict = pl.coalesce(
        is_outlier(("previous", "next"), _TYPO_RATIO),
        is_outlier(("earlier", "previous"), _TYPO_RATIO_AT_END),
        is_outlier(("next", "later"), _TYPO_RATIO_AT_END),
        False,
    )
    return marks.scatter(suspects.filter(ratios.select(verdict).to_series()), True)
