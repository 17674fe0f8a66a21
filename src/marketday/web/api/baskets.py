"""The routes for the baskets of the settings."""

import datetime as dt
from typing import Annotated

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from marketday.web.api import params, responses
from marketday.web.api.analyses import run_analysis
from marketday.web.api.responses import table_route
from marketday.web.api.schemas import ApiModel
from marketday.web.request_context import RequestContext

router = APIRouter()


class BasketRow(ApiModel):
    name: str
    """The basket's name in the settings."""
    title: str
    """Its title, or else its name."""


class _PeriodColumns(ApiModel):
    period: dt.date
    """The period's first day."""
    change: float | None
    """The change from the previous period as a fraction, over what both periods have."""
    year_change: float | None
    """The same from a year earlier."""
    currency: str | None
    """The currency's ISO code."""


class BasketCostRow(_PeriodColumns):
    cost: float | None
    """The basket's cost. It is null if an item is missing."""
    per_kg: float | None
    """The cost of one kilogram of it, if every item has a weight."""
    missing: list[str]
    """The items that have no price."""
    filled: list[str]
    """The items whose price is from an earlier period."""


class BasketItemRow(_PeriodColumns):
    item: str
    """The item's name in the settings."""
    quantity: float
    """How many units of it the basket has."""
    unit: str
    """The unit of `quantity` and `price`."""
    price: float | None
    """The mean of its markets' mean prices."""
    cost: float | None
    """The price times the quantity."""
    markets: int
    """The number of markets that have a price."""
    products: list[str]
    """The products that the item stands for."""
    filled_from: dt.date | None
    """The earlier period that the price is from, if it is filled in."""


@table_route(router, BasketRow)
def baskets(request: Request, query: Annotated[params.ListParams, Query()]) -> Response:
    """The baskets that marketday.toml defines."""
    titles = RequestContext(request).cache.workspace.analyze.baskets()
    schema = {"name": pl.String, "title": pl.String}
    return responses.table(request, query, pl.DataFrame([*titles.items()], schema, orient="row"))


@table_route(router, BasketCostRow)
def basket(request: Request, query: Annotated[params.BasketParams, Query()]) -> Response:
    """A basket's cost in each period."""
    return run_analysis(request, query, "basket")


@table_route(router, BasketItemRow)
def basket_items(request: Request, query: Annotated[params.BasketParams, Query()]) -> Response:
    """The price and the cost of each of a basket's items in each period."""
    return run_analysis(request, query, "basket", items=True)
