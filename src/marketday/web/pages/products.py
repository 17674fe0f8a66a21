"""The list of products."""

import polars as pl
from fastapi import APIRouter, Response

from marketday.web import queries
from marketday.web.pages.today import welcome
from marketday.web.request_context import PageContext, Pagination, TextParam

router = APIRouter()


@router.get("/products")
def products(
    ctx: PageContext, market: TextParam = None, category: TextParam = None, page: int = 1
) -> Response:
    series = queries.series(ctx.cache)
    if series.is_empty():
        return welcome(ctx, "products")
    given = {"market": market, "category": category}
    chosen = series.filter(True, **{name: value for name, value in given.items() if value})
    return ctx.page(
        "products",
        pagination=Pagination.of(by_product(chosen), page, 50),
        markets=list(queries.markets(ctx.cache)),
        categories=sorted(series["category"].drop_nulls().unique()),
        market=market,
        category=category,
    )


def by_product(series: pl.DataFrame) -> pl.DataFrame:
    """Each product's first series, with the number of `markets` that quote the product."""
    counted = series.with_columns(markets=pl.col("market").n_unique().over("product"))
    return counted.unique("product", keep="first", maintain_order=True)
