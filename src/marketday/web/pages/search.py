"""The search page for products, markets and documents."""

import polars as pl
from fastapi import APIRouter, Response
from markupsafe import Markup, escape

from marketday.errors import MarketdayError
from marketday.search import Kind
from marketday.search.library import MAX_HITS
from marketday.search.names import NameIndex
from marketday.web import queries
from marketday.web.cache import VersionCache, cached
from marketday.web.pages.articles import find_bulletin
from marketday.web.pages.products import by_product
from marketday.web.queries import WHOLE_STORE, View
from marketday.web.request_context import PageContext, PageView, Pagination, RequestContext

router = APIRouter()

_MAX_QUERY_LENGTH = 200
_HITS_PER_PAGE = 10


@router.get("/search")
def search(
    ctx: PageContext,
    view: PageView,
    q: str = "",
    page: int = 1,
    market_page: int = 1,
    article_page: int = 1,
    bulletin_page: int = 1,
) -> Response:
    cache, query = ctx.cache, q.strip()[:_MAX_QUERY_LENGTH]
    product_index, market_index = name_indexes(cache)
    products = Pagination.of(find_products(cache, query, view), page, 15)
    in_view = queries.markets(cache, view)
    labels = [*(m.label for m in queries.markets_named(cache, query)), *market_index.find(query)]
    named = (in_view[label] for label in dict.fromkeys(labels) if label in in_view)
    found = [{"label": m.label, "last": m.last, "source": m.sources[0]} for m in named]
    markets = Pagination.of(pl.DataFrame(found), market_page, 12)
    pages: dict[Kind, int] = {"article": article_page, "bulletin": bulletin_page}
    try:
        counts, failure = cache.workspace.docs.count(query), None
        hits = {k: _hits(ctx, query, k, pages[k], total) for k, total in counts.items() if total}
    except MarketdayError as error:  # product search still works if document search is down
        hits, failure = {}, error
    has_names = products.total or markets.total
    return ctx.page(
        "search",
        view=view,
        query=query,
        products=products,
        markets=markets,
        hits=hits,
        max_hits=MAX_HITS,
        nearest=[] if has_names else product_index.nearest(query) + market_index.nearest(query),
        failure=failure,
    )


def find_products(cache: VersionCache, query: str, view: View = WHOLE_STORE) -> pl.DataFrame:
    ranks = {name.lower(): rank for rank, name in enumerate(name_indexes(cache)[0].find(query))}
    name = pl.col("product").str.to_lowercase()
    rank = name.replace_strict(ranks, default=None, return_dtype=pl.Int64)
    return _all_products(cache, view).filter(rank.is_not_null()).sort(rank)


@cached
def name_indexes(cache: VersionCache) -> tuple[NameIndex, NameIndex]:
    """The name indexes of products and of markets."""
    names = queries.names(cache)
    every = _all_products(cache, WHOLE_STORE)["product"]
    products = {product: names.get(product, ()) for product in every}
    return NameIndex(products), NameIndex(
        {m.label: [m.name] for m in queries.markets(cache).values()}
    )


@cached
def _all_products(cache: VersionCache, view: View) -> pl.DataFrame:
    return by_product(queries.series(cache, view))


def _hits(ctx: RequestContext, query: str, kind: Kind, page: int, total: int) -> Pagination:
    """One page of articles, or of bulletins in the reader's language."""
    docs, count = ctx.cache.workspace.docs, -(-min(total, MAX_HITS) // _HITS_PER_PAGE)
    page, rows = max(1, min(page, count)), []
    offset = (page - 1) * _HITS_PER_PAGE
    for hit in docs.search(query, kind=kind, limit=_HITS_PER_PAGE, offset=offset):
        row: dict[str, object] = {"url": hit.url, "title": hit.title, "outdated": False}
        if kind == "bulletin" and (bulletin := find_bulletin(ctx, hit.url)):
            hit = docs.excerpt(hit, bulletin.document.markdown, query)
            row |= {"title": bulletin.document.front["title"], "outdated": bulletin.outdated}
        rows.append(row | {"snippet": Markup(hit.marked("<mark>", "</mark>", _escape))})
    return Pagination(rows, page, count, total)


def _escape(text: str) -> str:
    return str(escape(text))
