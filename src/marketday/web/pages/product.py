"""The page of one series: its price history, seasons, forecast and prices in other markets."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Query, Response

from marketday.read.series import SERIES_KEY
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.pages import product_charts
from marketday.web.pages.market_summary import changes
from marketday.web.queries import RowDict
from marketday.web.request_context import DateParam, PageContext, Pagination, TextParam

router = APIRouter()

_RANGES = {"3m": 92, "1y": 365, "5y": 1826, "all": None}
_DAYS_PER_PAGE = 10
_MAX_OTHER_MARKETS = 10


def _find_series(
    ctx: PageContext,
    product: str,
    market: TextParam = None,
    spec: TextParam = None,
    unit: TextParam = None,
    currency: TextParam = None,
) -> RowDict:
    """Find the series that the URL names. For a partial name, use the first series that matches."""
    requested = {
        "market": market,
        "product": product,
        "spec": spec,
        "unit": unit,
        "currency": currency,
    }
    every = queries.series(ctx.cache)
    matching = every.filter(True, **{k: v for k, v in requested.items() if v and k != "product"})
    commodity = product.lower().replace(" ", "_")
    for match in (
        queries.matches_series(requested),
        pl.col("product") == product,
        pl.col("commodity") == commodity,
        pl.col("commodity").is_in(every.filter(product=product)["commodity"].implode()),
    ):
        if len(found := matching.filter(match)):
            return found.row(0, named=True)
    raise HTTPException(404)


RequestedSeries = Annotated[RowDict, Depends(_find_series)]


@router.get("/product")
def product(
    ctx: PageContext,
    series: RequestedSeries,
    range: Literal["3m", "1y", "5y", "all"] = "1y",
    start: Annotated[DateParam, Query(alias="from")] = None,
    end: Annotated[DateParam, Query(alias="to")] = None,
    page: int = 1,
) -> Response:
    cache, is_custom = ctx.cache, bool(start or end)
    if not is_custom and (days := _RANGES[range]):
        start = series["last"] - timedelta(days)
    history = queries.series_analysis(cache, "history", series)
    if history is None:  # its days were just withdrawn
        raise HTTPException(404)
    valid = history.filter(~pl.col("typing_error"))
    shown = history.filter(pl.col("date").is_between(start or date.min, end or date.max))
    pagination = Pagination.of(shown.select("date").reverse(), page, _DAYS_PER_PAGE)
    seasons = queries.series_analysis(cache, "seasons", series)
    every = queries.series(cache)
    return ctx.page(
        "product",
        series=series,
        grades=every.filter(market=series["market"], product=series["product"]).to_dicts(),
        range=None if is_custom else range,
        ranges=_RANGES,
        start=start,
        end=end,
        choice=queries.series_options(series) | {"currency": series["currency"]},
        latest=(valid if len(valid) else history).row(-1, named=True),
        changes=changes(dict(valid.select("date", "avg").tail(400).rows())),
        history=product_charts.history(shown, ctx.tr),
        typing_errors=shown["typing_error"].sum(),
        seasons=product_charts.seasons(seasons, ctx.tr),
        month=1 if seasons is None else seasons.drop_nulls("price")["month"].max() or 1,
        other_markets=_other_markets(cache, series),
        pagination=pagination,
        quotes=_quotes_on_page(cache, series, pagination, end),
    )


@router.get("/forecast")
def forecast(ctx: PageContext, series: RequestedSeries) -> Response:
    """A separate page, because it can take seconds. The product page loads it with JavaScript."""
    predicted = queries.series_analysis(ctx.cache, "forecast", series)
    history = queries.series_analysis(ctx.cache, "history", series)
    return ctx.page(
        "forecast",
        series=series,
        choice=queries.series_options(series) | {"currency": series["currency"]},
        forecasts=[] if predicted is None else predicted.to_dicts(),
        chart=product_charts.forecast(history, predicted, ctx.tr),
    )


def _other_markets(cache: VersionCache, series: RowDict) -> list[dict[str, Any]]:
    """Each market's recent price for the same commodity and trade, preferring the same spec."""
    is_current = series["last"] == queries.series(cache)["last"][0]
    rows = queries.analysis(
        cache,
        "compare",
        product=series["product"],
        currency=series["currency"],
        end=None if is_current else series["last"],
    )
    if rows is None or (own := rows.filter(queries.matches_series(series))).is_empty():
        return []
    alike = rows.join(own, on=["commodity", "trade"], how="semi")
    differences = [pl.col(name).ne_missing(series[name]) for name in SERIES_KEY]
    nearest = alike.sort(differences).unique("market", keep="first", maintain_order=True)
    against_own = pl.col("price_per_kg") / pl.lit(own["price_per_kg"][0], pl.Float64) - 1
    marked = nearest.head(_MAX_OTHER_MARKETS).with_columns(
        is_own=queries.matches_series(series), premium=against_own
    )
    return marked.sort("price_per_kg", "market", nulls_last=True).to_dicts()


def _quotes_on_page(
    cache: VersionCache, series: RowDict, pagination: Pagination, end: date | None
) -> list[dict[str, Any]]:
    """The published quotes for one page of days, including doubtful and provisional ones."""
    if not pagination.rows:
        return []
    first, last = (
        pagination.rows[-1]["date"],
        end if pagination.number == 1 else pagination.rows[0]["date"],
    )
    rows = _published_quotes(cache, series["market"], series["product"], first, last)
    alike = rows.filter(pl.col(k).eq_missing(series[k]) for k in ("product", "unit", "currency"))
    own = alike.filter(pl.col("spec").eq_missing(series["spec"]))
    # The spec may not match: analysis adds "retail" to it if another column says so.
    return (
        (own if len(own) else alike).sort("date", descending=True, maintain_order=True).to_dicts()
    )


@cached
def _published_quotes(
    cache: VersionCache, market: str, product: str, first: date, last: date | None
) -> pl.DataFrame:
    return cache.workspace.quotes(market=market, product=product, start=first, end=last)
