"""The dashboard's pages. Each module has the routes, and the figures, of one section."""

from contextlib import suppress

from marketday.errors import MarketdayError
from marketday.web import queries
from marketday.web.cache import VersionCache
from marketday.web.pages import api_docs, articles, catalogue, coverage, product, reports, today
from marketday.web.pages.briefings import briefing
from marketday.web.request_context import TEMPLATES

ROUTERS = [
    section.router for section in (today, catalogue, product, reports, coverage, articles, api_docs)
]
_WARM_MARKETS = 10 * today.MARKETS_A_PAGE


def warm(edition: VersionCache) -> None:
    """Work out what the navigation bar leads to, starting with the first page."""
    for name in TEMPLATES.list_templates():
        TEMPLATES.get_template(name)
    markets = list(queries.markets(edition).values())[:_WARM_MARKETS]
    if not markets:
        return
    for market in markets[: today.MARKETS_A_PAGE]:
        briefing(edition, market, None)
    catalogue.finders(edition)
    reports.warm(edition)
    for status in edition.workspace.status(unknown=False):
        queries.coverage(edition, status)
    with suppress(MarketdayError):
        edition.workspace.docs.search("price")  # the first search loads the synonyms
    for market in markets[today.MARKETS_A_PAGE :]:
        briefing(edition, market, None)
