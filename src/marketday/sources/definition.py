"""A source's definition: which pages to request. `docs/sources.md` describes every key."""

import json
import re
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, PositiveInt, PrivateAttr, model_validator
from xxhash import xxh3_64_hexdigest

from marketday.config import template
from marketday.config.durations import Duration
from marketday.config.toml import Section
from marketday.config.validators import (
    Name,
    Pattern,
    Selector,
    Text,
    TimeZone,
    check_address,
)
from marketday.errors import UsageError
from marketday.extract.layout import Layout, Pick, TableLayout
from marketday.option_names import option
from marketday.paginators import PAGINATORS
from marketday.paginators.paging import Paging
from marketday.sources.calendar import Calendar
from marketday.sources.connection import Connection
from marketday.sources.document_list import DocumentList
from marketday.sources.info import About, SourceInfo
from marketday.sources.literal_secrets import LiteralSecrets, Secret
from marketday.sources.request import Dates, RequestTemplate, Step

MAX_FOLLOW_DEPTH = 20

LINK_PLACEHOLDERS = {"link_text", "link_row", "link_date", "link_url"}
_RESERVED_PLACEHOLDERS = {
    *("size", "date", "from", "to", "list", "place"),
    *(paginator.placeholder for paginator in PAGINATORS.values() if paginator.placeholder),
}

EachValues = Annotated[tuple[Text, ...] | dict[str, Text], Field(min_length=1)]
"""A list of values, or a table of their labels."""


def label_placeholder(name: str) -> str:
    """The placeholder for the label of the value called `name`."""
    return f"{name}_name"


class Follow(Section):
    """Links that lead from the request's page to the tables."""

    tables: Pattern
    """Matches the URLs of the pages that must have the table."""
    depth: Annotated[int, Field(ge=1, le=MAX_FOLLOW_DEPTH)] = 1
    links: Selector = "a[href], area[href], frame[src], iframe[src]"
    pattern: Pattern | None = None
    """Matches the URLs of other pages whose links are followed. By default, all on the site."""
    order: Literal["breadth-first", "depth-first"] = "breadth-first"
    drop: tuple[str, ...] = ()
    """Parameters that do not change a page, such as a session id."""
    most_pages: PositiveInt = 100_000


class Earlier(Layout):
    """A layout that the site's pages had before a redesign."""

    until: date
    """The last day on which pages were served with it."""


