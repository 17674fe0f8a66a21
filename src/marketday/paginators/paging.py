"""The `[paging]` section of a source's definition."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, PositiveInt, model_validator

from marketday.config.toml import Section
from marketday.errors import suggestion
from marketday.extract.layout import Pick
from marketday.paginators import PAGINATORS, Paginator


def _check_paginator(name: str) -> str:
    if name not in PAGINATORS:
        raise ValueError(f'unknown way of paging "{name}". {suggestion(name, PAGINATORS)}')
    return name


class Paging(Section):
    """How a list is divided into pages, and what it says of its own length."""

    by: Annotated[str, AfterValidator(_check_paginator)] = "none"
    first: int | None = None
    first_url: str | None = None
    """A link to the first page, if the request with its number filled in is not that page."""
    first_cursor: str | None = None
    """The cursor of the first page, for a site that needs one, such as "*"."""
    size: PositiveInt | None = None
    order: Literal["newest-first"] | None = None
    total: Pick | None = None
    pages: Pick | None = None
    number: Pick | None = None
    next: Pick | None = None
    cap: PositiveInt | None = None
    """The site shows no more rows than this, however many match."""
    watch: bool = False
    """The list had one page when it was inspected. A later sign of more pages holds days back."""
    stable: bool = False
    """The order is the same for every page, so rows that are on two pages are real duplicates."""

    @property
    def paginator(self) -> Paginator:
        return PAGINATORS[self.by](self)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.paginator.validate()
        if self.watch and self.paginator.is_paged:
            raise ValueError(f'watch is for a list of one page; remove it, as by is "{self.by}"')
        return self
