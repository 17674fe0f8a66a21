"""Each chat service gets what it accepts, and each of its refusals is a failure."""

import logging
from pathlib import Path
from urllib.parse import quote, unquote

import pytest

from marketday import UsageError, Workspace
from marketday.notify.channels import kind_of, open_channel
from marketday.notify.delivery import Sender
from marketday.notify.notice import Notice
from marketday.practice import Response
from tests.support.webhook import PATHS, TOKEN, as_json

ROBOTS = ["wecom", "dingtalk", "feishu", "slack"]
PAGE = Response(b"<html>Please log in</html>")


def error_of_test():
    (delivery,) = Workspace().notify(test=True)
    assert delivery.sent == (delivery.error is None)
    return delivery.error


def send(kind, *texts):
    spec = Workspace()._settings.notify[kind]
    sender = Sender(kind, open_channel(spec, "en", Path()))
    sender.send([Notice("Title", "name", text, {}) for text in texts], [""])
    return sender.failures


def test_test_reaches_each_channel_or_a_named_one(channel, run):
    robots = [channel(kind) for kind in PATHS]
    assert run("notify", "--test").out.splitlines() == [
        f"{kind} ({kind}): 1 test message delivered." for kind in PATHS
    ]
    run("notify", "--test", "feishu")
    assert [len(robot.texts) for robot in robots] == [1, 1, 2, 1, 1]
    assert robots[0].texts == ["[marketday] Test: wecom\nThis channel works."]
    assert 'Did you mean "feishu"?' in run("notify", "--test", "feisu", status=2).err
    assert not Path("marketday-data").exists()


def test_no_channel_is_an_error(run):
    assert "There is no channel" in run("notify", "--test", status=2).err


@pytest.mark.parametrize(("kind", "code"), [("dingtalk", 310000), ("feishu", 19021)])
def test_signature(channel, monkeypatch, kind, code):
    channel(kind, 'secret = "${SECRET}"', secret="SEC+made/up")
    monkeypatch.setenv("SECRET", "SEC+made/up")
    assert error_of_test() is None
    monkeypatch.setenv("SECRET", "SECanother")
    assert f"refuses the message ({code} sign" in error_of_test()


@pytest.mark.parametrize("kind", ["dingtalk", "feishu"])
def test_keyword(channel, settings, kind):
    robot = channel(kind, keyword="菜价")
    assert "refuses the message" in error_of_test()
    settings('keyword = "菜价"')
    assert send(kind, "长" * 9000) == [] and robot.texts[0].startswith("菜价 ")


@pytest.mark.parametrize(
    ("kind", "reply", "reason"),
    [
        ("wecom", as_json(errcode=93000, errmsg="invalid webhook url"), "93000 invalid webhook"),
        ("wecom", as_json(errcode=45009, errmsg="api freq out of limit"), "45009"),
        ("wecom", as_json(), "does not confirm"),
        ("dingtalk", as_json(errcode=130101, errmsg="send too fast"), "130101 send too fast"),
        ("dingtalk", Response(), "does not confirm"),
        ("feishu", as_json(code=19022, msg="Ip Not Allowed", StatusCode=0), "19022 Ip Not"),
        ("slack", Response(b"no_service", 404), "HTTP 404 (no_service)"),
        ("slack", Response(b"", 429, {"Retry-After": "3600"}), "HTTP 429"),
        ("webhook", as_json(errcode=40008, errmsg="invalid message type"), "40008"),
        ("webhook", Response('{"errcode":93000}'.encode("utf-8-sig")), "93000"),
        ("webhook", Response('{"errcode":93000}'.encode("utf-16")), "93000"),
        ("webhook", as_json(detail="x" * 200_000, errcode=93000), "93000"),
        ("webhook", as_json(detail="x" * 2**20, errcode=93000), "too long to check"),
        ("webhook", as_json(code=19002, msg="msg_type need"), "19002"),
        ("webhook", as_json(ok=False, error="invalid_payload"), "invalid_payload"),
        ("webhook", Response(status=302, headers={"Location": "/login"}), "HTTP 302"),
        *((kind, PAGE, "the reply is a web page") for kind in ROBOTS),
    ],
)
def test_refusal_is_a_failure_with_its_reason(channel, kind, reply, reason):
    (robot := channel(kind)).replies.append(reply)
    assert reason in error_of_test() and robot.requests == 1


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("feishu", as_json(StatusCode=0, StatusMessage="success")),
        ("webhook", PAGE),
        ("webhook", as_json(code=200, errcode=0)),
    ],
)
def test_other_forms_of_success(channel, kind, reply):
    channel(kind).replies.append(reply)
    assert error_of_test() is None


@pytest.mark.parametrize(
    ("kind", "reply", "wait"),
    [
        ("wecom", as_json(errcode=-1, errmsg="system busy"), 3.2),
        ("feishu", as_json(code=11232, msg="frequency limited"), 1),
        ("slack", Response(b"", 429, {"Retry-After": "7"}), 7),
        ("webhook", Response(status=503), 1),
        ("webhook", Response(delivery="reset"), 1),
    ],
)
def test_busy_service_is_tried_again_in_the_run(channel, waits, kind, reply, wait):
    (robot := channel(kind)).replies.append(reply)
    assert (error_of_test(), waits, len(robot.texts)) == (None, [wait], 1)


