"""Groups daily prices into weeks and months."""

from datetime import date, timedelta
from typing import Final

import polars as pl

EVERY: Final = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
YEAR: Final = {"week": "52w", "month": "1y"}
"""How far back the same period of last year is."""

_MIN_SHARE_OF_DAYS = 1 / 3
"""A period is sparse if it has less than this share of the usual number of days."""


def start_of(day: date, by: str, week_start: int = 0) -> date:
    """The first day of the period that contains `day`. `week_start` is 0 for Monday."""
    if by == "week":
        return before(day, (day.weekday() - week_start) % 7)
    return day.replace(day=1) if by == "month" else day


def period_of(day: pl.Expr, by: str, week_start: int = 0) -> pl.Expr:
    """Like `start_of`, for a column."""
    if by != "week" or not week_start:
        return day.dt.truncate(EVERY[by])
    shift = timedelta(week_start)
    return (day - shift).dt.truncate(EVERY[by]) + shift


def before(day: date, days: int) -> date:
    return date.fromordinal(max(day.toordinal() - days, 1))


def after(period: date, count: int, by: str) -> date:
    if by != "month":
        return period + timedelta(count * (7 if by == "week" else 1))
    years, month = divmod(period.month - 1 + count, 12)
    return date(period.year + years, month + 1, 1)


def end_of(day: date, by: str, week_start: int = 0) -> date:
    """The last day of the period that contains `day`."""
    return after(start_of(day, by, week_start), 1, by) - timedelta(1)


def number(by: str, column: str = "period") -> pl.Expr:
    """Number the periods, so that consecutive periods differ by one."""
    day = pl.col(column)
    if by == "month":
        return day.dt.year() * 12 + day.dt.month() - 1
    return day.cast(pl.Int32) // (7 if by == "week" else 1)


def means(days: pl.DataFrame, by: str, *, week_start: int = 0) -> pl.DataFrame:
    """Each series' mean `price` in each `period`, with its `days` and their `first` and `last`."""
    valid, day = days.lazy().filter(~pl.col("typing_error")), pl.col("date")
    if by == "day":
        return valid.select(
            "series", period=day, price="avg", days=1, first=day, last=day
        ).collect()
    periods = valid.group_by("series", period=period_of(day, by, week_start))
    return periods.agg(
        price=pl.col("avg").mean(), days=pl.len().cast(pl.Int32), first=day.min(), last=day.max()
    ).collect()


def merge_means(parts: pl.DataFrame) -> pl.DataFrame:
    """Combine the means of sources and units that each supply some days of a period."""
    days = pl.col("days").sum()
    periods = parts.with_columns(pl.col("price") * pl.col("days"))
    return periods.group_by("series", "period").agg(
        pl.col("price").sum() / days, days, pl.col("first").min(), pl.col("last").max()
    )


def drop_sparse(periods: pl.DataFrame) -> pl.DataFrame:
    """Drop the periods in which a series has far fewer days than in the periods nearby."""
    return _with_usual_days(periods).filter(~_has_too_few_days(pl.col("usual"))).drop("usual")


def drop_missed(periods: pl.DataFrame) -> pl.DataFrame:
    """Drop the periods that a series missed most of, although it had its `market_days`."""
    is_sparse = _has_too_few_days(pl.col("usual")) & _has_too_few_days(pl.col("market_days"))
    return _with_usual_days(periods).filter(~is_sparse).drop("usual")


def are_comparable(suffix: str) -> pl.Expr:
    """Whether two periods of a series have enough days, each beside the other.

    A period that is short because its market's was is comparable. The result depends on these
    two periods alone, so it is the same for every selection and range.
    """
    days = pl.col("days") / pl.col(f"days{suffix}")
    shares = days / (pl.col("market_days") / pl.col(f"market_days{suffix}"))
    bounds = _MIN_SHARE_OF_DAYS, 1 / _MIN_SHARE_OF_DAYS
    return days.is_between(*bounds) | shares.is_between(*bounds)


def _with_usual_days(periods: pl.DataFrame) -> pl.DataFrame:
    """The usual count is a rolling median, because a monthly series may later become daily."""
    usual = pl.col("days").rolling_median(7, min_samples=1, center=True).over("series")
    return periods.sort("series", "period").with_columns(usual=usual)


def _has_too_few_days(days: pl.Expr) -> pl.Expr:
    return pl.col("days") < days * _MIN_SHARE_OF_DAYS
