"""Prices, manifests and the archive. The only code that knows where files lie."""

from marketday.store.archive import Archive
from marketday.store.compaction import Compaction
from marketday.store.crawl_state import Accepted, CrawlState, HeldBack, Unfinished
from marketday.store.errors import UNREADABLE, translate_errors
from marketday.store.manifests import DayVersion, Draft, Input, Ledger, RejectedRow, withdrawal
from marketday.store.snapshot import Snapshot
from marketday.store.store import FORMAT, Store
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
    "Store",
    "Unfinished",
    "translate_errors",
    "withdrawal",
]
