"""Backtests the pooled model, chooses it or the last price at each step, and sizes the intervals.

All prices here are logarithms.
"""

import logging
import math
from statistics import NormalDist
from typing import Final

import polars as pl
from threadpoolctl import threadpool_limits

from marketday.analysis import models
from marketday.analysis.histories import IS_QUOTED, PeriodSettings, earlier, later, usual_size

log = logging.getLogger(__name__)

LAST_PRICE: Final = "last price"
POOLED: Final = "pooled"
MIN_HISTORY: Final = 12
"""How many periods of prices a series needs to be forecast."""

_MAX_TRAINING_ROWS = 30_000
_MIN_TRAINING_ROWS = 50
_FOLDS = 6
_MIN_GAIN = 0.02
_MIN_RESIDUALS = 9
_MIN_SHARE_OF_OLD_MOVES = 0.5
"""A price that has been level for a long time can still move as it once did."""

_CHANGE, _PREDICTED, _SCALE = pl.col("change"), pl.col("predicted"), pl.col("scale")
_IS_COMPARED = _PREDICTED.is_not_null()
_CHOSEN = pl.when("wins").then(_PREDICTED).fill_null(0)
"""The forecast change: the model's where it wins, or else none."""


def min_periods(horizon: int, level: int) -> int:
    """The minimum length of a history without gaps, if no other series adds to the backtest."""
    return MIN_HISTORY + _min_residuals(level) + horizon - 1


def forecast_all(
    histories: pl.DataFrame, settings: PeriodSettings, horizon: int, level: int
) -> pl.DataFrame:
    """Forecast each series that has enough history, `horizon` steps from its last `period`.

    Columns: series, period, step, forecast, width (half of the interval), model, challenger,
    model_error and last_price_error.
    """
    is_latest = pl.col("history") == pl.col("history").max().over("series")
    # Only consecutive periods count, so that a monthly series is not forecast by day.
    pairs = (IS_QUOTED & earlier(IS_QUOTED, 1)).cum_sum().over("history")
    rows = models.add_features(histories, settings).with_columns(
        is_latest=is_latest, is_origin=IS_QUOTED & (pairs >= MIN_HISTORY - 1)
    )
    with threadpool_limits(1):  # on a busy machine, threads make these small fits many times slower
        steps = [_forecast_step(rows, settings, step, level) for step in range(1, horizon + 1)]
    whole = pl.concat(steps).filter(pl.len().over("series") == horizon)
    return whole.with_columns(pl.col("width").cum_max().over("series"))


def _forecast_step(
    rows: pl.DataFrame, settings: PeriodSettings, step: int, level: int
) -> pl.DataFrame:
    rows = rows.with_columns(
        **models.seasonal_features(settings, step),
        change=later(pl.col("quoted"), step) - pl.col("price"),
        scale=_usual_change(settings, step),
    )
    is_known = pl.col("is_origin") & _CHANGE.is_not_null()
    training = rows.filter(is_known)
    training = training.gather_every(len(training) // _MAX_TRAINING_ROWS + 1)
    is_recent = pl.col("remaining") < settings.origins + step
    tested = _walk_forward(rows.filter(is_known, is_recent), training, step)
    ends = rows.filter("is_origin", "is_latest", len(tested) >= _min_residuals(level), remaining=0)

    groups = _judge_groups(tested, step, level)
    errors = (  # both on the same forecasts, unless the model has none
        tested.filter(_IS_COMPARED | ~_IS_COMPARED.any().over("history"))
        .group_by("history")
        .agg(model_error=_error(_PREDICTED), last_price_error=_error(pl.lit(0)))
    )
    return (
        ends.with_columns(predicted=_predict(ends, training))
        .join(groups, on="group", how="left")
        .join(errors, on="history", how="left")
        .select(
            *("series", "period", "challenger", "model_error", "last_price_error"),
            step=pl.lit(step),
            forecast=pl.col("price") + _CHOSEN,
            width=_SCALE * pl.col("factor").fill_null(_normal_factor(level)),
            model=pl.when("wins").then(pl.lit(POOLED)).otherwise(pl.lit(LAST_PRICE)),
        )
    )


def _judge_groups(tested: pl.DataFrame, step: int, level: int) -> pl.DataFrame:
    """For each group: whether the model `wins`, and the `factor` of its intervals.

    Groups are judged apart, because a model that suits vegetables can do harm to grain.
    """
    # A win on few forecasts may be luck, so it has to be larger.
    min_gain = _MIN_GAIN + 1 / pl.len().sqrt()
    verdicts = (
        tested.filter(_IS_COMPARED)
        .group_by("group")
        .agg(gain=1 - _error(_PREDICTED) / _error(pl.lit(0)), min_gain=min_gain)
        .with_columns(
            wins=pl.col("gain").fill_nan(0) > pl.col("min_gain"), challenger=pl.lit(POOLED)
        )
    )
    log.debug(
        "Step %d: the model wins in %d of %d groups", step, verdicts["wins"].sum(), len(verdicts)
    )
    # The conformal quantile: how many usual changes `level`% of the errors stayed within.
    rank = ((pl.len() + 1) * level / 100).ceil().cast(pl.Int64)
    factors = (
        tested.filter(_SCALE > 0)
        .filter(pl.len().over("group") >= _min_residuals(level))
        .join(verdicts, on="group", how="left")
        .group_by("group")
        .agg(factor=((_CHANGE - _CHOSEN).abs() / _SCALE).sort().get(rank - 1))
    )
    return verdicts.join(factors, on="group", how="full", coalesce=True)


def _walk_forward(tested: pl.DataFrame, training: pl.DataFrame, step: int) -> pl.DataFrame:
    """Add the `predicted` change, in a few spans of time, each from outcomes known at its start."""

    def predict(rows: pl.DataFrame) -> pl.DataFrame:
        known = training.filter(pl.col("time") + step <= pl.lit(rows["time"].min()))
        return rows.with_columns(predicted=_predict(rows, known))

    fold = (pl.col("time").rank("min") - 1) * _FOLDS // pl.len()
    folds = tested.with_columns(fold=fold).partition_by("fold", include_key=False)
    return pl.concat(map(predict, folds or [tested]))


def _predict(rows: pl.DataFrame, training: pl.DataFrame) -> pl.Expr:
    """The predicted changes, or null if there is too little to fit the model on."""
    if len(training) < _MIN_TRAINING_ROWS:
        return pl.lit(None, pl.Float64)
    coefficients = models.fit(models.design_matrix(training), training["change"].to_numpy())
    return pl.lit(pl.Series(models.design_matrix(rows) @ coefficients))


def _error(predicted: pl.Expr) -> pl.Expr:
    """The mean absolute percentage error, as a fraction."""
    return ((predicted - _CHANGE).exp() - 1).abs().mean()


def _usual_change(settings: PeriodSettings, step: int) -> pl.Expr:
    """How far a series tends to move in `step` periods, by its past and by its recent moves."""
    recent = pl.col("volatility") * math.sqrt(step)
    change = pl.col("price") - earlier(pl.col("price"), step)
    usual = pl.mean_horizontal(usual_size(change, settings.origins), recent)
    floor = usual_size(change, settings.max_history) * _MIN_SHARE_OF_OLD_MOVES
    return pl.max_horizontal(usual, floor).round(9)


def _normal_factor(level: int) -> float:
    """The interval's factor if changes are normally distributed, for a group with few errors."""
    return NormalDist().inv_cdf(0.5 + level / 200) * math.sqrt(math.pi / 2)


def _min_residuals(level: int) -> int:
    return max(_MIN_RESIDUALS, math.ceil(level / (100 - level)))
