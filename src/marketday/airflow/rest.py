"""Sends the store's events to Airflow's REST API. It works without Airflow installed."""

import json
import logging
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
from marketday.option_names import option
from marketday.workspace import Event

log = logging.getLogger(__name__)

TOKEN = "MARKETDAY_AIRFLOW_TOKEN"
USERNAME = "MARKETDAY_AIRFLOW_USERNAME"
PASSWORD = "MARKETDAY_AIRFLOW_PASSWORD"
_LOGIN = f"{TOKEN}, or {USERNAME} and {PASSWORD}"
_TIMEOUT = 60


@dataclass(frozen=True, slots=True)
class AnnounceResult:
    asset: str
    state: Literal["announced", "unchanged", "unused"]
    days: int = 0


def announce(url: str, events: Sequence[Event]) -> Iterator[AnnounceResult]:
    """Send one event for each asset that has new versions, and that some DAG uses."""
    api = _AirflowClient(url)
    for asset in sorted({event.asset for event in events}):
        if (asset_id := api.asset_id(asset)) is None:
            yield AnnounceResult(asset, "unused")
        elif extra := extras.announcement(asset, events, api.last_extras(asset_id)):
            api.create_event(asset_id, extra)
            yield AnnounceResult(asset, "announced", len(extra["partitions"]))
        else:
            yield AnnounceResult(asset, "unchanged")


class _AirflowClient:
    def __init__(self, url: str) -> None:
        self._url = _api_base_url(url)
        self._opener = build_opener(_RefuseAirflowRedirects)
        self._headers = {"Content-Type": "application/json", "Accept": "application/json"}
        self._headers["Authorization"] = f"Bearer {self._token()}"

    def asset_id(self, uri: str) -> int | None:
        offset = 0
        while page := self._call("api/v2/assets", "assets", uri_pattern=uri, offset=offset):
            for asset in page:
                if asset["uri"] == uri:  # the pattern also matches longer names
                    return int(asset["id"])
            offset += len(page)
        return None

    def last_extras(self, asset: int) -> list[extras.EventExtra]:
        query = {"asset_id": asset, "order_by": "-timestamp", "limit": extras.MAX_EVENTS_SEARCHED}
        events = self._call("api/v2/assets/events", "asset_events", None, **query)
        return [event["extra"] or {} for event in events]

    def create_event(self, asset: int, extra: extras.EventExtra) -> None:
        self._call("api/v2/assets/events", "id", {"asset_id": asset, "extra": extra})

    def _token(self) -> str:
        if token := os.environ.get(TOKEN, "").strip():
            if not (token.isascii() and token.isprintable()):
                raise UsageError(f"{TOKEN} is invalid: a token is printable ASCII on one line.")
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
        log.info("Airflow API: %s /%s", request.get_method(), path)
        try:
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                return json.load(response)[key]
        except HTTPError as error:
            problem = f"returned status {error.code} for /{path}. {_advice_for_status(error.code)}"
        except (OSError, HTTPException) as error:
            problem = (
                f"cannot be reached ({getattr(error, 'reason', error)}). {_advice_for_status(503)}"
            )
        except (ValueError, KeyError, TypeError):
            problem = f"returned an unexpected response body for /{path}. {_advice_for_status(404)}"
        raise MarketdayError(f"Airflow at {self._url} {problem}")


class _RefuseAirflowRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """urllib would send the token to any host that a redirect names."""


def _api_base_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.query or parts.fragment:
        raise UsageError(
            f"{option('airflow')}: give the API server's URL, such as http://localhost:8080."
        )
    if "@" in parts.netloc:
        raise UsageError(f"{option('airflow')}: remove the login from the URL, and set {_LOGIN}.")
    return url.rstrip("/").removesuffix("/api/v2")


def _advice_for_status(status: int) -> str:
    if status in (401, 403):
        return f"Check {_LOGIN}: the user must be allowed to read assets and create their events."
    if status >= 500 or status == 429:
        return "Run the same command again later; nothing is lost."
    return f"Check that {option('airflow')} is the URL of an Airflow 3 API server."
