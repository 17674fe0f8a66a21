"""Tables across markets: movers, alerts, averages and comparisons."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, Response

from marketday.errors import UsageError
from marketday.web import queries
from marketday.web.cache import VersionCache
from marketday.web.pages import market_summary
from marketday.web.pages.market_summary import CHANGE_PERIODS, ChangePeriod
from marketday.web.pages.today import welcome
from marketday.web.request_context import (
    BLANK_IS_NONE,
    DateParam,
    PageContext,
    Pagination,
    RequestContext,
    TextParam,
)

router = APIRouter()

ReportData = dict[str, Any]
_ITEM = ("product", "spec", "unit", "currency")
_MARKETS_PER_PAGE = 4


def _filters(
    source: TextParam = None, market: TextParam = None, product: TextParam = None
) -> dict[str, str]:
    given = {"source": source, "market": market, "product": product and product.strip()}
    return {name: value for name, value in given.items() if value}


ReportFilters = Annotated[dict[str, str], Depends(_filters)]


@router.get("/movers")
def movers(
    ctx: PageContext, choice: ReportFilters, over: ChangePeriod | None = None, page: int = 1
) -> Response:
    def load_data() -> ReportData:
        if not (found := market_summary.movers(ctx.cache, over, **choice)):
            return {}
        rises, falls = Pagination.of(found.rises, page, 20), Pagination.of(found.falls, page, 20)
        return {"over": found.over, "rises": rises, "falls": falls}

    return _render_report(ctx, "movers", choice, load_data, over=over, rises=None)


@router.get("/alerts")
def alerts(
    ctx: PageContext,
    choice: ReportFilters,
    method: Annotated[Literal["alps", "ifpa", "spike"] | None, BLANK_IS_NONE] = None,
    page: int = 1,
) -> Response:
    def load_data() -> ReportData:
        found = market_summary.alerts(ctx.cache, method=method, **choice)
        return {"has_history": found is not None, "pagination": Pagination.of(found, page, 30)}

    return _render_report(ctx, "alerts", choice, load_data, method=method)


@router.get("/averages")
def averages(
    ctx: PageContext,
    choice: ReportFilters,
    by: Literal["week", "month"] = "month",
    date: DateParam = None,
    across: int = 1,
    page: int = 1,
) -> Response:
    """`date` is any day in the period, and `across` is the page number for the market columns."""
    period = _period(date, by) if date else {"start": None, "end": None}

    def load_data() -> ReportData:
        rows = queries.analysis(ctx.cache, "average", by=by, **period, **choice)
        if rows is None:
            return {}
        return _market_matrix(rows, across, page) | _period(rows["period"][0], by)

    return _render_report(
        ctx, "averages", choice, load_data, by=by, date=date, day=timedelta(1), **period
    )


@router.get("/compare")
def compare(
    ctx: PageContext,
    choice: ReportFilters,
    currency: TextParam = None,
    date: DateParam = None,
    page: int = 1,
) -> Response:
    def load_data() -> ReportData:
        rows = queries.analysis(ctx.cache, "compare", currency=currency, end=date, **choice)
        return {"pagination": Pagination.of(rows, page, 50)}

    return _render_report(ctx, "compare", choice, load_data, currency=currency, date=date)


def warm(cache: VersionCache) -> None:
    for span in CHANGE_PERIODS:
        market_summary.movers(cache, span)
    market_summary.alerts(cache)
    for by in ("month", "week"):
        queries.analysis(cache, "average", by=by)


def _render_report(
    ctx: RequestContext,
    name: str,
    choice: dict[str, str],
    load_data: Callable[[], ReportData],
    **requested: Any,
) -> Response:
    """Render a report. An invalid filter is shown as an error below the form, for correction."""
    if not (markets := queries.markets(ctx.cache)):
        return welcome(ctx, "products" if name == "compare" else name)
    try:
        found, filter_error = load_data(), None
    except UsageError as error:
        found, filter_error = {}, str(error)
    return ctx.page(
        name,
        400 if filter_error else 200,
        choice=choice,
        markets=list(markets),
        sources=sorted(queries.series(ctx.cache)["source"].unique()),
        filter_error=filter_error,
        **{"pagination": Pagination.of(None, 1, 1)} | requested | found,
    )


def _period(day: date, by: str) -> ReportData:
    if by == "week":
        return {"start": (monday := day - timedelta(day.weekday())), "end": monday + timedelta(6)}
    first = day.replace(day=1)
    return {"start": first, "end": (first + timedelta(31)).replace(day=1) - timedelta(1)}


def _market_matrix(rows: pl.DataFrame, across: int, page: int) -> ReportData:
    """One page of markets, largest first, and one page of items, most widely quoted first."""
    sizes = rows.group_by("market").len().sort("len", "market", descending=[True, False])
    columns = Pagination.of(sizes, across, _MARKETS_PER_PAGE)
    shown = rows.filter(pl.col("market").is_in([row["market"] for row in columns.rows]))
    items = shown.group_by(_ITEM, maintain_order=True).agg(cells=pl.struct(*rows.columns))
    items = items.sort(pl.col("cells").list.len(), descending=True, maintain_order=True)
    return {"columns": columns, "pagination": Pagination.of(items, page, 30)}
