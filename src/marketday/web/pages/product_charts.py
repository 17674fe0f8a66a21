"""The charts on a product's page."""

from collections.abc import Iterator
from datetime import date, timedelta

import polars as pl

from marketday.web import charts
from marketday.web.alert_text import explain
from marketday.web.charts import Chart, Layer, Mark, chart
from marketday.web.i18n import Translator

_HISTORY_DAYS_PER_FORECAST_DAY = 4


def history(days: pl.DataFrame, alerts: pl.DataFrame | None, tr: Translator) -> Chart | None:
    """Likely typing errors are omitted, since one would flatten the rest of the chart."""
    valid = days.filter(~pl.col("typing_error")).to_dict(as_series=False)
    layers = [
        Layer("line", tr("average"), valid["avg"]),
        Layer("band", tr("low_high"), valid["low"], valid["high"]),
    ]
    marks = [] if alerts is None else [*_alert_marks(days, alerts, tr)]
    return chart(valid["date"], layers, tr, marks=marks)


def _alert_marks(days: pl.DataFrame, alerts: pl.DataFrame, tr: Translator) -> Iterator[Mark]:
    """A month's alert is on its highest price. The most severe comes last, to be on top."""
    valid = days.filter(~pl.col("typing_error"))
    prices = dict(valid.select("date", "avg").rows())
    peaks = {day.replace(day=1): day for day in valid.sort("avg", "date")["date"]}
    for alert in alerts.reverse().iter_rows(named=True):
        day = alert["date"] if alert["method"] == "spike" else peaks.get(alert["date"])
        if day and day in prices:
            label = f"{tr.term('level', alert['level'])}: {explain(alert, tr)}"
            yield Mark(day, prices[day], alert["severity"], label)


def seasons(months: pl.DataFrame | None, tr: Translator) -> Chart | None:
    if months is None or months.is_empty():
        return None
    year = pl.DataFrame({"month": range(1, 13)})
    whole = year.join(months, on="month", how="left", maintain_order="left").to_dict(
        as_series=False
    )
    days = [date(2001, month, 1) for month in whole["month"]]
    names = [charts.month(day, tr) for day in days]
    layers = [
        Layer("line", str(months["year"][0]), whole["price"]),
        Layer("usual", tr("normal_year"), whole["normal"]),
        Layer("usual-band", tr("earlier_years"), whole["low"], whole["high"]),
    ]
    return chart(days, layers, tr, names=names, ticks=list(zip(days, names, strict=True)))


def forecast(
    days: pl.DataFrame | None, predicted: pl.DataFrame | None, tr: Translator
) -> Chart | None:
    if days is None or predicted is None or predicted.is_empty():
        return None
    last, ahead = days["date"][-1], predicted["date"][-1] - days["date"][-1]
    since = last - max(ahead, timedelta(days=14)) * _HISTORY_DAYS_PER_FORECAST_DAY
    past = days.filter(pl.col("date") >= since, ~pl.col("typing_error")).select("date", "avg")
    both = past.join(predicted, on="date", how="full", coalesce=True).sort("date")
    columns = both.to_dict(as_series=False)
    layers = [
        Layer("line", tr("average"), columns["avg"]),
        Layer("outlook", tr("forecast"), columns["forecast"]),
        Layer("outlook-band", tr("interval"), columns["low"], columns["high"]),
    ]
    return chart(columns["date"], layers, tr)
