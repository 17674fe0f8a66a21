"""The API's query parameters. They are named like the command-line options."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from marketday.config.weekdays import Weekday
from marketday.web.request_context import DateParam


class ListParams(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    limit: int = Field(100, ge=1, le=10_000)
    """Rows per page, up to 10,000."""
    offset: int = Field(0, ge=0, le=10**9)
    """Rows to skip."""
    format: Literal["json", "csv", "xlsx"] = "json"
    """A csv or xlsx file contains every row, and ignores `limit` and `offset`."""

    def options(self) -> dict[str, Any]:
        """The other parameters, as keyword arguments for the workspace."""
        given = self.model_dump(exclude=set(ListParams.model_fields), exclude_none=True)
        return {name: tuple(v) if isinstance(v, list) else v for name, v in given.items()}


class EndDateParams(ListParams):
    end: DateParam = Field(None, alias="to")
    """The last day. Later prices are ignored."""


class DateRangeParams(EndDateParams):
    start: DateParam = Field(None, alias="from")
    """The first day."""


class NameParams(ListParams):
    source: list[str] = []
    """Only this source. Can be repeated, like every list parameter."""
    market: list[str] = []
    """Only the markets of this name."""
    region: list[str] = []
    """Only the markets of this state or province. An empty value selects those without one."""
    product: list[str] = []
    """Only this product, in any letter case. Also matches other names of the same commodity."""


class RealParams(ListParams):
    real: str | None = None
    """Give prices in this month's money, such as 2023-02. Months with no price index are left out,
    and named in `notes`. `off` overrides the default of `marketday serve --real`."""


class SeriesParams(RealParams, NameParams):
    exact: bool = False
    """Match only the exact name in `product`."""
    spec: list[str] = []
    """Only this variety or grade. An empty value selects the series without a spec."""
    unit: list[str] = []
    """Only the series that were ever quoted in this unit."""


class CurrencyParams(SeriesParams):
    currency: str | None = None
    """Select only the series quoted in this currency."""


class PricesParams(DateRangeParams, NameParams):
    pass


class CoverageParams(DateRangeParams):
    source: str
    """The source's name."""


class SearchParams(ListParams):
    q: str = Field(max_length=200)
    """The search query."""


class ProductSearchParams(RealParams, SearchParams):
    pass


class SeriesListParams(EndDateParams, SeriesParams):
    pass


class HistoryParams(DateRangeParams, CurrencyParams):
    pass


class SeasonsParams(EndDateParams, CurrencyParams):
    pass


class IndexParams(DateRangeParams, SeriesParams):
    by: Literal["day", "week", "month"] = "month"
    """The length of each period."""
    category: list[str] = []
    """Only the products of this category."""


class MoversParams(EndDateParams, SeriesParams):
    over: Literal["day", "week", "month", "year"] = "week"
    """How far back to compare."""


class AverageParams(DateRangeParams, SeriesParams):
    by: Literal["week", "month"] = "month"
    """The length of each period."""


class AlertsParams(DateRangeParams, SeriesParams):
    method: list[Literal["alps", "ifpa", "spike"]] = []
    """Use only this method. By default, all three are used."""
    normal: bool = False
    """Also list normal prices."""


class ForecastParams(EndDateParams, CurrencyParams):
    by: Literal["day", "week", "month"] | None = None
    """By default, it follows how often the series is quoted."""
    horizon: int | None = None
    """The number of periods to forecast."""
    level: int = 80
    """The percentage of prices that the interval should contain."""


class CompareParams(EndDateParams, SeriesParams):
    currency: str | None = None
    """Convert to this currency, at the exchange rate of each price's date."""
    within: int = 7
    """Use only prices from this many days, counting back from the newest one."""


class BasketParams(DateRangeParams, SeriesParams):
    name: str
    """The basket's name, as /api/baskets lists it."""
    by: Literal["day", "week", "month"] = "month"
    """The length of each period."""
    week_start: Weekday = "mon"
    """The first day of a week."""


class ReportParams(RealParams, NameParams):
    by: Literal["week", "month"] = "week"
    """The length of the period."""
    date: DateParam = None
    """Any day in the period. By default, the report is of the last whole period."""
    week_start: Weekday = "mon"
    """The first day of a week."""
    category: list[str] = []
    """Only the products of this category."""
    trade: Literal["wholesale", "retail"] | None = None
    """Only the prices of this trade."""
    basket: str | None = None
    """Report on this basket, as /api/baskets lists it."""
    language: Literal["en", "zh"] | None = None
    """Of the title, the headline and the notes. By default, the `language` setting."""
