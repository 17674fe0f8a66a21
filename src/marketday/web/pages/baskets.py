"""The page of a basket: its cost in each period, and the items of the latest one."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from marketday.analysis import resample
from marketday.config.weekdays import Weekday, weekday_number
from marketday.errors import UsageError
from marketday.read.notes import ignore_note
from marketday.web import charts, i18n, queries
from marketday.web.cache import VersionCache, cached
from marketday.web.downloads import Columns, Download
from marketday.web.pages.filters import Filters, MarketFilters
from marketday.web.pages.market_summary import IndexPeriod
from marketday.web.pages.today import StartParam, welcome
from marketday.web.queries import Answer, View
from marketday.web.request_context import (
    NotFound,
    PageContext,
    Pagination,
    RequestContext,
    TextParam,
)

router = APIRouter()

_PERIODS_PER_PAGE = 12


@router.get("/baskets")
def baskets(
    ctx: PageContext,
    filters: MarketFilters,
    basket: TextParam = None,
    by: IndexPeriod = "month",
    week_start: Weekday = "mon",
    start: StartParam = None,
    page: int = 1,
) -> Response:
    if not (markets := sorted(queries.markets(ctx.cache))):
        return welcome(ctx, "baskets")
    if not (titles := ctx.cache.workspace.analyze.baskets()):
        return _no_basket(ctx, filters, markets)
    name = basket or next(iter(titles))
    title = titles.get(name, ctx.tr("nav_baskets"))
    options = {"name": name, "by": by, "week_start": week_start}
    ask = partial(queries.analysis, ctx.cache, "basket", filters.view, **options)
    try:
        costs, status = ask(start=start, **filters.options), 200
    except UsageError as error:
        costs, status = Answer(None, error.args), 400
    latest = None if costs.rows is None else costs.rows["period"][-1]
    items = ask(start=latest, items=True, **filters.options) if latest else costs
    return ctx.download(
        basket=lambda: _costs_download(ctx, title, by, costs),
        items=lambda: _items_download(ctx, title, by, items),
    ) or ctx.page(
        "baskets",
        status,
        filters=filters,
        markets=markets,
        titles=titles,
        name=name,
        title=title,
        by=by,
        week_start=week_start,
        start=start,
        costs=costs,
        items=items,
        chart=_cost_chart(ctx, costs.rows, by),
        pagination=Pagination.of(latest and _rows(costs).reverse(), page, _PERIODS_PER_PAGE),
        end_of=partial(resample.end_of, by=by, week_start=weekday_number(week_start)),
    )


def _no_basket(ctx: RequestContext, filters: Filters, markets: list[str]) -> Response:
    try:
        proposal, reason = _proposal(ctx.cache, filters.view, **filters.options), None
    except (*queries.NO_ANSWER, UsageError) as error:
        proposal, reason = None, error
    return ctx.page("no_basket", filters=filters, markets=markets, proposal=proposal, reason=reason)


@cached
def _proposal(cache: VersionCache, view: View, /, **options: Any) -> str:
    return cache.workspace.analyze.propose_basket(
        source=view.source or (), end=view.end, real=view.real, note=ignore_note, **options
    )


def _cost_chart(ctx: RequestContext, rows: pl.DataFrame | None, by: str) -> charts.Chart | None:
    if rows is None:
        return None
    days, costs = (rows.drop_nulls("cost")[name].to_list() for name in ("period", "cost"))
    names = [i18n.period(day, by) for day in days]
    return charts.chart(days, [charts.Layer("line", ctx.tr("cost"), costs)], ctx.tr, names=names)


def _costs_download(ctx: RequestContext, title: str, by: str, costs: Answer) -> Download:
    rows = _rows(costs)
    named = rows.with_columns(
        _names_column(ctx, f"{kind}_items", rows[kind]) for kind in ("missing", "filled")
    )
    figures: Columns = (
        "cost",
        ("per_kg", ctx.tr("cost_per_kg")),
        "currency",
        *_change_columns(ctx, by),
    )
    columns: Columns = (
        ("period", ctx.tr(f"period_{by}")),
        *figures,
        "missing_items",
        "filled_items",
    )
    return Download(f"{title} · {ctx.tr(f'by_{by}')}", named, columns, costs.notes)


def _items_download(ctx: RequestContext, title: str, by: str, items: Answer) -> Download:
    rows = _rows(items)
    named = rows.with_columns(
        _names_column(ctx, "item", ([item] for item in rows["item"])), counted="unit"
    )
    columns: Columns = (
        "item",
        "quantity",
        ("counted", ctx.tr("unit")),
        "price",
        "cost",
        "currency",
        *_change_columns(ctx, by),
        ("markets", ctx.tr("market_count")),
        "filled_from",
    )
    return Download(f"{title} · {i18n.period(rows['period'][0], by)}", named, columns, items.notes)


def _change_columns(ctx: RequestContext, by: str) -> list[tuple[str, str]]:
    return [("change", ctx.tr(f"on_last_{by}")), ("year_change", ctx.tr("on_last_year"))]


def _names_column(ctx: RequestContext, name: str, lists: Iterable[Iterable[str]]) -> pl.Series:
    return pl.Series(name, [ctx.item_names(*items) or None for items in lists], pl.String)


def _rows(answer: Answer) -> pl.DataFrame:
    if answer.rows is None:
        raise NotFound(answer.notes[-1])
    return answer.rows
