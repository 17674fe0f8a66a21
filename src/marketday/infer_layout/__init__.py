"""Finds the price table in a page or a file, and infers a layout for it. Does no I/O."""

from typing import TYPE_CHECKING

from marketday import lazy

if TYPE_CHECKING:
    from marketday.infer_layout.hints import Guess, Hints, NoPrices
    from marketday.infer_layout.infer import infer_layout

__all__ = ["Guess", "Hints", "NoPrices", "infer_layout"]

if not TYPE_CHECKING:  # a crawl of documents needs only the checks
    __getattr__ = lazy.attributes(
        __name__, {"hints": ("Guess", "Hints", "NoPrices"), "infer": ("infer_layout",)}
    )
