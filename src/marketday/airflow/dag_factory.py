"""Makes DAGs from marketday.toml. Airflow runs this at every parse, so it reads only TOML files."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Asset, AssetAll, AssetAny

from marketday.airflow import tasks
from marketday.arguments import StrPath
from marketday.config import settings
from marketday.errors import UsageError, suggestion
from marketday.schema import SOURCE_KINDS
from marketday.workspace import Workspace

_PRICES, _BULLETINS = "marketday://prices/", "marketday://bulletins/"
_REPORTS = "marketday://reports/"
_CONDITIONS = {"any": AssetAny, "all": AssetAll}


def dags(
    folder: StrPath,
    *,
    schedule: Any = "@daily",
    schedules: Mapping[str, Any] | None = None,
    build_when: Literal["any", "all"] = "any",
    outside: Sequence[str] = (),
    prefix: str = "marketday",
    **dag_arguments: Any,
) -> list[DAG]:
    """A DAG that crawls each source of `folder`'s marketday.toml, and one that runs `build`.

    Sources are crawled on `schedule`, or on their own entry in `schedules`. Bulletins and reports
    are built when "any" asset is updated, or only when "all" are. `outside` adds the URIs of assets
    that are published elsewhere. Other arguments are passed to every DAG.
    """
    home, schedules = str(Path(folder).absolute()), schedules or {}
    sources = _assets_by_source(home)
    _check_arguments(sources, schedules, build_when, outside)
    common = {"catchup": False, "max_active_runs": 1, "tags": ["marketday"], **dag_arguments}
    crawl_dags = []
    for name, uris in sources.items():
        with DAG(f"{prefix}_crawl_{name}", schedule=schedules.get(name, schedule), **common) as dag:
            _announce_after(_task(tasks.crawl, home, name), home, uris)
        crawl_dags.append(dag)

    inputs = sorted({*outside}.union(*sources.values()))
    derived = [uri.replace(_PRICES, _BULLETINS) for uri in inputs if uri.startswith(_PRICES)]
    configured = settings.load(Path(home))
    derived += [_REPORTS + name for name in configured.reports]
    condition = _CONDITIONS[build_when](*map(Asset, inputs))
    with DAG(f"{prefix}_build", schedule=condition, **common) as dag:
        _announce_after(_task(tasks.build, home), home, derived) >> _task(tasks.compact, home)
        if configured.notify:  # a failed build must not hold back an alert
            dag.get_task("build") >> _task(tasks.notify, home, trigger_rule="all_done")
        if configured.sync:
            _task(tasks.sync, home)
    return [*crawl_dags, dag]


def _assets_by_source(folder: str) -> dict[str, list[str]]:
    if not Path(folder, settings.FILE).is_file():
        raise UsageError(f"{folder} has no {settings.FILE}. `marketday init` writes one.")
    return Workspace(folder=folder).assets() if settings.load(Path(folder)).sources else {}


def _check_arguments(
    sources: Mapping[str, object], scheduled: Iterable[str], build_when: str, outside: Sequence[str]
) -> None:
    if not sources and not outside:
        raise UsageError(f"There is nothing to schedule. List some `sources` in {settings.FILE}.")
    for name in scheduled:
        if name not in sources:
            raise UsageError(f'schedules: "{name}" is not a source. {suggestion(name, sources)}')
    if build_when not in _CONDITIONS:
        raise UsageError(f'build_when must be "any" or "all", not "{build_when}".')
    pattern = rf"marketday://({'|'.join(SOURCE_KINDS)})/[\w-]+"
    if not all(re.fullmatch(pattern, uri) for uri in outside):
        raise UsageError('outside must be a list of URIs, such as ["marketday://rates/fx"].')


def _announce_after(work: PythonOperator, folder: str, uris: Iterable[str]) -> EmptyOperator:
    """Announce new days even if `work` fails. Returns a last task that fails if `work` did."""
    # A run takes its state from its last tasks, so without this task a failure would be hidden.
    verdict = EmptyOperator(task_id="verdict", trigger_rule="none_failed")
    work >> verdict
    for uri in uris:
        name = uri.replace(_REPORTS, "reports.").rpartition("/")[2]  # a source may have its name
        announce = PythonOperator(
            task_id=f"announce_{name}",
            python_callable=tasks.announce,
            op_args=[folder, uri],
            inlets=[Asset(uri)],
            outlets=[Asset(uri)],
            trigger_rule="all_done",
        )
        work >> announce >> verdict
    return verdict


def _task(function: Callable[..., None], *arguments: str, **options: Any) -> PythonOperator:
    return PythonOperator(
        task_id=function.__name__, python_callable=function, op_args=arguments, **options
    )
