"""Which prices are unusual, by each method that their history allows."""

from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import anomalies, resample
from marketday.analysis.daily import KEY
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.price_frames import RECENT_DAYS, Prices

NEEDS: Final = {
    "alps": f"3 years of prices, with {anomalies.ALPS_QUOTED:.0%} of their months",
    "ifpa": f"prices in {anomalies.IFPA_YEARS + 1} years",
    "spike": f"{anomalies.SPIKE_QUOTES} earlier quotes within {anomalies.SPIKE_DAYS} days",
}
_THRESHOLDS = {
    "alps": {"crisis": 2, "alert": 1, "stress": 0.25},
    "ifpa": {"abnormally_high": 1, "moderately_high": 0.5},
}
_SPIKE = 3.5
_STEP = 0.1
"""A price that stays where it jumped to is news on its first day only."""
_SHOWN_DAYS = 30
_FOUND = ("method", "level", "series", "date", "price", "expected", "score")


def alerts(prices: Prices, methods: tuple[str, ...], first: date, normal: bool) -> pl.DataFrame:
    """From `first` on; without it, each series' latest month and its market's last 30 days."""
    if first == date.min:
        since = pl.col("today") - pl.duration(days=_SHOWN_DAYS - 1)
        series = prices.current().with_columns(since=since)
    else:
        series = prices.series(first).filter(pl.col("last") >= first).with_columns(since=first)
    if series.is_empty():
        raise TooLittleHistory(
            f"There is no price from {first} on. The latest is of {prices.latest}."
        )
    found = _of_months(prices, series, methods, first)
    if "spike" in methods:
        found["spike"] = _of_days(prices, series)
    judged = {method: rows["series"].n_unique() for method, rows in found.items()}
    if not any(judged.values()):
        needs = "; ".join(f"{method} needs {NEEDS[method]}" for method in found)
        raise TooLittleHistory(f"No product has enough history for an alert: {needs}.")
    for method, count in judged.items():
        if count < len(series):
            prices.note(
                f"{method} judged {count:,} of {len(series):,} series: it needs {NEEDS[method]}."
            )
    rows = pl.concat(r.with_columns(method=pl.lit(m)).select(_FOUND) for m, r in found.items())
    newest = pl.when(pl.col("method") == "spike").then("date")
    return (
        rows.filter(pl.col("level").ne("normal") | normal)
        .join(series.select("series", "source", *KEY), on="series")
        .sort("method", -newest.cast(pl.Int32), -pl.col("score").abs(), *KEY, "date")
        .select("method", "level", "source", *KEY, "date", "price", "expected", "score")
    )


def _of_months(
    prices: Prices, series: pl.DataFrame, methods: tuple[str, ...], first: date
) -> dict[str, pl.DataFrame]:
    if not _THRESHOLDS.keys() & methods:
        return {}
    months = resample.well_quoted(prices.means("month").join(series, on="series", how="semi"))
    period = pl.col("period")
    if first == date.min:
        first = resample.before(prices.latest, RECENT_DAYS)
        judged = months.filter(period == period.max().over("series"))
    else:
        judged = months
    judged = judged.filter(period >= resample.start_of(first, "month"))
    found = {}
    if "alps" in methods:
        wanted = judged.select("series", date="period")
        found["alps"] = anomalies.alps(months).join(wanted, on=["series", "date"])
    if "ifpa" in methods:
        found["ifpa"] = anomalies.ifpa(months, judged)
    return {method: rows.with_columns(level=level_of(method)) for method, rows in found.items()}


def level_of(method: str) -> pl.Expr:
    reached = (
        pl.when(pl.col("score") >= least).then(pl.lit(name))
        for name, least in _THRESHOLDS[method].items()
    )
    return pl.coalesce(*reached, pl.lit("normal"))


def _of_days(prices: Prices, series: pl.DataFrame) -> pl.DataFrame:
    since = series.select("series", "since")
    days = prices.days(resample.before(min(since["since"]), anomalies.SPIKE_DAYS))
    days = days.join(since, on="series").filter(
        pl.col("date") >= pl.col("since") - pl.duration(days=anomalies.SPIKE_DAYS)
    )
    score, step = pl.col("score"), pl.col("step")
    level = pl.coalesce(
        pl.when("typing_error").then(pl.lit("typing_error")),
        pl.when(score >= _SPIKE, step >= _STEP).then(pl.lit("spike")),
        pl.when(score <= -_SPIKE, step <= -_STEP).then(pl.lit("drop")),
        pl.lit("normal"),
    )
    scored = anomalies.spikes(days).join(since, on="series")
    return scored.filter(pl.col("date") >= pl.col("since")).with_columns(level=level)
