import os
import signal
import subprocess
import sys
import threading
import uuid
from contextlib import ExitStack, suppress

import pytest

import services
from tests.support.harness import Harness
from tests.support.skips import unavailable


def provided(service):
    try:
        with service() as running:
            yield running
    except services.Unavailable as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def cluster():
    yield from provided(services.hdfs_cluster)


@pytest.fixture(scope="session")
def minio():
    yield from provided(services.s3_server)


@pytest.fixture(autouse=True)
def no_other_servers(monkeypatch):
    """A developer's own cluster or AWS account must not be reached."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "HADOOP_", "SPARK_", "YARN_")):
            monkeypatch.delenv(name)


@pytest.fixture
def hdfs(cluster):
    """The cluster, with every node back that an earlier test killed."""
    cluster.start()
    return cluster


@pytest.fixture
def on_hdfs(hdfs):
    return f"{hdfs.url}/{uuid.uuid4().hex}"


@pytest.fixture
def on_s3(minio, monkeypatch, no_other_servers):
    for name, value in minio.variables.items():
        monkeypatch.setenv(name, value)
    return f"{minio.url}/{uuid.uuid4().hex}"


@pytest.fixture
def root(on_hdfs):
    """An empty remote folder. A module overrides this to run on S3 as well."""
    return on_hdfs


@pytest.fixture
def harness(tmp_path, market, root):
    return Harness(tmp_path, market, f"{root}/store")


class Machine:
    """Runs Python with a disk of its own, and ends what is left of that afterwards."""

    def __init__(self, disk, cleanup):
        self.disk, self._cleanup = disk, cleanup

    def python(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"XDG_CACHE_HOME": str(self.disk)},
            start_new_session=True,
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(end_group, process)
        return process

    def start(self, *arguments):
        return self.python("-m", "marketday", *arguments)

    def crawl_until(self, requests, harness, *options):
        """Start a crawl, and return when the market has answered that many requests."""
        reached = threading.Event()
        harness.market.after(requests, reached.set)
        process = self.start(*harness.arguments(*options))
        while not reached.wait(0.1):
            assert process.poll() is None or reached.is_set(), process.communicate()
        return process

    def finish(self, process, status=0, within=180):
        out, err = process.communicate(timeout=within)
        assert process.returncode == status, err
        return subprocess.CompletedProcess(process.args, status, out, err)

    def run(self, *arguments):
        return self.finish(self.start(*arguments)).stdout


def end_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def machine(tmp_path):
    with ExitStack() as cleanup:
        yield Machine(tmp_path / "one-disk", cleanup)


@pytest.fixture
def other_machine(tmp_path):
    with ExitStack() as cleanup:
        yield Machine(tmp_path / "other-disk", cleanup)
