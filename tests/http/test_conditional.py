from datetime import UTC, datetime

import pytest

from marketday.http.conditional import Validators
from marketday.messages import Response

NOON, LATER = "Mon, 30 Jun 2025 12:00:00 GMT", "Mon, 30 Jun 2025 12:00:01 GMT"
SINCE_NOON = (("If-Modified-Since", NOON),)


def reply(headers):
    return Response("http://127.0.0.1/", 200, tuple(headers.items()), b"")


@pytest.mark.parametrize(
    ("headers", "minute", "conditions"),
    [
        ({"ETag": 'W/"1"', "Last-Modified": NOON}, 5, (("If-None-Match", 'W/"1"'),)),
        ({"Last-Modified": NOON, "Date": LATER}, 0, SINCE_NOON),
        ({"Last-Modified": NOON, "Date": NOON}, 5, ()),
        ({"Last-Modified": NOON, "Date": LATER, "Age": "1"}, 0, ()),
        ({"Last-Modified": NOON}, 5, SINCE_NOON),
        ({"Last-Modified": NOON}, 0, ()),
        ({"Last-Modified": "yesterday", "ETag": '"\udcff"'}, 5, ()),
    ],
)
def test_only_a_validator_that_tells_versions_apart_is_sent(headers, minute, conditions):
    produced = datetime(2025, 6, 30, 12, minute, tzinfo=UTC)
    assert Validators.of(reply(headers), produced).conditions == conditions


def test_304_must_not_name_another_version():
    assert Validators('W/"1"').fit(reply({"ETag": '"1"'}))
    assert Validators(modified=NOON).fit(reply({}))
    assert not Validators('"1"').fit(reply({"ETag": '"2"'}))
    assert not Validators(modified=LATER).fit(reply({"Last-Modified": NOON}))
