"""What a page needs from its request: the language, links, pagination and rendering."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Annotated, Any, Self
from urllib.parse import quote, urlencode

import polars as pl
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BeforeValidator, Field

from marketday.localized import LANGUAGES
from marketday.read.series import SERIES_KEY
from marketday.web import charts, i18n, queries
from marketday.web.cache import VersionCache
from marketday.web.i18n import Translator, choose_language, translator_for
from marketday.web.queries import RowDict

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
    "display_spec": lambda spec: (
        spec if spec and spec.lower() not in ("none", "null", "无", "-") else ""
    ),
}


class RequestContext:
    """Templates get this object as `ctx`, and its translator as `tr`."""

    def __init__(self, request: Request) -> None:
        self._request = request
        requested = request.query_params.get("lang")
        accepted = request.headers.get("accept-language", "")
        self.tr = translator_for(choose_language(requested, accepted, request.app.state.language))

    @cached_property
    def cache(self) -> VersionCache:
        cache: VersionCache = self._request.app.state.warmer.current()
        return cache

    @property
    def other_languages(self) -> list[Translator]:
        return [translator_for(language) for language in LANGUAGES if language != self.tr.language]

    def link(self, path: str, **values: object) -> str:
        """Build a link that includes the language, so that a shared URL shows the same page."""
        return build_url(path, **{"lang": self.tr.language} | values)

    def current_url(self, **changes: object) -> str:
        """This page's URL with other parameters. Any change but the language resets to page 1."""
        values = dict(self._request.query_params)
        if changes.keys() != {"lang"}:
            values.pop("page", None)
        path = quote("/" + self._request.scope["path"].lstrip("/"))  # "//" would name another host
        return build_url(path, **values | {"lang": self.tr.language} | changes)

    def series_link(self, series: RowDict, path: str = "/product", **values: object) -> str:
        return self.link(path, **{name: series[name] for name in SERIES_KEY}, **values)

    def translated_name(self, product: str) -> str:
        """The product's name in the user's language, or "" if its own name is already in it."""
        in_chinese = self.tr.language == "zh"
        names = queries.names(self.cache).get(product, ())
        name = next((name for name in names if _is_chinese(name) == in_chinese), "")
        is_readable = _is_chinese(product) if in_chinese else name in product.lower()
        return "" if is_readable else name

    def page(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        is_superseded = "cache" in vars(self) and self.cache.is_superseded
        html = TEMPLATES.get_template(f"{template}.html").render(
            ctx=self, tr=self.tr, build_url=build_url, is_superseded=is_superseded, **values
        )
        return HTMLResponse(html, status, {"Vary": "Accept-Language"})


PageContext = Annotated[RequestContext, Depends()]


@dataclass(frozen=True, slots=True)
class Pagination:
    """One page of a long table."""

    rows: list[dict[str, Any]]
    number: int
    count: int
    total: int

    @classmethod
    def of(cls, rows: pl.DataFrame | None, number: int, size: int) -> Self:
        """A number past the end gives the last page, since a shared link may be out of date."""
        if rows is None:
            return cls([], 1, 1, 0)
        count = max(1, -(-len(rows) // size))
        number = max(1, min(number, count))
        return cls(rows.slice((number - 1) * size, size).to_dicts(), number, count, len(rows))


def build_url(path: str, /, **values: object) -> str:
    query = urlencode({name: value for name, value in values.items() if value is not None}, True)
    return f"{path}?{query}" if query else path


def _is_chinese(name: str) -> bool:
    return any("一" <= character <= "鿿" for character in name)
