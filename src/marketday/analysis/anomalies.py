"""Three measures of how unusual a price is. Each gives an `expected` price and a `score`."""

from typing import Final

import polars as pl

from marketday.analysis import resample

ALPS_MIN_MONTHS: Final = 36
ALPS_MIN_COVERAGE: Final = 0.7

IFPA_YEARS: Final = 4
IFPA_MAX_GAP: Final = 3
"""FAO leaves out a series that lacks more months than this in a row."""
_IFPA_MIN_YEARS = 3
"""Five years of prices contain only three earlier yearly growth rates."""
_IFPA_WEIGHTS = {3: 0.4, 12: 0.6}
_IFPA_MIN_SPREAD = 1e-4
"""A floor for the deviation of monthly growth. Without it, a constant price divides by zero."""

SPIKE_DAYS: Final = 30
SPIKE_MIN_QUOTES: Final = 7
_MAD_TO_DEVIATION = 1.4826
_SPIKE_MIN_SPREAD = 0.05
"""Many prices are constant for weeks. Their MAD is zero, so any change would be a spike."""


def alps(months: pl.DataFrame) -> pl.DataFrame:
    """WFP's Alert for Price Spikes: the residual from trend and month, in standard deviations."""
    time, price, residual = pl.col("time"), pl.col("price"), pl.col("residual")
    span = time.max() - time.min() + 1
    is_long = (span >= ALPS_MIN_MONTHS) & (pl.len() >= span * ALPS_MIN_COVERAGE)
    season = ("series", "month")
    # With one dummy variable for each month, least squares reduces to a simple slope of price on
    # time, after each month's mean is subtracted from both.
    x, y = pl.col("x"), pl.col("y")
    slope = ((x * y).sum() / (x * x).sum()).over("series")
    spread = residual.std().over("series")
    return (
        months.lazy()
        .with_columns(time=resample.number("month"), month=pl.col("period").dt.month())
        .filter(is_long.over("series"))
        .with_columns(x=time - time.mean().over(season), y=price - price.mean().over(season))
        .with_columns(residual=y - slope * x)
        .with_columns(
            expected=price - residual,
            score=pl.when(spread > price * 1e-9).then(residual / spread).otherwise(0),
        )
        .filter(pl.len().over(season) > 1)  # a single price would just predict itself
        .select("series", "price", "expected", "score", date="period")
        .collect()
    )


def with_alps_history(months: pl.DataFrame) -> pl.DataFrame:
    """The months that `alps` would score if they were the last of their series."""
    time, count = resample.number("month"), pl.col("period").cum_count()
    span = time - time.first() + 1
    is_long = (span >= ALPS_MIN_MONTHS) & (count >= span * ALPS_MIN_COVERAGE)
    is_repeated = count.over("series", pl.col("period").dt.month()) > 1
    return months.sort("series", "period").filter(is_long.over("series"), is_repeated)


def ifpa(months: pl.DataFrame, to_score: pl.DataFrame) -> pl.DataFrame:
    """FAO's indicator of food price anomalies, for the months in `to_score`.

    It compares quarterly and yearly growth with the growth in the same month of earlier years.
    This is the monthly score. FAO's published figure is the mean of a year's monthly scores.
    """
    to_score = _without_long_gaps(months, to_score)
    known = months.lazy().select("series", "price", time=resample.number("month"))
    years = pl.LazyFrame({"back": range(IFPA_YEARS + 1)}, schema={"back": pl.Int32()})
    ends = (
        to_score.lazy()
        .select("series", "period")
        .join(years, how="cross")
        .with_columns(time=resample.number("month") - 12 * pl.col("back"))
        .join(known, on=["series", "time"])
    )
    scored = to_score.lazy().with_columns(score=0.0)
    for length, share in _IFPA_WEIGHTS.items():
        starts = known.select("series", pl.col("time") + length, start="price")
        growth = (pl.col("price") / pl.col("start")) ** (1 / length) - 1
        rates = ends.join(starts, on=["series", "time"]).with_columns(growth=growth)
        scored = scored.join(_growth_scores(rates), on=["series", "period"])
        scored = scored.with_columns(pl.col("score") + share * pl.col("part")).drop("part")
    expected = pl.lit(None, pl.Float64).alias("expected")
    return scored.select("series", "price", expected, "score", date="period").collect()


def _without_long_gaps(months: pl.DataFrame, to_score: pl.DataFrame) -> pl.DataFrame:
    """The months to score that have no long gap in the years that their score is made from."""
    time = resample.number("month")
    ends_gap = time.diff() > IFPA_MAX_GAP + 1
    since_gap = (time - pl.when(ends_gap).then(time).forward_fill()).over("series")
    whole = months.sort("series", "period").filter(
        since_gap.is_null() | (since_gap >= 12 * (IFPA_YEARS + 1) - IFPA_MAX_GAP)
    )
    return to_score.join(whole, on=["series", "period"], how="semi")


def _growth_scores(rates: pl.LazyFrame) -> pl.LazyFrame:
    month, growth, weight = ("series", "period"), pl.col("growth"), pl.col("weight")
    mean = (growth * weight).sum().over(month) / weight.sum().over(month)
    squares = (weight * (growth - pl.col("mean")) ** 2).sum()
    earlier = (
        rates.filter(pl.col("back") > 0)
        .with_columns(weight=IFPA_YEARS + 1 - pl.col("back"))
        .with_columns(mean=mean)
        .group_by(month)
        .agg(pl.col("mean").first(), pl.len(), variance=squares / weight.sum())
        .filter(pl.col("len") >= _IFPA_MIN_YEARS)
    )
    spread = (pl.col("variance") * pl.col("len") / (pl.col("len") - 1)).sqrt()
    part = (growth - pl.col("mean")) / spread.clip(_IFPA_MIN_SPREAD)
    return rates.filter(back=0).join(earlier, on=month).select(*month, part=part)


def spikes(days: pl.DataFrame) -> pl.DataFrame:
    """Score each day's price against the median of the preceding days.

    The score is in standard deviations, estimated from the median absolute deviation (MAD). `step`
    is the change from the previous quote. A typing error gets a score, but is not used as history
    for later days.
    """
    log, past = pl.col("log"), pl.col("past")
    ordered = (
        days.sort("series", "date")
        .with_columns(log=pl.col("avg").log())
        .with_columns(past=pl.when(~pl.col("typing_error")).then(log))
    )
    windows = ordered.rolling("date", period=f"{SPIKE_DAYS}d", closed="left", group_by="series")
    usual = windows.agg(
        median=past.median(), mad=(past - past.median()).abs().median(), quotes=past.count()
    )
    spread = (pl.col("mad") * _MAD_TO_DEVIATION).clip(_SPIKE_MIN_SPREAD)
    return (
        ordered.with_columns(step=(log - past.shift().forward_fill().over("series")).exp() - 1)
        .join(usual, on=["series", "date"])
        .filter((pl.col("quotes") >= SPIKE_MIN_QUOTES) | pl.col("typing_error"))
        .select(
            *("series", "date", "step", "typing_error"),
            price="avg",
            expected=pl.col("median").exp(),
            score=(log - pl.col("median")) / spread,
        )
    )
