"""Groups the series of a period into the items of a report that has no basket.

Markets name a product differently, so the series of one commodity are one item. If a market has
several of them, they are told apart by name, then by spec and then by package. So in a report on
one market, each series is an item.
"""

import polars as pl

from marketday.analysis.items import KILOGRAM, Items
from marketday.analysis.price_frames import PriceFrames
from marketday.clean import units
from marketday.read.series import spec_without_trade

_NAME, _GRADE = pl.col("product").str.to_lowercase(), pl.col("spec").str.to_lowercase()


def group_items(prices: PriceFrames, series: pl.DataFrame) -> Items:
    """`series` come from `labelled_series`. Prices by weight become prices for a kilogram."""
    vocabulary = prices.loader.rules.vocabulary
    quoted = [(unit or "", currency) for unit, currency in series.select("unit", "currency").rows()]
    weights = [vocabulary.kilograms(*unit) for unit in quoted]
    rows = series.with_columns(
        spec=pl.Series(
            [spec_without_trade(spec) or None for spec in series["spec"]], dtype=pl.String
        ),
        factor=pl.Series(
            [float(1 / weight) if weight else None for weight in weights], dtype=pl.Float64
        ),
        counted=pl.Series([str(units.count(unit)) for unit, _ in quoted], dtype=pl.String),
    ).sort("label", "product", "spec", "unit")
    by_weight = pl.col("factor").is_not_null()
    family = pl.coalesce("commodity", _NAME)
    rows = rows.with_columns(
        key=pl.struct("trade", "currency", family, pl.when(~by_weight).then("counted")).hash()
    )
    for detail in (_NAME, _GRADE, pl.col("unit")):
        is_shared = pl.col("label").is_duplicated().any().over("key")
        rows = rows.with_columns(is_package=is_shared)
        rows = rows.with_columns(key=pl.struct("key", pl.when("is_package").then(detail)).hash())

    category = pl.col("category")
    spec = pl.when(_GRADE.n_unique() == 1).then(pl.col("spec").first())
    package = pl.when(pl.col("is_package").first()).then(pl.col("unit").first())
    table = rows.group_by("key").agg(
        pl.col("trade", "currency", "commodity").first(),
        product=pl.when(_NAME.n_unique() == 1).then(pl.first("product")).otherwise(family.first()),
        spec=pl.concat_str(spec, package, separator=", ", ignore_nulls=True).replace("", None),
        unit=pl.when(by_weight.first()).then(pl.lit(KILOGRAM)).otherwise(pl.first("unit")),
        category=category.drop_nulls().mode().min(),
        quantity=pl.lit(None, pl.Float64),
    )
    order = vocabulary.listed_order
    place = pl.col("commodity").replace_strict(order, range(len(order)), default=len(order))
    table = (
        table.with_columns(category.min().over(category.str.to_lowercase()), place=place)
        .with_columns(category_place=pl.col("place").min().over("category"))
        .sort(
            *("currency", "trade", category.is_null(), "category_place", "category"),
            *("place", "product", "spec", "unit"),
        )
        .with_row_index("item")
    )
    members = rows.join(table.select("key", "item"), on="key").select(
        "item", "series", pl.col("factor").fill_null(1), "product", market="label"
    )
    return Items(prices, table.drop("key", "commodity", "place", "category_place"), members)
