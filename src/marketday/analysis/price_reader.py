"""Opens the store's prices for an analysis or a report, and keeps what it has loaded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date

from marketday.analysis.cache import MemoCache
from marketday.analysis.daily import PriceChunk
from marketday.analysis.errors import TooLittleHistory
from marketday.analysis.held_back import HeldDays
from marketday.analysis.loader import Loader
from marketday.analysis.notes import message
from marketday.analysis.price_frames import PriceFrames
from marketday.analysis.scope import Choice, Scope
from marketday.clean import Vocabulary
from marketday.errors import IncompleteError, MarketdayError
from marketday.localized import name_list, sentences
from marketday.read.notes import IncompleteNote, Note
from marketday.read.quotes import Overlap, Quotes
from marketday.sources.catalog import Catalog
from marketday.store import SourceRemoved, Store, translate_errors

_MAX_LOADERS = 16
_MAX_SOURCES = 1024
_MAX_CHUNK_BYTES = 512 * 2**20


class PriceReader:
    def __init__(
        self, store: Store, catalog: Catalog, overlap: Overlap, vocabulary: Callable[[], Vocabulary]
    ) -> None:
        self.store, self.overlap, self._vocabulary = store, overlap, vocabulary
        self.catalog = catalog
        self._loaders = MemoCache(_MAX_LOADERS)
        self._packages = MemoCache(_MAX_SOURCES)
        self._chunks = MemoCache(_MAX_CHUNK_BYTES, PriceChunk.size)

    def held_days(self) -> HeldDays:
        with translate_errors(self.store.url):
            return HeldDays.load(self.store, self.catalog)

    @contextmanager
    def open(self, choice: Choice, end: date, version: int | None = None) -> Iterator[PriceFrames]:
        """The selected prices up to `end`, at a version of the store or else at its latest."""

        def load() -> Loader:
            quotes = Quotes(snapshot, self.overlap, scope.sources)
            return Loader(quotes, vocabulary, self._chunks, self._packages)

        scope, vocabulary = Scope.of(choice, self.overlap), self._vocabulary()
        with translate_errors(self.store.url):
            snapshot = self.store.snapshot(version)
            key = snapshot.id, snapshot.version, scope.sources, vocabulary
            prices = PriceFrames(self._loaders.get(key, load), scope, end, note_of(choice))
            removed = [source for source in scope.sources if snapshot.ledger(source).is_removed]
            if removed and len(removed) < len(scope.sources):
                prices.note(message("source_removed", sources=name_list(removed)))
            try:
                yield prices
            except TooLittleHistory as error:
                if removed:
                    raise TooLittleHistory(str(SourceRemoved(removed[0]))) from None
                raise _with_missing_index(error, prices) from None


def note_of(choice: Choice) -> Note:
    return choice.get("note") or _raise_if_incomplete


def _raise_if_incomplete(note: str) -> None:
    if isinstance(note, IncompleteNote):
        raise IncompleteError(note)


def _with_missing_index(error: TooLittleHistory, prices: PriceFrames) -> MarketdayError:
    """Too few real prices may mean that the index is missing, and not the prices."""
    if not prices.deflator:
        return error
    lacking = prices.days_without_index(min(prices.read_from, default=date.min))
    if not (missing := prices.deflator.left_out(lacking.rows())):
        return error
    days = sorted(set(lacking["date"]))
    return IncompleteError(sentences(error.args[0], missing), days)
