"""Rebuilds a source's days from its archive alone."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

from marketday.clean import Vocabulary
from marketday.crawler.distributed import DistributedStager, distributed_index
from marketday.crawler.page_summary import read_page
from marketday.engine import Engine
from marketday.errors import Cause, MarketdayError, PageError, suggestion
from marketday.ingest.outcome import Report
from marketday.ingest.page_cache import PageCache
from marketday.ingest.publish import republish, withdraw_days, without
from marketday.ingest.receipts import ArchiveIndex, Receipt
from marketday.ingest.stage_rates import STAGERS
from marketday.messages import RecordRef
from marketday.prove import (
    PageFailure,
    PageRequest,
    PageSummary,
    Proven,
    Rules,
    TargetDays,
    read_numbered,
)
from marketday.sources import Source
from marketday.store import Archive, Store
from marketday.store.renaming import rename


def reparse(
    store: Store, name: str, source: Source | None, vocabulary: Vocabulary, engine: Engine | None
) -> Report:
    """Without a definition, the one that the last crawl archived is used."""
    if source and source.renamed_from and store.exists():
        rename(store, source.renamed_from, name)
    if name not in (archived := store.archived_sources()):
        raise MarketdayError(
            f'The store at {store.url} has no archive of "{name}". {suggestion(name, archived)}'
        )
    with store.writing(name, lambda: None) as archive:
        history = (
            distributed_index(engine, store, name) if engine else ArchiveIndex.of(archive.scan())
        )
        if source := source or history.definition():
            salvage(source, archive, history)
        kind = source.kind if source and not history.receipts else history.kind
        stager = STAGERS[kind](store, name, vocabulary, PageCache(archive, source), source)
        if engine and kind == "prices":
            stager = DistributedStager(engine, stager, archive)
        unrecorded = history.unrecorded(store.snapshot().ledger(name, kind))
        tally = republish(stager, without([*history.days()], unrecorded))

        withdraw_days(store, name, kind, source, history.withdrawn() - unrecorded)
        if history.accepted:
            store.save_crawl_state(name, store.crawl_state(name).accepting(history.accepted))
        snapshot = store.snapshot()
        if (
            others := snapshot.ledger(name, kind).days_read.keys()
            - tally.found.keys()
            - tally.held.keys()
        ):
            tally.note(f"{len(others):,} stored days are not in the archive, and stay as they are.")
        return tally.report(snapshot)


def salvage(source: Source, archive: Archive, history: ArchiveIndex) -> None:
    """Give receipts to the days that were lost, or were left half-filled."""
    if not source.is_one_page:
        return
    ruling = {day: receipt for receipt in history.in_force() for day in receipt.days}
    for ids in history.unread:
        responses = _Replay(
            source, archive, [history.places[id] for id in ids if id in history.places]
        )
        findings = read_numbered(responses, Rules(size=None, cap=source.paging.cap), TargetDays())
        for proven in (finding for finding in findings if isinstance(finding, Proven)):
            whole = Receipt.of(proven, source.kind)
            for day, rows in proven.days.items():
                old = ruling.get(day)
                is_closed = old and (old.decided or source.is_closed(day, old.at))
                if not old or (not is_closed and old.at < proven.at and old.days[day] <= rows):
                    ruling[day] = receipt = whole.only(day)
                    receipt.keep(archive)
                    history.receipts.append(receipt)
    archive.seal()


class _Replay:
    """One crawl's responses, offered to the proof as if the site gave them again."""

    def __init__(self, source: Source, archive: Archive, places: Sequence[RecordRef]) -> None:
        self._source, self._archive = source, archive
        self._count, self._places = len(places), cycle(places)

    def read(self, page_requests: Sequence[PageRequest]) -> Mapping[int, PageSummary | PageFailure]:
        return {
            page_request.number: next(self._readings(page_request), PageFailure("cannot be read"))
            for page_request in page_requests
        }

    def describe(self, number: int) -> str:
        return "the page"

    def note(self, cause: Cause) -> None:
        """Nothing is mended here."""

    def _readings(self, page_request: PageRequest) -> Iterator[PageSummary]:
        for _, ref in zip(range(self._count), self._places, strict=False):
            record = self._archive.load(ref)
            for layout in self._source.layouts_at(record.at):
                try:
                    yield read_page(
                        self._source.laid_out(layout),
                        page_request,
                        record.response(),
                        ref,
                        record.at,
                    )[0]
                except PageError:
                    continue
