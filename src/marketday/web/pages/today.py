"""The first page, and each market's own."""

from datetime import timedelta
from typing import Literal

import polars as pl
from fastapi import APIRouter, HTTPException, Response

from marketday.web import charts, i18n, queries
from marketday.web.pages.briefings import QUARTER, Span, briefing
from marketday.web.request_context import Pagination, Text, Visitor

router = APIRouter()

MARKETS_A_PAGE = 6
Grain = Literal["day", "week", "month"]
_INDEX_SPANS = {"day": QUARTER, "week": timedelta(weeks=52)}
_STILL_LISTED = timedelta(days=45)


@router.get("/")
def today(
    visit: Visitor,
    over: Span | None = None,
    by: Grain | None = None,
    category: Text = None,
    page: int = 1,
) -> Response:
    edition = visit.edition
    markets = queries.markets(edition)
    if len(markets) < 2:  # a list of one would only be a detour
        only = next(iter(markets), None)
        return market(visit, only, over, by, category, page) if only else welcome(visit)
    leaf = Pagination.of(pl.DataFrame({"name": list(markets)}), page, MARKETS_A_PAGE)
    return visit.page(
        "today",
        briefings=[briefing(edition, markets[row["name"]], over) for row in leaf.rows],
        leaf=leaf,
        names=sorted(markets),
        over=over,
        latest=next(iter(markets.values())).last,
        statuses=edition.workspace.status(unknown=False),
    )


@router.get("/market")
def market(
    visit: Visitor,
    market: str,
    over: Span | None = None,
    by: Grain | None = None,
    category: Text = None,
    page: int = 1,
) -> Response:
    edition = visit.edition
    if not (found := queries.markets(edition).get(market)):
        raise HTTPException(404)
    own = queries.series(edition).filter(market=market)
    listed = own.filter(pl.col("last") > found.last - _STILL_LISTED)
    told = briefing(edition, found, over)
    grain = by or told.by
    start = found.last - _INDEX_SPANS[grain] if grain in _INDEX_SPANS else None
    chosen = {"category": category} if category else {}
    index = queries.analysis(edition, "index", by=grain, market=market, start=start, **chosen)
    statuses, is_alone = edition.workspace.status(unknown=False), len(queries.markets(edition)) == 1
    return visit.page(
        "market",
        briefing=told,
        over=over,
        by=grain,
        start=start,
        category=category,
        categories=sorted(own["category"].drop_nulls().unique()),
        chart=None if index is None else _index_chart(visit, index),
        listed=Pagination.of(listed.filter(True, **chosen), page, 25),
        statuses=[s for s in statuses if is_alone or s.source in own["source"]],
    )


def welcome(visit: Visitor, section: str = "today") -> Response:
    """Stands in for any page of prices while there are none to analyse."""
    statuses = visit.edition.workspace.status(unknown=False)
    return visit.page("welcome", statuses=statuses, within=section)


def _index_chart(visit: Visitor, index: pl.DataFrame) -> charts.Chart | None:
    line = charts.Layer("line", visit.say("index"), index["index"].to_list())
    return charts.chart(index["period"].to_list(), [line], visit.say, written=i18n.level)
