"""Reads the running task's context, and hands it to the pure matching."""

from collections.abc import Iterable, Sequence
from datetime import date, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from airflow.sdk import DAG, Asset, Context, Variable, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from marketday.airflow import extras, run_params
from marketday.airflow.matching import (
    ByAsset,
    MatchedDay,
    WaitingError,
    match_announced,
    match_asked,
)
from marketday.airflow.watermarks import Watermarks
from marketday.errors import UsageError
from marketday.workspace import Event, Workspace


def matched_days(
    workspace: Workspace, *assets: Asset, if_waiting: Literal["fail", "skip"] = "fail"
) -> list[MatchedDay]:
    """The days that this run is about and that all the assets hold, oldest first. Never empty.

    Call it inside a task. It raises `UnmatchedError` when there is no such day, and skips the
    task when the run only repeats versions that the task has handled. With `if_waiting="skip"`,
    a day that some asset does not hold yet also skips the task, instead of failing it.
    """
    if not assets or not all(isinstance(asset, Asset) for asset in assets):
        raise UsageError('matched_days needs assets, such as Asset("marketday://prices/NAME").')
    if if_waiting not in ("fail", "skip"):
        raise UsageError(f'if_waiting is "fail" or "skip", not "{if_waiting}".')
    context, log = get_current_context(), workspace.events()
    held = {asset.uri: _held(asset, log, context) for asset in assets}
    try:
        if context["dag_run"].run_type == "asset_triggered":
            return _announced(context, held, log)
        return match_asked(_asked(context), held)
    except WaitingError as error:
        if if_waiting == "skip":
            raise AirflowSkipException(str(error)) from None
        raise


def _held(asset: Asset, log: Iterable[Event], context: Context) -> extras.Versions:
    if asset.uri.startswith("marketday://"):
        return extras.newest((e.partition, e.version) for e in log if e.asset == asset.uri)
    try:
        history = context["inlet_events"][asset]
    except KeyError:
        raise UsageError(
            f"Add {asset.uri} to this task's inlets, so that its earlier events can be read."
        ) from None
    return extras.named_in(event.extra or {} for event in history)


def _asked(context: Context) -> run_params.Partition | run_params.DateRange | None:
    run = context["dag_run"]
    asked = run_params.asked_in(run.conf or {})
    # A manual run has an interval too, which Airflow works out from the time of the click.
    if asked or run.run_type not in ("scheduled", "backfill"):
        return asked
    return run_params.covered_by(
        run.data_interval_start, run.data_interval_end, _zone(context["dag"])
    )


def _zone(dag: DAG) -> tzinfo:
    zone: str | tzinfo = getattr(dag.timetable, "timezone", dag.timezone)
    return ZoneInfo(zone) if isinstance(zone, str) else zone


def _announced(context: Context, held: ByAsset, log: Sequence[Event]) -> list[MatchedDay]:
    task, triggers = context["ti"], context["dag_run"].consumed_asset_events
    announced = {
        uri: extras.named_in(event.extra for event in triggers if event.asset.uri == uri)
        for uri in held
    }
    key = f"marketday.{task.dag_id}.{task.task_id}"
    ledger = Watermarks.load(Variable.get(key, default=None), list(held), log[-1].id if log else 0)
    if ledger.last_run and _succeeded(context, ledger.last_run):
        ledger = ledger.succeeded()
    # Whoever clears a task wants its days again.
    again: set[date] = set().union(*announced.values()) if task.try_number > 1 else set()
    done = [day for day in ledger.handled() if day.partition not in again]
    logged = {event.partition for event in log if event.id > ledger.since and event.asset in held}
    try:
        days = match_announced(announced, held, logged | ledger.unfinished(), done)
        ledger = ledger.trying(task.run_id, days)
    finally:
        Variable.set(key, ledger.dump())  # even a first run that fails marks where the log stood
    if not days:
        raise AirflowSkipException("This run only repeats versions that the task has handled.")
    return days


def _succeeded(context: Context, run: str) -> bool:
    task = context["ti"]
    states = task.get_task_states(dag_id=task.dag_id, task_ids=[task.task_id], run_ids=[run])
    return set(states.get(run, {}).values()) == {"success"}
