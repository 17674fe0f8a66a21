"""Delivers notices to one channel, within its rate limit and with retries."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import sleep

from marketday.errors import MarketdayError
from marketday.notify.channels.base import Channel, NotDelivered
from marketday.notify.notice import Notice, heading

log = logging.getLogger(__name__)

_BACKOFF_SECONDS = (1, 3)
_MAX_WAIT_SECONDS = 30
_MAX_REFUSALS = 3
"""One message that is refused for its content must not block the others."""


@dataclass(frozen=True, slots=True)
class Delivery:
    """What happened on one channel."""

    channel: str
    kind: str
    sent: int = 0
    """The number of messages that arrived."""
    error: str | None = None
    is_misconfigured: bool = False
    """The error is in the settings or the environment, so nothing was tried."""


class Sender:
    def __init__(self, name: str, channel: Channel) -> None:
        self._name, self._channel = name, channel
        self.sent, self.failures = 0, list[str]()
        self._refusals, self._is_down = 0, False

    def send(
        self,
        notices: Sequence[Notice],
        recipients: Sequence[str],
        on_delivery: Callable[[Sequence[Notice], Sequence[str]], None] = lambda *_: None,
    ) -> None:
        """`on_delivery` gets the notices of each message, and the recipients that accepted it."""
        for batch in self._channel.batches(notices):
            if self._is_down or self._refusals == _MAX_REFUSALS:
                return
            if self.sent or self.failures:
                sleep(self._channel.interval)
            log.info("%s: sending %s", self._name, heading(batch))
            try:
                refused = self._with_retries(batch, recipients)
            except NotDelivered as error:
                self._is_down, self._refusals = error.retry_after is not None, self._refusals + 1
                self.failures.append(str(error))
            except MarketdayError as error:
                self.failures.append(f"cannot attach {batch[0].name}: {str(error).rstrip('.')}")
            else:
                log.info("%s: the message was delivered", self._name)
                self.sent += 1
                self.failures += refused.values()
                on_delivery(batch, [to for to in recipients if to not in refused])

    def _with_retries(self, batch: Sequence[Notice], to: Sequence[str]) -> Mapping[str, str]:
        for backoff in _BACKOFF_SECONDS:
            try:
                return self._channel.send(batch, to)
            except NotDelivered as error:
                if error.retry_after is None or error.retry_after > _MAX_WAIT_SECONDS:
                    raise
                wait = max(backoff, error.retry_after, self._channel.interval)
                log.info("%s %s; trying again in %g s", self._name, error, wait)
                sleep(wait)
        return self._channel.send(batch, to)
