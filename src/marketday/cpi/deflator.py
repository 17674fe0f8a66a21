"""Converts prices to one month's money. A price only ever meets the index of its own month."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property

import polars as pl

from marketday.cpi.series import PriceIndex, message, month_list
from marketday.errors import UsageError
from marketday.localized import Localized, name_list
from marketday.option_names import option
from marketday.schema import scaled_prices

REAL = pl.Schema(
    {"real_factor": pl.Decimal(38, 12), "real_month": pl.String(), "cpi_source": pl.String()}
)
"""The columns that real prices add."""

MONTH = pl.col("date").dt.month_start().alias("month")

Ranked = Mapping[str, Sequence[PriceIndex]]
"""Each currency's indices. Only the first is used, because their bases differ."""

Need = tuple[str | None, date]
"""The currency and the date of a price."""


class Deflator:
    def __init__(self, indices: Ranked, base: date) -> None:
        if not indices:
            raise UsageError(
                message("none_stored", real=option("real"), advice=message("how_to_import"))
            )
        self._indices, self._base = indices, base

    @cached_property
    def factors(self) -> pl.DataFrame:
        """The columns of `REAL`, for each `currency` and `month` that can be converted."""
        base = self._base
        rows = [
            (currency, month, _ratio(index.values[base], value), f"{base:%Y-%m}", index.source)
            for currency, (index, *_) in self._indices.items()
            if base in index.values
            for month, value in index.values.items()
        ]
        schema = {"currency": pl.String(), "month": pl.Date(), **REAL}
        return pl.DataFrame(rows, schema=schema, orient="row")

    def require_base(self, currencies: Iterable[str | None]) -> None:
        """Raise UsageError if one of the currencies has an index, but not for the base month."""
        for currency in sorted(self._indices.keys() & set(currencies)):
            if self._base not in (index := self._indices[currency][0]).values:
                raise UsageError(
                    message(
                        "no_base",
                        real=option("real"),
                        base=self._base,
                        index=index_name(self._indices[currency]),
                        months=month_list(index.values),
                    )
                )

    def convert(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Drops the rows that have no index."""
        keys = ["currency", "month"]
        joined = rows.with_columns(MONTH).join(self.factors, on=keys, maintain_order="left")
        try:
            return joined.with_columns(scaled_prices("real_factor")).drop("month")
        except (pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError):
            raise UsageError(message("too_large", real=option("real"), base=self._base)) from None

    def describe(self, needs: Collection[Need]) -> Iterator[Localized]:
        """Say whose money these prices are in, and warn of a break that a conversion crosses."""
        for currency, days in _by_currency(needs).items():
            if currency in self._indices:
                ranked, months = self._indices[currency], [self._base, *days]
                yield message("real", base=self._base, index=index_name(ranked))
                yield from ranked[0].breaks_within(min(months), max(months))

    def lacks(self, need: Need) -> bool:
        currency, day = need
        ranked = self._indices.get(currency or "")
        return not ranked or day.replace(day=1) not in ranked[0].values

    def left_out(self, needs: Iterable[Need]) -> Localized | None:
        """Name the months of these prices that have no index, if there are any."""
        parts = [
            message("no_index" if code else "no_currency", currency=code, months=month_list(days))
            for code, days in _by_currency(filter(self.lacks, needs)).items()
        ]
        if not parts:
            return None
        return message(
            "left_out", parts=name_list(parts, 10, "; "), advice=message("how_to_import")
        )


def index_name(ranked: Sequence[PriceIndex]) -> Localized:
    """The index that is used for a currency, and the sources that are passed over."""
    index, *others = ranked
    values = {"currency": index.currency, "others": name_list(other.source for other in others)}
    return message("one_of_several" if others else "index", source=index.source, **values)


def _by_currency(needs: Iterable[Need]) -> dict[str, set[date]]:
    days = defaultdict(set)
    for currency, day in needs:
        days[currency or ""].add(day)
    return dict(sorted(days.items()))


def _ratio(base: Decimal, value: Decimal) -> Decimal:
    return Decimal(f"{base / value:.12f}")