@pytest.mark.parametrize("kind", PATHS)
def test_secret_that_a_reply_repeats_is_hidden(channel, caplog, kind):
    robot = channel(kind)
    echo = f"no hook {robot.hook}, nor {PATHS[kind]}, nor {robot.hook.rpartition('/')[2]}"
    robot.replies += [Response(echo.encode(), 500)] * 3
    with caplog.at_level(logging.DEBUG, "marketday"):
        error = error_of_test()
    assert "no hook ***" in error and "t0ken" not in error + caplog.text


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("webhook", "/h?token=zq%2Fzq%2Bzq123456%3D"),
        ("webhook", "/h?token=zq1"),
        ("webhook", "/hook/zq:zq@zq"),
        ("feishu", "/gateway/open-apis/bot/v2/hook/zqzqzqzq-zqzq"),
        ("slack", "/gateway/services/T01/B02/zqzqzqzq"),
    ],
)
def test_secret_is_hidden_in_any_escaping(channel, monkeypatch, kind, path):
    robot = channel(kind)
    monkeypatch.setenv("HOOK_1", robot.url + path)
    echoes = path, unquote(path), quote(path, safe=""), path.rpartition("/")[2]
    robot.replies.append(Response(f"Cannot POST {' '.join(echoes)}".encode(), 404))
    assert "Cannot POST" in (error := error_of_test()) and "zq" not in error


@pytest.mark.slow
@pytest.mark.parametrize("kind", ROBOTS)
def test_many_long_notices_keep_within_size_and_rate(channel, kind):
    robot, lines = channel(kind), [f'{n} 西红柿"&' * 200 for n in range(90)]
    assert send(kind, *lines, '"' * 30_000, "菜" * 30_000) == []
    assert robot.requests == len(robot.texts) > 20 and robot.texts[-1].endswith("菜…")
    assert all(f"\n{n} 西红柿" in "".join(robot.texts) for n in range(90))


@pytest.mark.parametrize("kind", PATHS)
def test_text_cannot_mention_or_link(channel, kind):
    robot = channel(kind)
    send(kind, '@all <@bob> <at user_id="all"></at> <!channel> <a href="x">y</a> [y](x) \x1b\ud800')
    (text,) = robot.texts
    assert "bob" in text and [mark for mark in ("@", "<", ">", "](", "\x1b") if mark in text] == []
    assert kind != "slack" or robot.bodies[0]["mrkdwn"] is False


def test_message_refused_for_its_content_blocks_no_other(channel):
    (robot := channel("webhook")).replies.append(Response(status=422))
    assert send("webhook", "one", "two") == ["answers HTTP 422"]
    assert robot.texts == ["marketday: two"]


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=a", "wecom"),
        ("https://oapi.dingtalk.com/robot/send?access_token=a", "dingtalk"),
        ("https://open.larksuite.com/open-apis/bot/v2/hook/a", "feishu"),
        ("https://hooks.slack.com/services/T01/B02/abc", "slack"),
        ("https://example.org/services/prices/hook?next=/robot/send", "webhook"),
    ],
)
def test_service_is_known_by_its_url(url, kind):
    assert kind_of(url) == kind


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("", "needs the environment variable HOOK_1"),
        (f"127.0.0.1/{TOKEN}", "needs a URL that starts with http"),
        (f"http://127.0.0.1:port/{TOKEN}", "needs a URL"),
        (f"http://127.0.0.1/ {TOKEN}", "needs a URL"),
        (f"http://127.0.0.1/\n{TOKEN}", "one line of ASCII"),
    ],
)
def test_unusable_channel_is_named_and_blocks_no_other(channel, monkeypatch, run, value, problem):
    _, good = channel("wecom"), channel("slack")
    monkeypatch.setenv("HOOK_1", value)
    bad, fine = Workspace()._parts.notifier().check_channels()
    assert (
        problem in bad.error and TOKEN not in bad.error and (fine.error, good.requests) == (None, 0)
    )
    assert bad.error in run("notify", "--test", status=2).err and len(good.texts) == 1


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        (f'kind = "wecom"\nurl = "http://127.0.0.1/{TOKEN}"', "the url is a secret"),
        (f'kind = "feishu"\nurl = "${{A}}"\nsecret = "{TOKEN}"', "environment variable"),
        ('kind = "wecom"\nurl = "${A}"\nsecret = "${B}"', "takes no secret"),
        ('kind = "email"\nhost = "127.0.0.1"', "needs sender and to"),
        ('kind = "email"\nto = "a@example.org, b@example.org"', "one plain address"),
        ('kind = "slack"\nurl = "${A}"\nsend = "prices"', 'write "alarms"'),
    ],
)
def test_wrong_table_is_refused(settings, table, problem):
    settings(f"[notify.team]\n{table}")
    with pytest.raises(UsageError, match=problem) as caught:
        Workspace()
    assert TOKEN not in str(caught.value)
