"""A report's main figures: each item's price and changes, their summary, and the past year."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

import polars as pl

from marketday.analysis import seasons
from marketday.analysis.baskets import COST_CHANGE, BasketCosts
from marketday.analysis.items import KILOGRAM, KIND, Items, item_prices, matched_prices
from marketday.reports.document import percent
from marketday.reports.period import ReportPeriod

_TREND_PERIODS = {"week": 52, "month": 12}
_MIN_TREND_SHARE = 1 / 3
"""A period is in the trend if it has this share of the report's items."""

_PRICE, _DIRECTION = pl.col("price"), pl.col("direction")


def _geometric_mean(column: str) -> pl.Expr:
    return (pl.col(column).log1p().mean().exp() - 1).round(9) + 0.0


_SUMMARY = {
    "item_count": pl.len(),
    "weighed": _PRICE.filter(unit=KILOGRAM).count(),
    "average": _PRICE.filter(unit=KILOGRAM).mean().round(9),
    "change": _geometric_mean("change"),
    "year_change": _geometric_mean("year_change"),
    "compared": pl.col("change").count(),
    "year_compared": pl.col("year_change").count(),
    "rose": (_DIRECTION > 0).sum(),
    "fell": (_DIRECTION < 0).sum(),
    "unchanged": (_DIRECTION == 0).sum(),
}


@dataclass(frozen=True)
class Figures:
    period: ReportPeriod
    items: Items
    costs: BasketCosts | None
    """Of the report's basket, if it has one."""
    previous_markets: int
    """How many markets had prices in the previous period."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        """With a basket, the changes are those of its cost."""
        overall = self.table.select(**_SUMMARY).row(0, named=True)
        (trade, currency), *others = self.table.select(KIND).unique().rows()
        overall |= {"trade": trade, "currency": currency, "cost": None, "missing": [], "filled": []}
        if others:
            kinds = {name: self.table[name].unique() for name in KIND}
            overall |= {"average": None} | {name: None for name in KIND if len(kinds[name]) > 1}
        if self.costs:
            total = self.costs.totals().row(0, named=True)
            overall |= {"average": total.pop("per_kg")} | total
        return overall | {"period": self.period.first}

    def summary_by(self, *columns: str) -> pl.DataFrame:
        return self.table.group_by(columns, maintain_order=True).agg(**_SUMMARY)

    @cached_property
    def table(self) -> pl.DataFrame:
        """Each item's `price` in all its `markets`, and its changes in those with both periods.

        `compared_price` and `before` are the two prices of the `change`.
        """
        rows = self.items.table.join(self._prices, on="item", how="left")
        for prefix, base in (("", self.period.previous), ("year_", self.period.years_before(1))):
            figures = {"compared_price": "price", "before": "before", "change": "change"}
            own = self._matched.filter(base=base.first).select(
                "item", *(pl.col(old).round(9).alias(prefix + new) for new, old in figures.items())
            )
            rows = rows.join(own, on="item", how="left")
        printed = [None if moved is None else float(percent(moved)) for moved in rows["change"]]
        return rows.with_columns(direction=pl.Series(printed, dtype=pl.Float64).sign()).sort("item")

    @cached_property
    def trend(self) -> pl.DataFrame:
        """The `level` of each period of the past year, of `last_year` and of a `normal` year.

        Each period is compared directly with the report's, which is 100.
        """
        levels = dict(self._levels.rows())
        rows: list[tuple[object, ...]] = []
        for period in self._trend_periods:
            years = (period.years_before(n).first for n in range(1, seasons.YEARS + 1))
            earlier = [levels[first] for first in years if first in levels]
            normal = median(earlier) if len(earlier) >= seasons.MIN_YEARS else None
            last_year = levels.get(period.years_before(1).first)
            if rows or period.first in levels or earlier:
                rows.append((period.first, levels.get(period.first), last_year, normal))
        schema = {"period": pl.Date} | dict.fromkeys(("level", "last_year", "normal"), pl.Float64)
        return pl.DataFrame(rows, schema, orient="row").with_columns(pl.col(pl.Float64).round(7))

    @cached_property
    def has_constant_members(self) -> bool:
        """Whether each period of the trend has the same series as the report's."""
        members = self.means.join(self._levels, left_on="period", right_on="base", how="semi")
        return len(members) == members["period"].n_unique() * len(
            members.unique(["item", "series"])
        )

    @cached_property
    def means(self) -> pl.DataFrame:
        first = self._trend_periods[0].years_before(seasons.YEARS).first
        return self.items.means(self.period.by, first)

    @property
    def current_means(self) -> pl.DataFrame:
        return self.means.filter(period=self.period.first)

    @property
    def replaced(self) -> list[str]:
        """The basket's items whose change compares different varieties in some market."""
        bases = [base.first for base in self.period.compared[1:]]
        own = self._matched.filter("is_replaced", pl.col("base").is_in(bases))
        return self.items.table.join(own, on="item", how="semi")["product"].to_list()

    @cached_property
    def most_days(self) -> int:
        """The most days with prices that a series had in one of the latest periods."""
        periods = self.means.group_by("period").agg(pl.col("days").max()).sort("period")
        return int(max(periods["days"].tail(_TREND_PERIODS[self.period.by] + 1)))

    @cached_property
    def sparse_changes(self) -> int:
        """How many changes of series are left out, because one period has far fewer days."""
        if self.costs:
            return 0
        pairs = self._pairs(self.period.compared[1:])
        used = self._matched.join(pairs, on="base", how="semi")
        return int(matched_prices(self.means, pairs)["markets"].sum()) - int(used["markets"].sum())

    @property
    def _prices(self) -> pl.DataFrame:
        if self.costs:  # which has the prices that are filled in
            return self.costs.by_item().select("price", "markets").with_row_index("item")
        return item_prices(self.current_means).select("item", _PRICE.round(9), "markets")

    @cached_property
    def _matched(self) -> pl.DataFrame:
        years = range(seasons.YEARS + 1)
        bases = [period.years_before(n) for period in self._trend_periods for n in years]
        return matched_prices(self.means, self._pairs(bases), drop_sparse=not self.costs)

    @cached_property
    def _levels(self) -> pl.DataFrame:
        count = self.current_means["item"].n_unique()
        moved, needed = _geometric_mean("change"), count * _MIN_TREND_SHARE
        if self.costs:
            moved, needed = COST_CHANGE, count
        rows = self._matched.join(self.items.table.select("item", "quantity"), on="item")
        levels = rows.group_by("base").agg(pl.len(), level=100 / (1 + moved))
        return levels.filter(pl.col("len") >= needed).drop("len")

    @property
    def _trend_periods(self) -> list[ReportPeriod]:
        return [self.period.after(n) for n in range(1 - _TREND_PERIODS[self.period.by], 1)]

    def _pairs(self, bases: Sequence[ReportPeriod]) -> pl.DataFrame:
        firsts = sorted({base.first for base in bases})
        return pl.DataFrame({"period": self.period.first, "base": firsts})
