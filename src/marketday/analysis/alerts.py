"""Finds unusual prices, using each method for which a series has enough history."""

from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import anomalies, resample
from marketday.analysis.daily import SERIES_KEY
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.price_frames import RECENT_DAYS, PriceFrames

REQUIREMENTS: Final = {
    "alps": f"3 years of history, with prices in {anomalies.ALPS_MIN_COVERAGE:.0%} of the months",
    "ifpa": f"prices in {anomalies.IFPA_YEARS + 1} years",
    "spike": f"{anomalies.SPIKE_MIN_QUOTES} earlier quotes within {anomalies.SPIKE_DAYS} days",
}
_THRESHOLDS = {
    "alps": {"crisis": 2, "alert": 1, "stress": 0.25},
    "ifpa": {"abnormally_high": 1, "moderately_high": 0.5},
}
_MIN_SPIKE_SCORE = 3.5
_MIN_SPIKE_CHANGE = 0.1
"""The minimum change from the previous quote, so a lasting jump is reported only once."""
_RECENT_SPIKE_DAYS = 30
_COLUMNS = ("method", "level", "series", "date", "price", "expected", "score")


def alerts(
    prices: PriceFrames, methods: tuple[str, ...], first: date, normal: bool
) -> pl.DataFrame:
    """List the alerts from `first` on.

    If `first` is `date.min`, check each series' latest month and its market's last 30 days.
    """
    if first == date.min:
        since = pl.col("today") - pl.duration(days=_RECENT_SPIKE_DAYS - 1)
        series = prices.current().with_columns(since=since)
    else:
        series = prices.series(first).filter(pl.col("last") >= first).with_columns(since=first)
    if series.is_empty():
        raise TooLittleHistory(
            f"There are no prices on or after {first}. The latest price is from {prices.latest}."
        )
    found = _monthly_alerts(prices, series, methods, first)
    if "spike" in methods:
        found["spike"] = _daily_alerts(prices, series)
    counts = {method: rows["series"].n_unique() for method, rows in found.items()}
    if not any(counts.values()):
        needs = "; ".join(f"{method} needs {REQUIREMENTS[method]}" for method in found)
        raise TooLittleHistory(f"No product has enough history for an alert: {needs}.")
    for method, count in counts.items():
        if count < len(series):
            prices.note(
                f"{method} scored {count:,} of {len(series):,} series: "
                f"it needs {REQUIREMENTS[method]}."
            )
    rows = pl.concat(r.with_columns(method=pl.lit(m)).select(_COLUMNS) for m, r in found.items())
    newest = pl.when(pl.col("method") == "spike").then("date")
    return (
        rows.filter(pl.col("level").ne("normal") | normal)
        .join(series.select("series", "source", *SERIES_KEY), on="series")
        .sort("method", -newest.cast(pl.Int32), -pl.col("score").abs(), *SERIES_KEY, "date")
        .select("method", "level", "source", *SERIES_KEY, "date", "price", "expected", "score")
    )


def _monthly_alerts(
    prices: PriceFrames, series: pl.DataFrame, methods: tuple[str, ...], first: date
) -> dict[str, pl.DataFrame]:
    if not _THRESHOLDS.keys() & methods:
        return {}
    months = resample.drop_sparse(prices.means("month").join(series, on="series", how="semi"))
    period = pl.col("period")
    if first == date.min:
        first = resample.before(prices.latest, RECENT_DAYS)
        to_score = months.filter(period == period.max().over("series"))
    else:
        to_score = months
    to_score = to_score.filter(period >= resample.start_of(first, "month"))
    found = {}
    if "alps" in methods:
        wanted = to_score.select("series", date="period")
        found["alps"] = anomalies.alps(months).join(wanted, on=["series", "date"])
    if "ifpa" in methods:
        found["ifpa"] = anomalies.ifpa(months, to_score)
    return {method: rows.with_columns(level=level_of(method)) for method, rows in found.items()}


def level_of(method: str) -> pl.Expr:
    reached = (
        pl.when(pl.col("score") >= threshold).then(pl.lit(name))
        for name, threshold in _THRESHOLDS[method].items()
    )
    return pl.coalesce(*reached, pl.lit("normal"))


def _daily_alerts(prices: PriceFrames, series: pl.DataFrame) -> pl.DataFrame:
    since = series.select("series", "since")
    days = prices.days(resample.before(min(since["since"]), anomalies.SPIKE_DAYS))
    days = days.join(since, on="series").filter(
        pl.col("date") >= pl.col("since") - pl.duration(days=anomalies.SPIKE_DAYS)
    )
    score, step = pl.col("score"), pl.col("step")
    level = pl.coalesce(
        pl.when("typing_error").then(pl.lit("typing_error")),
        pl.when(score >= _MIN_SPIKE_SCORE, step >= _MIN_SPIKE_CHANGE).then(pl.lit("spike")),
        pl.when(score <= -_MIN_SPIKE_SCORE, step <= -_MIN_SPIKE_CHANGE).then(pl.lit("drop")),
        pl.lit("normal"),
    )
    scored = anomalies.spikes(days).join(since, on="series")
    return scored.filter(pl.col("date") >= pl.col("since")).with_columns(level=level)
