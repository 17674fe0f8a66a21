"""Changes over a day, a week, a month or a year, and the largest of them."""

from datetime import date, timedelta
from typing import Final

import polars as pl

from marketday.analysis import resample
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.notes import message, period_word
from marketday.analysis.omissions import note_changed_sources, note_left_out
from marketday.analysis.price_frames import PriceFrames
from marketday.option_names import option
from marketday.read.series import MARKET, NAME_COLUMNS, SERIES_KEY, change

TOLERANCE_DAYS: Final = {"day": 13, "week": 3, "month": 10, "year": 20}
"""How many days the earlier quote may be from its target date. "day" allows for holidays."""
_MAX_SOURCE_LAG = 7
"""How many days one of a market's sources may be behind the others, and still be current."""
_MARKET_AND_SOURCE = (*MARKET, "source")


def movers(prices: PriceFrames, over: str, limit: int) -> pl.DataFrame:
    current = prices.current().drop("price")
    last, lag = pl.col("last"), (pl.col("today") - pl.col("last")).dt.total_days()
    series = current.filter(last == last.max().over(_MARKET_AND_SOURCE), lag <= _MAX_SOURCE_LAG)
    targets = series["last"].dt.offset_by(f"-{resample.EVERY[over]}")
    first = resample.before(min(targets), TOLERANCE_DAYS[over])
    quoted = prices.days(first)
    days = quoted.drop("source").join(current.select("series", *_MARKET_AND_SOURCE), on="series")
    now = days.join(series.select("series", date="last"), on=["series", "date"], how="semi")
    pairs = changes(now, days, over)
    if over == "day":  # an older quote than the market's previous day is a longer change
        pairs = pairs.filter(pl.col("since") == pl.col("since").max().over(_MARKET_AND_SOURCE))
    if pairs.is_empty():
        values = {"period": period_word(over), "over": option("over"), "latest": prices.latest}
        raise TooLittleHistory(message("no_movers", **values))
    skipped = current.join(pairs, on="series", how="anti").sort(-last.cast(pl.Int32), *SERIES_KEY)
    if len(skipped):
        values = {"period": period_word(over), "series": prices.series_list(skipped)}
        prices.note(message("not_compared", count=len(skipped), total=len(current), **values))
    day, tolerance = pl.col("date"), timedelta(TOLERANCE_DAYS[over])
    is_used = (day <= max(targets) + tolerance) | (day >= min(series["last"]))
    note_left_out(prices, min(pairs["since"]), used=is_used)
    figures, moved = ("since", "before", "date", "price", "change"), pl.col("change")
    moves = (
        series.join(pairs.select("series", *figures), on="series")
        .join(quoted.select("series", since="date", since_source="source"), on=["series", "since"])
        .select("source", *NAME_COLUMNS, *figures, "since_source")
        .sort(-moved, *SERIES_KEY)
    )
    shown = pl.concat([moves.filter(moved > 0).head(limit), moves.filter(moved < 0).tail(limit)])
    note_changed_sources(prices, shown.filter(pl.col("source") != pl.col("since_source")))
    return shown


def latest_day(prices: PriceFrames, over: str) -> date | None:
    """The latest day on which any series has a change."""
    days = prices.days()
    return max(changes(days, days, over)["date"], default=None)


def changes(now: pl.DataFrame, days: pl.DataFrame, over: str | int) -> pl.DataFrame:
    """Compare each row of `now` with its series' price in `days` one calendar period earlier.

    Both have the columns series, date, avg and typing_error. The quote nearest to the earlier
    date is used, or the older of two. The result adds `since`, `before`, `price` and `change`.
    `over` may also be a number of days.
    """
    if isinstance(over, int):
        length, tolerance = f"{over}d", min(over // 2, TOLERANCE_DAYS["month"])
    else:
        length, tolerance = resample.EVERY[over], TOLERANCE_DAYS[over]
    is_valid, day, target = ~pl.col("typing_error"), pl.col("date"), pl.col("target")
    earlier = days.filter(is_valid).select("series", since="date", before="avg").sort("since")
    rows = now.filter(is_valid).with_columns(target=day.dt.offset_by(f"-{length}"))
    nearest = pl.concat(
        rows.sort("target").join_asof(
            earlier,
            left_on="target",
            right_on="since",
            by="series",
            strategy=side,
            tolerance=f"{tolerance}d",
            check_sortedness=False,
        )
        for side in ("backward", "forward")
    )
    return (
        nearest.filter(pl.col("since") < day)
        .sort((pl.col("since") - target).abs(), "since")
        .unique(["series", "date"], keep="first")
        .with_columns(price="avg", change=change(pl.col("avg"), pl.col("before")))
    )
