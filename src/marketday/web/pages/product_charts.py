"""A product's charts."""

from datetime import date, timedelta

import polars as pl

from marketday.web import charts
from marketday.web.charts import Chart, Layer, chart
from marketday.web.i18n import Words

_PAST_FOR_EACH_DAY_AHEAD = 4


def history(days: pl.DataFrame, say: Words) -> Chart | None:
    """Without likely typing errors, one of which would flatten all the rest."""
    sound = days.filter(~pl.col("typing_error")).to_dict(as_series=False)
    layers = [
        Layer("line", say("average"), sound["avg"]),
        Layer("band", say("low_high"), sound["low"], sound["high"]),
    ]
    return chart(sound["date"], layers, say)


def seasons(months: pl.DataFrame | None, say: Words) -> Chart | None:
    if months is None:
        return None
    year = pl.DataFrame({"month": range(1, 13)})
    whole = year.join(months, on="month", how="left", maintain_order="left").to_dict(
        as_series=False
    )
    days = [date(2001, month, 1) for month in whole["month"]]
    names = [charts.month(day, say) for day in days]
    layers = [
        Layer("line", str(months["year"][0]), whole["price"]),
        Layer("usual", say("normal_year"), whole["normal"]),
        Layer("usual-band", say("earlier_years"), whole["low"], whole["high"]),
    ]
    return chart(days, layers, say, names=names, ticks=list(zip(days, names, strict=True)))


def forecast(days: pl.DataFrame | None, outlook: pl.DataFrame | None, say: Words) -> Chart | None:
    if days is None or outlook is None:
        return None
    last, ahead = days["date"][-1], outlook["date"][-1] - days["date"][-1]
    since = last - max(ahead, timedelta(days=14)) * _PAST_FOR_EACH_DAY_AHEAD
    past = days.filter(pl.col("date") >= since, ~pl.col("typing_error")).select("date", "avg")
    both = past.join(outlook, on="date", how="full", coalesce=True).sort("date")
    columns = both.to_dict(as_series=False)
    layers = [
        Layer("line", say("average"), columns["avg"]),
        Layer("outlook", say("forecast"), columns["forecast"]),
        Layer("outlook-band", say("interval"), columns["low"], columns["high"]),
    ]
    return chart(columns["date"], layers, say)
