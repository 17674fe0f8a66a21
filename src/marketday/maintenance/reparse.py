"""Rebuilds a source's days from its archive alone."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

from marketday.clean import Vocabulary
from marketday.crawler.distributed import DistributedStager, distributed_index
from marketday.crawler.page_summary import read_page
from marketday.engine import Engine
from marketday.engine.local import LocalEngine
from marketday.errors import Cause, MarketdayError, PageError, suggestion
from marketday.extract.layout import Layout
from marketday.ingest.layout_history import LayoutHistory
from marketday.ingest.page_cache import PageCache
from marketday.ingest.publish import republish, withdraw_days, without_days
from marketday.ingest.receipts import ArchiveIndex, Receipt, archive_definition
from marketday.ingest.report import Report, make_report
from marketday.ingest.stage_rates import STAGERS
from marketday.ingest.stats import RunStats
from marketday.messages import RecordRef
from marketday.prove import (
    Evidence,
    ListRules,
    PageFailure,
    PageRequest,
    PageSummary,
    Proven,
    TargetDays,
    read_numbered,
)
from marketday.prove.periods import ALL_DAYS
from marketday.sources import Source
from marketday.store import Archive, Store
from marketday.store.renaming import rename

MIN_PAGES_FOR_WORKERS, MIN_FILES_FOR_WORKERS = 8_000, 200
"""With fewer, starting workers takes more time than it saves."""
_MAX_SHARED_PAGE_ROWS = 20_000
"""Every task would parse a larger page again."""


def reparse(
    store: Store, name: str, source: Source | None, vocabulary: Vocabulary, engine: Engine | None
) -> Report:
    """Without a definition, the latest one in the archive is used."""
    if source and source.renamed_from and store.exists():
        rename(store, source.renamed_from, name)
    if name not in (archived := store.archived_sources()):
        raise MarketdayError(
            f'The store at {store.url} has no archive of "{name}". {suggestion(name, archived)}'
        )
    with store.writing(name) as archive:
        index = (
            distributed_index(engine, store, name) if engine else ArchiveIndex.of(archive.scan())
        )
        source = source or index.definition()
        cache = PageCache(archive, source, LayoutHistory.of(index, source))
        if source:
            _recover_unread(source, archive, index, cache)
        kind = source.kind if source and not index.receipts else index.kind
        stager = STAGERS[kind](store, name, vocabulary, cache, source)
        unrecorded = index.unrecorded(store.snapshot().ledger(name, kind))
        days = without_days([*index.days()], unrecorded)
        stats = RunStats(pages=len({span.record.id for proven in days for span in proven.spans}))
        with LocalEngine() as workers:
            if kind == "prices" and (engine or _repays_workers(workers, source, days)):
                stager = DistributedStager(engine or workers, stager, archive)
            outcome = republish(stager, days)
        # Or a later rebuild would go back to the old definition, which may lack an earlier layout.
        if source and (outcome.written or (source.earlier and not outcome.held)):
            archive_definition(archive, source, reparsed=True)

        withdraw_days(store, name, kind, source, index.withdrawn() - unrecorded)
        if index.accepted:
            store.save_crawl_state(name, store.crawl_state(name).accepting(index.accepted))
        snapshot = store.snapshot()
        stored = snapshot.ledger(name, kind).days_read.keys()
        if others := stored - outcome.found.keys() - outcome.held.keys():
            stats.note(f"{len(others):,} stored days are not in the archive, and stay as they are.")
        return make_report(stats, outcome, snapshot)


def _repays_workers(workers: LocalEngine, source: Source | None, days: Sequence[Proven]) -> bool:
    spans = [span for proven in days for span in proven.spans]
    least = MIN_PAGES_FOR_WORKERS if source and not source.documents else MIN_FILES_FOR_WORKERS
    return (
        min(workers.width, len(days)) > 1
        and len({span.record.id for span in spans}) >= least
        and all(span.stop <= _MAX_SHARED_PAGE_ROWS for span in spans)
    )


def _recover_unread(
    source: Source, archive: Archive, index: ArchiveIndex, cache: PageCache
) -> None:
    """Write receipts for days whose pages were archived while the definition could not read them.

    A site that shows only today cannot be asked for them again after its redesign is understood.
    """
    if not source.is_one_page:
        return
    current = {day: receipt for receipt in index.current() for day in receipt.days}
    for ids in index.unread:
        refs = [index.refs[id] for id in ids if id in index.refs]
        responses = _Replay(source, archive, cache, refs)
        rules = ListRules(size=None, cap=source.paging.cap)
        findings = read_numbered(Evidence(rules).checked(responses), rules, TargetDays())
        for proven in (finding for finding in findings if isinstance(finding, Proven)):
            whole = Receipt.of(proven, source.kind)
            # A page of unknown layout gets no lasting receipt. Staging holds its days back.
            is_known = all(_layout_of(span.record, cache) for span in proven.spans)
            for day, rows in proven.days.items():
                old = current.get(day)
                is_closed = old and (old.withdrawn or old.pinned or source.is_closed(day, old.at))
                is_newer = old and (old.decided or old.at) < proven.at and old.days[day] <= rows
                if not old or (is_newer and not is_closed):
                    current[day] = receipt = whole.only(day)
                    if is_known:
                        receipt.write(archive)
                    index.receipts.append(receipt)
    archive.seal()


def _layout_of(ref: RecordRef, cache: PageCache) -> Layout | None:
    try:
        return cache.get(ref).layout
    except PageError:
        return None


class _Replay:
    """One crawl's responses, given to the proof as if they came from the site again."""

    period = ALL_DAYS

    def __init__(
        self, source: Source, archive: Archive, cache: PageCache, refs: Sequence[RecordRef]
    ) -> None:
        self._source, self._archive, self._cache = source, archive, cache
        self._count, self._refs = len(refs), cycle(refs)

    def read(self, pages: Sequence[PageRequest]) -> Mapping[int, PageSummary | PageFailure]:
        return {
            page.number: next(self._summaries(page), PageFailure("cannot be read"))
            for page in pages
        }

    def describe(self, number: int) -> str:
        return "the page"

    def back_off(self, retry: int) -> None:
        """A replay does not wait."""

    def count_fault(self, cause: Cause) -> None:
        """A replay counts no faults."""

    def _summaries(self, page: PageRequest) -> Iterator[PageSummary]:
        for _, ref in zip(range(self._count), self._refs, strict=False):
            record, known = self._archive.load(ref), _layout_of(ref, self._cache)
            for layout in [known] if known else self._source.layouts_at(record.at):
                try:
                    yield read_page(
                        self._source.laid_out(layout),
                        page,
                        record.response(),
                        ref,
                        record.at,
                    )[0]
                except PageError:
                    continue
