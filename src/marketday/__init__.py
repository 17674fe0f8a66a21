"""Crawl wholesale farm prices, prove that every row arrived, and keep them in open formats."""

from typing import TYPE_CHECKING

from marketday import lazy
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

if not TYPE_CHECKING:  # so that `marketday --help` does not wait for Polars and the rest
    __getattr__ = lazy.attributes(__name__, {"workspace": __all__})
