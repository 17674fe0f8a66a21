"""What all channels share. Their secrets must never appear in a log line or an error message."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from marketday.config import template
from marketday.errors import UsageError
from marketday.localized import translate
from marketday.notify.notice import Notice, heading

TIMEOUT_SECONDS = 20

_MAX_REASON_LENGTH = 300
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class NotDelivered(Exception):
    """The text continues "The channel …"."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        """`retry_after` is in seconds. It is None for a refusal that waiting does not cure."""
        super().__init__(reason)
        self.retry_after = retry_after


class Channel(ABC):
    interval: ClassVar[float] = 0
    """The seconds between two messages that keep within the service's rate limit."""
    recipients: Sequence[str] = ("",)
    """Each has its own record. Only e-mail has several."""

    def __init__(self, language: str) -> None:
        self._language, self._secrets = language, set[str]()

    @abstractmethod
    def send(self, notices: Sequence[Notice], recipients: Sequence[str]) -> Mapping[str, str]:
        """Send one message, and return the reason for each recipient that was refused.

        Raises `NotDelivered` if nobody got it.
        """

    def batches(self, notices: Sequence[Notice]) -> Iterator[list[Notice]]:
        """Divide the notices into messages."""
        for title in dict.fromkeys(notice.title for notice in notices):
            batch: list[Notice] = []
            for notice in (each for each in notices if each.title == title):
                if batch and (notice.attachments or not self._fits([*batch, notice])):
                    yield batch
                    batch = []
                batch.append(notice)
            yield batch

    def _fits(self, notices: Sequence[Notice]) -> bool:
        return True

    def _heading(self, notices: Sequence[Notice]) -> str:
        return " ".join(["[marketday]", *self._translated(heading(notices)).split()])

    def _body(self, notices: Sequence[Notice]) -> str:
        return "\n".join(self._translated(notice.text) for notice in notices)

    def _translated(self, text: str) -> str:
        return _UNPRINTABLE.sub(" ", translate(text, self._language))

    def _fill(self, text: str | None) -> str:
        """Replace each `${VARIABLE}` by its value, which is a secret from then on."""
        text = text or ""
        for name in sorted(template.variables(text)):
            if not (value := os.environ.get(name, "").strip()):
                raise UsageError(f"needs the environment variable {name}, which is not set")
            if not (value.isascii() and value.isprintable()):
                raise UsageError(f"cannot use {name}, which must be one line of ASCII text")
            self._secrets.add(value)
            text = text.replace(f"${{{name}}}", value)
        return text

    def _quoted(self, reply: object) -> str:
        """A service's words, as one short line. They may repeat a secret that it was sent."""
        from marketday.http.escapings import search_pattern  # `http` is slow to import

        content = _UNPRINTABLE.sub(" ", str(reply)).encode()
        for secret in sorted(filter(None, self._secrets), key=len, reverse=True):
            content = search_pattern(secret).sub(b"***", content)
        return " ".join(content.decode(errors="replace").split())[:_MAX_REASON_LENGTH]


def unreachable(error: object) -> NotDelivered:
    """Avoids the error's own text, which may contain a secret."""
    if detail := getattr(error, "verify_message", None):
        return NotDelivered(f"has a certificate that cannot be verified ({detail})")
    if isinstance(error, TimeoutError):
        return NotDelivered(f"does not answer within {TIMEOUT_SECONDS} seconds", float("inf"))
    detail = getattr(error, "strerror", None) or type(error).__name__
    return NotDelivered(f"cannot be reached ({detail})", 0)
