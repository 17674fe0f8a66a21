"""Prices, manifests and the archive. Only this package knows the store's file layout."""

from typing import TYPE_CHECKING

from marketday import lazy

if TYPE_CHECKING:
    from marketday.store.archive import Archive
    from marketday.store.compaction import Compaction
    from marketday.store.crawl_state import Accepted, CrawlState, HeldBack, Unfinished
    from marketday.store.errors import UNREADABLE, translate_errors
    from marketday.store.manifests import DayVersion, Draft, Input, Ledger, RejectedRow, withdrawal
    from marketday.store.migrations import FORMAT
    from marketday.store.removal_marker import SourceRemoved
    from marketday.store.snapshot import Snapshot
    from marketday.store.store import Store
    from marketday.store.table import DataFile
    from marketday.store.warc import Record

__all__ = [
    "FORMAT",
    "UNREADABLE",
    "Accepted",
    "Archive",
    "Compaction",
    "CrawlState",
    "DataFile",
    "DayVersion",
    "Draft",
    "HeldBack",
    "Input",
    "Ledger",
    "Record",
    "RejectedRow",
    "Snapshot",
    "SourceRemoved",
    "Store",
    "Unfinished",
    "translate_errors",
    "withdrawal",
]

if not TYPE_CHECKING:  # a worker needs only the archive, and so neither Polars nor deltalake
    __getattr__ = lazy.attributes(
        __name__,
        {
            "archive": ("Archive",),
            "compaction": ("Compaction",),
            "crawl_state": ("Accepted", "CrawlState", "HeldBack", "Unfinished"),
            "errors": ("UNREADABLE", "translate_errors"),
            "manifests": ("DayVersion", "Draft", "Input", "Ledger", "RejectedRow", "withdrawal"),
            "migrations": ("FORMAT",),
            "removal_marker": ("SourceRemoved",),
            "snapshot": ("Snapshot",),
            "store": ("Store",),
            "table": ("DataFile",),
            "warc": ("Record",),
        },
    )
