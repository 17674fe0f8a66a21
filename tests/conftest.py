import os
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from marketday import cli
from marketday.http import client
from marketday.practice import PracticeMarket, generate
from tests.support.harness import Harness
from tests.support.skips import unavailable
from tests.support.webhook import Webhook


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        unavailable("../shared, which holds the real price files, is absent")
    return folder


@pytest.fixture(autouse=True)
def own_folder_and_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("MARKETDAY_") or name.lower() in ("http_proxy", "all_proxy", "no_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(client, "random", SimpleNamespace(uniform=lambda *_: 0))


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda quotes=(), **switches: stack.enter_context(
            PracticeMarket(list(quotes), **switches)
        )


@pytest.fixture
def market(serve):
    """Twenty days of 27 rows, on 27 pages."""
    return serve(generate(days=20, products=9))


@pytest.fixture
def harness(tmp_path, market):
    return Harness(tmp_path, market)


@pytest.fixture
def portal(tmp_path, no_backoff):
    from tests.support.document_sites import Portal  # Airflow's environment lacks its imports

    site = Portal(tmp_path)
    yield site
    site.server.stop()


@pytest.fixture
def webhook(monkeypatch):
    hook = Webhook()
    monkeypatch.setenv("MARKETDAY_WEBHOOK", f"{hook.url}/hook/s3cret")
    yield hook
    hook.stop()


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capfd):
    """Runs the command in this process, which spares each test the imports."""

    def run(*args, status=0):
        monkeypatch.setattr(sys, "argv", ["marketday", *map(str, args)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        ran = Ran(ended.value.code, *capfd.readouterr())
        assert ran.status == status, ran
        return ran

    return run
