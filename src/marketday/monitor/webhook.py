"""One message when a source goes bad, and one when it recovers."""

import json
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

VARIABLE = "MARKETDAY_WEBHOOK"
_TIMEOUT = 20


def notify(store: Store, statuses: Sequence[Status]) -> None:
    """A message counts as sent once it is answered, so one that fails is sent by the next run."""
    if not (url := os.environ.get(VARIABLE, "").strip()):
        return
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError(f"{VARIABLE} must be an address that starts with http:// or https://.")
    with store.alarmed() as bad:
        for status in statuses:
            if bool(status.alarms) != (status.source in bad):
                _post(url, _message(status))
                bad ^= {status.source}


def _message(status: Status) -> dict[str, object]:
    what = " ".join(alarm.message for alarm in status.alarms[:3]) or "it has recovered."
    return {
        "source": status.source,
        "state": "bad" if status.alarms else "recovered",
        "alarms": list(map(asdict, status.alarms)),
        "at": datetime.now(UTC).isoformat(),
        # Chat services show this key, and would take a site's <…> for a link or a mention.
        "text": escape(f"marketday: {status.source}: {what}", quote=False),
    }


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST would lose its body, and still look delivered."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(url: str, message: dict[str, object]) -> None:
    try:
        headers = {"Content-Type": "application/json", "User-Agent": "marketday"}
        request = urllib.request.Request(url, json.dumps(message).encode(), headers)
        urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT).close()
    except (OSError, HTTPException, ValueError) as error:
        raise MarketdayError(
            f"The webhook in {VARIABLE} {_cause(error)}. Check its address; the next run sends "
            "the message again."
        ) from None


def _cause(error: Exception) -> str:
    """The address is a secret, and some errors quote it."""
    if isinstance(error, HTTPError):
        return f"answers HTTP {error.code}"
    reason = error.reason if isinstance(error, URLError) else error
    return f"cannot be reached ({getattr(reason, 'strerror', None) or type(reason).__name__})"
