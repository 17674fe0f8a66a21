"""The list of products, and the search of products, markets and documents."""

import polars as pl
from fastapi import APIRouter, Response
from markupsafe import Markup, escape

from marketday.errors import MarketdayError
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.name_search import Finder
from marketday.web.pages.today import welcome
from marketday.web.request_context import Pagination, Text, Visitor

router = APIRouter()

_MAX_QUERY_LENGTH = 200


@router.get("/products")
def products(visit: Visitor, market: Text = None, category: Text = None, page: int = 1) -> Response:
    series = queries.series(visit.edition)
    if series.is_empty():
        return welcome(visit, "products")
    given = {"market": market, "category": category}
    chosen = series.filter(True, **{name: value for name, value in given.items() if value})
    return visit.page(
        "products",
        leaf=Pagination.of(_by_product(chosen), page, 50),
        markets=list(queries.markets(visit.edition)),
        categories=sorted(series["category"].drop_nulls().unique()),
        market=market,
        category=category,
    )


@router.get("/search")
def search(visit: Visitor, q: str = "", page: int = 1) -> Response:
    edition, query = visit.edition, q.strip()[:_MAX_QUERY_LENGTH]
    _, of_markets = finders(edition)
    try:
        hits, failure = edition.workspace.docs.search(query), None
    except MarketdayError as error:  # products can be found while the search service is down
        hits, failure = [], str(error)
    return visit.page(
        "search",
        query=query,
        leaf=Pagination.of(find_products(edition, query), page, 15),
        markets=[queries.markets(edition)[name] for name in of_markets.find(query)[:12]],
        hits=[(hit, Markup(hit.marked("<mark>", "</mark>", _escaped))) for hit in hits],
        failure=failure,
    )


def find_products(edition: VersionCache, query: str) -> pl.DataFrame:
    names = pl.DataFrame({"product": finders(edition)[0].find(query)}, {"product": pl.String})
    return names.join(_catalogue(edition), on="product", maintain_order="left")


@cached
def finders(edition: VersionCache) -> tuple[Finder, Finder]:
    """Of products, and of markets."""
    names = queries.names(edition)
    products = {product: names.get(product, ()) for product in _catalogue(edition)["product"]}
    return Finder(products), Finder(dict.fromkeys(queries.markets(edition), ()))


@cached
def _catalogue(edition: VersionCache) -> pl.DataFrame:
    return _by_product(queries.series(edition))


def _by_product(series: pl.DataFrame) -> pl.DataFrame:
    """Each product's leading series, and in how many `markets` it is quoted."""
    counted = series.with_columns(markets=pl.col("market").n_unique().over("product"))
    return counted.unique("product", keep="first", maintain_order=True)


def _escaped(text: str) -> str:
    return str(escape(text))
