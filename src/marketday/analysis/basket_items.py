"""Finds the series that each item of a basket stands for."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import polars as pl

from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.items import KIND, Items, labelled_series
from marketday.analysis.price_frames import PriceFrames
from marketday.clean import Vocabulary, units
from marketday.config.reports import Basket, BasketItem
from marketday.errors import UsageError
from marketday.localized import MessageTable, name_list, sentences
from marketday.option_names import option
from marketday.read.notes import name_advice
from marketday.read.quotes import is_among
from marketday.read.series import spec_key

message = MessageTable(Path(__file__).with_name("baskets.toml"))


def basket_items(prices: PriceFrames, name: str, basket: Basket) -> Items:
    products = {item: _products(prices, item, own) for item, own in basket.items.items()}
    prices = _narrowed(prices, name, basket, set().union(*products.values()))
    # The items are the same in real prices, also those whose months have no index.
    series = labelled_series(replace(prices, scope=replace(prices.scope, real=None)))
    for column in KIND:
        if wanted := getattr(basket, column):
            series = series.filter(pl.col(column) == wanted)
    found = pl.concat(_candidates(series, basket, products, prices.loader.rules.vocabulary))
    members = _of_one_kind(prices, name, found.drop_nulls("factor"))
    of_kind = found.join(members, on=KIND, how="semi", nulls_equal=True) if len(members) else found
    skipped = [*_other_unit_notes(prices, basket, of_kind.filter(pl.col("factor").is_null()))]
    if members.is_empty():
        raise TooLittleHistory(sentences(message("no_prices", basket=name), *skipped))
    for text in skipped:
        prices.note(text)
    rows = [(item, own.quantity, own.unit) for item, own in basket.items.items()]
    table = pl.DataFrame(rows, ["product", "quantity", "unit"], orient="row").with_row_index("item")
    specs = pl.Series(
        [", ".join(own.spec) or None for own in basket.items.values()], dtype=pl.String
    )
    table = table.with_columns(spec=specs, category=pl.lit(None, pl.String))
    own_markets = replace(prices.scope, markets=tuple(members["market"].unique().sort()))
    return Items(
        replace(prices, scope=own_markets),
        table.join(members.select(KIND).head(1), how="cross", maintain_order="left"),
        members.select("item", "series", "factor", "product", market="label"),
    )


def _products(prices: PriceFrames, name: str, item: BasketItem) -> set[str]:
    """A commodity's id means all its products. A stored product's name means that one alone."""
    stored, vocabulary = prices.loader.products, prices.loader.rules.vocabulary
    own = stored.matching(name, exact=True)
    if not item.exact and (name in vocabulary.commodities or not own):
        own = stored.matching(name)
    if not own and not vocabulary.commodity(name):
        prices.note(message("unknown_item", item=name, advice=stored.advice(name)))
    return own


def _narrowed(prices: PriceFrames, name: str, basket: Basket, products: set[str]) -> PriceFrames:
    """Only the basket's markets and products, so that notes are about those alone."""
    scope, aliases = prices.scope, prices.loader.quotes.overlap.aliases
    markets = [aliases.get(market, market) for market in basket.markets]
    known = set(prices.loader.markets["market"])
    if unknown := sorted(set(markets) - known):
        advice = name_advice(unknown[0], known)
        text = message("unknown_market", basket=name, market=unknown[0], advice=advice)
        if len(unknown) == len(set(markets)) or not scope.sources:
            raise UsageError(text)
        prices.note(text)
    if markets and (others := [market for market in scope.markets if market not in markets]):
        values = {"option": option("market"), "market": others[0], "markets": name_list(markets)}
        raise UsageError(message("other_market", basket=name, **values))
    if scope.products:
        products &= prices.loader.product_names(scope)
    if not products:
        raise TooLittleHistory(message("no_prices", basket=name))
    narrow = replace(
        scope, markets=scope.markets or tuple(markets), products=tuple(sorted(products)), exact=True
    )
    return replace(prices, scope=narrow)


def _candidates(
    series: pl.DataFrame, basket: Basket, products: dict[str, set[str]], vocabulary: Vocabulary
) -> Iterator[pl.DataFrame]:
    """Each item's series. The `factor` is null if their unit cannot be converted to the item's."""
    for number, (name, item) in enumerate(basket.items.items()):
        own = series.filter(is_among("product", products[name]))
        if specs := {spec_key(spec)[0] for spec in item.spec}:
            own = own.filter(
                pl.Series([spec_key(s)[0] in specs for s in own["spec"]], dtype=pl.Boolean)
            )
        quoted = own.select("unit", "currency").rows()
        factors = [_factor(unit or "", item.unit, code, vocabulary) for unit, code in quoted]
        yield own.with_columns(
            item=pl.lit(number, pl.UInt32), factor=pl.Series(factors, dtype=pl.Float64)
        )


def _factor(quoted: str, wanted: str, currency: str | None, vocabulary: Vocabulary) -> float | None:
    """What turns a price for the unit `quoted` into one for the unit `wanted`."""

    def amounts(unit: str) -> dict[str, Decimal]:
        weight = vocabulary.kilograms(unit, currency)
        return dict([units.count(unit)]) | ({"": weight} if weight else {})

    have, want = amounts(quoted), amounts(wanted)
    common = (float(want[measure] / have[measure]) for measure in want if measure in have)
    return next(common, None) if quoted else None


def _of_one_kind(prices: PriceFrames, name: str, members: pl.DataFrame) -> pl.DataFrame:
    """The one trade and currency that has every item. Any other choice is the user's to make."""
    kinds = members.group_by(KIND).agg(items=pl.col("item").n_unique()).sort(KIND)
    if len(kinds) <= 1:
        return members
    whole = kinds.filter(items=members["item"].n_unique())
    labels = [_kind_label(*kind) for kind in (whole if len(whole) else kinds).select(KIND).rows()]
    if len(whole) != 1:
        raise UsageError(message("several_kinds", basket=name, kinds=name_list(labels)))
    prices.note(message("one_kind", kind=labels[0]))
    return members.join(whole, on=KIND, how="semi", nulls_equal=True)


def _kind_label(trade: str, currency: str | None) -> str:
    return message("kind", trade=message(trade), currency=currency or message("no_currency"))


def _other_unit_notes(prices: PriceFrames, basket: Basket, skipped: pl.DataFrame) -> Iterator[str]:
    for number, (name, item) in enumerate(basket.items.items()):
        if len(own := skipped.filter(item=number).sort("unit", "label", "product", "spec")):
            quoted = name_list(unit or message("no_unit") for unit in own["unit"])
            values = {"unit": item.unit, "units": quoted, "series": prices.series_list(own)}
            yield message("other_unit", item=name, **values)
