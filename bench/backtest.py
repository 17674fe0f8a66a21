"""Measures the error and interval coverage of `analyze forecast` on real price histories.

The clock is set back to days at even intervals. On each, every series is forecast through the
public API, so the model, the choice between it and the last price, and the intervals depend only on
earlier prices. The forecasts are then scored against the prices that followed.
"""

import argparse
import sys
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from bench.markdown import print_header, print_row
from marketday import Workspace
from marketday.analysis import Analyst, TooLittleHistory, resample
from marketday.analysis.backtest import LAST_PRICE
from marketday.read.series import SERIES_KEY

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
BY_TIME = {"columns": {"date": "time"}, "currency": "CNY"}
XINFADI = {"market": "北京新发地", "currency": "CNY"}
FIRST_ORIGIN_DAYS = 365
"""The first forecast is made when the history is this many days long."""


class Schedule(NamedTuple):
    by: str
    steps: tuple[int, ...]
    every: int
    """The number of periods from one forecast to the next."""


WEEKLY = Schedule("week", (1, 2, 4, 8, 12), every=3)
DAILY = Schedule("day", (1, 7, 14), every=59)
MONTHLY = Schedule("month", (1, 2, 3, 6), every=1)


class Dataset(NamedTuple):
    title: str
    files: str
    options: dict[str, Any]
    schedules: tuple[Schedule, ...]

    @property
    def source(self) -> str:
        return self.title.lower().replace(" ", "-")


DATASETS = (
    Dataset("Xinfadi vegetables", "china/xinfadi-old/veg-*", XINFADI, (WEEKLY, DAILY)),
    Dataset("Xinfadi fruit", "china/xinfadi-old/fruit-*", XINFADI, (WEEKLY,)),
    Dataset("vipveg", "china/vipveg/*.csv", BY_TIME, (WEEKLY._replace(every=1),)),
    Dataset("WFP Kenya", "world/histories/wfp-kenya-*", {}, (MONTHLY,)),
    Dataset("Chengyang groceries", "china/chengyang/groceries.csv", BY_TIME, (WEEKLY,)),
)


def period_means(history: pl.DataFrame, by: str) -> pl.DataFrame:
    """Each period's `price`, for the rows of `Analyst.history`."""
    means = resample.means(history.with_columns(series=pl.struct(SERIES_KEY)), by)
    return means.unnest("series").select(*SERIES_KEY, "period", "price")


def forecast_from(analyst: Analyst, period: date, schedule: Schedule, level: int) -> pl.DataFrame:
    """The forecasts made at the end of `period`, of the series whose `last` price is from it."""
    by, end = schedule.by, resample.end_of(period, schedule.by)
    rows = analyst.forecast(by, horizon=max(schedule.steps), level=level, end=end)
    last = period_means(analyst.history(start=period, end=end), by)
    return (
        rows.filter(pl.col("date").min().over(SERIES_KEY) == resample.after(period, 1, by))
        .join(last.select(*SERIES_KEY, last="price"), on=SERIES_KEY, nulls_equal=True)
        .with_columns(step=pl.col("date").rank("ordinal").over(SERIES_KEY))
    )


def backtest(analyst: Analyst, source: str, schedule: Schedule, level: int) -> pl.DataFrame:
    """Every forecast of the source's series whose `outcome` is known."""
    outcomes = period_means(analyst.history(source=source), schedule.by)
    periods = outcomes["period"].unique().sort()
    origins = periods.filter((periods - periods[0]).dt.total_days() >= FIRST_ORIGIN_DAYS)
    found = []
    for period in origins.gather_every(schedule.every):
        with suppress(TooLittleHistory):
            found.append(forecast_from(analyst, period, schedule, level))
    outcomes = outcomes.rename({"period": "date", "price": "outcome"})
    return pl.concat(found).join(outcomes, on=[*SERIES_KEY, "date"], nulls_equal=True)


def summarize(scored: pl.DataFrame) -> list[str | int]:
    outcome, last = pl.col("outcome").round(4), pl.col("last").round(4)  # as the forecast is
    last_error = (last / outcome - 1).abs().mean()
    error = (pl.col("forecast") / outcome - 1).abs().mean()
    shares = scored.select(
        modelled=(pl.col("model") != LAST_PRICE).mean(),
        last_error=last_error,
        error=error,
        gain=1 - error / last_error,
        coverage=outcome.is_between(pl.col("low"), pl.col("high")).mean(),
        width=((pl.col("high") - pl.col("low")) / pl.col("forecast")).median(),
    ).row(0)
    return [len(scored), *(f"{share:.1%}" for share in shares)]


def print_results(analyst: Analyst, dataset: Dataset, level: int) -> None:
    for schedule in dataset.schedules:
        scored = backtest(analyst, dataset.source, schedule, level)
        for step in schedule.steps:
            label = f"{step} {schedule.by}{'s' * (step > 1)}"
            print_row([dataset.title, label, *summarize(scored.filter(step=step))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", type=int, default=80)
    parser.add_argument("--together", action="store_true", help="put all histories in one store")
    args = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("The real price histories are missing. Expected them in ../shared/data.")
    print_header(
        *("History", "Step", "Forecasts", "Model used", "Error, last price", "Error, marketday"),
        *("Gain", f"Inside the {args.level}% interval", "Median width"),
    )
    for datasets in [DATASETS] if args.together else [[dataset] for dataset in DATASETS]:
        with TemporaryDirectory() as folder:
            workspace = Workspace(Path(folder, "store"), folder=folder)
            for dataset in datasets:
                files = sorted(DATA.glob(dataset.files))
                workspace.import_files(*files, source=dataset.source, **dataset.options)
            for dataset in datasets:
                print_results(workspace.analyze, dataset, args.level)


if __name__ == "__main__":
    main()
