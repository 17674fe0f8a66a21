"""The tables `[baskets.NAME]` and `[reports.NAME]` of `marketday.toml`."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated, Final, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from marketday.config import toml
from marketday.config.durations import Duration
from marketday.config.toml import Section
from marketday.config.weekdays import Weekday
from marketday.errors import UsageError, suggestion
from marketday.option_names import option

Currency = Annotated[str, StringConstraints(pattern="^[A-Za-z]{3}$", to_upper=True)]
Trade = Literal["wholesale", "retail"]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_ONE_OR_MORE = BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
_Names = Annotated[tuple[str, ...], _ONE_OR_MORE]
T = TypeVar("T")

PERIOD: Final = "{period}"
"""In the path of an output, stands for the period's first day."""


class BasketItem(Section):
    quantity: Annotated[float, Field(ge=1e-6, le=1e9, strict=True)]
    unit: _Text = "kg"
    spec: _Names = ()
    exact: bool = False
    """The item's name is a product's, although a commodity has that id too."""


def _as_table(item: object) -> object:
    if isinstance(item, str):
        raise ValueError('write kilograms as a number, or { quantity = 1.5, unit = "litre" }')
    return item if isinstance(item, Mapping) else {"quantity": item}


def _check_days(length: timedelta) -> timedelta:
    if length % timedelta(days=1):
        raise ValueError('write a number of days, such as "30d"')
    return length


class Basket(Section):
    title: _Text | None = None
    items: Annotated[
        dict[_Text, Annotated[BasketItem, BeforeValidator(_as_table)]], Field(min_length=1)
    ]
    markets: _Names = ()
    trade: Trade | None = None
    currency: Currency | None = None
    fill: Annotated[Duration, AfterValidator(_check_days)] = timedelta(0)
    """How long an item's last price may stand in for a missing one."""

    def __hash__(self) -> int:
        return hash(tuple(self.items))


class ReportSpec(Section):
    """What a report is about, and how it looks. Each key is also an option of `report`."""

    by: Literal["week", "month"] = "week"
    week_start: Weekday = "mon"
    source: _Names = ()
    market: _Names = ()
    region: _Names = ()
    category: _Names = ()
    product: _Names = ()
    trade: Trade | None = None
    basket: str | None = None
    real: str | None = None
    language: Literal["en", "zh"] | None = None
    title: _Text | None = None
    template: str | None = None

    def overridden(self, options: Mapping[str, object]) -> Self:
        """A validated copy with these options applied. An empty option is skipped."""
        spec = self
        for name, value in options.items():
            if value is not None and value != () and value != []:
                spec = toml.validate(type(self), spec.model_dump() | {name: value}, option(name))
        return spec


def _check_output(path: str) -> str:
    others = path.replace(PERIOD, "")
    if others == path or re.search(r"[{}\0]|://", others):
        raise ValueError(f'write a local path with {PERIOD}, such as "reports/veg-{PERIOD}.docx"')
    if not path.lower().endswith((".docx", ".xlsx", ".html")):
        raise ValueError("the path must end in .docx, .xlsx or .html")
    return path


class NamedReport(ReportSpec):
    """A report of the settings, with the keys that only `build` uses."""

    since: date | None = None
    output: Annotated[tuple[Annotated[str, AfterValidator(_check_output)], ...], _ONE_OR_MORE] = ()


def named(kind: str, name: str, tables: Mapping[str, T]) -> T:
    """The basket or report that has this name in the settings."""
    if name not in tables:
        raise UsageError(f"marketday.toml has no [{kind}s.{name}]. {suggestion(name, tables)}")
    return tables[name]
