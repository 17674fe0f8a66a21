"""Crawl wholesale farm prices, prove that every row arrived, and keep them in open formats."""

from importlib import import_module
from typing import TYPE_CHECKING

from marketday.errors import ExpiredError, IncompleteError, MarketdayError, StoreError, UsageError

if TYPE_CHECKING:
    from marketday.workspace import (
        Accepted,
        Alarm,
        ArchivedPage,
        Build,
        Compaction,
        Decision,
        Delivery,
        Event,
        HeldBack,
        Inspection,
        Mending,
        PriceReport,
        Problem,
        Progress,
        Removal,
        Report,
        SourceInfo,
        Status,
        Sync,
        Update,
        Workspace,
    )

__all__ = [
    "Accepted",
    "Alarm",
    "ArchivedPage",
    "Build",
    "Compaction",
    "Decision",
    "Delivery",
    "Event",
    "ExpiredError",
    "HeldBack",
    "IncompleteError",
    "Inspection",
    "MarketdayError",
    "Mending",
    "PriceReport",
    "Problem",
    "Progress",
    "Removal",
    "Report",
    "SourceInfo",
    "Status",
    "StoreError",
    "Sync",
    "Update",
    "UsageError",
    "Workspace",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Polars and the rest are imported on first use, so that `marketday --help` is instant."""
        if name in __all__:
            return getattr(import_module("marketday.workspace"), name)
        raise AttributeError(f"module 'marketday' has no attribute {name!r}")
