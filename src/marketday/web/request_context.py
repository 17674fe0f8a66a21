"""What a page needs from its request: the language, links, pagination and rendering."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Annotated, Any, Self
from urllib.parse import quote, urlencode

import polars as pl
from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from pydantic import BeforeValidator, Field

from marketday.errors import MarketdayError, UsageError
from marketday.localized import LANGUAGES, name_list
from marketday.read.series import SERIES_KEY, unit_label
from marketday.web import alert_text, charts, downloads, i18n, queries
from marketday.web.cache import VersionCache
from marketday.web.downloads import Download
from marketday.web.i18n import Translator, choose_language, translator_for
from marketday.web.queries import RowDict, View

BLANK_IS_NONE = BeforeValidator(lambda value: value or None)
"""A form also submits its empty fields."""
TextParam = Annotated[str | None, BLANK_IS_NONE]
DateParam = Annotated[
    Annotated[date, Field(ge=date(1000, 1, 1), le=date(9000, 1, 1))] | None, BLANK_IS_NONE
]

TEMPLATES = Environment(
    loader=PackageLoader("marketday.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
TEMPLATES.filters |= {
    "price": i18n.price,
    "level": i18n.level,
    "number": i18n.count,
    "change": i18n.change,
    "direction": i18n.direction,
    "dates": i18n.dates,
    "sparkline": charts.sparkline,
    "period": i18n.period,
    "with_code": i18n.with_code,
    "display_spec": pass_context(lambda context, spec: context["tr"].spec(spec)),
}
TEMPLATES.globals |= {"unit_label": unit_label, "explain": alert_text.explain}

AS_QUOTED = "off"
"""The value of `real` that overrides the server's default month."""

_ANALYSIS_PAGES = frozenset(
    {"/", "/market", "/products", "/product", "/forecast", "/movers", "/alerts", "/averages"}
    | {"/compare", "/baskets", "/reports", "/search"}
)
"""`real` applies to these. The others only pass it on."""
_PAGES_WITH_A_VIEW = _ANALYSIS_PAGES | {"/coverage", "/articles"}


class NotFound(UsageError):
    """The URL names something that the store does not have."""


