"""Weekly and monthly reports: a preview and the files of any period, and the stored reports."""

import io
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Response

from marketday.config.weekdays import Weekday
from marketday.errors import UsageError
from marketday.option_names import spelled
from marketday.read.series import category_names
from marketday.web import i18n, queries
from marketday.web.downloads import attachment
from marketday.web.pages.filters import SeriesFilters
from marketday.web.pages.today import welcome
from marketday.web.request_context import (
    BLANK_IS_NONE,
    PageContext,
    Pagination,
    RequestContext,
    TextParam,
)
from marketday.web.spelling import as_page_control
from marketday.workspace import PriceReport

router = APIRouter()

FileFormat = Literal["docx", "xlsx", "html"]

_MAX_MOVERS = 5
_STORED_PER_PAGE = 12


@dataclass(frozen=True)
class _Form:
    """All that a request can ask of a report. It has no template, since that is a path."""

    filters: SeriesFilters
    by: Literal["week", "month"] = "week"
    week_start: Weekday = "mon"
    category: TextParam = None
    basket: TextParam = None
    trade: Annotated[Literal["wholesale", "retail"] | None, BLANK_IS_NONE] = None

    def make(self, ctx: RequestContext, **output: Any) -> PriceReport:
        """It is not cached: a failed crawl or a new day changes a report, but not the version."""
        view, options = self.filters.view, dict[str, Any](self.filters.options)
        with spelled(as_page_control):
            return ctx.cache.workspace.report(
                self.by,
                date=view.end,
                week_start=self.week_start,
                source=view.source or (),
                category=self.category or (),
                basket=self.basket,
                trade=self.trade,
                real=view.real,
                language=ctx.tr.language,
                **options | output,
            )


@router.get("/reports")
def reports(
    ctx: PageContext,
    form: Annotated[_Form, Depends()],
    format: FileFormat | None = None,
    stored_page: int = 1,
) -> Response:
    """The date is any day in the period. With `format`, the response is the report's file."""
    cache, notes = ctx.cache, list[str]()
    if format:
        made = form.make(ctx, to=(content := io.BytesIO()), format=format)
        return _file(content, format, made.title, made.period, made.by, form.filters.view.real)
    if not (markets := sorted(queries.markets(cache))):
        return welcome(ctx, "reports")
    report, failure = None, None
    try:
        report = form.make(ctx, note=notes.append)
    except (*queries.NO_ANSWER, UsageError) as error:
        failure = error
    stored = cache.workspace.reports()
    return ctx.page(
        "reports",
        400 if isinstance(failure, UsageError) else 200,
        form=form,
        markets=markets,
        categories=category_names(queries.series(cache)),
        baskets=cache.workspace.analyze.baskets(),
        report=report,
        failure=failure,
        notes=notes,
        movers=report and _movers(report.items),
        stored=Pagination.of(stored, stored_page, _STORED_PER_PAGE),
        needs_build=(stored["outdated"] | stored["period"].is_null()).any(),
    )


@router.get("/reports/stored")
def stored_report(ctx: PageContext, name: str, period: date, format: FileFormat) -> Response:
    workspace = ctx.cache.workspace
    if (found := workspace.reports().filter(name=name, period=period)).is_empty():
        raise HTTPException(404)
    workspace.save_report(name, period, content := io.BytesIO(), format=format)
    return _file(content, format, found["title"][0] or name, period, found["by"][0])


def _file(
    content: io.BytesIO, format: str, title: str, period: date, by: str, real: str | None = None
) -> Response:
    when = i18n.period(period, by) + (f"-real-{real}" if real else "")
    # A long title is cut, and the period must stay in the name.
    return attachment(content.getvalue(), format, f"report-{when}", f"{title[:60]} {when}")


def _movers(items: pl.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """The largest rises and falls. An item whose change is shown as 0.0% is neither."""
    rows = items.drop_nulls("change").sort(pl.col("change").abs(), descending=True).to_dicts()
    return {
        kind: [row for row in rows if i18n.direction(row["change"]) == way][:_MAX_MOVERS]
        for kind, way in (("rises", "up"), ("falls", "down"))
    }
