"""One request for a page: its language, its links, and its rendering."""

import re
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

from marketday.web import charts, i18n, queries
from marketday.web.cache import VersionCache
from marketday.web.i18n import LANGUAGES, Words, choose_language, words_in
from marketday.web.queries import Row

BLANK_IS_NONE = BeforeValidator(lambda value: value or None)
"""A form sends its empty fields too."""
Text = Annotated[str | None, BLANK_IS_NONE]
Day = Annotated[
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
    "told": lambda spec: spec if spec and spec.lower() not in ("none", "null", "无", "-") else "",
}


class RequestContext:
    def __init__(self, request: Request) -> None:
        self._request = request
        asked, accepted = request.query_params.get("lang"), request.headers.get("accept-language")
        self.say = words_in(choose_language(asked, accepted or "", request.app.state.language))

    @cached_property
    def edition(self) -> VersionCache:
        edition: VersionCache = self._request.app.state.press.current()
        return edition

    @property
    def other_languages(self) -> list[Words]:
        return [words_in(language) for language in LANGUAGES if language != self.say.language]

    def link(self, path: str, **values: object) -> str:
        """Every link names the language, so that an address shows others the same page."""
        return address(path, **{"lang": self.say.language} | values)

    def here(self, **changes: object) -> str:
        """This page with other values. Unless only the language changes, lists start over."""
        values = dict(self._request.query_params)
        if changes.keys() != {"lang"}:
            values.pop("page", None)
        path = quote("/" + self._request.scope["path"].lstrip("/"))  # "//" would name another host
        return address(path, **values | {"lang": self.say.language} | changes)

    def to_series(self, series: Row, path: str = "/product", **values: object) -> str:
        return self.link(path, **{name: series[name] for name in queries.KEY}, **values)

    def gloss(self, product: str) -> str:
        """What a product is called in the visitor's language, unless it is so called already."""
        in_chinese = self.say.language == "zh"
        names = queries.names(self.edition).get(product, ())
        name = next((name for name in names if _is_chinese(name) == in_chinese), "")
        is_readable = _is_chinese(product) if in_chinese else name in product.lower()
        return "" if is_readable else name

    def page(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        is_superseded = "edition" in vars(self) and self.edition.is_superseded
        html = TEMPLATES.get_template(f"{template}.html").render(
            visit=self, say=self.say, address=address, is_superseded=is_superseded, **context
        )
        return HTMLResponse(html, status, {"Vary": "Accept-Language"})


Visitor = Annotated[RequestContext, Depends()]


@dataclass(frozen=True, slots=True)
class Pagination:
    """One page of a long table."""

    rows: list[dict[str, Any]]
    number: int
    count: int
    total: int

    @classmethod
    def of(cls, rows: pl.DataFrame | None, number: int, size: int) -> Self:
        """A number past the end gives the last page: a list may have shrunk since it was shared."""
        if rows is None:
            return cls([], 1, 1, 0)
        count = max(1, -(-len(rows) // size))
        number = max(1, min(number, count))
        return cls(rows.slice((number - 1) * size, size).to_dicts(), number, count, len(rows))


def address(path: str, /, **values: object) -> str:
    query = urlencode({name: value for name, value in values.items() if value is not None}, True)
    return f"{path}?{query}" if query else path


def without_dashes(message: object) -> str:
    """A message about the command line's options, for the parameters of the same names."""
    return re.sub(r"(?<!\S)--(?!store|rebuild)(?=[a-z])", "", str(message))


def _is_chinese(name: str) -> bool:
    return any("一" <= character <= "鿿" for character in name)
