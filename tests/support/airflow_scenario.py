"""A test scenario on a real Airflow: a folder, two sources and the manual's DAG files."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import nullcontext
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from marketday import Workspace

MANUAL = (Path(__file__).parents[2] / "docs" / "airflow.md").read_text(encoding="utf-8")
CRAWL_AND_BUILD, OWN_DAG, OWN_ASSET = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
TIMEOUT_SECONDS = 300


class Api:
    def __init__(self, server):
        self.server, self.token = server, None
        self.posting = threading.Lock()
        login = {"username": server.username, "password": server.password}
        self.token = self._send("auth/token", login)["access_token"]

    def __call__(self, path, body=None):
        with self.posting if body else nullcontext():
            return self._send(f"api/v2/{path}", body)

    def _send(self, path, body):
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.server.url}/{path}", data, headers)
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)


def eventually(check, what):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := check()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what}."
        time.sleep(3)
    return found


class Scenario:
    """Each scenario has its own names, so that all can run on one Airflow at the same time."""

    api: Api

    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        self.prices, self.rates = f"marketday://prices/{name}", f"marketday://rates/{name}-fx"
        self._seen = set()

    @property
    def workspace(self):
        return Workspace(folder=self.folder)

    def adapted(self, example, changes):
        for old, new in changes.items():
            assert old in example
            example = example.replace(old, new)
        own = {"/srv/marketday": str(self.folder), "marketday_": f"{self.name}_"}
        own |= {"/xinfadi": f"/{self.name}", "/ecb": f"/{self.name}-fx"}
        return re.sub("|".join(own), lambda found: own[found[0]], example)

    def publish_prices(self, day, price=2):
        text = f"date,market,product,unit,price\n{day},North,Tomato,kg,{price}\n"
        self._import(text, source=self.name, currency="CNY")

    def publish_rates(self, day, rate=8):
        self._import(
            f"date,currency,rate\n{day},CNY,{rate}\n", source=f"{self.name}-fx", kind="rates"
        )

    def _import(self, text, **options):
        path = self.folder / "day.csv"
        path.write_text(text, encoding="utf-8")
        assert self.workspace.import_files(path, replace=True, **options).days_written == 1

    def announce(self, **login):
        """Run the command, and return each asset's state."""
        login = login or {"MARKETDAY_AIRFLOW_TOKEN": self.api.token}
        command = ["marketday", "announce", "--json", "--airflow", self.api.server.url]
        with self.api.posting:
            done = subprocess.run(
                [sys.executable, "-m", *command],
                cwd=self.folder,
                env={"PATH": os.defpath, **login},
                capture_output=True,
                encoding="utf-8",
            )
        assert done.returncode == 0, done.stderr
        return {line["asset"]: line["state"] for line in map(json.loads, done.stdout.splitlines())}

    def send(self, asset, extra):
        self.api("assets/events", {"asset_id": self._id(asset), "extra": extra})

    def extras(self, asset):
        events = self.api(f"assets/events?asset_id={self._id(asset)}&order_by=timestamp")
        return [event["extra"] for event in events["asset_events"]]

    def _id(self, uri):
        (asset,) = [a for a in self.api(f"assets?uri_pattern={uri}")["assets"] if a["uri"] == uri]
        return asset["id"]

    def trigger(self, dag, conf=None, logical_date=None):
        body = {"conf": conf or {}, "logical_date": logical_date}
        self.api(f"dags/{self.name}_{dag}/dagRuns", body)
        return self.next_run(dag)

    def clear(self, dag, run):
        self.api(f"dags/{self.name}_{dag}/dagRuns/{run.id}/clear", {"dry_run": False})
        self._seen.remove((dag, run.id))
        return self.next_run(dag)

    def runs(self, dag):
        return self.api(f"dags/{self.name}_{dag}/dagRuns?order_by=id")["dag_runs"]

    def next_run(self, dag):
        """The oldest run that has not been returned yet, once it has ended."""

        def ended():
            new = [r for r in self.runs(dag) if (dag, r["dag_run_id"]) not in self._seen]
            return new and new[0]["state"] in ("success", "failed") and new[0]

        run = eventually(ended, f"a run of {self.name}_{dag}")
        self._seen.add((dag, run["dag_run_id"]))
        return Run(self.api, run)


class Run:
    def __init__(self, api, run):
        self.id, self.state, self.kind = run["dag_run_id"], run["state"], run["run_type"]
        self._api, self._path = api, f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}"
        logs = api.server.logs / f"dag_id={run['dag_id']}" / f"run_id={run['dag_run_id']}"
        self.log = "".join(path.read_text(encoding="utf-8") for path in logs.rglob("*.log"))
        tasks = api(f"{self._path}/taskInstances")["task_instances"]
        self.tasks = {task["task_id"]: task["state"] for task in tasks}

    def __repr__(self):
        return f"{self._path} {self.tasks}"

    @property
    def days(self):
        """What the run's one task returned: each day's versions, in the order of the URIs."""
        assert list(self.tasks.values()) == ["success"], self.log
        (task,) = self.tasks
        value = self._api(f"{self._path}/taskInstances/{task}/xcomEntries/return_value")["value"]
        return {day: [versions[uri] for uri in sorted(versions)] for day, versions in value.items()}
