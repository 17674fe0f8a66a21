"""Finds the archived response that a row's `page` refers to."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from marketday.errors import MarketdayError, PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.store import Record, Store


@dataclass(frozen=True, slots=True)
class ArchivedPage:
    url: str
    at: datetime
    media_type: str
    text: str | None
    """None for a workbook, and for anything else that is not text."""


def archived_page(store: Store, source: str, id: str) -> ArchivedPage:
    snapshot, archive = store.snapshot(), store.archive(source)
    dates = snapshot.scan(source).filter(pl.col("page") == id).select("date").head(1).collect()
    for day in dates["date"]:
        read_at, segments = snapshot.ledger(source).days[day].read_at, archive.segments()
        # The page is most likely in the segment that was sealed closest to when the day was read.
        nearest = sorted(segments, key=lambda entry: abs(entry.modified - read_at.timestamp()))
        for ref, record in archive.scan_segments([entry.path for entry in nearest]):
            if ref.id == id:
                return _as_archived_page(record)
    raise MarketdayError(
        f'No published row of "{source}" comes from an archived page with that id.'
    )


def _as_archived_page(record: Record) -> ArchivedPage:
    response = record.response()
    try:
        document = Document(response, AUTO).opened()
        text = None if document.is_binary else document.text
    except PageError:
        text = None
    media_type = response.header("Content-Type").partition(";")[0].strip().lower()
    return ArchivedPage(response.url, record.at, media_type, text)
