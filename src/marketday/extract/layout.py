"""A layout: the part of a definition that says where the rows and their fields are on a page."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from marketday.config.toml import Section
from marketday.errors import suggestion
from marketday.extract.formats.registry import FORMATS
from marketday.extract.table_spec import Across, Column, Pick, TableSpec
from marketday.fields import FieldName

__all__ = ["Across", "Column", "Layout", "Pick", "Table"]


class Table(TableSpec):
    """[table], checked by the format that it names."""

    @field_validator("format")
    @classmethod
    def _check_format_name(cls, name: str) -> str:
        if name not in FORMATS:
            raise ValueError(f'unknown format "{name}". {suggestion(name, FORMATS)}')
        return name

    @model_validator(mode="after")
    def _check_format_keys(self) -> Self:
        format = FORMATS[self.format]
        format.check(self)
        if self.rows and not format.has_elements:
            raise ValueError('rows is a CSS selector, so it needs format = "html"')
        return self


class TableLayout(Section):
    """How to read one kind of table."""

    table: Table = Field(default_factory=Table)
    columns: dict[FieldName, Column]
    values: dict[FieldName, Pick] = Field(default_factory=dict)

    @property
    def places(self) -> list[Column]:
        """Every column that is read, with each `join` split into its parts."""
        columns = [*self.columns.values(), *filter(None, [self.table.id])]
        return [part for column in columns for part in column.parts]

    @property
    def reads_markup(self) -> bool:
        """Whether any column is read from its row's HTML element."""
        plain = self.table.id is None and all(c.header or c.number for c in self.columns.values())
        return not plain and any(column.in_markup for column in self.places)

    @property
    def reads_titles(self) -> bool:
        return any(pick.title == "table" for pick in self.values.values())

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        table = self.table
        wide = {across.field, across.value} if (across := table.across) else set()
        if twice := (wide - {"spec"}) & self.columns.keys():
            raise ValueError(f"{twice.pop()} is given by both [columns] and [table.across]")
        if across and across.dates:
            wide.add("date")
        if not FORMATS[table.format].has_elements and self.reads_markup:
            raise ValueError('a column with css or attribute needs table.format = "html"')
        given = {*self.columns, *self.values, *wide, table.groups, table.title}
        for field in ("product", "date"):
            if field not in given:
                raise ValueError(f"give {field}, under [columns] or [values]")
        if given.isdisjoint(("low", "avg", "high", "range")):
            raise ValueError("give a price under [columns]: low, avg or high")
        currency = self.values.get("currency")
        if currency and currency.text and not re.fullmatch("[A-Z]{3}", currency.text):
            raise ValueError('values.currency: write an ISO code, such as "CNY"')
        return self


class Layout(TableLayout):
    """Everything that is needed to turn a response into cells."""

    more: tuple[TableLayout, ...] = ()
    """The other kinds of table in the same document."""

    @property
    def kinds(self) -> tuple[TableLayout, ...]:
        return (self, *self.more)

    @model_validator(mode="after")
    def _check_shared_keys(self) -> Self:
        if any(pick.latest for pick in self.values.values()):
            raise ValueError("latest is the date of an earlier table, so it is only for [[more]]")
        for key in ("format", "member", "encoding", "decimal"):
            if len({getattr(kind.table, key) for kind in self.kinds}) > 1:
                raise ValueError(f"table.{key} must be the same in [table] and in each [[more]]")
        return self
