"""The API's parameters. They have the names of the command line's options."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from marketday.web.request_context import Day


class Paged(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    limit: int = Field(100, ge=1, le=10_000)
    """Rows on a page, up to 10,000."""
    offset: int = Field(0, ge=0, le=10**9)
    """Rows to skip."""
    format: Literal["json", "csv", "xlsx"] = "json"
    """A file holds every row, whatever `limit` and `offset` say."""

    def options(self) -> dict[str, Any]:
        """The other parameters, as the workspace takes them."""
        given = self.model_dump(exclude=set(Paged.model_fields), exclude_none=True)
        return {name: tuple(v) if isinstance(v, list) else v for name, v in given.items()}


class Until(Paged):
    end: Day = Field(None, alias="to")
    """The last day."""


class Between(Until):
    start: Day = Field(None, alias="from")
    """The first day."""


class Named(Paged):
    source: list[str] = []
    """May be repeated, like every list."""
    market: list[str] = []
    product: list[str] = []
    """Also finds the commodity's other names."""


class Chosen(Named):
    exact: bool = False
    """Take `product` as it is written."""
    spec: list[str] = []
    """An empty one chooses the series that have none."""
    unit: list[str] = []


class InCurrency(Chosen):
    currency: str | None = None
    """Only the series that are quoted in it."""


class Prices(Between, Named):
    pass


class Coverage(Between):
    source: str


class Search(Paged):
    q: str = Field(max_length=200)
    """The words to find."""


class History(Between, InCurrency):
    pass


class Seasons(Until, InCurrency):
    pass


class Index(Between, Chosen):
    by: Literal["day", "week", "month"] = "month"
    category: list[str] = []


class Movers(Until, Chosen):
    over: Literal["day", "week", "month", "year"] = "week"


class Average(Between, Chosen):
    by: Literal["week", "month"] = "month"


class Alerts(Between, Chosen):
    method: list[Literal["alps", "ifpa", "spike"]] = []
    normal: bool = False
    """List the prices that are not unusual, too."""


class Forecast(Until, InCurrency):
    by: Literal["day", "week", "month"] | None = None
    """By default, as often as the series is quoted."""
    horizon: int | None = None
    """How many periods ahead."""
    level: int = 80
    """How many prices in 100 the interval is meant to hold."""


class Compare(Until, Chosen):
    currency: str | None = None
    """Convert to it, by the rates of each price's own date."""
    within: int = 7
    """How many days older than the newest a price may be."""
