"""Reads the running task's context, and passes it to `matching`."""

from collections.abc import Iterable, Sequence
from datetime import date, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from airflow.sdk import DAG, Asset, Context, Variable, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from marketday.airflow import extras, run_params
from marketday.airflow.matching import (
    MatchedDay,
    VersionsByAsset,
    WaitingError,
    match_announced,
    match_requested,
)
from marketday.airflow.watermarks import Watermarks
from marketday.errors import UsageError
from marketday.workspace import Event, Workspace


def matched_days(
    workspace: Workspace, *assets: Asset, if_waiting: Literal["fail", "skip"] = "fail"
) -> list[MatchedDay]:
    """The days of this run that all the assets have, oldest first. The list is never empty.

    Call it inside a task. It raises `UnmatchedError` if there is no such day, and skips the task
    if the run only repeats versions that the task has handled. With `if_waiting="skip"`, a day
    that some asset does not have yet also skips the task, instead of failing it.
    """
    if not assets or not all(isinstance(asset, Asset) for asset in assets):
        raise UsageError('matched_days needs assets, such as Asset("marketday://prices/NAME").')
    if if_waiting not in ("fail", "skip"):
        raise UsageError(f'if_waiting must be "fail" or "skip", not "{if_waiting}".')
    context, log = get_current_context(), workspace.events()
    available = {asset.uri: _available_versions(asset, log, context) for asset in assets}
    try:
        if context["dag_run"].run_type == "asset_triggered":
            return _match_triggered_run(context, available, log)
        return match_requested(_requested_days(context), available)
    except WaitingError as error:
        if if_waiting == "skip":
            raise AirflowSkipException(str(error)) from None
        raise


def _available_versions(asset: Asset, log: Iterable[Event], context: Context) -> extras.DayVersions:
    if asset.uri.startswith("marketday://"):
        return extras.newest_versions((e.partition, e.version) for e in log if e.asset == asset.uri)
    try:
        history = context["inlet_events"][asset]
    except KeyError:
        raise UsageError(
            f"Add {asset.uri} to this task's inlets, so that its earlier events can be read."
        ) from None
    return extras.versions_in(event.extra or {} for event in history)


def _requested_days(context: Context) -> run_params.RequestedDay | run_params.RequestedRange | None:
    run = context["dag_run"]
    requested = run_params.days_in_conf(run.conf or {})
    # A manual run has an interval too, which Airflow derives from the time of the trigger.
    if requested or run.run_type not in ("scheduled", "backfill"):
        return requested
    return run_params.days_in_interval(
        run.data_interval_start, run.data_interval_end, _time_zone(context["dag"])
    )


def _time_zone(dag: DAG) -> tzinfo:
    zone: str | tzinfo = getattr(dag.timetable, "timezone", dag.timezone)
    return ZoneInfo(zone) if isinstance(zone, str) else zone


def _match_triggered_run(
    context: Context, available: VersionsByAsset, log: Sequence[Event]
) -> list[MatchedDay]:
    task, triggers = context["ti"], context["dag_run"].consumed_asset_events
    announced = {
        uri: extras.versions_in(event.extra for event in triggers if event.asset.uri == uri)
        for uri in available
    }
    key = f"marketday.{task.dag_id}.{task.task_id}"
    watermarks = Watermarks.load(
        Variable.get(key, default=None), list(available), log[-1].id if log else 0
    )
    if watermarks.last_run and _task_succeeded(context, watermarks.last_run):
        watermarks = watermarks.with_success()
    # A task that is cleared or retried should process its days again.
    repeated: set[date] = set().union(*announced.values()) if task.try_number > 1 else set()
    done = [day for day in watermarks.handled() if day.partition not in repeated]
    logged = {
        event.partition for event in log if event.id > watermarks.since and event.asset in available
    }
    try:
        days = match_announced(announced, available, logged | watermarks.unfinished(), done)
        watermarks = watermarks.with_attempt(task.run_id, days)
    finally:
        Variable.set(key, watermarks.dump())  # even a failed first run saves the log position
    if not days:
        raise AirflowSkipException("This run only repeats versions that the task has handled.")
    return days


def _task_succeeded(context: Context, run: str) -> bool:
    task = context["ti"]
    states = task.get_task_states(dag_id=task.dag_id, task_ids=[task.task_id], run_ids=[run])
    return set(states.get(run, {}).values()) == {"success"}
