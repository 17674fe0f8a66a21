"""The types that `Library` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Literal

Kind = Literal["article", "bulletin"]


@dataclass(frozen=True, slots=True)
class Changes:
    added: int
    updated: int
    deleted: int
    unchanged: int


@dataclass(frozen=True, slots=True)
class ArticleInfo:
    doc_id: str
    title: str
    url: str
    section: str
    tags: tuple[str, ...]
    modified: date


@dataclass(frozen=True, slots=True)
class Article(ArticleInfo):
    markdown: str


@dataclass(frozen=True, slots=True)
class Hit:
    doc_id: str
    title: str
    url: str
    score: float
    """Up to 2 if the title matches the whole query, and otherwise up to 1."""
    snippet: str
    """Plain text, on one line."""
    highlights: tuple[tuple[int, int], ...]
    """The start and end offset of each match in the snippet."""
    section: str
    modified: date
    kind: Kind = "article"

    def marked(self, before: str, after: str, escape: Callable[[str], str]) -> str:
        """The escaped snippet, with each match between `before` and `after`."""
        parts, done = [], 0
        for start, end in self.highlights:
            parts += [escape(self.snippet[done:start]), before]
            parts += [escape(self.snippet[start:end]), after]
            done = end
        return "".join([*parts, escape(self.snippet[done:])])
