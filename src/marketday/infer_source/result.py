"""What an inspection gives."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True, slots=True)
class Inspection:
    rows: pl.DataFrame
    """Cleaned, in the order of the page or the file."""
    rejected: pl.DataFrame
    guesses: tuple[str, ...]
    warnings: tuple[str, ...]
    definition: str | None = None
    """As TOML. A file has none, as it has no address to crawl."""
    differences: tuple[str, ...] | None = None
    """For a source: the keys that `definition` changes. Empty if its site is as it says."""
