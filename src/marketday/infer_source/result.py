"""The result of `inspect`. It has its own module so that importing it stays fast."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from marketday.infer_layout.account import Role


@dataclass(frozen=True, slots=True)
class Inspection:
    """The rows of a page or a file, and the guesses that were made to read them."""

    rows: pl.DataFrame
    """The cleaned rows, in the same order as on the page or in the file."""
    rejected: pl.DataFrame
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]
    definition: str | None = None
    """The source's definition as TOML. None for a file, which has no URL to crawl."""
    differences: tuple[str, ...] | None = None
    """For a source: the keys that `definition` changes. Empty if the site still matches."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    """How many numbers have each role, such as "price". For a URL, on its first page."""
    unread: tuple[str, ...] = ()
    """For a file: a sentence for each part that looks like prices, but was not read."""
    summary: str = ""
    """`numbers` as one line of text."""


def counts_by_name(counts: Mapping["Role", int]) -> dict[str, int]:
    return {role.name.lower(): count for role, count in counts.items() if count}
