"""Each channel gets each change of a source's state once."""

import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from marketday import MarketdayError, Workspace
from marketday.monitor.alarms import Alarm
from marketday.notify import notifier
from marketday.practice import generate
from tests.monitor.helpers import FRIDAY, configure, definition_for
from tests.support.clock import at
from tests.support.webhook import PATHS, as_json


@pytest.fixture
def small_site(serve):
    return serve(generate(days=5, last=FRIDAY, markets=1, products=3))


@pytest.fixture
def held_back(shop):
    shop.hold_back("2024-01-02", "2024-01-03")
    return shop


@pytest.mark.slow
def test_message_that_fails_is_sent_by_the_next_run(small_site, webhook, run):
    configure(mine=definition_for(small_site).replace("table#prices", "table#gone"))
    webhook.status = 500
    output = run("update", status=1).err
    assert "answers HTTP 500" in output and "s3cret" not in output
    webhook.status = 200
    run("update", status=3)
    run("status", "--check", status=3)
    (message,) = webhook.messages
    assert message.keys() == {"kind", "source", "state", "alarms", "at", "text"}
    assert message["text"].startswith("marketday: mine: ") and message["state"] == "bad"


@pytest.mark.slow
def test_deliveries_are_logged_without_the_url(small_site, webhook, caplog):
    workspace = configure(mine=definition_for(small_site))
    with caplog.at_level(logging.DEBUG, "marketday"), at(FRIDAY + timedelta(days=1)):
        workspace.crawl()
        with at("2025-07-10"):
            workspace.check()
            workspace.check()
        workspace.check()
    assert [r.getMessage() for r in caplog.records if r.name.startswith("marketday.notify")] == [
        "MARKETDAY_WEBHOOK: sending Alarm: mine",
        "MARKETDAY_WEBHOOK: the message was delivered",
        "MARKETDAY_WEBHOOK: sending Recovered: mine",
        "MARKETDAY_WEBHOOK: the message was delivered",
    ]
    assert "s3cret" not in caplog.text and webhook.url not in caplog.text


def test_each_kind_of_alarm_is_sent_once_until_the_source_recovers(
    shop, channel, webhook, monkeypatch
):
    def news(*kinds):
        alarms, start = [Alarm(kind, f"{kind}.") for kind in kinds], len(robot.texts)
        status = SimpleNamespace(source="mine", alarms=alarms, held_back=(), reread_failed=())
        monkeypatch.setattr(notifier, "statuses", lambda *_, **__: [status])
        Workspace().check()
        return [text.removeprefix("marketday: mine: ") for text in robot.texts[start:]]

    robot = channel("webhook")
    assert news("gap") == ["gap."]
    assert news(*["gap"] * 4, "overdue") == ["gap. gap. overdue."]
    assert news("failed", "gap") == ["failed. gap."]
    assert news("gap") == news("failed", "overdue") == []
    assert (news(), news(), news("gap")) == (["it has recovered."], [], ["gap."])
    assert [state for _, state in webhook.states] == ["bad", "recovered", "bad"]


def test_check_finds_the_alarms_once(held_back, channel, caplog):
    robot = channel()
    caplog.set_level("INFO", "marketday.monitor")
    (status,) = Workspace().check()
    assert sum(": alarm (" in line for line in caplog.messages) == len(status.alarms) > 0
    assert len(robot.texts) == 1


@pytest.mark.slow
def test_alarms_need_no_analysis(held_back, channel):
    robot = channel()
    script = """
import sys, marketday
marketday.Workspace().check()
marketday.Workspace().notify()
assert not {"marketday.analysis", "marketday.reports.reporter"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(robot.texts) == 1


def test_state_of_the_released_webhook_is_read_and_written(held_back, webhook):
    (alarmed := Path("store/alarmed.json")).write_text('["mine"]')
    held_back.hold_back("2024-01-02", "2024-01-02", source="other")
    Workspace().check()
    assert webhook.states == [("other", "bad")]
    assert json.loads(alarmed.read_text()) == ["mine", "other"]


@pytest.mark.parametrize("kind", PATHS)
def test_url_of_a_service_works_in_the_variable(held_back, channel, monkeypatch, kind):
    monkeypatch.setenv("MARKETDAY_WEBHOOK", (robot := channel(kind, "send = []")).hook)
    Workspace().check()
    assert "mine: held back 2024-01-02" in robot.texts[0] and robot.requests == 1


def test_failing_channel_neither_blocks_another_nor_makes_it_repeat(held_back, channel):
    bad, good = channel("wecom"), channel("feishu")
    bad.replies.append(as_json(errcode=40008, errmsg="invalid message type"))
    with pytest.raises(MarketdayError, match=r"wecom refuses the message \(40008 invalid"):
        Workspace().check()
    assert (len(bad.texts), len(good.texts)) == (0, 1)
    Workspace().check()
    assert (len(bad.texts), len(good.texts)) == (1, 1)


def test_runs_at_once_send_nothing_twice(held_back, channel):
    robot = channel()
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: Workspace().notify(), range(4)))
    assert sum(delivery.sent for (delivery,) in runs) == len(robot.texts) == 1


def test_alarms_share_a_message_in_the_language_of_the_settings(held_back, settings, channel):
    held_back.hold_back("2024-01-05", "2024-01-05", source="other")
    settings('language = "zh"')
    robot = channel()
    Workspace().check()
    heading, mine, other = robot.texts[0].splitlines()
    assert heading == "[marketday] 采集告警：mine、other"
    assert other.startswith("other：2024-01-05 暂未发布：") and "held" not in mine


def test_damaged_record_repeats_the_alarm(held_back, channel, caplog):
    robot = channel()
    Workspace().check()
    Path("store/notified/wecom.json").write_text("{")
    Workspace().check()
    assert len(robot.texts) == 2 and "damaged" in caplog.text
