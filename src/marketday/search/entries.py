"""An index's entries, and their preparation for a back end, on all cores if they are many."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from marketday.documents import MarkdownDocument
from marketday.engine.local import LocalEngine
from marketday.search.tokenizer import GAP, joined_terms

T = TypeVar("T")

_TASK_BYTES = 500_000
_MIN_PARALLEL_TASKS = 16


class IndexEntry(NamedTuple):
    """A key is unique only within its collection, so a document cannot overwrite a bulletin."""

    collection: str
    key: str
    fingerprint: str
    size: int
    """Of its file, in bytes."""
    read: Callable[[], MarkdownDocument]
    """It may be called in another process."""

    def fields(self, *, with_hash: bool) -> dict[str, Any]:
        """The document's record, plus the other fields that the index stores."""
        document = self.read()
        record = document.record(with_hash=with_hash)
        parts = (record["body"], *record["tags"], *record["identifiers"])
        return record | {
            "collection": self.collection,
            "key": self.key,
            "fingerprint": self.fingerprint,
            "path": unquote(record["url"]),
            "markdown": document.markdown,
            "title_terms": joined_terms(record["title"]),
            "body_terms": f" {GAP} ".join(map(joined_terms, parts)),
        }


def prepared(prepare: Callable[[IndexEntry], T], entries: Iterable[IndexEntry]) -> Iterator[T]:
    """Like `map`. `prepare` is a module-level function, so that a worker can run it."""
    tasks = _tasks(entries)
    first = list(islice(tasks, _MIN_PARALLEL_TASKS))
    with LocalEngine() as engine:
        run = engine.imap if len(first) == _MIN_PARALLEL_TASKS else map
        for results in run(partial(_prepare_all, prepare), chain(first, tasks)):
            yield from results


def _prepare_all(prepare: Callable[[IndexEntry], T], entries: list[IndexEntry]) -> list[T]:
    return list(map(prepare, entries))


def _tasks(entries: Iterable[IndexEntry]) -> Iterator[list[IndexEntry]]:
    task, size = [], 0
    for entry in entries:
        task.append(entry)
        size += entry.size
        if size >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task
