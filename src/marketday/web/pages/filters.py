"""The market and the product that a page's form selects."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from marketday.web import queries
from marketday.web.queries import View
from marketday.web.request_context import PageContext, PageView, TextParam


@dataclass(frozen=True, slots=True)
class Filters:
    view: View
    market: str | None
    """As in the URL: a market's label or its name."""
    product: str | None
    options: dict[str, str]
    """The market and the product, as the analyses take them."""


def _market_filters(
    ctx: PageContext, view: PageView, market: TextParam = None, region: TextParam = None
) -> Filters:
    options = {name: value for name, value in {"market": market, "region": region}.items() if value}
    if not region and (known := queries.markets(ctx.cache).get(market or "")):
        options |= known.options()
    return Filters(view, market, None, options)


MarketFilters = Annotated[Filters, Depends(_market_filters)]


def _series_filters(chosen: MarketFilters, product: TextParam = None) -> Filters:
    own = {"product": name} if (name := product and product.strip()) else {}
    return Filters(chosen.view, chosen.market, product, chosen.options | own)


SeriesFilters = Annotated[Filters, Depends(_series_filters)]
