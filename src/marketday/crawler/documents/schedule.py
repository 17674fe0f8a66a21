"""Which documents a crawl fetches: the new ones, the failed ones, and a few for corrections."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime, timedelta

from marketday.store.document_index import Content, DocumentIndex, ListedDocument

MAX_RECHECKS = 3
"""In one crawl, so that a daily run stays small however large the archive is."""


def due_documents(
    index: DocumentIndex,
    days: Collection[date],
    is_missed: Callable[[ListedDocument], bool],
    now: datetime,
    recheck: timedelta,
) -> list[ListedDocument]:
    """`days` must be read again. Documents that failed come last, so that they hinder no others."""
    due: list[ListedDocument] = []
    others: list[ListedDocument] = []
    for document in index.documents:
        if document.is_listed and document.content is not Content.SKIPPED:
            is_new = document.content is Content.NOT_READ
            is_due = is_new or document.own_day in days or is_missed(document)
            (due if is_due else others).append(document)
    due += _rechecks(index, others, now, recheck)
    return sorted(due, key=lambda d: (d.tried or now).timestamp() if d.problem else 0)


def latest_days(documents: Iterable[ListedDocument], count: int) -> list[date]:
    return sorted({day for document in documents if (day := document.own_day)})[-count:]


def _rechecks(
    index: DocumentIndex, documents: Sequence[ListedDocument], now: datetime, period: timedelta
) -> list[ListedDocument]:
    """The share that is due since the last recheck: those that were read longest ago."""
    index.rechecked = min(index.rechecked or now, now)
    if not period or not (due := int(len(documents) * ((now - index.rechecked) / period))):
        return []
    index.rechecked = now
    return sorted(documents, key=lambda document: document.tried or now)[: min(due, MAX_RECHECKS)]
