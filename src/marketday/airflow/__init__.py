"""Apache Airflow 3 integration: DAGs made from marketday.toml, and day matching for your DAGs."""

from importlib import import_module
from typing import TYPE_CHECKING

from marketday.airflow.matching import MatchedDay, UnmatchedError

if TYPE_CHECKING:
    from marketday.airflow.dag_factory import dags
    from marketday.airflow.task_context import matched_days

__all__ = ["MatchedDay", "UnmatchedError", "dags", "matched_days"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Airflow is imported on first use, so that `marketday announce` works without it."""
        if module := {"dags": "dag_factory", "matched_days": "task_context"}.get(name):
            return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
