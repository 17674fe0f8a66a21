"""A basket's cost in each period, and its changes over the items and markets that both have."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from marketday.analysis import resample
from marketday.analysis.basket_items import basket_items, message
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.held_back import HeldDays
from marketday.analysis.items import Items, item_prices, matched_prices
from marketday.analysis.movers import TOLERANCE_DAYS, changes
from marketday.analysis.notes import message as analysis_message
from marketday.analysis.notes import period_list
from marketday.analysis.omissions import note_left_out, note_partial_periods
from marketday.analysis.price_frames import PriceFrames
from marketday.config.reports import Basket
from marketday.localized import Localized, localized, name_list
from marketday.read.notes import IncompleteNote
from marketday.read.series import MARKET, change

_CHANGES = ("change", "year_change")
_LOOK_BACK_DAYS = 366 + TOLERANCE_DAYS["year"]
_PERIOD, _PRICE, _QUANTITY = pl.col("period"), pl.col("price"), pl.col("quantity")

COST_CHANGE = change((_PRICE * _QUANTITY).sum(), (pl.col("before") * _QUANTITY).sum())
"""The change of a basket, from the rows of `matched_prices` with their `quantity`."""


@dataclass(frozen=True)
class BasketCosts:
    """The periods from that of `first` on."""

    basket: Basket
    items: Items
    by: str
    first: date

    @classmethod
    def of(cls, prices: PriceFrames, name: str, basket: Basket, by: str, first: date) -> Self:
        items = basket_items(prices, name, basket)
        return cls(basket, items, by, resample.start_of(first, by, prices.week_start))

    def totals(self) -> pl.DataFrame:
        """One row for each period."""
        name, is_missing = pl.col("product"), _PRICE.is_null()
        rows = self._item_rows.group_by("period", maintain_order=True).agg(
            cost=pl.when(~is_missing.any()).then((_PRICE * _QUANTITY).sum()).round(9),
            missing=name.filter(is_missing),
            filled=name.filter(pl.col("filled_from").is_not_null()),
            currency=pl.col("currency").first(),
        )
        quantities = self.items.table.select("item", "quantity")
        for column, matched in self._matched.items():
            moved = matched.join(quantities, on="item").group_by("period")
            rows = rows.join(moved.agg(COST_CHANGE.alias(column)), on="period", how="left")
        per_kg = (pl.col("cost") / pl.lit(self.kilograms, pl.Float64)).round(9).alias("per_kg")
        columns = ("period", "cost", per_kg, *_CHANGES, "missing", "filled", "currency")
        return rows.select(columns).sort("period")

    def by_item(self) -> pl.DataFrame:
        """One row for each period and item."""
        rows, keys = self._item_rows, ["item", "period"]
        for column, matched in self._matched.items():
            moved = matched.select(*keys, pl.col("change").alias(column))
            rows = rows.join(moved, on=keys, how="left")
        products = self._means.group_by(keys).agg(products=pl.col("product").unique().sort())
        return (
            rows.join(products, on=keys, how="left")
            .sort("period", "item")
            .select(
                *("period", pl.col("product").alias("item"), "quantity", "unit", _PRICE.round(9)),
                *((_PRICE * _QUANTITY).round(9).alias("cost"), *_CHANGES),
                *(pl.col("markets").fill_null(0), pl.col("products").fill_null([])),
                *("filled_from", "currency"),
            )
        )

    @cached_property
    def kilograms(self) -> float | None:
        """The basket's weight, unless an item is counted by a unit that has none."""
        vocabulary, total = self.items.prices.loader.rules.vocabulary, 0.0
        for quantity, unit, code in self.items.table.select("quantity", "unit", "currency").rows():
            if not (weight := vocabulary.kilograms(unit, code)):
                return None
            total += quantity * float(weight)
        return total

    def note_gaps(self) -> None:
        """Note the items that are missing, filled in, or left out of a change."""
        rows, note = self._item_rows, self.items.prices.note

        def listed(own: pl.DataFrame) -> dict[str, str]:
            names = self.items.table.join(own, on="item", how="semi", maintain_order="left")
            periods = period_list(own["period"].unique(), self.by)
            return {"items": name_list(map(self._label, names["product"]), 10), "periods": periods}

        if len(missing := rows.filter(_PRICE.is_null())):
            is_same = len(missing) == missing["item"].n_unique() * missing["period"].n_unique()
            note(message("missing" if is_same else "missing_some", **listed(missing)))
        if len(filled := rows.drop_nulls("filled_from")):
            note(message("filled", **listed(filled)))
        for column, matched in self._matched.items():
            compared = rows.join(matched, on="period", how="semi").drop_nulls("price")
            if len(alone := compared.join(matched, on=["item", "period"], how="anti")):
                note(message("unmatched", change=message(column), **listed(alone)))
            if len(partial := matched.filter("is_partial")):
                note(message("partial", change=message(column), **listed(partial)))
            if len(replaced := matched.filter("is_replaced")):
                note(message("replaced", change=message(column), **listed(replaced)))

    def note_quotes(self) -> None:
        previous = resample.before(self._periods["period"][0], 1)
        first = resample.start_of(previous, self.by, self.items.prices.week_start)
        note_partial_periods(self.items.prices, self.by, self._means.filter(first <= _PERIOD))
        note_left_out(self.items.prices, self.first)

    def _label(self, item: str) -> Localized:
        """A Chinese note has a commodity's name instead of its id."""
        vocabulary = self.items.prices.loader.rules.vocabulary
        chinese = vocabulary.names(item).chinese if item in vocabulary.commodities else None
        return localized({"en": item, "zh": chinese or item})

    @cached_property
    def _means(self) -> pl.DataFrame:
        back = max(_LOOK_BACK_DAYS, self.basket.fill.days + 31)
        return self.items.means(self.by, resample.before(self.first, back))

    @cached_property
    def _periods(self) -> pl.DataFrame:
        """Those in which the basket's markets have any price, once the basket has had one."""
        prices = self.items.prices
        series = prices.series().join(self.items.members, on="series", how="semi")
        if series.is_empty():
            raise TooLittleHistory(analysis_message("no_prices"))
        begun = resample.start_of(min(series["first"]), self.by, prices.week_start)
        own = prices.market_periods(self.by).join(series, on=MARKET, how="semi", nulls_equal=True)
        periods = own.filter(max(self.first, begun) <= _PERIOD).select("period").unique()
        if periods.is_empty():
            values = {"first": self.first, "latest": max(series["last"])}
            raise TooLittleHistory(analysis_message("none_since", **values))
        return periods.sort("period")

    @cached_property
    def _item_rows(self) -> pl.DataFrame:
        """Each item in each period, with its own price or else the one that is filled in."""
        known = item_prices(self._means).with_columns(quoted="period").sort("period")
        grid = self._periods.join(self.items.table, how="cross").sort("period", "item")
        rows = grid.join_asof(known, on="period", by="item", check_sortedness=False)
        is_own = pl.col("quoted") == _PERIOD
        is_filled = ~is_own & (_PERIOD - pl.col("last") <= self.basket.fill)
        return rows.with_columns(
            price=pl.when(is_own | is_filled).then("price"),
            markets=pl.when(is_own).then("markets"),
            filled_from=pl.when(is_filled).then("quoted"),
        )

    @cached_property
    def _matched(self) -> dict[str, pl.DataFrame]:
        bases = zip(_CHANGES, (self.by, "year"), strict=True)
        return {column: matched_prices(self._means, self._pairs(over)) for column, over in bases}

    def _pairs(self, over: str) -> pl.DataFrame:
        """Each period and its base. A day's base is the nearest day with prices, as in `movers`."""
        if self.by != "day":
            span = resample.YEAR[self.by] if over == "year" else resample.EVERY[self.by]
            return self._periods.with_columns(base=_PERIOD.dt.offset_by(f"-{span}"))
        days = self._means.select(series=0, date="period", avg=1.0, typing_error=False).unique()
        shown = days.filter(pl.col("date") >= self.first)
        return changes(shown, days, over).select(period="date", base="since")


def basket(
    prices: PriceFrames,
    name: str,
    definition: Basket,
    by: str,
    week_start: int,
    first: date,
    by_item: bool,
    held: HeldDays,
) -> pl.DataFrame:
    costs = BasketCosts.of(replace(prices, week_start=week_start), name, definition, by, first)
    rows = costs.by_item() if by_item else costs.totals()
    costs.note_quotes()
    costs.note_gaps()
    last = min(resample.end_of(rows["period"][-1], by, week_start), prices.end)
    if text := held.within(costs.items.prices.sources(), rows["period"][0], last).note():
        prices.note(IncompleteNote.of(text))
    return rows
