"""The `[request]`, `[[steps]]` and `[dates]` sections of a source's definition."""

from datetime import date
from functools import cached_property
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveInt, model_validator

from marketday.config import template
from marketday.config.toml import Section
from marketday.config.validators import Address, Encoding, Text
from marketday.extract.layout import Pick


class RequestTemplate(Section):
    """The request for a page, with placeholders. With `form` or `json` it is a POST."""

    url: Address
    query: dict[str, Text] = Field(default_factory=dict)
    form: dict[str, Text] | None = None
    json_body: dict[str, JsonValue] | None = Field(default=None, alias="json")
    headers: dict[str, Text] = Field(default_factory=dict)
    user: str | None = None
    password: str = ""
    encoding: Encoding = "utf-8"
    empty: tuple[int, ...] = ()
    """HTTP statuses that mean "no rows", such as 404 on a day when the market was closed."""
    success: Pick | None = None
    """What every good response has. It replaces the check for the usual signs of an error."""
    trust_redirects: bool = False
    """A redirect leads to the right page, even if its URL lacks the request's values."""

    @model_validator(mode="after")
    def _check_one_body(self) -> Self:
        if self.form is not None and self.json_body is not None:
            raise ValueError("give form or json, not both")
        return self

    @cached_property
    def placeholders(self) -> set[str]:
        return template.placeholders(self.model_dump(exclude={"success"}))


class Step(RequestTemplate):
    """A page that is read first, to get values that later requests need."""

    take: dict[str, Pick] = Field(default_factory=dict)
    """Picks for single values, such as a form's token."""
    each: dict[str, Pick] = Field(default_factory=dict)
    """Picks for parallel lists of values. Later requests are repeated for each item."""


class Dates(Section):
    """The days to request, for a request that has date placeholders."""

    earliest: date
    each: Literal["day", "month"] = "day"
    """The period that one `{date}` covers."""
    longest: PositiveInt | None = None
    """The maximum number of days from `{from}` to `{to}`."""
