"""The keys of [table], and how a layout refers to a column or to one value on a page.

The formats read these models, so nothing here knows the formats. `layout.py` joins the two.
"""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    StrictInt,
    WrapValidator,
    model_validator,
)

from marketday.config.toml import Section
from marketday.config.validators import Encoding, Pattern, Selector
from marketday.extract.encoding import AUTO
from marketday.fields import FieldName


class Pick(Section):
    """Where one value is on a page. A plain string is a constant."""

    text: str | None = None
    css: Selector | None = None
    attribute: str | None = None
    json_path: str | None = Field(default=None, alias="json")
    header: str | None = None
    url: bool = False
    title: Literal["table", "document"] | None = None
    latest: bool = False
    pattern: Pattern | None = None
    nth: PositiveInt = 1

    @model_validator(mode="before")
    @classmethod
    def _accept_constant(cls, data: object) -> object:
        return {"text": str(data)} if isinstance(data, str | date) else data

    @model_validator(mode="after")
    def _check_one_place(self) -> Self:
        places = [self.text, self.css, self.json_path, self.header, self.url or None, self.title]
        given = sum(place is not None for place in places) + self.latest
        if given > 1 or not (given or self.pattern):
            raise ValueError(
                "give one of text, css, json, header, url, title and latest, or only a pattern"
            )
        return self

    def __str__(self) -> str:
        place = self.css or self.json_path or self.header or self.pattern or self.text
        return place or (f"the {self.title}'s titles" if self.title else "the URL")


class Column(Section):
    """A field's column: a header, a list of possible headers, or a number from 1."""

    header: tuple[str, ...] = ()
    number: Annotated[StrictInt, Field(ge=1)] | None = None
    css: Selector | None = None
    attribute: str | None = None
    join: tuple["Column", ...] = ()
    pattern: Pattern | None = None
    optional: bool = False
    fill_down: bool = False

    @model_validator(mode="before")
    @classmethod
    def _accept_short_forms(cls, data: object) -> object:
        if isinstance(data, int):
            return {"number": data}
        if isinstance(data, str | list):
            data = {"header": data}
        if isinstance(data, dict) and isinstance(data.get("header"), str):
            return data | {"header": [data["header"]]}
        return data

    @model_validator(mode="after")
    def _check_one_place(self) -> Self:
        if sum(map(bool, (self.header, self.number, self.in_markup, self.join))) != 1:
            raise ValueError("give one of header, number, css and join")
        return self

    @property
    def in_markup(self) -> bool:
        """Whether it is read from the row's HTML element. Without `css`, from the row itself."""
        return bool(self.css or self.attribute)

    @property
    def parts(self) -> list["Column"]:
        """The columns that it joins, or only itself."""
        return [part for column in self.join for part in column.parts] if self.join else [self]

    def __str__(self) -> str:
        names = self.header or tuple(filter(None, [self.css or self.attribute]))
        named = " or ".join(f'"{name}"' for name in names) or " and ".join(map(str, self.join))
        return named or f"number {self.number}"


_EncodingOrAuto = Annotated[
    Encoding, WrapValidator(lambda name, check: name if name == AUTO else check(name))
]


ValueRole = Literal["other", "change", "earlier", "volume", "range", "low", "high", "avg"]
"""What a number is. If a header has words for several roles, the first in this list applies."""
_Phrase = Annotated[str, Field(pattern=r"\S")]


class Across(Section):
    """The columns of a cross-tabulation. Each header gives some fields, and the cells' role."""

    field: Literal["market", "date", "product", "currency", "spec", "origin"] | None = None
    value: Literal["low", "avg", "high", "range"] = "avg"
    columns: tuple[str, ...] = ()
    pattern: Pattern | None = None
    dates: bool = False
    latest: bool = False
    units: bool = False
    currencies: bool = False
    roles: dict[ValueRole, tuple[_Phrase, ...]] = Field(default_factory=dict)
    spec: tuple[_Phrase, ...] = ()
    drop: tuple[_Phrase, ...] = ()
    rows: Column | None = None

    @property
    def splits_headers(self) -> bool:
        """Whether a header has several parts. Otherwise all of it is the value of `field`."""
        return bool(self.dates or self.units or self.roles or self.spec or self.drop)

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if not (self.field or self.splits_headers):
            raise ValueError("give field, dates or roles")
        if self.latest and not self.dates:
            raise ValueError("latest needs dates = true")
        return self


class TableSpec(Section):
    """Where the rows are in a response, and how their cells are written."""

    format: str = "html"
    member: str | None = None
    encoding: _EncodingOrAuto | None = None
    delimiter: Annotated[str, Field(pattern=r'^[^"\r\n]$')] = ","
    at: str = ""
    header_at: str | None = None
    nested: bool = False
    nth: PositiveInt = 1
    all: bool = False
    only: bool = False
    matching: bool = False
    titled: Pattern | None = None
    rows: Selector | None = None
    block_width: PositiveInt | None = None
    skip_rows: NonNegativeInt = 0
    header_rows: Annotated[int, Field(ge=0, le=10)] | None = None
    skip: tuple[Pattern, ...] = ()
    wrapped: bool = False
    groups: FieldName | None = None
    varieties: bool | tuple[str, ...] = False
    skip_groups: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    heading_units: bool = False
    name_units: Literal["per", "all"] | None = None
    note_units: bool = False
    title: FieldName | None = None
    empty: Pick | None = None
    across: Across | None = None
    id: Column | None = None
    extra: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    date_format: str | None = None
    decimal: Literal[".", ","] = "."

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.all and self.nth > 1:
            raise ValueError("give nth or all, not both")
        if self.only and (self.all or self.format != "html"):
            raise ValueError("only is for one HTML table; remove it")
        if self.titled and not self.matching:
            raise ValueError("titled needs matching = true")
        for key in ("varieties", "heading_units", "skip_groups"):
            if getattr(self, key) and not self.groups:
                raise ValueError(f'{key} needs groups, such as groups = "category"')
        if self.empty and self.empty.text is not None:
            raise ValueError('empty must say where to look, such as { pattern = "No records" }')
        return self

    def with_context(self, is_needed: bool) -> Self:
        """A copy for which formats fill `Grid.context`. For HTML that rules out the fast path."""
        return self.model_copy(update={"title": self.title or "category"}) if is_needed else self
