"""Tables across markets: movers, alerts, averages and comparisons."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, Response

from marketday.errors import UsageError
from marketday.web import queries
from marketday.web.cache import VersionCache
from marketday.web.pages import briefings
from marketday.web.pages.briefings import SPANS, Span
from marketday.web.pages.today import welcome
from marketday.web.request_context import (
    BLANK_IS_NONE,
    Day,
    Pagination,
    RequestContext,
    Text,
    Visitor,
    without_dashes,
)

router = APIRouter()

Figures = dict[str, Any]
_ITEM = ("product", "spec", "unit", "currency")
_MARKETS_ACROSS = 4


def _choice(source: Text = None, market: Text = None, product: Text = None) -> dict[str, str]:
    given = {"source": source, "market": market, "product": product and product.strip()}
    return {name: value for name, value in given.items() if value}


Choice = Annotated[dict[str, str], Depends(_choice)]


@router.get("/movers")
def movers(visit: Visitor, choice: Choice, over: Span | None = None, page: int = 1) -> Response:
    def figures() -> Figures:
        if not (found := briefings.movers(visit.edition, over, **choice)):
            return {}
        rises, falls = Pagination.of(found.rises, page, 20), Pagination.of(found.falls, page, 20)
        return {"over": found.over, "rises": rises, "falls": falls}

    return _report(visit, "movers", choice, figures, over=over, rises=None)


@router.get("/alerts")
def alerts(
    visit: Visitor,
    choice: Choice,
    method: Annotated[Literal["alps", "ifpa", "spike"] | None, BLANK_IS_NONE] = None,
    page: int = 1,
) -> Response:
    def figures() -> Figures:
        found = briefings.alerts(visit.edition, method=method, **choice)
        return {"is_judged": found is not None, "leaf": Pagination.of(found, page, 30)}

    return _report(visit, "alerts", choice, figures, method=method)


@router.get("/averages")
def averages(
    visit: Visitor,
    choice: Choice,
    by: Literal["week", "month"] = "month",
    date: Day = None,
    across: int = 1,
    page: int = 1,
) -> Response:
    """`date` is any day of the period, and `across` pages through the markets."""
    period = _period(date, by) if date else {"start": None, "end": None}

    def figures() -> Figures:
        rows = queries.analysis(visit.edition, "average", by=by, **period, **choice)
        if rows is None:
            return {}
        return _across_markets(rows, across, page) | _period(rows["period"][0], by)

    return _report(visit, "averages", choice, figures, by=by, date=date, day=timedelta(1), **period)


@router.get("/compare")
def compare(
    visit: Visitor, choice: Choice, currency: Text = None, date: Day = None, page: int = 1
) -> Response:
    def figures() -> Figures:
        rows = queries.analysis(visit.edition, "compare", currency=currency, end=date, **choice)
        return {"leaf": Pagination.of(rows, page, 50)}

    return _report(visit, "compare", choice, figures, currency=currency, date=date)


def warm(edition: VersionCache) -> None:
    for span in SPANS:
        briefings.movers(edition, span)
    briefings.alerts(edition)
    for by in ("month", "week"):
        queries.analysis(edition, "average", by=by)


def _report(
    visit: RequestContext,
    name: str,
    choice: dict[str, str],
    figures: Callable[[], Figures],
    **asked: Any,
) -> Response:
    """A misspelt name is refused below the form that it can be mended in."""
    if not (markets := queries.markets(visit.edition)):
        return welcome(visit, "products" if name == "compare" else name)
    try:
        found, refusal = figures(), None
    except UsageError as error:
        found, refusal = {}, without_dashes(error)
    return visit.page(
        name,
        400 if refusal else 200,
        choice=choice,
        markets=list(markets),
        sources=sorted(queries.series(visit.edition)["source"].unique()),
        refusal=refusal,
        **{"leaf": Pagination.of(None, 1, 1)} | asked | found,
    )


def _period(day: date, by: str) -> Figures:
    if by == "week":
        return {"start": (monday := day - timedelta(day.weekday())), "end": monday + timedelta(6)}
    first = day.replace(day=1)
    return {"start": first, "end": (first + timedelta(31)).replace(day=1) - timedelta(1)}


def _across_markets(rows: pl.DataFrame, across: int, page: int) -> Figures:
    """A page of markets, the largest first, and a page of the items that most of them quote."""
    sizes = rows.group_by("market").len().sort("len", "market", descending=[True, False])
    columns = Pagination.of(sizes, across, _MARKETS_ACROSS)
    shown = rows.filter(pl.col("market").is_in([row["market"] for row in columns.rows]))
    items = shown.group_by(_ITEM, maintain_order=True).agg(cells=pl.struct(*rows.columns))
    items = items.sort(pl.col("cells").list.len(), descending=True, maintain_order=True)
    return {"columns": columns, "leaf": Pagination.of(items, page, 30)}
