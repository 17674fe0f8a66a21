"""The home page, and the page of each market."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated

import polars as pl
from fastapi import APIRouter, Query, Response

from marketday.analysis import resample
from marketday.option_names import spelled
from marketday.read.notes import unknown_name
from marketday.read.series import category_names, in_categories
from marketday.web import charts, i18n, queries
from marketday.web.downloads import Download
from marketday.web.pages.market_summary import (
    ChangePeriod,
    IndexPeriod,
    MarketIndex,
    market_index,
    summarize_market,
)
from marketday.web.queries import MarketInfo, View
from marketday.web.request_context import (
    DateParam,
    NotFound,
    PageContext,
    PageView,
    Pagination,
    TextParam,
)
from marketday.web.spelling import as_page_control

router = APIRouter()

MARKETS_PER_PAGE = 6
_MAX_LABELLED_PERIODS = 3
_MAX_LISTED_AGE = timedelta(days=45)
StartParam = Annotated[DateParam, Query(alias="from")]


@router.get("/")
def today(
    ctx: PageContext,
    view: PageView,
    over: ChangePeriod | None = None,
    by: IndexPeriod | None = None,
    category: TextParam = None,
    start: StartParam = None,
    page: int = 1,
    wait: bool = False,
) -> Response:
    if not wait:
        ctx.cache = queries.without_waiting(ctx.cache, view)
    cache = ctx.cache
    if not queries.markets(cache):
        return welcome(ctx)
    if not (markets := queries.markets(cache, view)):
        return no_prices(ctx, view, ctx.tr("today_title"), "today")
    if len(markets) == 1:  # go straight to the only market
        return market(ctx, view, next(iter(markets)), None, over, by, category, start, page)
    pagination = Pagination.of(pl.DataFrame({"label": list(markets)}), page, MARKETS_PER_PAGE)
    shown = (markets[row["label"]] for row in pagination.rows)
    return ctx.page(
        "today",
        view=view,
        summaries=[summarize_market(cache, view, market, over) for market in shown],
        pagination=pagination,
        names=sorted(markets),
        over=over,
        latest=next(iter(markets.values())).last,
        statuses=cache.workspace.status(unknown=False),
    )


@router.get("/market")
def market(
    ctx: PageContext,
    view: PageView,
    market: str,
    region: TextParam = None,
    over: ChangePeriod | None = None,
    by: IndexPeriod | None = None,
    category: TextParam = None,
    start: StartParam = None,
    page: int = 1,
) -> Response:
    cache, known = ctx.cache, _find_market(ctx, market, region)
    if not (found := queries.markets(cache, view).get(known.label)):
        return no_prices(ctx, view, known.label, "today", market=known.label)
    index = market_index(cache, view, found, by, category, start)
    if file := ctx.download(index=lambda: _index_download(ctx, found, index, category)):
        return file
    own = queries.series(cache, view).filter(
        pl.col("region").eq_missing(found.region), market=found.name
    )
    chosen = own.filter(in_categories(category)) if category else own
    listed = chosen.filter(pl.col("last") > found.last - _MAX_LISTED_AGE)
    statuses, is_alone = cache.workspace.status(unknown=False), len(queries.markets(cache)) == 1
    return ctx.page(
        "market",
        view=view,
        summary=summarize_market(cache, view, found, over),
        index=index,
        earlier=list(_earlier_runs(ctx, index)),
        given={"over": over, "by": by, "category": category},
        start=start,
        categories=category_names(own),
        chart=_index_chart(ctx, index),
        listed=Pagination.of(listed, page, 25),
        older=len(chosen) - len(listed),
        statuses=[s for s in statuses if is_alone or s.source in found.sources],
    )


def welcome(ctx: PageContext, section: str = "today") -> Response:
    """Shown instead of any price page while the store has no prices to analyse."""
    statuses = ctx.cache.workspace.status(unknown=False)
    return ctx.page("welcome", statuses=statuses, within=section)


def no_prices(ctx: PageContext, view: View, title: str, section: str, **kept: object) -> Response:
    """Shown instead of a page whose subject has no prices from this source up to this date."""
    return ctx.page("no_prices", view=view, title=title, within=section, kept=kept)


def _find_market(ctx: PageContext, name: str, region: str | None) -> MarketInfo:
    """`name` is a label, a name or an alias. If several markets have that name, take the latest."""
    markets = queries.markets(ctx.cache)
    if name in markets and not region:
        return markets[name]
    for market in queries.markets_named(ctx.cache, name):
        if region in (None, market.region):
            return market
    with spelled(as_page_control):
        raise NotFound(unknown_name("market", name, markets))


def _earlier_runs(ctx: PageContext, index: MarketIndex) -> Iterator[tuple[str, date, date | None]]:
    """Each run's label, first day and last day. A single period has no index, and no last day."""
    for first, last in index.earlier:
        since, until = (i18n.period(day, index.by) for day in (first, last))
        if first == last:
            yield since, first, None
        else:
            yield ctx.tr("between", first=since, last=until), first, resample.end_of(last, index.by)


def _index_chart(ctx: PageContext, index: MarketIndex) -> charts.Chart | None:
    if (rows := index.answer.rows) is None:
        return None
    line, days = charts.Layer("line", ctx.tr("index"), rows["index"].to_list()), rows["period"]
    names = [i18n.period(day, index.by) for day in days]
    ticks = list(zip(days, names, strict=True)) if len(days) <= _MAX_LABELLED_PERIODS else None
    return charts.chart(
        days.to_list(), [line], ctx.tr, names=names, ticks=ticks, format_value=i18n.level
    )


def _index_download(
    ctx: PageContext, market: MarketInfo, index: MarketIndex, category: str | None
) -> Download:
    title = " · ".join(filter(None, [ctx.tr("price_index"), market.label, category]))
    if (rows := index.answer.rows) is None:
        raise NotFound(index.answer.notes[-1])
    base = ctx.tr("index_base", date=i18n.period(rows["period"][0], index.by))
    columns = [("period", ctx.tr(f"period_{index.by}")), ("index", base)]
    runs = " · ".join(text for text, _, _ in _earlier_runs(ctx, index))
    earlier = [f"{ctx.tr('earlier_index')} {runs}"] if runs else []
    return Download(title, rows, columns, (*index.answer.notes, *earlier))
