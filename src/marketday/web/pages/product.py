"""One series: its prices over time, its seasons, its forecast, and the same thing elsewhere."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Query, Response

from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.pages import product_charts
from marketday.web.pages.briefings import changes
from marketday.web.queries import Row
from marketday.web.request_context import Day, Pagination, Text, Visitor

router = APIRouter()

_RANGES = {"3m": 92, "1y": 365, "5y": 1826, "all": None}
_DAYS_A_PAGE = 10
_RIVALS = 10


def _named_series(
    visit: Visitor,
    product: str,
    market: Text = None,
    spec: Text = None,
    unit: Text = None,
    currency: Text = None,
) -> Row:
    """An address that says less, such as a commodity alone, gets the leading series that fits."""
    asked = {"market": market, "product": product, "spec": spec, "unit": unit, "currency": currency}
    every = queries.series(visit.edition)
    fitting = every.filter(True, **{k: v for k, v in asked.items() if v and k != "product"})
    commodity = product.lower().replace(" ", "_")
    for match in (
        queries.is_series(asked),
        pl.col("product") == product,
        pl.col("commodity") == commodity,
        pl.col("commodity").is_in(every.filter(product=product)["commodity"].implode()),
    ):
        if len(found := fitting.filter(match)):
            return found.row(0, named=True)
    raise HTTPException(404)


Series = Annotated[Row, Depends(_named_series)]


@router.get("/product")
def product(
    visit: Visitor,
    series: Series,
    range: Literal["3m", "1y", "5y", "all"] = "1y",
    start: Annotated[Day, Query(alias="from")] = None,
    end: Annotated[Day, Query(alias="to")] = None,
    page: int = 1,
) -> Response:
    edition, is_custom = visit.edition, bool(start or end)
    if not is_custom and (days := _RANGES[range]):
        start = series["last"] - timedelta(days)
    history = queries.of_series(edition, "history", series)
    if history is None:  # its days were withdrawn a moment ago
        raise HTTPException(404)
    sound = history.filter(~pl.col("typing_error"))
    shown = history.filter(pl.col("date").is_between(start or date.min, end or date.max))
    leaf = Pagination.of(shown.select("date").reverse(), page, _DAYS_A_PAGE)
    seasons = queries.of_series(edition, "seasons", series)
    every = queries.series(edition)
    return visit.page(
        "product",
        series=series,
        grades=every.filter(market=series["market"], product=series["product"]).to_dicts(),
        range=None if is_custom else range,
        ranges=_RANGES,
        start=start,
        end=end,
        choice=queries.choice_of(series) | {"currency": series["currency"]},
        latest=(sound if len(sound) else history).row(-1, named=True),
        changes=changes(dict(sound.select("date", "avg").tail(400).rows())),
        history=product_charts.history(shown, visit.say),
        typing_errors=shown["typing_error"].sum(),
        seasons=product_charts.seasons(seasons, visit.say),
        month=1 if seasons is None else seasons.drop_nulls("price")["month"].max() or 1,
        rivals=_rivals(edition, series),
        leaf=leaf,
        quotes=_quotes(edition, series, leaf, end),
    )


@router.get("/forecast")
def forecast(visit: Visitor, series: Series) -> Response:
    """A page of its own, since it can take seconds. The product's page loads it in."""
    outlook = queries.of_series(visit.edition, "forecast", series)
    history = queries.of_series(visit.edition, "history", series)
    return visit.page(
        "forecast",
        series=series,
        choice=queries.choice_of(series) | {"currency": series["currency"]},
        outlook=[] if outlook is None else outlook.to_dicts(),
        chart=product_charts.forecast(history, outlook, visit.say),
    )


def _rivals(edition: VersionCache, series: Row) -> list[dict[str, Any]]:
    """The same commodity and trade on the series' last days: its grade, or else any, a market."""
    is_current = series["last"] == queries.series(edition)["last"][0]
    rows = queries.analysis(
        edition,
        "compare",
        product=series["product"],
        currency=series["currency"],
        end=None if is_current else series["last"],
    )
    if rows is None or (own := rows.filter(queries.is_series(series))).is_empty():
        return []
    alike = rows.join(own, on=["commodity", "trade"], how="semi")
    differences = [pl.col(name).ne_missing(series[name]) for name in queries.KEY]
    nearest = alike.sort(differences).unique("market", keep="first", maintain_order=True)
    against_own = pl.col("price_per_kg") / pl.lit(own["price_per_kg"][0], pl.Float64) - 1
    marked = nearest.head(_RIVALS).with_columns(
        is_own=queries.is_series(series), premium=against_own
    )
    return marked.sort("price_per_kg", "market", nulls_last=True).to_dicts()


def _quotes(
    edition: VersionCache, series: Row, leaf: Pagination, end: date | None
) -> list[dict[str, Any]]:
    """The rows behind a page of days, with the doubtful and provisional ones among them."""
    if not leaf.rows:
        return []
    first, last = leaf.rows[-1]["date"], end if leaf.number == 1 else leaf.rows[0]["date"]
    rows = _published(edition, series["market"], series["product"], first, last)
    alike = rows.filter(pl.col(k).eq_missing(series[k]) for k in ("product", "unit", "currency"))
    own = alike.filter(pl.col("spec").eq_missing(series["spec"]))
    # Analysis adds "retail" to the spec where a source says that in another column.
    return (
        (own if len(own) else alike).sort("date", descending=True, maintain_order=True).to_dicts()
    )


@cached
def _published(
    edition: VersionCache, market: str, product: str, first: date, last: date | None
) -> pl.DataFrame:
    return edition.workspace.quotes(market=market, product=product, start=first, end=last)
