"""The webhook gets each change of state once, and its URL stays secret."""

import logging
from datetime import timedelta

from tests.monitor.helpers import FRIDAY, configure, definition_for
from tests.support.clock import at


def test_message_that_fails_is_sent_by_the_next_run(small_site, webhook, run):
    configure(mine=definition_for(small_site).replace("table#prices", "table#gone"))
    webhook.status = 500
    output = run("update", status=1).err
    assert "answers HTTP 500" in output and "s3cret" not in output
    webhook.status = 200
    run("update", status=3)
    run("status", "--check", status=3)
    assert webhook.states == [("mine", "bad")]


def test_deliveries_are_logged_without_the_url(small_site, webhook, caplog):
    workspace = configure(mine=definition_for(small_site))
    with caplog.at_level(logging.DEBUG, "marketday"), at(FRIDAY + timedelta(days=1)):
        webhook.status = 500
        workspace.crawl()
        with at("2025-07-10"):
            assert workspace.update().failures
            webhook.status = 200
            workspace.check()
            workspace.check()
        workspace.check()
    assert [r.getMessage() for r in caplog.records if r.name == "marketday.monitor.webhook"] == [
        'mine: sending the state "bad" to the webhook',
        'mine: sending the state "bad" to the webhook',
        "mine: the webhook message was delivered",
        "mine: no webhook message, because its state has not changed",
        'mine: sending the state "recovered" to the webhook',
        "mine: the webhook message was delivered",
    ]
    assert "s3cret" not in caplog.text and webhook.url not in caplog.text
