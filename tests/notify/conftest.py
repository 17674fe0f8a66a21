from pathlib import Path

import pytest

from marketday.notify import delivery
from tests.support.store_builder import StoreBuilder
from tests.support.webhook import Robot


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that were not slept. Their sum is the clock of the stand-ins."""
    waits = []
    monkeypatch.setattr(delivery, "sleep", waits.append)
    return waits


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("MARKETDAY_STORE", "store")
    return StoreBuilder(tmp_path).configure("")


@pytest.fixture
def settings():
    """Adds tables to marketday.toml."""

    def add(text):
        with Path("marketday.toml").open("a", encoding="utf-8") as file:
            file.write(f"{text}\n")

    return add


@pytest.fixture
def channel(monkeypatch, settings, waits):
    """Starts a stand-in, and adds its channel to the settings."""
    robots = []

    def start(kind="wecom", more="", name=None, **rules):
        robots.append(robot := Robot(kind, lambda: sum(waits), **rules))
        monkeypatch.setenv(variable := f"HOOK_{len(robots)}", robot.hook)
        settings(f'[notify.{name or kind}]\nkind = "{kind}"\nurl = "${{{variable}}}"\n{more}')
        return robot

    yield start
    for robot in robots:
        robot.stop()
