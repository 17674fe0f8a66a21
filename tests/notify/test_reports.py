"""A report is sent once for each period, and again when its figures change."""

import pytest

from marketday import Workspace
from marketday.reports.assets.build import build_report

pytestmark = pytest.mark.slow


def test_each_period_once_and_each_revision(shop, settings, channel):
    def news():
        start, workspace = len(hook.bodies), Workspace()
        list(build_report(workspace._parts.reporter, "veg"))
        workspace.notify()
        return [(body["period"], body["revised"], body["average"]) for body in hook.bodies[start:]]

    hook, chat = channel("webhook", 'send = "reports"'), channel("wecom", 'send = "reports.veg"')
    settings("[reports.veg]\nsince = 2024-01-01")
    shop.daily("tomato", [2] * 7 + [3] * 7 + [4] * 7).publish()
    assert news() == [("2024-01-15", False, 4)]
    heading, headline, movers = chat.texts[0].splitlines()
    assert heading.startswith("[marketday] Weekly price report") and "33.3%" in movers
    assert headline == Workspace().report(name="veg").headline

    settings('title = "Another title"')
    assert news() == [] and Workspace().reports()["revision"][0] == 2
    shop.daily("tomato", [5] * 7, "2024-01-15").publish()
    assert news() == [("2024-01-15", True, 5)]
    assert chat.texts[1].startswith("[marketday] Revised: Another title")

    shop.daily("tomato", [5] * 70, "2024-01-22").publish()
    assert [period for period, *_ in news()] == ["2024-03-11", "2024-03-18", "2024-03-25"]
    assert news() == []


def test_outdated_report_waits_for_its_rebuild(shop, settings, channel, run):
    hook = channel("webhook", 'send = "reports"')
    settings("[reports.veg]")
    shop.daily("tomato", [2] * 7 + [3] * 6 + [4]).publish()
    run("build")
    shop.workspace.withdraw("mine", "2024-01-14")
    assert "[reports.veg] is outdated for 2024-01-08" in run("notify").err and hook.bodies == []
    run("build")
    assert run("notify").err == ""
    assert [(body["revised"], body["average"]) for body in hook.bodies] == [(False, 3)]
