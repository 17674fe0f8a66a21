"""A notice is one piece of news. A channel puts one or more of them in each message."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from marketday.localized import MessageTable
from marketday.notify.record import Record

message = MessageTable(Path(__file__).with_name("messages.toml"))


class Attachment(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Notice:
    """Its texts are `Localized` where they have a translation. They may contain a site's text."""

    title: str
    """Notices with the same title may share a message."""
    name: str
    """What it is about, for the heading: a source, an alert or a report."""
    text: str
    fields: Mapping[str, object] = field(compare=False)
    """The same news as data, for a plain webhook."""
    mark_sent: Callable[[Record], object] = field(compare=False, default=lambda _: None)
    attachments: Callable[[], Sequence[Attachment]] | None = field(compare=False, default=None)


class Feed(Protocol):
    def due(self, record: Record) -> list[Notice]:
        """What the recipient lacks. This also notes in `record` what is history, and never due."""
