import asyncio
import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from fastapi import FastAPI

from marketday import UsageError, Workspace
from marketday.web import Dashboard, app, password
from marketday.web.password import MAX_DELAYED_CLIENTS, Throttle
from tests.support.web_client import basic
from tests.web.conftest import serving

PASSWORD = "菜价: café"
RIGHT, WRONG = basic(PASSWORD), basic("guess")
ICON = "/static/icon.svg"


@pytest.fixture
def locked(monkeypatch):
    """One wrong password delays its client for the rest of the test."""
    monkeypatch.setattr(password, "DELAY_SECONDS", 3600)
    monkeypatch.setenv("MARKETDAY_PASSWORD", PASSWORD)
    with serving(Workspace("store")) as client:
        yield client


@pytest.fixture
def apps(monkeypatch):
    made = []
    monkeypatch.setattr(app, "FastAPI", lambda **of: made.append(FastAPI(**of)) or made[-1])
    return made


def test_every_route_needs_the_password(apps, locked):
    routes = {re.sub(r"\{.*\}", "x", route.path) for route in apps[0].routes}
    assert {"/", "/metrics", "/api/openapi.json", "/api/prices", "/static"} < routes
    assert {path.split("/")[1] for path in routes} == app.ROUTE_NAMES
    for path in (*routes, ICON, "/missing", "/products/"):
        for method in ("GET", "HEAD", "POST", "OPTIONS"):
            headers = locked.get(path, 401, method).headers
            assert headers["WWW-Authenticate"] == 'Basic realm="marketday", charset="UTF-8"'
            assert "Set-Cookie" not in headers
    assert "password" in locked.get("/api/prices", 401).json["error"]


@pytest.mark.slow
def test_right_password_opens_it_with_any_user_name_but_not_to_shared_caches(locked):
    for path, user in (("/metrics", ""), (ICON, "小王"), ("/api/openapi.json", "a" * 9000)):
        headers = locked.get(path, Authorization=basic(PASSWORD, user)).headers
        assert headers["Cache-Control"] == "private, no-cache"
    locked.get("/missing", 404, Authorization=RIGHT)
    locked.get(ICON, Authorization=basic("菜价: cafe\u0301").replace("Basic", "basic"))


@pytest.mark.slow
def test_password_may_arrive_in_latin_1(monkeypatch):
    monkeypatch.setenv("MARKETDAY_PASSWORD", "café")
    with serving(Workspace("store")) as client:
        client.get(ICON, Authorization=basic("café", encoding="latin-1"))


def test_anything_but_the_password_is_refused(locked, caplog):
    malformed = ["Basic", "Basic !!!", "Basic é", "Basic YWJj", RIGHT.replace("Basic", "Bearer")]
    wrong = [basic(""), basic(PASSWORD[:-1]), basic(PASSWORD + " "), basic("", PASSWORD)]
    for number, header in enumerate([*malformed, *wrong, basic(PASSWORD, encoding="gbk")]):
        locked.get(ICON, 401, Authorization=header, X_Forwarded_For=f"192.0.2.{number}")
    assert "Refused a wrong password from 192.0.2.5." in caplog.messages
    assert "菜价" not in caplog.text


def test_delayed_client_cannot_tell_a_right_guess_from_a_wrong_one(locked):
    locked.get(ICON, 401, Authorization=WRONG)
    guesses = [RIGHT, WRONG, *(basic(PASSWORD, f"user{n}") for n in range(10))]
    with ThreadPoolExecutor(len(guesses)) as pool:
        answers = list(pool.map(lambda guess: locked.get(ICON, 429, Authorization=guess), guesses))
    assert len({(a.body, *a.headers.keys()) for a in answers}) == 1
    locked.get(ICON, 429, Authorization=RIGHT, Cookie="marketday_signed_in=é")
    locked.get(ICON, Authorization=RIGHT, X_Forwarded_For="192.0.2.1")


def test_guesses_do_not_delay_those_who_signed_in_at_the_same_address(locked):
    cookie = locked.get(ICON, Authorization=RIGHT).headers["Set-Cookie"].partition(";")[0]
    locked.get(ICON, Authorization=basic(PASSWORD, "script"))
    for user in ("admin", "anyone"):
        locked.get(ICON, 401, Authorization=basic("guess", user))
        locked.get(ICON, 429, Authorization=basic("guess", user))
    assert "Set-Cookie" not in locked.get(ICON, Authorization=RIGHT, Cookie=cookie).headers
    locked.get(ICON, Authorization=basic(PASSWORD, "script"))


def test_cookie_is_no_password_and_allows_no_faster_guessing(locked):
    cookie = locked.get(ICON, Authorization=RIGHT).headers["Set-Cookie"].partition(";")[0]
    locked.get(ICON, 401, Cookie=cookie)
    locked.get(ICON, 401, Authorization=WRONG, Cookie=cookie)
    locked.get(ICON, 429, Authorization=basic("guess", "other"), Cookie=cookie)


def attempts(clients, check):
    async def in_parallel():
        throttle = Throttle()
        return await asyncio.gather(*(throttle.attempt(client, check) for client in clients))

    return asyncio.run(in_parallel())


def test_parallel_guesses_are_checked_one_delay_apart(monkeypatch):
    monkeypatch.setattr(password, "DELAY_SECONDS", 0.02)
    checked = []
    assert attempts("aaaaa", lambda: bool(checked.append(time.monotonic()))) == [False] * 5
    assert min(later - earlier for earlier, later in pairwise(checked)) >= 0.02


def test_right_passwords_that_waited_all_pass(monkeypatch):
    monkeypatch.setattr(password, "DELAY_SECONDS", 0.02)
    results = [False] + [True] * 500
    assert attempts("a" * 501, iter(results).__next__) == results


def test_many_addresses_get_a_bounded_number_of_guesses(monkeypatch):
    monkeypatch.setattr(password, "DELAY_SECONDS", 3600)
    assert attempts(range(1000), lambda: False).count(False) == MAX_DELAYED_CLIENTS + 1


@pytest.mark.parametrize(("value", "message"), [("", "empty"), (" ", "empty"), ("a\n", "break")])
def test_unusable_password_stops_the_server_from_starting(run, monkeypatch, value, message):
    monkeypatch.setenv("MARKETDAY_PASSWORD", value)
    assert message in run("serve", "--port", 0, status=2).err
    with pytest.raises(UsageError, match="MARKETDAY_PASSWORD"):
        Dashboard(Workspace("store"))
