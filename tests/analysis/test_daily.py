import random
from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from marketday.analysis import resample
from marketday.analysis.daily import NAMES, PriceChunk, typing_errors
from marketday.clean import Vocabulary
from marketday.read.quotes import QUOTE
from marketday.read.series import IS_DOUBTFUL, QUOTE_PRICE, TRADE, SeriesRules, daily_prices

FIRST, LAST = date(2024, 1, 20), date(2024, 2, 20)
CHOICES = {
    "market": ["leek", "North"],
    "product": ["leek", "Leek", "North"],
    "spec": [None, None, None, "retail"],
    "unit": ["kg", "kg", "kg", "斤", "box"],
    "category": [None, "Greens", "Roots"],
    "extra": [None, None, '{"id": "1"}', '{"kind": "retail"}'],
    "low": [None, 1.0],
    "avg": [2.0] * 6 + [2.5, 30.0, 0.0, None],
    "high": [None, 40.0],
    "price_per_kg": [None, 2.0, 4.0],
    "flags": [[]] * 8 + [["unknown_unit"], ["low_above_high"]],
    "final": [True] * 9 + [False],
    "outranked_by": [None] * 9 + ["other"],
}


def generated_quotes(seed):
    rng = random.Random(seed)
    rows = [
        {name: rng.choice(values) for name, values in CHOICES.items()}
        | {"source": "mine", "date": date(2024, 1, 1) + timedelta(rng.randrange(70))}
        for _ in range(rng.choice([1, 40, 600]))
    ]
    schema = pl.Schema({**QUOTE, "outranked_by": pl.String()})
    loose = {name: pl.Float64 if kind.is_decimal() else kind for name, kind in schema.items()}
    quotes = pl.DataFrame(rows, loose).cast(schema)
    return quotes.sort("date") if seed % 2 else quotes


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_chunk_equals_what_the_definitions_give_row_by_row(seed):
    quotes, rules = generated_quotes(seed), SeriesRules(Vocabulary.load())
    chunk = PriceChunk.of(quotes.lazy(), FIRST, LAST, rules)

    rows = rules.identify(quotes.with_columns(trade=TRADE))
    is_within = pl.col("date").is_between(FIRST, LAST)
    used = rows.filter(pl.col("outranked_by").is_null(), "final", ~IS_DOUBTFUL, QUOTE_PRICE > 0)
    days = daily_prices(used, "variant")
    days = days.with_columns(typing_error=typing_errors(days)).drop("scale").filter(is_within)
    assert_frame_equal(chunk.days, days)
    assert_frame_equal(
        resample.merge_means(chunk.months), resample.means(days, "month"), check_row_order=False
    )
    newest_first = rows.filter(is_within).sort("date", descending=True, maintain_order=True)
    names = newest_first.unique("variant", keep="first").select("variant", *NAMES).drop("commodity")
    assert_frame_equal(chunk.variants.select(names.columns), names, check_row_order=False)
    unused = chunk.left_out.filter(pl.col("reason").is_in(["outranked", "provisional", "doubtful"]))
    assert unused["count"].sum() == len(newest_first) - len(used.filter(is_within))
