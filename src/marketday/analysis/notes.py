"""The messages of the analyses: what they left out, and why they have no result."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path

import polars as pl

from marketday.localized import Localized, MessageTable, localized, name_list
from marketday.read.series import MARKET, MarketLabels, market_labels
from marketday.read.specs import translate_spec

message = MessageTable(Path(__file__).with_suffix(".toml"))
_MAX_PERIODS = 5


def series_labels(series: pl.DataFrame, markets: MarketLabels | None = None) -> list[Localized]:
    """A label for each row's series, for use in messages and charts."""
    markets = markets or market_labels(series.select(MARKET).rows())
    is_unique = pl.struct("unit", "currency").n_unique().over(*MARKET, "product", "spec") == 1
    unit = pl.when(~is_unique).then(
        pl.concat_str("currency", "unit", separator="/", ignore_nulls=True)
    )
    detail = pl.concat_str("spec", unit, separator=", ", ignore_nulls=True)
    return [
        message(
            "spec_series" if spec else "series",
            product=name,
            spec=_spec_label(spec),
            market=markets[m, r],
        )
        for spec, name, m, r in series.select(detail, "product", *MARKET).rows()
    ]


def _spec_label(spec: str | None) -> Localized:
    return localized({"en": spec or "", "zh": translate_spec(spec, "zh")})


def period_list(periods: Iterable[date], by: str) -> Localized:
    """Each of a few periods, or else their number and range."""
    names = [f"{start:%Y-%m}" if by == "month" else str(start) for start in sorted(periods)]
    if len(names) <= _MAX_PERIODS:
        return name_list(names, _MAX_PERIODS)
    ends = {"first": names[0], "last": names[-1]}
    return message("periods", count=len(names), period=period_word(by), **ends)


def period_word(by: str) -> Localized:
    return message(f"word_{by}")
