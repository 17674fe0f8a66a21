"""A workspace's documents and bulletins: checking, indexing and finding them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from marketday.arguments import Names, StrPath, listed
from marketday.clean import Vocabulary
from marketday.config.settings import FILE, Settings
from marketday.documents import CheckedFolder
from marketday.errors import MarketdayError, UsageError
from marketday.search import sync
from marketday.search.index import BULLETINS, Index, UnusableIndex
from marketday.search.query import Query, Synonyms, clauses, synonyms
from marketday.search.ranking import hits
from marketday.search.results import Article, ArticleInfo, Changes, Hit
from marketday.search.sqlite.backend import Embedded
from marketday.search.sync import Wanted
from marketday.store import Store, translate_errors

_MAX_HITS = 10_000
"""What OpenSearch returns for one request."""


class Library:
    """Safe to share among threads. Each call sees what other processes have indexed."""

    def __init__(
        self, store: Store, settings: Settings, folder: Path, vocabulary: Callable[[], Vocabulary]
    ) -> None:
        self._store, self._settings = store, settings
        self._folder, self._vocabulary = folder, vocabulary
        self._known: tuple[object, Synonyms] = None, {}

    def check(self, folder: StrPath | None = None) -> Iterator[dict[str, Any]]:
        """The prepared records, once every file is found valid. Else raises with all errors."""
        checked = self._checked(folder, "Name the folder that holds them.")
        return (checked.read(doc_id).record() for doc_id in checked.paths)

    def index(
        self,
        folder: StrPath | None = None,
        *,
        allow_empty: bool = False,
        dry_run: bool = False,
        rebuild: bool = False,
    ) -> Changes:
        """Make the index's documents equal to a folder's, by default the configured one's."""
        if rebuild and folder is None and not self._settings.documents:
            if not allow_empty:
                raise UsageError(
                    "Name the folder of documents, or give --allow-empty to rebuild the index "
                    "with the bulletins alone."
                )
            checked = CheckedFolder({}, {})
        else:
            advice = "If you mean to take all documents out of the index, give --allow-empty."
            checked = self._checked(folder, None if allow_empty else advice)
        documents = sync.of_folder(checked)
        if dry_run:
            held = {} if rebuild else self._index.fingerprints(documents.collection)
            return sync.plan(documents.fingerprints, held).changes
        with self._index.turn():
            return self._rebuild(documents) if rebuild else self._follow(documents)

    def follow_bulletins(self) -> Changes:
        """Make the index's bulletins equal to the store's. `Workspace.build` does this."""
        with translate_errors(self._store.url):
            self._store.require()
        with self._index.turn():
            return self._follow(sync.of_store(self._store))

    def has_index(self) -> bool:
        return self._index.exists()

    def search(
        self,
        query: str,
        *,
        identifier: Names = (),
        tag: Names = (),
        section: str | None = None,
        internal: bool = False,
        limit: int = 10,
    ) -> list[Hit]:
        """The best documents that hold every word, identifier and tag.

        A blank query lists the newest that the filters admit.
        """
        _check_limit(limit)
        exact = {"identifiers": identifier, "tags": tag, "section": section or ()}
        facets = [(name, _sound(value)) for name in exact for value in listed(exact[name])]
        needed = clauses(query, self._synonyms())
        if not needed and (query.strip() or not facets):
            return []
        return hits(self._index, Query(needed, facets, internal), limit)

    def article(self, url: str) -> Article | None:
        """The public document or bulletin at a URL."""
        return self._index.article(_sound(unquote(url)))

    def articles(self, limit: int = 100) -> list[ArticleInfo]:
        """The folder's public documents, newest first."""
        _check_limit(limit)
        return [
            ArticleInfo(*(getattr(article, field.name) for field in fields(ArticleInfo)))
            for article in self._index.newest(limit)
        ]

    @cached_property
    def _index(self) -> Index:
        if not self._settings.search:
            return Embedded(self._store.files.scratch / "search")
        from marketday.search.opensearch.backend import OpenSearch

        return OpenSearch(self._settings.search)

    def _checked(self, folder: StrPath | None, if_empty: str | None) -> CheckedFolder:
        if folder:
            path = Path(folder).expanduser()
        elif folder is None and self._settings.documents:
            path = self._folder / Path(self._settings.documents).expanduser()
        else:
            raise UsageError(f"Name a folder of documents, or set `documents` in {FILE}.")
        checked = CheckedFolder.of(path)
        if if_empty and not checked.paths:
            raise MarketdayError(f"{path} holds no .md files. {if_empty}")
        return checked

    def _follow(self, target: Wanted) -> Changes:
        plan = sync.plan(target.fingerprints, self._index.fingerprints(target.collection))
        if plan.due or plan.gone:
            self._index.apply(target.collection, target.entries(plan.due), plan.gone)
        return plan.changes

    def _rebuild(self, documents: Wanted) -> Changes:
        with translate_errors(self._store.url), suppress(UnusableIndex):
            if not self._store.exists() and self._index.fingerprints(BULLETINS):
                raise MarketdayError(
                    f"The index holds bulletins, and there is no store at {self._store.url} to "
                    "rebuild them from. Give --store."
                )
        both = documents, sync.of_store(self._store)
        self._index.replace(chain.from_iterable(c.entries(c.fingerprints) for c in both))
        return sync.plan(documents.fingerprints, {}).changes

    def _synonyms(self) -> Synonyms:
        """Slow to work out, so they are kept until a vocabulary file changes."""
        paths = (self._folder / name for name in self._settings.vocabulary)
        state = [path.stat().st_mtime_ns for path in paths if path.exists()]
        if state != self._known[0]:
            self._known = state, synonyms(self._vocabulary())
        return self._known[1]


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= _MAX_HITS:
        raise UsageError(f"--limit is a number from 1 to {_MAX_HITS:,}.")


def _sound(text: str) -> str:
    """An argument in the wrong encoding arrives with surrogates, which no back end takes."""
    return text.encode(errors="replace").decode()
