"""Tables across markets: movers, alerts, averages and comparisons."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Query, Response

from marketday.analysis import resample
from marketday.analysis.averages import side_by_side
from marketday.errors import UsageError
from marketday.read.series import MARKET
from marketday.web import queries
from marketday.web.alert_text import explain
from marketday.web.cache import VersionCache
from marketday.web.downloads import SERIES_COLUMNS, Download
from marketday.web.pages import market_summary
from marketday.web.pages.filters import Filters, SeriesFilters
from marketday.web.pages.market_summary import CHANGE_PERIODS, ChangePeriod
from marketday.web.pages.today import welcome
from marketday.web.queries import Answer, View
from marketday.web.request_context import (
    BLANK_IS_NONE,
    NotFound,
    PageContext,
    Pagination,
    RequestContext,
    TextParam,
)

router = APIRouter()

_ITEM = ("product", "spec", "unit", "currency")
_MARKETS_PER_PAGE = 4
_DEFAULT_WITHIN = 7


@dataclass(frozen=True, slots=True)
class _Result:
    answer: Answer
    values: dict[str, Any] = field(default_factory=dict)
    """For the template."""
    download: Callable[[], Download] | None = None


@router.get("/movers")
def movers(
    ctx: PageContext, filters: SeriesFilters, over: ChangePeriod | None = None, page: int = 1
) -> Response:
    def load() -> _Result:
        cache, view, options = ctx.cache, filters.view, filters.options
        found = market_summary.movers(cache, view, over, **options)
        if found.answer.rows is None:
            spans = [over] if over else CHANGE_PERIODS
            days = (queries.latest_day(cache, "movers", view, over=s, **options) for s in spans)
            if day := max(filter(None, days), default=None):
                found = market_summary.movers(cache, view._replace(end=day), over, **options)
                found = found._replace(answer=found.answer._replace(earlier_end=day))
        rises, falls = found.side("rises"), found.side("falls")
        if rises is None or falls is None:
            return _Result(found.answer)
        sides = {"rises": Pagination.of(rises, page, 20), "falls": Pagination.of(falls, page, 20)}
        title = f"{ctx.tr('movers_title')} · {ctx.tr(f'over_{found.over}')}"
        columns = (*SERIES_COLUMNS, "since", "since_source", "before", "date", "price", "change")
        other_source = pl.when(pl.col("since_source") != pl.col("source")).then("since_source")
        return _Result(
            found.answer,
            {"over": found.over, **sides},
            lambda: Download(title, pl.concat([rises, falls]).with_columns(other_source), columns),
        )

    return _render(ctx, "movers", filters, load, over=over)


@router.get("/alerts")
def alerts(
    ctx: PageContext,
    filters: SeriesFilters,
    method: Annotated[Literal["alps", "ifpa", "spike"] | None, BLANK_IS_NONE] = None,
    page: int = 1,
) -> Response:
    def load() -> _Result:
        answer = market_summary.alerts(_latest_answer(ctx.cache, "alerts", filters, method=method))
        if (rows := answer.rows) is None:
            return _Result(answer)

        def download() -> Download:
            reasons = pl.Series([explain(row, ctx.tr) for row in rows.to_dicts()], dtype=pl.String)
            figures = ("method", "date", "price", "expected", "score", "explanation")
            columns = (*SERIES_COLUMNS, ("level", ctx.tr("alert")), *figures)
            return Download(ctx.tr("alerts_title"), rows.with_columns(explanation=reasons), columns)

        return _Result(answer, {"pagination": Pagination.of(rows, page, 30)}, download)

    return _render(ctx, "alerts", filters, load, method=method)


@router.get("/averages")
def averages(
    ctx: PageContext,
    filters: SeriesFilters,
    by: Literal["week", "month"] = "month",
    across: int = 1,
    page: int = 1,
) -> Response:
    """The date is any day in the period. `across` is the page number of the market columns."""

    def load() -> _Result:
        asked = filters.view.end and resample.end_of(filters.view.end, by)
        view = filters.view._replace(end=asked)
        answer = queries.analysis(ctx.cache, "average", view, by=by, **filters.options)
        if (rows := answer.rows) is None:
            return _Result(answer)
        start = rows["period"][0]
        end = resample.end_of(start, by)
        if asked:
            ctx.shown_date = end
            answer = answer._replace(earlier_end=end if end < asked else None)
        markets = _markets_by_size(ctx, rows)
        columns = Pagination.of(markets, across, _MARKETS_PER_PAGE)
        shown = markets.filter(pl.col("label").is_in([row["label"] for row in columns.rows]))
        values = {
            "start": start,
            "end": end,
            "earlier": start - timedelta(1),
            "later": asked and _next_day(ctx.cache, filters, end),
            "columns": columns,
            "pagination": Pagination.of(_items(rows, shown), page, 30),
        }
        title = f"{ctx.tr(f'averages_{by}')} · {ctx.tr('between', first=start, last=end)}"
        return _Result(answer, values, lambda: _matrix_download(ctx, title, by, rows, markets))

    return _render(ctx, "averages", filters, load, by=by)


@router.get("/compare")
def compare(
    ctx: PageContext,
    filters: SeriesFilters,
    currency: TextParam = None,
    within: Annotated[int | None, BLANK_IS_NONE, Query()] = None,
    page: int = 1,
) -> Response:
    window = _DEFAULT_WITHIN if within is None else within

    def load() -> _Result:
        answer = _latest_answer(ctx.cache, "compare", filters, currency, within=window)
        if answer.rows is None:
            return _Result(answer)
        rows = answer.rows.sort(pl.col("trade") == "retail", maintain_order=True)
        figures = ("date", "price", "price_per_kg", "in_currency", "spread", "premium", "missing")
        columns = ("trade", *SERIES_COLUMNS, *figures)
        return _Result(
            answer,
            {"pagination": Pagination.of(rows, page, 100)},
            lambda: Download(ctx.tr("compare_title"), rows, columns),
        )

    return _render(ctx, "compare", filters, load, currency=currency, within=window)


def warm(cache: VersionCache, view: View) -> None:
    everything = Filters(view, None, None, {})
    for span in CHANGE_PERIODS:
        market_summary.movers(cache, view, span)
    _latest_answer(cache, "alerts", everything)
    _latest_answer(cache, "compare", everything, within=_DEFAULT_WITHIN)
    for by in ("month", "week"):
        queries.analysis(cache, "average", view, by=by)


def _latest_answer(
    cache: VersionCache, name: str, filters: Filters, currency: str | None = None, **own: Any
) -> Answer:
    """The answer as of the view's date, or else as of the latest earlier day that has one."""
    view, options = filters.view, filters.options | own
    answer = queries.analysis(cache, name, view, currency=currency, **options)
    is_enough = answer.rows is not None and (name != "compare" or _has_two_markets(answer.rows))
    if is_enough or not (day := queries.latest_day(cache, name, view, **options)):
        return answer
    earlier = queries.analysis(cache, name, view._replace(end=day), currency=currency, **options)
    return answer if earlier.rows is None else earlier._replace(earlier_end=day)


