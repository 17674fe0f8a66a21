"""A small market web site on loopback, with generated prices and faults that can be switched on."""

from pathlib import Path

from marketday.practice.faults import PASSING, Fault
from marketday.practice.generate import Quote, generate
from marketday.practice.market import PracticeMarket
from marketday.practice.render import COLUMNS
from marketday.practice.server import Request, Response

DEFINITION = Path(__file__).with_name("practice.toml")
"""The source that crawls its HTML list, at 100 rows a page."""

__all__ = [
    "COLUMNS",
    "DEFINITION",
    "PASSING",
    "Fault",
    "PracticeMarket",
    "Quote",
    "Request",
    "Response",
    "generate",
]
