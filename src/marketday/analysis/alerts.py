"""Finds unusual prices, using each method for which a series has enough history."""

from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import anomalies, resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message
from marketday.analysis.omissions import note_changed_sources, note_left_out, note_partial_periods
from marketday.analysis.price_frames import RECENT_DAYS, PriceFrames
from marketday.localized import Localized, name_list
from marketday.read.series import NAME_COLUMNS, SERIES_KEY

METHODS: Final = ("alps", "ifpa", "spike")
_THRESHOLDS = {
    "alps": {"crisis": 2, "alert": 1, "stress": 0.25},
    "ifpa": {"abnormally_high": 1, "moderately_high": 0.5},
}
_MIN_SPIKE_SCORE = 3.5
_MIN_SPIKE_CHANGE = 0.1
"""The minimum change from the previous quote, so a lasting jump is reported only once."""
_RECENT_SPIKE_DAYS = 30
_FIGURES = ("date", "price", "expected", "score")
_COLUMNS = ("method", "level", "series", *_FIGURES)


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
        raise TooLittleHistory(message("none_since", first=first, latest=prices.latest))
    found = _monthly_alerts(prices, series, methods, first)
    if "spike" in methods:
        found["spike"] = _daily_alerts(prices, series)
    if not any(map(len, found.values())):
        needs = (message("needs", method=method, need=_requirement(method)) for method in found)
        raise TooLittleHistory(message("no_alerts", needs=name_list(needs, separator="; ")))
    _note_judged(prices, found, len(series))
    note_left_out(prices, min(series["since"]), typing_errors="spike" not in methods)
    rows = pl.concat(r.with_columns(method=pl.lit(m)).select(_COLUMNS) for m, r in found.items())
    newest = pl.when(pl.col("method") == "spike").then("date")
    listed = (
        _with_sources(prices, rows.filter(pl.col("level").ne("normal") | normal))
        .join(series.select("series", *NAME_COLUMNS), on="series")
        .sort("method", -newest.cast(pl.Int32), -pl.col("score").abs(), *SERIES_KEY, "date")
    )
    jumps = listed.filter(pl.col("level").is_in(["spike", "drop"]), "is_new_source")
    note_changed_sources(prices, jumps.unique("series", maintain_order=True))
    return listed.select("method", "level", "source", *NAME_COLUMNS, *_FIGURES)


def _with_sources(prices: PriceFrames, rows: pl.DataFrame) -> pl.DataFrame:
    """Add the `source` of each alert's day, or of the last day of its month."""
    day, source = pl.col("date"), pl.col("source")
    first = resample.before(min(rows["date"], default=prices.latest), anomalies.SPIKE_DAYS)
    days = prices.days(first).join(rows, on="series", how="semi").sort("date")
    sources = days.select(
        "series", source, day=day, is_new_source=source != source.shift().over("series")
    )
    ends = rows.with_columns(day=pl.when(method="spike").then(day).otherwise(day.dt.month_end()))
    return ends.sort("day").join_asof(sources, on="day", by="series", check_sortedness=False)


def latest_day(prices: PriceFrames, methods: tuple[str, ...]) -> date | None:
    """The latest day on which any series has enough history for one of the methods."""
    ends = []
    months = resample.drop_sparse(prices.means("month"))
    if "alps" in methods:
        ends += anomalies.with_alps_history(months)["last"].to_list()
    if "ifpa" in methods:
        scored = anomalies.ifpa(months, months).select("series", period="date")
        ends += months.join(scored, on=["series", "period"])["last"].to_list()
    if "spike" in methods:
        days = prices.days().filter(~pl.col("typing_error")).sort("series", "date")
        span = pl.col("date").diff(anomalies.SPIKE_MIN_QUOTES).over("series").dt.total_days()
        ends += days.filter(span <= anomalies.SPIKE_DAYS)["date"].top_k(1).to_list()
    return max(ends, default=None)


def _note_judged(prices: PriceFrames, found: dict[str, pl.DataFrame], total: int) -> None:
    judged = pl.concat(rows["series"] for rows in found.values()).n_unique()
    prices.note(message("judged", count=judged, total=total))
    for method, rows in found.items():
        if (count := rows["series"].n_unique()) < total:
            need = _requirement(method)
            prices.note(message("scored", method=method, count=count, total=total, need=need))
    if len(found.get("ifpa", ())):
        prices.note(message("ifpa_is_monthly"))


def _requirement(method: str) -> Localized:
    return message(
        f"{method}_needs",
        coverage=anomalies.ALPS_MIN_COVERAGE,
        years=anomalies.IFPA_YEARS + 1,
        gap=anomalies.IFPA_MAX_GAP,
        quotes=anomalies.SPIKE_MIN_QUOTES,
        days=anomalies.SPIKE_DAYS,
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
    scored = pl.concat(rows.select("series", period="date") for rows in found.values())
    note_partial_periods(prices, "month", scored)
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
