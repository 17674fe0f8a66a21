"""Conditional requests (RFC 9110, section 13), which a site may answer with 304, "not modified"."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self

from marketday.messages import Headers, Response

_MAX_CLOCK_DIFFERENCE = timedelta(minutes=1)


class Validators(NamedTuple):
    """What identifies one version of a page. Either may be empty."""

    etag: str = ""
    modified: str = ""

    @classmethod
    def of(cls, response: Response, produced: datetime) -> Self:
        """`Last-Modified` is left out if the page could have changed again within its second."""
        etag, modified = map(response.header, ("ETag", "Last-Modified"))
        sent, changed = _time(response.header("Date")), _time(modified)
        if not sent or response.header("Age"):  # some caches write their own Date
            sent = produced - _MAX_CLOCK_DIFFERENCE
        is_past = changed and sent - changed >= timedelta(seconds=1)
        return cls(
            *(text if text.isascii() else "" for text in (etag, modified if is_past else ""))
        )

    @property
    def conditions(self) -> Headers:
        """The header to send, if there is one."""
        if self.etag:
            return (("If-None-Match", self.etag),)
        return (("If-Modified-Since", self.modified),) if self.modified else ()

    @property
    def is_strong(self) -> bool:
        """Whether a 304 promises the very same bytes."""
        return self.etag.startswith('"')

    def fit(self, not_modified: Response) -> bool:
        """False if a 304 names another version, as it does after an older file was put back."""
        if self.etag:
            named = not_modified.header("ETag") or self.etag
            return named.removeprefix("W/") == self.etag.removeprefix("W/")
        return not_modified.header("Last-Modified") in ("", self.modified)


def _time(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        parsed = parsedate_to_datetime(text)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC)
    return None
