"""The list of products."""

import polars as pl
from fastapi import APIRouter, Response

from marketday.read.series import MARKET, category_names, in_categories
from marketday.web import queries
from marketday.web.downloads import SERIES_COLUMNS, Download
from marketday.web.pages.today import welcome
from marketday.web.request_context import PageContext, PageView, Pagination, TextParam

router = APIRouter()


@router.get("/products")
def products(
    ctx: PageContext,
    view: PageView,
    market: TextParam = None,
    category: TextParam = None,
    page: int = 1,
) -> Response:
    if not (markets := queries.markets(ctx.cache)):
        return welcome(ctx, "products")
    chosen = series = queries.series(ctx.cache, view)
    if known := markets.get(market or ""):
        chosen = chosen.filter(pl.col("region").eq_missing(known.region), market=known.name)
    elif market:
        chosen = chosen.filter(market=market)
    rows = by_product(chosen.filter(in_categories(category)) if category else chosen)
    figures = (("price", ctx.tr("last_price")), ("price_date", ctx.tr("date")))
    columns = (
        *SERIES_COLUMNS,
        "category",
        *figures,
        ("days", ctx.tr("days_quoted")),
        ("markets", ctx.tr("market_count")),
    )
    return ctx.download(
        products=lambda: Download(ctx.tr("nav_products"), rows, columns)
    ) or ctx.page(
        "products",
        view=view,
        pagination=Pagination.of(rows, page, 50),
        markets=sorted(markets),
        categories=category_names(series),
        market=market,
        category=category,
    )


def by_product(series: pl.DataFrame) -> pl.DataFrame:
    """Each product's first series, with the number of `markets` that quote the product."""
    name = pl.col("product").str.to_lowercase()
    counted = series.with_columns(markets=pl.struct(MARKET).n_unique().over(name))
    return counted.filter(name.is_first_distinct())
