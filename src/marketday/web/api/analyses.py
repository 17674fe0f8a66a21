"""One route for each analysis. Changes and errors are fractions: 0.25 is 25%."""

from functools import partial
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from marketday.read.notes import ignore_note
from marketday.web.api import params, responses, schemas
from marketday.web.api.responses import table_route
from marketday.web.request_context import RequestContext

router = APIRouter()


@table_route(router, schemas.SeriesRow)
def series(request: Request, query: Annotated[params.SeriesListParams, Query()]) -> Response:
    """Each series, with its date range and last price."""
    return run_analysis(request, query, "series")


@table_route(router, schemas.HistoryRow)
def history(request: Request, query: Annotated[params.HistoryParams, Query()]) -> Response:
    """One price for each series and final day. Doubtful quotes are excluded."""
    return run_analysis(request, query, "history")


@table_route(router, schemas.IndexRow)
def index(request: Request, query: Annotated[params.IndexParams, Query()]) -> Response:
    """The GEKS-Jevons price index, with the first period at 100."""
    return run_analysis(request, query, "index")


@table_route(router, schemas.MoverRow)
def movers(request: Request, query: Annotated[params.MoversParams, Query()]) -> Response:
    """Price changes, from the largest rise to the largest fall. A change of 0.25 is 25%."""
    return run_analysis(request, query, "movers", limit=10**9)


@table_route(router, schemas.AverageRow)
def average(request: Request, query: Annotated[params.AverageParams, Query()]) -> Response:
    """Mean prices in the latest period or a date range. In a file, markets are columns."""
    if query.format == "json":
        return run_analysis(request, query, "average")
    ctx = RequestContext(request)
    options: dict[str, Any] = query.options() | {"real": ctx.real}
    save = partial(ctx.cache.workspace.analyze.average, format=query.format, note=ignore_note)
    return responses.download(request, query, lambda out: save(to=out, **options))


@table_route(router, schemas.SeasonRow)
def seasons(request: Request, query: Annotated[params.SeasonsParams, Query()]) -> Response:
    """Each month's normal price, compared with this year's price."""
    return run_analysis(request, query, "seasons")


@table_route(router, schemas.AlertRow)
def alerts(request: Request, query: Annotated[params.AlertsParams, Query()]) -> Response:
    """Unusual prices, found by WFP's ALPS, FAO's price anomaly indicator and daily spikes."""
    return run_analysis(request, query, "alerts")


@table_route(router, schemas.ForecastRow)
def forecast(request: Request, query: Annotated[params.ForecastParams, Query()]) -> Response:
    """Forecasts with intervals and backtest errors. The first request can take a few seconds."""
    return run_analysis(request, query, "forecast")


@table_route(router, schemas.ComparisonRow)
def compare(request: Request, query: Annotated[params.CompareParams, Query()]) -> Response:
    """Each commodity across markets, per kilogram and in one currency, the cheapest first."""
    return run_analysis(request, query, "compare")


def run_analysis(request: Request, query: params.RealParams, method: str, **more: Any) -> Response:
    ctx, notes = RequestContext(request), list[str]()
    options = query.options() | {"real": ctx.real} | more
    currency = options.pop("currency", None) if isinstance(query, params.CurrencyParams) else None
    analyst = ctx.cache.workspace.analyze
    found: pl.DataFrame = getattr(analyst, method)(note=notes.append, **options)
    chosen = found.filter(currency=currency) if currency else found
    return responses.table(request, query, chosen, notes)
