"""Airflow's API server, scheduler and DAG processor, from the running Python's environment."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from services.conda import Unavailable
from services.daemon import HOST, Daemon, answer, free_ports, wait_until

_PROGRAM = Path(sys.executable).with_name("airflow")
_SETTINGS = {
    "core.load_examples": False,
    "core.dags_are_paused_at_creation": False,
    "core.parallelism": 3,
    "core.dagbag_import_timeout": 180,
    "api.workers": 1,
    "metrics.statsd_on": False,
    "metrics.otel_on": False,
    "traces.otel_on": False,
    "sentry.sentry_on": False,
    "scheduler.enable_health_check": False,
    "dag_processor.parsing_processes": 2,
    "dag_processor.dag_file_processor_timeout": 240,
    # The files never change, and a busy machine needs its cores for the tasks.
    "dag_processor.min_file_process_interval": 3600,
    "workers.execution_api_timeout": 60,
}


class AirflowServer:
    """Send it one POST at a time.

    The public API writes its audit log on its event loop. On SQLite, it then waits for any other
    request that is writing, which needs that loop to finish. Tasks have a server of their own.
    """

    def __init__(self, home: Path, dags: Path) -> None:
        self._port, self._task_port = free_ports(2)
        self.url = f"http://{HOST}:{self._port}"
        self.username, self.password = "marketday", secrets.token_hex(16)
        self.logs = home / "logs"
        passwords = home / "passwords.json"
        passwords.write_text(json.dumps({self.username: self.password}), encoding="utf-8")
        settings = _SETTINGS | {
            "core.dags_folder": dags,
            "core.execution_api_server_url": f"http://{HOST}:{self._task_port}/execution/",
            "core.simple_auth_manager_users": f"{self.username}:admin",
            "core.simple_auth_manager_passwords_file": passwords,
            "api.base_url": self.url,
            "api_auth.jwt_secret": secrets.token_hex(64),
            "database.sql_alchemy_conn": f"sqlite:///{home}/airflow.db?timeout=60",
        }
        # Nothing else is inherited, so no proxy, store or Airflow of the user's can be reached.
        self._variables = {
            "PATH": os.pathsep.join([str(_PROGRAM.parent), os.defpath]),
            "HOME": str(home),
            "AIRFLOW_HOME": str(home),
            **{f"AIRFLOW__{k.upper().replace('.', '__')}": str(v) for k, v in settings.items()},
        }
        api = ["api-server", "--host", HOST, "--apps"]
        commands = {
            "api": [*api, "core", "--port", str(self._port)],
            "task-api": [*api, "execution", "--port", str(self._task_port)],
            "scheduler": ["scheduler", "--skip-serve-logs"],
            "dag-processor": ["dag-processor"],
        }
        self._daemons = [
            Daemon([str(_PROGRAM), *command], home / f"{name}.log", self._variables, forks=True)
            for name, command in commands.items()
        ]

    def start(self) -> None:
        done = subprocess.run(
            [_PROGRAM, "db", "migrate"], env=self._variables, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise RuntimeError(f"Airflow made no database:\n{done.stdout}{done.stderr}")
        for daemon in self._daemons:
            daemon.start()
        wait_until(self._ready, self._daemons)

    def stop(self) -> None:
        for daemon in self._daemons:
            daemon.kill()

    def _ready(self) -> bool:
        health = json.loads(answer(self._port, "/api/v2/monitor/health") or "{}")
        parts = ("metadatabase", "scheduler", "dag_processor")
        healthy = all(health.get(part, {}).get("status") == "healthy" for part in parts)
        return healthy and answer(self._task_port, "/execution/health") is not None


@contextmanager
def airflow_server(dags: Path) -> Iterator[AirflowServer]:
    """A temporary Airflow that runs the DAG files of a folder."""
    if not _PROGRAM.exists():
        raise Unavailable("Airflow is not installed here. `make test-airflow` installs it.")
    with TemporaryDirectory(prefix="airflow-", ignore_cleanup_errors=True) as home:
        server = AirflowServer(Path(home), dags)
        try:
            server.start()
            yield server
        finally:
            server.stop()
