"""Notes that every analysis shares: the quotes that it did not use, and partly covered periods."""

from datetime import date

import polars as pl

from marketday.analysis import resample
from marketday.analysis.notes import message, period_word
from marketday.analysis.price_frames import PriceFrames
from marketday.localized import name_list
from marketday.read.notes import IncompleteNote, day_range, outranked_notes
from marketday.read.series import MARKET

_REASONS = ("provisional", "doubtful", "one_sided", "two_units", "two_categories")
_CLOSED_DAYS = 2
"""A period may begin or end with a weekend, and still be whole."""


def note_left_out(
    prices: PriceFrames, first: date, *, typing_errors: bool = True, used: pl.Expr | None = None
) -> None:
    """Note the quotes from `first` on that are not used, or not joined to their market.

    Call it after reading the prices. `used` is that of `note_real_prices`.
    """
    note_real_prices(prices, first, used)
    _note_missing_regions(prices, first)
    rows = prices.left_out(first)
    for text in outranked_notes(rows.filter(reason="outranked")):
        prices.note(text)
    for reason in (*_REASONS, *["typing_error"] * typing_errors):
        if len(own := rows.filter(reason=reason)):
            days = day_range(own["date"].min(), own["date"].max())
            prices.note(message(reason, count=own["count"].sum(), days=days))


def note_real_prices(prices: PriceFrames, first: date, used: pl.Expr | None = None) -> None:
    """Say whose money real prices are in, and name the months that have no index.

    These are the months from `first` on, and the earlier ones that were read. An analysis that
    uses only some of what it reads gives `used`, a condition on the column `date`.
    """
    if not (deflator := prices.deflator):
        return
    first = min([first, *prices.read_from])
    series = prices.series(first).filter(pl.col("last") >= first)
    ends = series.select("currency", pl.col("first").clip(first), "last").unique().rows()
    for text in deflator.describe({(code, day) for code, *days in ends for day in days}):
        prices.note(text)
    lacking = prices.days_without_index(first)
    if used is not None:  # the newest months always count: the answer would have been about them
        lacking = lacking.filter(used | (pl.col("date") > prices.latest))
    if missing := deflator.left_out(lacking.rows()):
        prices.note(IncompleteNote.of(missing))


def _note_missing_regions(prices: PriceFrames, first: date) -> None:
    markets, has_none = prices.loader.markets, pl.col("region").is_null()
    twins = markets.filter(~has_none, has_none.any().over("market"))
    if twins.is_empty():  # as in most stores, which spares grouping the series
        return
    selected = prices.series(first).filter(has_none, pl.col("last") >= first)
    if len(named := twins.join(selected, on="market", how="semi")):
        prices.note(message("no_region", markets=name_list(sorted(named["market"]))))


def note_changed_sources(prices: PriceFrames, series: pl.DataFrame) -> None:
    """Note the `series` whose change is from one source's price to another's."""
    if len(series):
        prices.note(message("changed_source", series=prices.series_list(series)))


def note_partial_periods(
    prices: PriceFrames, by: str, used: pl.DataFrame, *, open_period: bool = True
) -> None:
    """Note the periods of which a market covers only a part. `used` has a `series` and `period`.

    For a market that never has two days in a period, one day is the whole period.
    """
    if by == "day" or used.is_empty():
        return
    start, first, last = pl.col("period"), pl.col("first"), pl.col("last")
    end = start.dt.offset_by(resample.EVERY[by]).dt.offset_by("-1d")
    most_days = pl.col("days").max().over(MARKET)
    allowed = (((end - start).dt.total_days() + 1) / most_days).ceil() + _CLOSED_DAYS
    series = prices.series(min(used["period"])).select("series", *MARKET)
    shown = used.select("series", "period").join(series, on="series")
    periods = (
        prices.market_periods(by)
        .with_columns(
            starts_late=(first - start).dt.total_days() > allowed,
            ends_early=(end - last).dt.total_days() > allowed,
        )
        .filter(most_days > 1)
        .join(shown, on=[*MARKET, "period"], how="semi", nulls_equal=True)
        .with_columns(is_open=(last == last.max()) & (last >= prices.latest) & (last < end))
    )
    if open_period and len(still_open := periods.filter("is_open")):
        prices.note(message("open_period", period=period_word(by), last=still_open["last"][0]))
    partial = periods.filter(pl.col("starts_late") | (pl.col("ends_early") & ~pl.col("is_open")))
    newest_first = partial.sort(-start.cast(pl.Int32), *MARKET).select(*MARKET, "first", "last")
    parts = [
        message("part", market=prices.market_label(market, region), days=day_range(*days))
        for market, region, *days in newest_first.rows()
    ]
    if parts:
        listed = name_list(parts, 3, separator="; ")
        prices.note(message("partial_periods", period=period_word(by), parts=listed))
