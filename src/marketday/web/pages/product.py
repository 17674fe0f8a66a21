"""The page of one series: its price history, seasons, forecast and prices in other markets."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, Query, Response

from marketday.errors import UsageError
from marketday.read.series import MARKET, SERIES_KEY, change
from marketday.web import queries
from marketday.web.cache import VersionCache
from marketday.web.downloads import Download
from marketday.web.pages import market_summary, product_charts
from marketday.web.pages.today import StartParam, no_prices
from marketday.web.queries import WHOLE_STORE, Answer, RowDict, View
from marketday.web.request_context import (
    DateParam,
    NotFound,
    PageContext,
    PageView,
    Pagination,
    RequestContext,
    TextParam,
)

router = APIRouter()

_RANGES = {"3m": 92, "1y": 365, "5y": 1826, "all": None}
_DAYS_PER_PAGE = 10
_MAX_OTHER_MARKETS = 10


def _requested_names(
    product: str,
    market: TextParam = None,
    region: TextParam = None,
    spec: TextParam = None,
    unit: TextParam = None,
    currency: TextParam = None,
) -> RowDict:
    return dict(zip(SERIES_KEY, (market, region, product, spec, unit, currency), strict=True))


RequestedNames = Annotated[RowDict, Depends(_requested_names)]


@router.get("/product")
def product(
    ctx: PageContext,
    view: PageView,
    names: RequestedNames,
    range: Literal["3m", "1y", "5y", "all"] = "1y",
    start: StartParam = None,
    end: Annotated[DateParam, Query(alias="to")] = None,
    page: int = 1,
) -> Response:
    cache, is_custom = ctx.cache, bool(start or end)
    if not (series := _find_series(cache, view, names)):
        return no_prices(ctx, view, names["product"], "products", **names)
    if not is_custom and (days := _RANGES[range]):
        start = series["last"] - timedelta(days)
    history = queries.series_analysis(cache, "history", view, series).rows
    if history is None or history.is_empty():  # its days were just withdrawn
        return no_prices(ctx, view, names["product"], "products", **names)
    in_range = pl.col("date").is_between(start or date.min, end or date.max)
    valid, shown = history.filter(~pl.col("typing_error")), history.filter(in_range)
    until = view._replace(end=min(filter(None, (end, view.end)), default=None))
    notes = queries.series_analysis(cache, "history", until, series, start=start).notes
    seasons = queries.series_analysis(cache, "seasons", view, series)
    if file := ctx.download(
        history=lambda: _history_download(ctx, series, shown, notes),
        seasons=lambda: _seasons_download(ctx, series, seasons),
    ):
        return file
    first_judged = min(shown["date"], default=series["last"])
    judged = queries.series_analysis(cache, "alerts", view, series, start=first_judged)
    alerts = market_summary.alerts(judged).rows
    alerts = None if alerts is None else alerts.filter(pl.col("date") <= (end or date.max))
    pagination = Pagination.of(shown.select("date").reverse(), page, _DAYS_PER_PAGE)
    alike = [pl.col(name).eq_missing(series[name]) for name in (*MARKET, "product")]
    return ctx.page(
        "product",
        view=view,
        series=series,
        names={name: series[name] for name in SERIES_KEY},
        grades=queries.series(cache, view).filter(alike).to_dicts(),
        range=None if is_custom else range,
        ranges=_RANGES,
        start=start,
        end=end,
        latest=(valid if len(valid) else history).row(-1, named=True),
        changes=market_summary.changes(valid),
        history=product_charts.history(shown, alerts, ctx.tr),
        notes=notes,
        typing_errors=shown["typing_error"].sum(),
        alerts=[] if alerts is None else alerts.sort("date", descending=True).to_dicts(),
        seasons=seasons,
        seasons_chart=product_charts.seasons(seasons.rows, ctx.tr),
        month=series["last"].month,
        other_markets=_other_markets(cache, view, series),
        pagination=pagination,
        quotes=_quotes_on_page(cache, until, series, pagination),
    )


@router.get("/forecast")
def forecast(ctx: PageContext, view: PageView, names: RequestedNames) -> Response:
    """A separate page, because it can take seconds. The product page loads it with JavaScript."""
    if not (series := _find_series(ctx.cache, view, names)):
        return no_prices(ctx, view, names["product"], "products", **names)
    predicted = queries.series_analysis(ctx.cache, "forecast", view, series)
    history = queries.series_analysis(ctx.cache, "history", view, series)
    columns = ("date", "forecast", "low", "high", "unit")
    return ctx.download(
        forecast=lambda: _download(ctx, "forecast", series, predicted, columns)
    ) or ctx.page(
        "forecast",
        view=view,
        series=series,
        names={name: series[name] for name in SERIES_KEY},
        predicted=predicted,
        chart=product_charts.forecast(history.rows, predicted.rows, ctx.tr),
    )


def _find_series(cache: VersionCache, view: View, names: RowDict) -> RowDict | None:
    """The series that the URL names. For a partial name, it is the latest series that matches.

    Return None if the store has one, but the view does not. The names may be out of date: the
    series may have changed its unit since, or be spelled differently in another source.
    """
    if len(exact := queries.series(cache, view).filter(queries.matches_series(names))):
        return exact.row(0, named=True)
    given = {name: value for name, value in names.items() if value}
    currency = given.pop("currency", None)
    for chosen in dict.fromkeys([view, WHOLE_STORE]):
        rows, notes, _ = queries.analysis(cache, "series", chosen, **given)
        if rows is not None and len(rows := rows.filter(currency=currency) if currency else rows):
            has_name = pl.col("product").str.to_lowercase() == names["product"].lower()
            has_spec = pl.col("spec").is_null() == (names["spec"] is None)
            best = rows.sort(has_name, has_spec & bool(names["unit"]), "last", "days")
            return best.row(-1, named=True) if chosen == view else None
    raise NotFound(*notes[:1] or [""])


def _other_markets(cache: VersionCache, view: View, series: RowDict) -> Answer:
    """Each market's price for the same commodity and trade, preferring the same spec.

    They are compared as of the series' last day.
    """
    until = view._replace(end=series["last"])
    options = {"product": series["product"], "currency": series["currency"]}
    if view.real:  # real prices cannot be converted
        same = queries.series(cache, view).filter(currency=series["currency"])
        options["market"] = tuple(same["market"].unique().sort())
    try:
        rows, notes, _ = queries.analysis(cache, "compare", until, **options)
    except UsageError as error:  # one of these markets also quotes another currency
        return Answer(None, error.args)
    if rows is None or (own := rows.filter(queries.matches_series(series))).is_empty():
        return Answer(None, ())
    alike = rows.join(own, on=["commodity", "trade"], how="semi")
    differences = [pl.col(name).ne_missing(series[name]) for name in SERIES_KEY]
    nearest = alike.sort(differences).unique(MARKET, keep="first", maintain_order=True)
    marked = nearest.head(_MAX_OTHER_MARKETS).with_columns(
        is_own=queries.matches_series(series),
        premium=change(pl.col("price_per_kg"), pl.lit(own["price_per_kg"][0], pl.Float64)),
        markets=len(nearest),
    )
    return Answer(marked.sort("price_per_kg", *MARKET, nulls_last=True), notes)


def _quotes_on_page(
    cache: VersionCache, view: View, series: RowDict, pagination: Pagination
) -> list[dict[str, Any]]:
    """The published quotes for one page of days, including doubtful and provisional ones.

    They are never real prices, because each links to its original.
    """
    if not pagination.rows:
        return []
    is_newest = pagination.number == 1 and not view.real  # later months may have no index
    until = View(view.source, view.end if is_newest else pagination.rows[0]["date"])
    first = pagination.rows[-1]["date"]
    rows = queries.series_analysis(cache, "quotes", until, series, start=first).rows
    return (
        [] if rows is None else rows.sort("date", descending=True, maintain_order=True).to_dicts()
    )


def _history_download(
    ctx: RequestContext, series: RowDict, days: pl.DataFrame, notes: tuple[str, ...]
) -> Download:
    remark = pl.when("typing_error").then(pl.lit(ctx.tr("level_typing_error")))
    columns = ("date", "low", ("avg", ctx.tr("average")), "high", "unit", "source", "remark")
    answer = Answer(days.with_columns(remark=remark), notes)
    return _download(ctx, "price_history", series, answer, columns)


def _seasons_download(ctx: RequestContext, series: RowDict, seasons: Answer) -> Download:
    tr, year = ctx.tr, str(series["last"].year)
    columns = (
        *(("month", tr("period_month")), ("price", year), ("normal", tr("normal_year"))),
        *(("low", tr("lowest_year")), ("high", tr("highest_year")), "unit"),
    )
    return _download(ctx, "seasons", series, seasons, columns)


def _download(
    ctx: RequestContext,
    key: str,
    series: RowDict,
    answer: Answer,
    columns: tuple[str | tuple[str, str], ...],
) -> Download:
    if answer.rows is None:
        raise NotFound(answer.notes[-1])
    parts = [ctx.tr(key), series["product"], ctx.tr.spec(series["spec"]), ctx.market_label(series)]
    return Download(" · ".join(filter(None, parts)), answer.rows, columns, answer.notes)