class Source(Layout, About, Connection):
    """The definition of one site's list of prices or exchange rates."""

    name: Name
    renamed_from: Name | None = None
    kind: Literal["prices", "rates"] = "prices"
    timezone: TimeZone = "UTC"
    closes: time = time(23, 59, 59)
    calendar: Calendar | None = None
    look_back: Annotated[int, Field(ge=1)] = 3
    keeps_history: bool = True
    closed_shows_other_day: bool = False
    confirm: bool = False
    deadline: Duration | None = None
    each: dict[str, EachValues] = Field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    request: RequestTemplate
    dates: Dates | None = None
    follow: Follow | None = None
    documents: DocumentList | None = None
    paging: Paging = Field(default_factory=Paging)
    earlier: tuple[Earlier, ...] = ()
    _literals: dict[str, Secret] = PrivateAttr(default_factory=dict)
    _scope_as_written: str = PrivateAttr(default="")

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        known = {"today", *self.fixed_values[0]}
        for number, step in enumerate(self.steps):
            _require_values(f"steps.{number}", step.placeholders, known)
            known |= {*step.take, *step.each}
        if taken := known & _RESERVED_PLACEHOLDERS:
            raise ValueError(f'"{min(taken)}" is a reserved placeholder; choose another name')
        used = self.request.placeholders
        if needed := self.paging.paginator.placeholder:
            if needed not in used:
                raise ValueError(
                    f'paging.by is "{self.paging.by}", so the request needs {{{needed}}}'
                )
            known.add(needed)
        known |= {"size", "date", "from", "to"}
        _require_values("request", used, known)
        known |= LINK_PLACEHOLDERS if self.documents else set()
        for prefix, part in layout_parts(self).items():
            for field, pick in part.values.items():
                _require_values(f"{prefix}values.{field}", template.placeholders(pick.text), known)
        return self

    @model_validator(mode="after")
    def _check_sections_agree(self) -> Self:
        used = self.request.placeholders
        if self.renamed_from == self.name:
            raise ValueError("renamed_from equals the source's name; change name to the new name")
        if len({layout.until for layout in self.earlier}) < len(self.earlier):
            raise ValueError("two [[earlier]] layouts have the same until date")
        if "size" in used and not self.paging.size:
            raise ValueError("the request has {size}, so give paging.size")
        if len(used & {"from", "to"}) == 1 or {"date", "from"} <= used:
            raise ValueError("the request must use either {date}, or both {from} and {to}")
        if "date" in used and not self.dates:
            raise ValueError("the request has {date}, so give dates.earliest, the site's first day")
        if self.dates and not self.takes_dates:
            raise ValueError("[dates] needs {date}, or {from} and {to}, in the request")
        if self.documents and (self.follow or self.takes_dates or self.kind == "rates"):
            raise ValueError("[documents] excludes [follow], rates, and dates in the request")
        linked = (
            "[follow]"
            if self.follow
            else self.documents and self.documents.lists and "documents.lists"
        )
        if linked and self.paging.paginator.placeholder:  # a link has no placeholder to fill
            usable = [f'"{name}"' for name, kind in PAGINATORS.items() if not kind.placeholder]
            raise ValueError(f"with {linked}, paging.by is one of {', '.join(usable)}")
        return self

    @property
    def info(self) -> SourceInfo:
        return self.described(self.name, self.request.url)

    @property
    def variables(self) -> set[str]:
        return template.variables([request.model_dump() for request in (*self.steps, self.request)])

    @property
    def literals(self) -> dict[str, Secret]:
        """What `redacted` took from the definition, by placeholder."""
        return self._literals

    @property
    def url_picks(self) -> list[Pick]:
        """The `[values]` that are read from a page's URL."""
        parts = (part for layout in (self, *self.earlier) for part in layout_parts(layout).values())
        return [pick for part in parts for pick in part.values.values() if pick.url]

    def redacted(self) -> Self:
        """This source with placeholders for the secrets that it spells out. Its scope is kept."""
        literals = LiteralSecrets()
        changes: dict[str, Any] = {"request": literals.take_from(self.request)}
        if self.steps:
            changes["steps"] = tuple(map(literals.take_from, self.steps))
        if link := self.paging.first_url:
            link = literals.take_from_url(link)
            changes["paging"] = self.paging.model_copy(update={"first_url": link})
        if not literals.found:
            return self
        redacted = self.model_copy(update=changes)
        redacted._literals, redacted._scope_as_written = literals.found, self.scope
        return redacted

    @property
    def takes_dates(self) -> bool:
        return not self.request.placeholders.isdisjoint(("date", "from"))

    @property
    def has_many_lists(self) -> bool:
        """Whether one day's rows are spread over several lists."""
        return bool(self.follow or self.each or any(step.each for step in self.steps))

    @property
    def is_sequential(self) -> bool:
        """Whether its requests must be sent one at a time.

        After a trusted redirect, only the session may tell the site which values were requested.
        """
        return any(r.trust_redirects and r.placeholders for r in (*self.steps, self.request))

    @property
    def fixed_values(self) -> list[dict[str, str]]:
        """The placeholder values of each combination in `[each]`. Without it there is one."""
        found: list[dict[str, str]] = [{}]
        for name, values in self.each.items():
            choices = [{name: value} for value in values]
            if isinstance(values, dict):
                choices = [{name: v, label_placeholder(name): text} for v, text in values.items()]
            found = [earlier | choice for earlier in found for choice in choices]
        return found

    @property
    def list_names(self) -> list[str]:
        """The placeholders whose values tell the lists of one day apart."""
        return [*self.each, *(name for step in self.steps for name in step.each)]

    @cached_property
    def fields_from_request(self) -> set[str]:
        """The fields that are filled in from the request's values, and not read from the page."""
        return {
            name
            for part in (self, *self.more)
            for name, pick in part.values.items()
            if template.placeholders(pick.text) and name not in part.columns
        }

    @property
    def scope(self) -> str:
        """A digest of all that decides which rows the requests for a day can find."""
        table = {"table": {"at", "empty", "skip", "date_format"}}
        keys: dict[str, Any] = {
            "request": {"url", "query", "form", "json_body", "headers", "user", "empty"},
            **dict.fromkeys(
                ["steps", "each", "follow", "documents", "closed_shows_other_day"], True
            ),
            "dates": {"each"},
            "paging": {"by", "first", "next"},
            **table,
            "more": {"__all__": table},
        }
        return self._scope_as_written or self.digest(keys)

    def digest(self, keys: set[str] | dict[str, Any]) -> str:
        chosen = self.model_dump(mode="json", include=keys, exclude_defaults=True)
        return xxh3_64_hexdigest(json.dumps(chosen, sort_keys=True).encode())

    @property
    def is_one_page(self) -> bool:
        """Whether the request never changes, and its one response has all of the site's rows."""
        has_parts = self.paging.paginator.is_paged or self.has_many_lists or self.documents
        return not (has_parts or self.takes_dates)

    def today(self) -> date:
        return self.day_at(datetime.now(UTC))

    def day_at(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.timezone)).date()

    def is_closed(self, day: date, at: datetime) -> bool:
        """Whether rows of `day` that are read `at` that time are final."""
        return at >= self.closing(day)

    def closing(self, day: date) -> datetime:
        return datetime.combine(day, self.closes, ZoneInfo(self.timezone))

    def layouts_at(self, fetched: datetime) -> list[Layout]:
        """The layouts to try on a page fetched then. On a redesign's day: the new, then the old."""
        day = self.day_at(fetched)
        since = sorted((old for old in self.earlier if old.until >= day), key=lambda old: old.until)
        layouts: list[Layout] = [*since, self]
        return layouts[1::-1] if since and since[0].until == day else layouts[:1]

    def laid_out(self, layout: Layout) -> Self:
        """This source with another layout."""
        return self.model_construct(
            **dict(self) | {n: getattr(layout, n) for n in Layout.model_fields}
        )

    def served_from(self, base_url: str) -> Self:
        """This source with its scheme, host and port replaced."""
        try:
            base = urlsplit(check_address(base_url))
        except ValueError as error:
            raise UsageError(f"{option('base_url')}: {error}.") from None
        site = f"{base.scheme}://{base.netloc}"

        def with_base(request: RequestTemplate) -> RequestTemplate:
            return request.model_copy(
                update={"url": re.sub("^[^/]+//[^/?]+", lambda _: site, request.url)}
            )

        steps = tuple(map(with_base, self.steps))
        return self.model_copy(update={"request": with_base(self.request), "steps": steps})


def layout_parts(layout: Layout) -> dict[str, TableLayout]:
    """The layout of each kind of table, by the prefix of its keys: "", "more.0." and so on."""
    return {"": layout} | {f"more.{number}.": part for number, part in enumerate(layout.more)}


def _require_values(key: str, used: set[str], known: set[str]) -> None:
    if unknown := used - known:
        raise ValueError(f"{key}: the placeholder {{{min(unknown)}}} is not defined")
