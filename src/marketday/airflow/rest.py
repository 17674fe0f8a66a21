"""Announces the store's log through Airflow's REST API. Airflow need not be installed."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, Literal
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from marketday.airflow import extras
from marketday.errors import MarketdayError, UsageError
from marketday.workspace import Event

TOKEN = "MARKETDAY_AIRFLOW_TOKEN"
USERNAME = "MARKETDAY_AIRFLOW_USERNAME"
PASSWORD = "MARKETDAY_AIRFLOW_PASSWORD"
_LOGIN = f"{TOKEN}, or {USERNAME} and {PASSWORD}"
_TIMEOUT = 60


@dataclass(frozen=True, slots=True)
class Announced:
    asset: str
    state: Literal["announced", "unchanged", "unused"]
    days: int = 0


def announce(url: str, log: Sequence[Event]) -> Iterator[Announced]:
    """Send one event for each asset that has news, and that some DAG uses."""
    api = _Api(url)
    for asset in sorted({event.asset for event in log}):
        if (number := api.asset_id(asset)) is None:
            yield Announced(asset, "unused")
        elif extra := extras.announcement(asset, log, api.last_extras(number)):
            api.create_event(number, extra)
            yield Announced(asset, "announced", len(extra["partitions"]))
        else:
            yield Announced(asset, "unchanged")


class _Api:
    def __init__(self, url: str) -> None:
        self._url = _checked(url)
        self._opener = build_opener(_NoRedirects)
        self._headers = {"Content-Type": "application/json", "Accept": "application/json"}
        self._headers["Authorization"] = f"Bearer {self._token()}"

    def asset_id(self, uri: str) -> int | None:
        offset = 0
        while page := self._call("api/v2/assets", "assets", uri_pattern=uri, offset=offset):
            for asset in page:
                if asset["uri"] == uri:  # the pattern also finds longer names
                    return int(asset["id"])
            offset += len(page)
        return None

    def last_extras(self, asset: int) -> list[extras.Extra]:
        query = {"asset_id": asset, "order_by": "-timestamp", "limit": extras.LOOK_BACK}
        events = self._call("api/v2/assets/events", "asset_events", None, **query)
        return [event["extra"] or {} for event in events]

    def create_event(self, asset: int, extra: extras.Extra) -> None:
        self._call("api/v2/assets/events", "id", {"asset_id": asset, "extra": extra})

    def _token(self) -> str:
        if token := os.environ.get(TOKEN, "").strip():
            if not (token.isascii() and token.isprintable()):
                raise UsageError(f"{TOKEN} is not a token: it has a line break or the like.")
            return token
        login = {"username": os.environ.get(USERNAME), "password": os.environ.get(PASSWORD)}
        if not all(login.values()):
            raise UsageError(f"Airflow needs a login. Set {_LOGIN}.")
        return str(self._call("auth/token", "access_token", login))

    def _call(
        self, path: str, key: str, body: Mapping[str, object] | None = None, /, **query: object
    ) -> Any:
        """The value of `key` in the response to a GET, or to a POST of `body`."""
        address = f"{self._url}/{path}?{urlencode(query)}".removesuffix("?")
        request = Request(address, json.dumps(body).encode() if body else None, self._headers)
        try:
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                return json.load(response)[key]
        except HTTPError as error:
            problem = f"answered /{path} with status {error.code}. {_advice(error.code)}"
        except (OSError, HTTPException) as error:
            problem = f"cannot be reached ({getattr(error, 'reason', error)}). {_advice(503)}"
        except (ValueError, KeyError, TypeError):
            problem = f"answered /{path} with something other than its API's JSON. {_advice(404)}"
        raise MarketdayError(f"Airflow at {self._url} {problem}")


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """urllib would hand the token to whichever host a redirect names."""


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or parts.query or parts.fragment:
        raise UsageError("--airflow: write the API server's address, as http://localhost:8080.")
    if "@" in parts.netloc:
        raise UsageError(f"--airflow: leave the login out of the address, and set {_LOGIN}.")
    return url.rstrip("/").removesuffix("/api/v2")


def _advice(status: int) -> str:
    if status in (401, 403):
        return f"Check {_LOGIN}: the user must be allowed to read assets and create their events."
    if status >= 500 or status == 429:
        return "Run the same command again later; nothing is lost."
    return "Check that --airflow is the address of an Airflow 3 API server."
