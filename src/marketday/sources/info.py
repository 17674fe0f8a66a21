"""What a definition says about itself, for `marketday sources`."""

from dataclasses import dataclass
from typing import Literal

from marketday.config.toml import Section


class About(Section):
    """The keys of a definition that change nothing in a crawl."""

    title: str = ""
    checked: Literal["recorded reply", "description only"] | None = None

    def described(self, name: str, url: str) -> "SourceInfo":
        return SourceInfo(name, self.title, url, self.checked)


@dataclass(frozen=True, slots=True)
class SourceInfo:
    name: str
    title: str
    url: str
    checked: str | None
    """What a built-in definition was checked against."""
