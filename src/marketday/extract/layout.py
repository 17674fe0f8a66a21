"""The half of a definition that says where on a page the rows and their fields are."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    StrictInt,
    TypeAdapter,
    WrapValidator,
    model_validator,
)

from marketday.config.toml import Section
from marketday.config.validators import Encoding, Pattern, Selector, check_selector
from marketday.schema import FieldName


class Pick(Section):
    """One value on a page. Written as a bare string, it is that constant."""

    text: str | None = None
    css: Selector | None = None
    attribute: str | None = None
    json_path: str | None = Field(default=None, alias="json")
    header: str | None = None
    url: bool = False
    pattern: Pattern | None = None
    nth: PositiveInt = 1

    @model_validator(mode="before")
    @classmethod
    def _constant(cls, data: object) -> object:
        return {"text": str(data)} if isinstance(data, str | date) else data

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        places = [self.text, self.css, self.json_path, self.header, self.url or None]
        given = sum(place is not None for place in places)
        if given > 1 or not (given or self.pattern):
            raise ValueError("give one of text, css, json, header and url, or a pattern alone")
        return self

    def __str__(self) -> str:
        return self.css or self.json_path or self.header or self.pattern or self.text or "the URL"


class Column(Section):
    """Where a field stands: a header, a list of headers that it may have, or a number from 1."""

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
    def _short_forms(cls, data: object) -> object:
        if isinstance(data, int):
            return {"number": data}
        if isinstance(data, str | list):
            data = {"header": data}
        if isinstance(data, dict) and isinstance(data.get("header"), str):
            return data | {"header": [data["header"]]}
        return data

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.header, self.number, self.in_markup, self.join))) != 1:
            raise ValueError("give one of header, number, css and join")
        return self

    @property
    def in_markup(self) -> bool:
        """Whether it is read from the row's element. An attribute alone is the row's own."""
        return bool(self.css or self.attribute)

    @property
    def parts(self) -> list["Column"]:
        """The single columns that it is made of."""
        return [part for column in self.join for part in column.parts] if self.join else [self]

    def __str__(self) -> str:
        names = self.header or tuple(filter(None, [self.css or self.attribute]))
        named = " or ".join(f'"{name}"' for name in names) or " and ".join(map(str, self.join))
        return named or f"number {self.number}"


Format = Literal["html", "json", "csv", "sheet", "xml", "regex"]
_EncodingOrAuto = Annotated[
    Encoding, WrapValidator(lambda name, check: name if name == "auto" else check(name))
]


class Across(Section):
    """The columns of a wide table, each of which is headed by a market, a date or a product."""

    field: Literal["market", "date", "product", "currency", "spec", "origin"]
    value: Literal["low", "avg", "high"] = "avg"
    columns: tuple[str, ...] = ()
    pattern: Pattern | None = None


class Table(Section):
    """Where the rows are in a response, and how their cells are written."""

    format: Format = "html"
    member: str | None = None
    encoding: _EncodingOrAuto | None = None
    delimiter: Annotated[str, Field(pattern=r'^[^"\r\n]$')] = ","
    at: str = ""
    nth: PositiveInt = 1
    all: bool = False
    rows: Selector | None = None
    block_width: PositiveInt | None = None
    skip_rows: NonNegativeInt = 0
    header_rows: Annotated[int, Field(ge=0, le=10)] | None = None
    skip: tuple[Pattern, ...] = ()
    groups: FieldName | None = None
    title: FieldName | None = None
    empty: Pick | None = None
    across: Across | None = None
    id: Column | None = None
    extra: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    date_format: str | None = None
    decimal: Literal[".", ","] = "."

    @model_validator(mode="after")
    def _findable(self) -> Self:
        if self.format == "html" and self.at:
            check_selector(self.at)
        if self.format == "xml" and not self.at.strip("/"):
            raise ValueError('give at, the path of the rows\' elements, such as "prices/row"')
        if self.format == "regex":
            pattern = TypeAdapter(Pattern).validate_python(self.at)
            if not re.compile(pattern).groupindex:
                raise ValueError("at needs a named group, (?P<name>…), for each column")
        if self.rows and self.format != "html":
            raise ValueError('rows is a CSS selector, so it needs format = "html"')
        if self.all and self.nth > 1:
            raise ValueError("give nth or all, not both")
        if self.empty and self.empty.text is not None:
            raise ValueError('empty: say where to look, such as { pattern = "No records" }')
        return self


class Layout(Section):
    """All that is needed to turn a response into cells."""

    table: Table = Field(default_factory=Table)
    columns: dict[FieldName, Column]
    values: dict[FieldName, Pick] = Field(default_factory=dict)

    @property
    def places(self) -> list[Column]:
        """Every single column that is read."""
        columns = [*self.columns.values(), *filter(None, [self.table.id])]
        return [part for column in columns for part in column.parts]

    @property
    def reads_markup(self) -> bool:
        """Whether any column is read from its row's element."""
        plain = self.table.id is None and all(c.header or c.number for c in self.columns.values())
        return not plain and any(column.in_markup for column in self.places)

    @model_validator(mode="after")
    def _makes_a_quote(self) -> Self:
        table = self.table
        wide = {table.across.field, table.across.value} if table.across else set()
        if twice := wide & self.columns.keys():
            raise ValueError(f"{min(twice)} is given by both [columns] and [table.across]")
        if table.format != "html" and self.reads_markup:
            raise ValueError('a column with css or attribute needs table.format = "html"')
        given = {*self.columns, *self.values, *wide, table.groups, table.title}
        for field in ("product", "date"):
            if field not in given:
                raise ValueError(f"give {field}, under [columns] or [values]")
        if given.isdisjoint(("low", "avg", "high")):
            raise ValueError("give a price under [columns]: low, avg or high")
        currency = self.values.get("currency")
        if currency and currency.text and not re.fullmatch("[A-Z]{3}", currency.text):
            raise ValueError('values.currency: write an ISO code, such as "CNY"')
        return self
