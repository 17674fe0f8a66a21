"""Finds the price table in a page or a file, and infers a layout for it. Does no I/O."""

from marketday.infer_layout.hints import Guess, Hints, NoPrices
from marketday.infer_layout.infer import infer_layout

__all__ = ["Guess", "Hints", "NoPrices", "infer_layout"]
