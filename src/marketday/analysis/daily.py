"""From quotes to one price for each series and day."""

from dataclasses import dataclass
from datetime import date
from typing import Final, Self

import polars as pl

from marketday.analysis import resample
from marketday.bulletins.figures import DOUBTFUL

KEY: Final = ("market", "product", "spec", "unit", "currency")
"""Quotes that agree in these are like with like: one series."""
NAMES: Final = ("source", *KEY, "commodity", "category")
_PRICES = ("low", "avg", "high", "per_kg")

RETAIL: Final = r"(?i:retail|零售|menudeo|minorista|varejo|détail|perakende)"

WITNESS_DAYS: Final = 35
"""How far off a quote may lie and still speak against another. A monthly source is just within."""
_SLIP = 5
"""A slipped decimal point makes ten times the price, or 5.5 if one of a day's two rows has it."""
_SLIP_AT_AN_END = 8
"""The latest price may be the first of a new level, so it must be nearer to ten times."""
_AGREEMENT = 2


@dataclass(frozen=True, slots=True, eq=False)
class PriceChunk:
    """One source's prices over a range of days."""

    series: pl.DataFrame
    """`series`, a number that is the same in every stretch; NAMES; first, last, days, price."""
    days: pl.DataFrame
    """series, date, low, avg, high, per_kg, typing_error; in the order of series and date."""
    months: pl.DataFrame

    @classmethod
    def of(cls, quotes: pl.LazyFrame, first: date, last: date) -> Self:
        """`quotes` reach WITNESS_DAYS beyond both ends."""
        rows = _usable(quotes)
        names = rows.filter(pl.col("series").is_last_distinct()).select("series", *NAMES)
        days = _one_a_day(rows)
        days = days.with_columns(typing_error=_typing_errors(days))
        return cls._summed_up(names, days.filter(pl.col("date").is_between(first, last)))

    def until(self, last: date) -> Self:
        if not (self.series["last"] > last).any():
            return self
        names = self.series.select("series", *NAMES)
        return self._summed_up(names, self.days.filter(pl.col("date") <= last))

    def size(self) -> int:
        return int(sum(frame.estimated_size() for frame in (self.series, self.days, self.months)))

    @classmethod
    def _summed_up(cls, names: pl.DataFrame, days: pl.DataFrame) -> Self:
        spans = days.group_by("series").agg(
            first=pl.col("date").min(),
            last=pl.col("date").max(),
            days=pl.len().cast(pl.Int64),
            price=pl.col("avg").filter(~pl.col("typing_error")).last(),
        )
        return cls(names.join(spans, on="series"), days, resample.means(days, "month"))


def in_words(series: pl.DataFrame) -> list[str]:
    """Each row's series, as a message or a chart names it."""
    return [
        f"{product}{f' ({spec})' if spec else ''}, {market}"
        for product, spec, market in series.select("product", "spec", "market").rows()
    ]


def _usable(quotes: pl.LazyFrame) -> pl.DataFrame:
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
        .select(*NAMES, "date", *_PRICES, is_usable=is_usable, series=pl.struct(KEY).hash())
        .collect()  # or the flags would be read for every row, before a product is picked out
        .filter("is_usable")
    )


def _spec_with_retail() -> pl.Expr:
    """Retail is kept apart wherever a source says it. Wholesale goes without saying."""
    said = rf"{RETAIL}(?i: prices?|价格?)?"
    elsewhere = pl.col("category").str.contains(f"^{said}$") | pl.col("extra").str.contains(
        f'": ?"{said}"'
    )
    in_spec = pl.col("spec").str.contains(RETAIL).fill_null(False)
    marked = pl.concat_str("spec", pl.lit("retail"), separator=", ", ignore_nulls=True)
    return pl.when(elsewhere & ~in_spec).then(marked).otherwise("spec")


def _one_a_day(rows: pl.DataFrame) -> pl.DataFrame:
    """A product that is listed several times, as for several origins, counts once."""
    rows = rows.select("series", "date", *_PRICES).sort("series", "date")
    is_new = (pl.col("series") != pl.col("series").shift()) | (
        pl.col("date") != pl.col("date").shift()
    )
    day = is_new.fill_null(True).cum_sum().set_sorted()  # far quicker to group by than the two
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
    """Far from two quotes that agree: those on either side, or at an end the two nearest."""

    def ratio(back: int) -> pl.Expr:
        is_own = pl.col("series").shift(back) == pl.col("series")
        is_near = pl.col("date").cast(pl.Int32).diff(back).abs() <= WITNESS_DAYS
        return pl.when(is_own & is_near).then(pl.col("avg") / pl.col("avg").shift(back))

    def is_off(witnesses: tuple[str, str], times: float) -> pl.Expr:
        """Null where a witness is lacking."""
        one, other = map(pl.col, witnesses)
        agree = (one / other).is_between(1 / _AGREEMENT, _AGREEMENT)
        above, below = (one >= times) & (other >= times), (one <= 1 / times) & (other <= 1 / times)
        return pl.when(agree.is_not_null()).then(agree & (above | below))

    ratios = days.select(earlier=ratio(2), previous=ratio(1), next=ratio(-1), later=ratio(-2))
    verdict = pl.coalesce(
        is_off(("previous", "next"), _SLIP),
        is_off(("earlier", "previous"), _SLIP_AT_AN_END),
        is_off(("next", "later"), _SLIP_AT_AN_END),
        False,
    )
    return ratios.select(verdict).to_series()