def _has_two_markets(comparison: pl.DataFrame) -> bool:
    markets = pl.struct(MARKET).n_unique().over("commodity", "trade")
    return not comparison.filter(markets > 1).is_empty()


def _render(
    ctx: RequestContext, name: str, filters: Filters, load: Callable[[], _Result], **given: Any
) -> Response:
    """Render a page. An invalid filter is shown as an error below the form, for correction."""
    if not (markets := queries.markets(ctx.cache)):
        return welcome(ctx, name)
    try:
        result, status = load(), 200
    except UsageError as error:
        result, status = _Result(Answer(None, error.args)), 400
    answer = result.answer
    ctx.shown_date = answer.earlier_end or ctx.shown_date

    def download() -> Download:
        if not result.download:
            raise NotFound(answer.notes[-1])
        earlier = [ctx.tr("earlier_answer", date=answer.earlier_end)] if answer.earlier_end else []
        return replace(result.download(), notes=(*earlier, *answer.notes))

    return ctx.download(**{name: download}) or ctx.page(
        name,
        status,
        filters=filters,
        answer=answer,
        markets=sorted(markets),
        **given | result.values,
    )


def _next_day(cache: VersionCache, filters: Filters, after: date) -> date | None:
    """The first day with prices after `after`. Most are found without reading all later years."""
    start = after + timedelta(1)
    for end in (start + timedelta(62), None):
        view = filters.view._replace(end=end)
        days = queries.analysis(cache, "history", view, start=start, **filters.options).rows
        if days is not None and len(days):
            first: date = min(days["date"])
            return first
    return None


def _markets_by_size(ctx: RequestContext, rows: pl.DataFrame) -> pl.DataFrame:
    spans = rows.group_by(MARKET).agg(pl.len(), pl.col("first").min(), pl.col("last").max())
    markets = spans.sort("len", *MARKET, descending=[True, False, False])
    return markets.with_columns(label=pl.Series(map(ctx.market_label, markets.to_dicts())))


def _items(rows: pl.DataFrame, markets: pl.DataFrame) -> pl.DataFrame:
    """The items of these markets, the most widely quoted first. Each has its rows as `cells`."""
    shown = rows.join(markets, on=MARKET, how="semi", nulls_equal=True, maintain_order="left")
    items = shown.group_by(_ITEM, maintain_order=True).agg(cells=pl.struct(*rows.columns))
    return items.sort(pl.col("cells").list.len(), descending=True, maintain_order=True)


def _matrix_download(
    ctx: RequestContext, title: str, by: str, rows: pl.DataFrame, markets: pl.DataFrame
) -> Download:
    keys = {"price": "average", "change": f"on_last_{by}", "year_change": "on_last_year"}
    headers = {name: ctx.tr(key) for name, key in (keys | {"days": "days"}).items()}
    figures, columns = {}, list[tuple[str, str]]()
    for place, (*market, label) in enumerate(markets.select(*MARKET, "label").rows()):
        figures[tuple(market)] = [pl.col(*headers).name.suffix(f":{place}")]
        columns += [(f"{name}:{place}", f"{label}: {text}") for name, text in headers.items()]
    table = side_by_side(_items(rows, markets).select(_ITEM), rows, figures)
    return Download(title, table, ("product", "translated_name", "spec", "unit", *columns))
