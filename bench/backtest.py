"""How `analyze forecast` would have done on real histories: its error and its intervals' coverage.

Each trial sets the clock back to a day drawn at random, so the choice of model and the width of
the interval rest on earlier prices alone, and is scored on the prices that followed.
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


class History(NamedTuple):
    title: str
    files: str
    options: dict[str, Any]
    grains: tuple[str, ...]


HISTORIES = (
    History("Xinfadi vegetables, 2013-2016", "china/xinfadi-old/veg-*", XINFADI, ("day", "week")),
    History("Xinfadi fruit, 2013-2016", "china/xinfadi-old/fruit-*", XINFADI, ("day",)),
    History("Chengyang groceries, 2015-2018", "china/chengyang/groceries.csv", BY_TIME, ("day",)),
    History("vipveg, 7 markets, 2017-2018", "china/vipveg/*.csv", BY_TIME, ("week",)),
    History("WFP Kenya, 2006-2023", "world/histories/wfp-kenya-*", {}, ("month",)),
)


def trial(workspace: Workspace, quote: dict[str, Any], by: str, level: int) -> pl.DataFrame:
    """A forecast made at the end of a quote's period, beside the last price and the outcomes."""
    series = {name: quote[name] or "" for name in ("market", "product", "spec", "unit")}
    end = resample.before(resample.after(resample.start_of(quote["date"], by), 1, by), 1)
    forecast = workspace.analyze.forecast(by, level=level, end=end, exact=True, **series)
    days = workspace.analyze.history(exact=True, **series).with_columns(series=0)
    outcomes = resample.means(days, by).select(date="period", outcome="price").sort("date")
    last = outcomes.filter(pl.col("date") < forecast["date"][0])["outcome"][-1]
    return forecast.join(outcomes, on="date").with_columns(last=last)


def trials(workspace: Workspace, by: str, level: int, count: int) -> pl.DataFrame:
    found: list[pl.DataFrame] = []
    quotes = workspace.analyze.history().sample(fraction=1, shuffle=True, seed=SEED)
    for quote in quotes.iter_rows(named=True):
        try:
            scored = trial(workspace, quote, by, level)
        except TooLittleHistory:
            continue
        if len(scored):
            found.append(scored.with_columns(trial=len(found)))
        if len(found) == count:
            break
    return pl.concat(found)


def figures(scored: pl.DataFrame) -> list[str | int]:
    outcome = pl.col("outcome").round(4)  # as the forecast is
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
    asked = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("../shared/data, which holds the real histories, is absent.")
    print_header(
        *("History", "By", "Forecasts", "Prices scored", "A model chosen", "Error, last price"),
        *("Error, forecast", f"Inside the {asked.level}% interval", "Median width"),
    )
    for history in HISTORIES:
        with TemporaryDirectory() as folder:
            workspace = Workspace(Path(folder, "store"), folder=folder)
            workspace.import_files(
                *sorted(DATA.glob(history.files)), source="real", **history.options
            )
            for by in history.grains:
                print_row(
                    [history.title, by, *figures(trials(workspace, by, asked.level, asked.trials))]
                )


if __name__ == "__main__":
    main()
