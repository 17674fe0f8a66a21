"""Each analysis, as the command line has it. Changes and errors are shares: 0.25 is 25%."""

from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from marketday.web.api import params, responses, schemas
from marketday.web.api.responses import listing
from marketday.web.request_context import RequestContext, without_dashes

router = APIRouter()


@listing(router, schemas.Series)
def series(request: Request, asked: Annotated[params.Chosen, Query()]) -> Response:
    """Each market's products by spec, unit and currency, with their days and last price."""
    return _answer(request, asked, "series")


@listing(router, schemas.SeriesDay)
def history(request: Request, asked: Annotated[params.History, Query()]) -> Response:
    """One price for each series and final day, without doubtful quotes."""
    return _answer(request, asked, "history")


@listing(router, schemas.Level)
def index(request: Request, asked: Annotated[params.Index, Query()]) -> Response:
    """The GEKS-Jevons price index, with the first period at 100."""
    return _answer(request, asked, "index")


@listing(router, schemas.Mover)
def movers(request: Request, asked: Annotated[params.Movers, Query()]) -> Response:
    """What moved, from the largest rise to the largest fall. A change of 0.25 is 25%."""
    return _answer(request, asked, "movers", limit=10**9)


@listing(router, schemas.Average)
def average(request: Request, asked: Annotated[params.Average, Query()]) -> Response:
    """Mean prices of the latest period, or of each in a range. A file has products by markets."""
    if asked.format == "json":
        return _answer(request, asked, "average")
    report = RequestContext(request).edition.workspace.analyze.average
    return responses.download(
        request, asked, lambda out: report(to=out, format=asked.format, **asked.options())
    )


@listing(router, schemas.Season)
def seasons(request: Request, asked: Annotated[params.Seasons, Query()]) -> Response:
    """Each month's normal price, with this year's against it."""
    return _answer(request, asked, "seasons")


@listing(router, schemas.Alert)
def alerts(request: Request, asked: Annotated[params.Alerts, Query()]) -> Response:
    """Unusual prices, by WFP's ALPS, FAO's indicator of anomalies, and daily spikes."""
    return _answer(request, asked, "alerts")


@listing(router, schemas.Forecast)
def forecast(request: Request, asked: Annotated[params.Forecast, Query()]) -> Response:
    """The next periods' prices, with intervals and the backtest's errors. Seconds for a series."""
    return _answer(request, asked, "forecast")


@listing(router, schemas.Comparison)
def compare(request: Request, asked: Annotated[params.Compare, Query()]) -> Response:
    """Each commodity across markets, per kilogram and in one currency, the cheapest first."""
    return _answer(request, asked, "compare")


def _answer(request: Request, asked: params.Paged, method: str, **more: Any) -> Response:
    notes: list[str] = []
    options = asked.options() | more
    currency = options.pop("currency", None) if isinstance(asked, params.InCurrency) else None
    analyst = RequestContext(request).edition.workspace.analyze
    found: pl.DataFrame = getattr(analyst, method)(note=notes.append, **options)
    chosen = found.filter(currency=currency) if currency else found
    return responses.table(request, asked, chosen, list(map(without_dashes, notes)))
