"""Measures the error and interval coverage of `analyze forecast` on real price histories.

Each trial forecasts from a random past day, so the model and the interval depend only on earlier
prices. The forecast is then scored against the prices that followed.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from bench.markdown import print_header, print_row
from marketday import Workspace
from marketday.analysis import TooLittleHistory, resample

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
BY_TIME = {"columns": {"date": "time"}, "currency": "CNY"}
XINFADI = {"market": "北京新发地", "currency": "CNY"}
SEED = 1


class Dataset(NamedTuple):
    title: str
    files: str
    options: dict[str, Any]
    periods: tuple[str, ...]


DATASETS = (
    Dataset("Xinfadi vegetables, 2013-2016", "china/xinfadi-old/veg-*", XINFADI, ("day", "week")),
    Dataset("Xinfadi fruit, 2013-2016", "china/xinfadi-old/fruit-*", XINFADI, ("day",)),
    Dataset("Chengyang groceries, 2015-2018", "china/chengyang/groceries.csv", BY_TIME, ("day",)),
    Dataset("vipveg, 7 markets, 2017-2018", "china/vipveg/*.csv", BY_TIME, ("week",)),
    Dataset("WFP Kenya, 2006-2023", "world/histories/wfp-kenya-*", {}, ("month",)),
)


def run_trial(workspace: Workspace, quote: dict[str, Any], by: str, level: int) -> pl.DataFrame:
    """Forecast from the end of a quote's period, and add the last price and the actual prices."""
    series = {name: quote[name] or "" for name in ("market", "product", "spec", "unit")}
    end = resample.before(resample.after(resample.start_of(quote["date"], by), 1, by), 1)
    forecast = workspace.analyze.forecast(by, level=level, end=end, exact=True, **series)
    days = workspace.analyze.history(exact=True, **series).with_columns(series=0)
    outcomes = resample.means(days, by).select(date="period", outcome="price").sort("date")
    last = outcomes.filter(pl.col("date") < forecast["date"][0])["outcome"][-1]
    return forecast.join(outcomes, on="date").with_columns(last=last)


def run_trials(workspace: Workspace, by: str, level: int, count: int) -> pl.DataFrame:
    found: list[pl.DataFrame] = []
    quotes = workspace.analyze.history().sample(fraction=1, shuffle=True, seed=SEED)
    for quote in quotes.iter_rows(named=True):
        try:
            scored = run_trial(workspace, quote, by, level)
        except TooLittleHistory:
            continue
        if len(scored):
            found.append(scored.with_columns(trial=len(found)))
        if len(found) == count:
            break
    return pl.concat(found)


def summarize(scored: pl.DataFrame) -> list[str | int]:
    outcome = pl.col("outcome").round(4)  # the forecast is rounded the same way
    is_modelled = (pl.col("model") != "last price").filter(pl.col("trial").is_first_distinct())
    shares = scored.select(
        modelled=is_modelled.mean(),
        last=(pl.col("last") / outcome - 1).abs().mean(),
        error=(pl.col("forecast") / outcome - 1).abs().mean(),
        coverage=outcome.is_between(pl.col("low"), pl.col("high")).mean(),
        width=((pl.col("high") - pl.col("low")) / pl.col("forecast")).median(),
    ).row(0)
    return [scored["trial"].n_unique(), len(scored), *(f"{share:.1%}" for share in shares)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50, help="for each row of the table")
    parser.add_argument("--level", type=int, default=80)
    args = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("The real price histories are missing. Expected them in ../shared/data.")
    print_header(
        *("History", "By", "Forecasts", "Prices scored", "A model chosen", "Error, last price"),
        *("Error, forecast", f"Inside the {args.level}% interval", "Median width"),
    )
    for dataset in DATASETS:
        with TemporaryDirectory() as folder:
            workspace = Workspace(Path(folder, "store"), folder=folder)
            workspace.import_files(
                *sorted(DATA.glob(dataset.files)), source="real", **dataset.options
            )
            for by in dataset.periods:
                print_row(
                    [
                        dataset.title,
                        by,
                        *summarize(run_trials(workspace, by, args.level, args.trials)),
                    ]
                )


if __name__ == "__main__":
    main()
