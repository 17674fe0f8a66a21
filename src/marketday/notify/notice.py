"""A notice is one piece of news. A channel puts one or more of them in each message."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from marketday.localized import MessageTable, name_list
from marketday.notify.record import Record

message = MessageTable(Path(__file__).with_name("messages.toml"))


class Attachment(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Notice:
    """Its texts are `Localized` where they have a translation. They may contain a site's text."""

    title: str
    """Notices with the same title may share a message. It is empty if the name says it all."""
    name: str
    """What it is about, for the heading: a source, an alert or a report."""
    text: str
    fields: Mapping[str, object] = field(compare=False)
    """The same news as data, for a plain webhook."""
    mark_sent: Callable[[Record], object] = field(compare=False, default=lambda _: None)
    attachments: Callable[[], Sequence[Attachment]] | None = field(compare=False, default=None)


def heading(notices: Sequence[Notice]) -> str:
    """For a message with these notices."""
    title, names = notices[0].title, name_list(notice.name for notice in notices)
    return message("named", name=title, text=names) if title else names


class Feed(Protocol):
    def due(self, record: Record) -> list[Notice]:
        """What the recipient lacks. This also notes in `record` what is history, and never due."""