class RequestContext:
    """Templates get this object as `ctx`, and its translator as `tr`."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.root_path: str = request.app.state.root_path
        requested = request.query_params.get("lang")
        accepted = request.headers.get("accept-language", "")
        self.tr = translator_for(choose_language(requested, accepted, request.app.state.language))
        self._default_real: str | None = request.app.state.real
        real = request.query_params.get("real") or self._default_real
        self.real = None if real == AS_QUOTED else real
        """The month whose money is asked for. It may be invalid."""
        self.shows_analysis = request.url.path in _ANALYSIS_PAGES
        self.shown_date: date | None = None
        """Set by a page whose figures are for another date than the URL's."""

    @cached_property
    def cache(self) -> VersionCache:
        cache: VersionCache = self._request.app.state.warmer.current()
        return cache

    @property
    def other_languages(self) -> list[Translator]:
        return [translator_for(language) for language in LANGUAGES if language != self.tr.language]

    def url(self, path: str, /, **values: object) -> str:
        """The public URL of a path of the dashboard, with these parameters unless they are None."""
        path = self.root_path + path if path.startswith("/") else path
        query = urlencode({name: v for name, v in values.items() if v is not None}, True)
        return f"{path}?{query}" if query else path

    def link(self, path: str, **values: object) -> str:
        """Build a link that keeps this page's language and view, unless `values` differ."""
        kept = self.kept if path in _PAGES_WITH_A_VIEW else {"real": self.kept.get("real")}
        return self.url(path, **{"lang": self.tr.language, **kept} | values)

    @cached_property
    def kept(self) -> dict[str, Any]:
        """The source, the date and the base month in the URL, if they are valid."""
        given, kept = self._request.query_params, dict[str, Any]()
        with suppress(MarketdayError):  # the error page has links too
            if (source := given.get("source")) and source in queries.sources(self.cache):
                kept["source"] = source
        with suppress(ValueError):
            kept["date"] = date.fromisoformat(given.get("date", ""))
        if (real := given.get("real")) in (AS_QUOTED, *self.base_months):
            kept["real"] = real
        return kept

    @cached_property
    def base_months(self) -> list[str]:
        with suppress(MarketdayError):  # the error page has links too
            return queries.base_months(queries.price_indices(self.cache))
        return []

    @property
    def as_quoted(self) -> str | None:
        """The value of `real` that asks for prices as they were quoted."""
        return AS_QUOTED if self._default_real else None

    @property
    def is_real(self) -> bool:
        return self.shows_analysis and self.real in self.base_months

    @cached_property
    def real_notes(self) -> tuple[str, ...]:
        """A page of real prices and its files have these notes before their own."""
        view = View(self.kept.get("source"), self.kept.get("date"), self.real)
        with suppress(MarketdayError):  # the page's own query reports it
            return queries.real_notes(self.cache, view) if self.is_real else ()
        return ()

    def current_url(self, **changes: object) -> str:
        """This page's URL with other parameters. A change of its filters resets it to page 1."""
        values = dict(self._request.query_params)
        values.pop("wait", None)  # it applies to one request
        if not all(name == "lang" or name.endswith("_page") for name in changes):
            values.pop("page", None)
        path = quote(self._request.scope["path"])
        return self.url(path, **values | {"lang": self.tr.language} | changes)

    def series_link(self, series: RowDict, path: str = "/product", **values: object) -> str:
        shown = {"date": self.shown_date} if self.shown_date else {}
        return self.link(path, **{name: series[name] for name in SERIES_KEY} | shown | values)

    def market_label(self, row: RowDict) -> str:
        name: str = row["market"]
        return queries.labels(self.cache).get((name, row["region"]), name)

    @property
    def sources(self) -> list[str]:
        return queries.sources(self.cache)

    def translated_name(self, product: str) -> str:
        """The product's name in the user's language, or "" if its own name is already in it."""
        name, in_chinese = self.commodity_name(product), self.tr.language == "zh"
        is_readable = _is_chinese(product) if in_chinese else name in product.lower()
        return "" if is_readable else name

    def commodity_name(self, product: str) -> str:
        """The name of the product's commodity in the user's language, or "" if it has none."""
        names = queries.names(self.cache).get(product, ())
        return self._in_language(names)

    def item_names(self, *items: str) -> str:
        """List items of a basket or a report. A commodity's id becomes that commodity's name."""

        def name(item: str) -> str:
            with suppress(UsageError):
                return self._in_language(self.cache.workspace.names(item)) or item
            return item

        return self.tr.message(name_list(map(name, items), len(items)))

    def _in_language(self, names: Iterable[str]) -> str:
        return next((name for name in names if _is_chinese(name) == (self.tr.language == "zh")), "")

    def download(self, **tables: Callable[[], Download]) -> Response | None:
        """The file that the URL's `download` and `format` ask for, if they do."""
        given = self._request.query_params
        if not (name := given.get("download")):
            return None
        format = given.get("format", "csv")
        if name not in tables or format not in ("csv", "xlsx"):
            raise UsageError(f"`download` is one of {', '.join(tables)}; `format` is csv or xlsx.")
        found, tr = tables[name](), self.tr
        filters = {"source": "source", "market": "market", "product": "product", "date": "as_of"}
        chosen = [
            tr("setting", name=tr(t), value=given[n]) for n, t in filters.items() if given.get(n)
        ]
        title = (
            f"{found.title} · {tr('real_title', month=self.real)}" if self.is_real else found.title
        )
        notes = dict.fromkeys(map(tr.message, (*self.real_notes, *found.notes)))
        lines = [title, " · ".join(chosen), *notes]
        table = found.table(tr, self.translated_name)
        return downloads.page_file(table, format, [line for line in lines if line], name)

    def page(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        is_superseded = "cache" in vars(self) and self.cache.is_superseded
        html = TEMPLATES.get_template(f"{template}.html").render(
            ctx=self, tr=self.tr, is_superseded=is_superseded, **values
        )
        return HTMLResponse(html, status, {"Vary": "Accept-Language"})


PageContext = Annotated[RequestContext, Depends()]


def _view(ctx: PageContext, source: TextParam = None, date: DateParam = None) -> View:
    return View(source, date, ctx.real)


PageView = Annotated[View, Depends(_view)]


@dataclass(frozen=True, slots=True)
class Pagination:
    """One page of a long table."""

    rows: list[dict[str, Any]]
    number: int
    count: int
    total: int
    earlier: pl.DataFrame | None = None
    """The rows of the pages before this one."""

    @classmethod
    def of(cls, rows: pl.DataFrame | None, number: int, size: int) -> Self:
        """A number past the end gives the last page, since a shared link may be out of date."""
        if rows is None:
            return cls([], 1, 1, 0)
        count = max(1, -(-len(rows) // size))
        number = max(1, min(number, count))
        start = (number - 1) * size
        return cls(rows.slice(start, size).to_dicts(), number, count, len(rows), rows.head(start))


def _is_chinese(name: str) -> bool:
    return any("一" <= character <= "鿿" for character in name)
