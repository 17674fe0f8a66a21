"""Finds unusual prices, using each method for which a series has enough history."""

from collections.abc import Iterator
from datetime import date
from typing import Final

import polars as pl

from marketday.analysis import anomalies, resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message
from marketday.analysis.omissions import note_changed_sources, note_left_out, note_partial_periods
from marketday.analysis.price_frames import RECENT_DAYS, PriceFrames
from marketday.cpi.deflator import index_name
from marketday.cpi.series import message as cpi_message
from marketday.cpi.series import month_list
from marketday.localized import Localized, name_list, sentences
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
    found, ifpa_notes = _monthly_alerts(prices, series, methods, first)
    if "spike" in methods:
        found["spike"] = _daily_alerts(prices, series)
    if not any(map(len, found.values())):
        needs = (message("needs", method=method, need=_requirement(method)) for method in found)
        problem = message("no_alerts", needs=name_list(needs, separator="; "))
        raise TooLittleHistory(sentences(problem, *ifpa_notes))
    _note_judged(prices, found, len(series))
    for text in ifpa_notes:
        prices.note(text)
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
        real = _real_months(prices, months)
        scored = anomalies.ifpa(real, real).select("series", period="date")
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
) -> tuple[dict[str, pl.DataFrame], list[Localized]]:
    """The scores of each method, and notes on the prices that `ifpa` used."""
    if not _THRESHOLDS.keys() & methods:
        return {}, []
    months = resample.drop_sparse(prices.means("month").join(series, on="series", how="semi"))
    period = pl.col("period")
    since = resample.before(prices.latest, RECENT_DAYS) if first == date.min else first
    is_wanted = period >= resample.start_of(since, "month")
    if first == date.min:
        is_wanted &= period == period.max().over("series")
    found, notes = {}, list[Localized]()
    if "alps" in methods:
        wanted = months.filter(is_wanted).select("series", date="period")
        found["alps"] = anomalies.alps(months).join(wanted, on=["series", "date"])
    if "ifpa" in methods:
        real = _real_months(prices, months)
        shown = months.select("series", "price", date="period")
        scores = anomalies.ifpa(real, real.filter(is_wanted)).drop("price")
        found["ifpa"] = scores.join(shown, on=["series", "date"])
        own = series.join(found["ifpa"], on="series", how="semi")
        notes += [*index_notes(prices, series, since), *_nominal_notes(prices, own)]
    scored = pl.concat(rows.select("series", period="date") for rows in found.values())
    note_partial_periods(prices, "month", scored)
    return {m: rows.with_columns(level=level_of(m)) for m, rows in found.items()}, notes


def _real_months(prices: PriceFrames, months: pl.DataFrame) -> pl.DataFrame:
    """Divide each mean by its index, if its currency has one. Growth needs no base month."""
    if prices.deflator or not prices.indices:
        return months
    levels = pl.DataFrame(
        [
            (currency, month, float(value))
            for currency, (index, *_) in prices.indices.items()
            for month, value in index.values.items()
        ],
        schema={"currency": pl.String(), "period": pl.Date(), "index": pl.Float64()},
        orient="row",
    )
    divisor = pl.when(pl.col("currency").is_in([*prices.indices])).then("index").otherwise(1)
    return (
        months.join(prices.series().select("series", "currency"), on="series")
        .join(levels, on=["currency", "period"], how="left")
        .with_columns(pl.col("price") / divisor)
        .drop_nulls("price")
        .select(months.columns)
    )


def index_notes(prices: PriceFrames, series: pl.DataFrame, since: date) -> Iterator[Localized]:
    """Say which price index `ifpa` uses for the scores from `since` on, and what it lacks."""
    if not prices.indices:
        return
    months = prices.means("month", resample.before(since, 366 * (anomalies.IFPA_YEARS + 1)))
    currencies = series.select("series", "currency")
    periods = months.join(currencies, on="series").group_by("currency").agg("period")
    for currency, own in periods.sort("currency").rows():
        if ranked := prices.indices.get(currency):
            gaps = set(own) - ranked[0].values.keys()
            key = "ifpa_gaps" if gaps else "ifpa_real"
            yield cpi_message(key, index=index_name(ranked), months=month_list(gaps))
            if not prices.deflator:  # which has its own warnings
                yield from ranked[0].breaks_within(min(own), max(own))


def _nominal_notes(prices: PriceFrames, scored: pl.DataFrame) -> Iterator[Localized]:
    if nominal := sorted(set(scored["currency"].fill_null("")) - prices.indices.keys()):
        names = name_list(currency or message("no_currency") for currency in nominal)
        yield cpi_message("ifpa_nominal", currencies=names)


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
