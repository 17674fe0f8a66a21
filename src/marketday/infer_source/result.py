"""The result of `inspect`. It has its own module so that importing it stays fast."""

from dataclasses import dataclass

import polars as pl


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
