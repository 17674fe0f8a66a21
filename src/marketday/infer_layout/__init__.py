"""Finds the price table in a page or a file, and writes down how to read it. Pure."""

from marketday.infer_layout.hints import Guess, Hints, NoPrices
from marketday.infer_layout.infer import infer_layout

__all__ = ["Guess", "Hints", "NoPrices", "infer_layout"]
