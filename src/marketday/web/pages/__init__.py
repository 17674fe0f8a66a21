"""The dashboard's pages. Each module has the routes and the data of one section."""

from contextlib import suppress

from marketday.errors import MarketdayError
from marketday.web import queries
from marketday.web.cache import VersionCache
from marketday.web.pages import (
    analyses,
    api_docs,
    articles,
    baskets,
    coverage,
    day,
    original,
    product,
    products,
    reports,
    search,
    today,
)
from marketday.web.pages.market_summary import summarize_market
from marketday.web.queries import View
from marketday.web.request_context import TEMPLATES

ROUTERS = [
    section.router
    for section in (
        today,
        products,
        search,
        product,
        analyses,
        baskets,
        reports,
        coverage,
        day,
        original,
        articles,
        api_docs,
    )
]
_WARM_MARKETS = 10 * today.MARKETS_PER_PAGE


def warm(cache: VersionCache, view: View) -> None:
    """Precompute the pages in the navigation bar, starting with the home page."""
    if (recent := queries.without_waiting(cache, view)) is not cache:
        _warm_home_page(recent, view)
    markets = list(queries.markets(cache, view).values())[:_WARM_MARKETS]
    if not markets:
        return
    _warm_home_page(cache, view)
    cache.has_history = True
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)
    search.name_indexes(cache)
    queries.real_notes(cache, view)
    analyses.warm(cache, view)
    articles.warm(cache)
    for status in cache.workspace.status(unknown=False):
        queries.coverage(cache, status)
    with suppress(MarketdayError):
        cache.workspace.docs.search("xhs")  # the first search loads the synonyms and the pinyin
    for market in markets[today.MARKETS_PER_PAGE :]:
        summarize_market(cache, view, market, None)


def _warm_home_page(cache: VersionCache, view: View) -> None:
    markets = list(queries.markets(cache, view).values())[: today.MARKETS_PER_PAGE]
    # A request for the home page starts at the other end, so the two threads share the work.
    for market in reversed(markets):
        summarize_market(cache, view, market, None)
