"""An HTTP request, its response, and a reference to the response in the archive."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

Headers = tuple[tuple[str, str], ...]

FORM_TYPE = "application/x-www-form-urlencoded"


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    method: str = "GET"
    headers: Headers = ()
    body: bytes = b""
    context: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The values that the request was made from. They are archived with the response."""


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int
    headers: Headers
    body: bytes
    """As received, so still compressed if `Content-Encoding` says so."""
    context: Mapping[str, str] = field(default_factory=dict)
    has_moved: bool = False
    """It was reached through permanent redirects alone."""
    lost_form: bool = False
    """A redirect turned the POST into a GET, which has no body."""

    def is_redirect_of(self, request: Request) -> bool:
        """A POST may be redirected to its own URL."""
        return self.url != request.url or self.lost_form

    def header(self, name: str) -> str:
        name, size = name.lower(), len(name)  # comparing lengths first saves most of the work
        return ", ".join([v for k, v in self.headers if len(k) == size and k.lower() == name])


class RecordRef(NamedTuple):
    """A record's id, and its position in the archive."""

    id: str
    segment: str
    offset: int
    length: int
