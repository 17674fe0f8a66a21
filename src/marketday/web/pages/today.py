"""The home page, and the page of each market."""

from datetime import timedelta
from typing import Literal

import polars as pl
from fastapi import APIRouter, HTTPException, Response

from marketday.web import charts, i18n, queries
from marketday.web.pages.market_summary import QUARTER, ChangePeriod, summarize_market
from marketday.web.request_context import PageContext, Pagination, TextParam

router = APIRouter()

MARKETS_PER_PAGE = 6
IndexPeriod = Literal["day", "week", "month"]
_INDEX_SPANS = {"day": QUARTER, "week": timedelta(weeks=52)}
_MAX_LISTED_AGE = timedelta(days=45)


@router.get("/")
def today(
    ctx: PageContext,
    over: ChangePeriod | None = None,
    by: IndexPeriod | None = None,
    category: TextParam = None,
    page: int = 1,
) -> Response:
    cache = ctx.cache
    markets = queries.markets(cache)
    if len(markets) < 2:  # go straight to the only market
        only = next(iter(markets), None)
        return market(ctx, only, over, by, category, page) if only else welcome(ctx)
    pagination = Pagination.of(pl.DataFrame({"name": list(markets)}), page, MARKETS_PER_PAGE)
    return ctx.page(
        "today",
        summaries=[summarize_market(cache, markets[row["name"]], over) for row in pagination.rows],
        pagination=pagination,
        names=sorted(markets),
        over=over,
        latest=next(iter(markets.values())).last,
        statuses=cache.workspace.status(unknown=False),
    )


@router.get("/market")
def market(
    ctx: PageContext,
    market: str,
    over: ChangePeriod | None = None,
    by: IndexPeriod | None = None,
    category: TextParam = None,
    page: int = 1,
) -> Response:
    cache = ctx.cache
    if not (found := queries.markets(cache).get(market)):
        raise HTTPException(404)
    own = queries.series(cache).filter(market=market)
    listed = own.filter(pl.col("last") > found.last - _MAX_LISTED_AGE)
    summary = summarize_market(cache, found, over)
    period = by or summary.by
    start = found.last - _INDEX_SPANS[period] if period in _INDEX_SPANS else None
    chosen = {"category": category} if category else {}
    index = queries.analysis(cache, "index", by=period, market=market, start=start, **chosen)
    statuses, is_alone = cache.workspace.status(unknown=False), len(queries.markets(cache)) == 1
    return ctx.page(
        "market",
        summary=summary,
        over=over,
        by=period,
        start=start,
        category=category,
        categories=sorted(own["category"].drop_nulls().unique()),
        chart=None if index is None else _index_chart(ctx, index),
        listed=Pagination.of(listed.filter(True, **chosen), page, 25),
        statuses=[s for s in statuses if is_alone or s.source in own["source"]],
    )


def welcome(ctx: PageContext, section: str = "today") -> Response:
    """Shown instead of any price page while the store has no prices to analyse."""
    statuses = ctx.cache.workspace.status(unknown=False)
    return ctx.page("welcome", statuses=statuses, within=section)


def _index_chart(ctx: PageContext, index: pl.DataFrame) -> charts.Chart | None:
    line = charts.Layer("line", ctx.tr("index"), index["index"].to_list())
    return charts.chart(index["period"].to_list(), [line], ctx.tr, format_value=i18n.level)
