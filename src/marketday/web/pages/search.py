"""The search page for products, markets and documents."""

import polars as pl
from fastapi import APIRouter, Response
from markupsafe import Markup, escape

from marketday.errors import MarketdayError
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.name_search import NameIndex
from marketday.web.pages.products import by_product
from marketday.web.request_context import PageContext, Pagination

router = APIRouter()

_MAX_QUERY_LENGTH = 200


@router.get("/search")
def search(ctx: PageContext, q: str = "", page: int = 1) -> Response:
    cache, query = ctx.cache, q.strip()[:_MAX_QUERY_LENGTH]
    _, market_index = name_indexes(cache)
    try:
        hits, failure = cache.workspace.docs.search(query), None
    except MarketdayError as error:  # product search still works if document search is down
        hits, failure = [], str(error)
    return ctx.page(
        "search",
        query=query,
        pagination=Pagination.of(find_products(cache, query), page, 15),
        markets=[queries.markets(cache)[name] for name in market_index.find(query)[:12]],
        hits=[(hit, Markup(hit.marked("<mark>", "</mark>", _escape))) for hit in hits],
        failure=failure,
    )


def find_products(cache: VersionCache, query: str) -> pl.DataFrame:
    names = pl.DataFrame({"product": name_indexes(cache)[0].find(query)}, {"product": pl.String})
    return names.join(_all_products(cache), on="product", maintain_order="left")


@cached
def name_indexes(cache: VersionCache) -> tuple[NameIndex, NameIndex]:
    """The name indexes of products and of markets."""
    names = queries.names(cache)
    products = {product: names.get(product, ()) for product in _all_products(cache)["product"]}
    return NameIndex(products), NameIndex(dict.fromkeys(queries.markets(cache), ()))


@cached
def _all_products(cache: VersionCache) -> pl.DataFrame:
    return by_product(queries.series(cache))


def _escape(text: str) -> str:
    return str(escape(text))
