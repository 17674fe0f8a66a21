"""Posts one message when a source gets an alarm, and one when it recovers.

The webhook's URL is a secret. It must never appear in a log line or an error message.
"""

import json
import logging
import os
import urllib.request
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from html import escape
from http.client import HTTPException
from urllib.error import HTTPError, URLError

from marketday.errors import MarketdayError, UsageError
from marketday.monitor.status import Status
from marketday.store import Store

log = logging.getLogger(__name__)

_URL_VARIABLE = "MARKETDAY_WEBHOOK"
_TIMEOUT_SECONDS = 20


def notify(store: Store, statuses: Sequence[Status]) -> None:
    """A message is recorded only after it is delivered, so the next run retries a failed one."""
    if not (url := os.environ.get(_URL_VARIABLE, "").strip()):
        log.debug("%s is not set; no webhook messages are sent", _URL_VARIABLE)
        return
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError(f"{_URL_VARIABLE} must be a URL that starts with http:// or https://.")
    with store.alarmed() as reported_bad:
        for status in statuses:
            name = status.source
            if bool(status.alarms) == (name in reported_bad):
                log.debug("%s: no webhook message, because its state has not changed", name)
                continue
            message = _message(status)
            log.info('%s: sending the state "%s" to the webhook', name, message["state"])
            _post(url, message)
            log.info("%s: the webhook message was delivered", name)
            reported_bad ^= {name}


def _message(status: Status) -> dict[str, object]:
    summary = " ".join(alarm.message for alarm in status.alarms[:3]) or "it has recovered."
    return {
        "source": status.source,
        "state": "bad" if status.alarms else "recovered",
        "alarms": list(map(asdict, status.alarms)),
        "at": datetime.now(UTC).isoformat(),
        # Chat services display this key. They would treat a site's <…> as a link or a mention.
        "text": escape(f"marketday: {status.source}: {summary}", quote=False),
    }


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST loses its body, but would still look delivered."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(url: str, message: dict[str, object]) -> None:
    try:
        headers = {"Content-Type": "application/json", "User-Agent": "marketday"}
        request = urllib.request.Request(url, json.dumps(message).encode(), headers)
        urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:
        raise MarketdayError(
            f"The webhook in {_URL_VARIABLE} {_describe_failure(error)}. Check its URL. "
            "The next run sends the message again."
        ) from None


def _describe_failure(error: Exception) -> str:
    """Avoids the error's own text, which may contain the secret URL."""
    if isinstance(error, HTTPError):
        return f"answers HTTP {error.code}"
    reason = error.reason if isinstance(error, URLError) else error
    return f"cannot be reached ({getattr(reason, 'strerror', None) or type(reason).__name__})"
