"""Checks, indexes and searches a workspace's documents and bulletins."""

import logging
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
from marketday.option_names import option
from marketday.search import sync
from marketday.search.index import BULLETINS, SearchBackend, UnusableIndex
from marketday.search.query import SearchQuery, Synonyms, build_synonyms, parse_clauses
from marketday.search.ranking import ranked_hits
from marketday.search.results import Article, ArticleInfo, Changes, Hit
from marketday.search.sqlite.backend import SqliteBackend
from marketday.search.sync import SyncTarget
from marketday.store import Store, translate_errors

log = logging.getLogger(__name__)

_MAX_HITS = 10_000
"""The most that OpenSearch returns for one request."""


class Library:
    """Safe to share between threads. Each call sees what other processes have indexed."""

    def __init__(
        self, store: Store, settings: Settings, folder: Path, vocabulary: Callable[[], Vocabulary]
    ) -> None:
        self._store, self._settings = store, settings
        self._folder, self._vocabulary = folder, vocabulary
        self._synonym_cache: tuple[object, Synonyms] = None, {}

    def check(self, folder: StrPath | None = None) -> Iterator[dict[str, Any]]:
        """The prepared records, if every file is valid. Otherwise raises with all the errors."""
        checked = self._check_folder(folder, "Name the folder that holds them.")
        return (checked.read(doc_id).record() for doc_id in checked.paths)

    def index(
        self,
        folder: StrPath | None = None,
        *,
        allow_empty: bool = False,
        dry_run: bool = False,
        rebuild: bool = False,
    ) -> Changes:
        """Update the indexed documents to match a folder, by default the configured one."""
        if rebuild and folder is None and not self._settings.documents:
            if not allow_empty:
                raise UsageError(
                    f"Name the folder of documents, or use {option('allow_empty', True)} to "
                    "rebuild the index with only the bulletins."
                )
            checked = CheckedFolder({}, {})
        else:
            advice = f"To remove all documents from the index, use {option('allow_empty', True)}."
            checked = self._check_folder(folder, None if allow_empty else advice)
        documents = sync.documents_in(checked)
        if dry_run:
            indexed = {} if rebuild else self._backend.fingerprints(documents.collection)
            return sync.plan(documents.fingerprints, indexed).changes
        with self._backend.write_lock():
            return self._rebuild(documents) if rebuild else self._sync(documents)

    def follow_bulletins(self) -> Changes:
        """Update the indexed bulletins to match the store. `Workspace.build` calls this."""
        with translate_errors(self._store.url):
            self._store.require()
        with self._backend.write_lock():
            return self._sync(sync.bulletins_in(self._store))

    def has_index(self) -> bool:
        return self._backend.exists()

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
        """The best documents that contain every word, identifier and tag.

        A blank query lists the newest documents that match the filters.
        """
        _check_limit(limit)
        exact = {"identifiers": identifier, "tags": tag, "section": section or ()}
        filters = [
            (name, _without_surrogates(value)) for name in exact for value in listed(exact[name])
        ]
        clauses = parse_clauses(query, self._synonyms())
        if not clauses and (query.strip() or not filters):
            return []
        return ranked_hits(self._backend, SearchQuery(clauses, filters, internal), limit)

    def article(self, url: str) -> Article | None:
        """The public document or bulletin at a URL."""
        return self._backend.article(_without_surrogates(unquote(url)))

    def articles(self, limit: int = 100) -> list[ArticleInfo]:
        """The folder's public documents, newest first."""
        _check_limit(limit)
        return [
            ArticleInfo(*(getattr(article, field.name) for field in fields(ArticleInfo)))
            for article in self._backend.newest(limit)
        ]

    @cached_property
    def _backend(self) -> SearchBackend:
        if not self._settings.search:
            return SqliteBackend(self._store.files.scratch / "search")
        from marketday.search.opensearch.backend import OpenSearchBackend

        return OpenSearchBackend(self._settings.search)

    def _check_folder(self, folder: StrPath | None, if_empty: str | None) -> CheckedFolder:
        if folder:
            path = Path(folder).expanduser()
        elif folder is None and self._settings.documents:
            path = self._folder / Path(self._settings.documents).expanduser()
        else:
            raise UsageError(f"Name a folder of documents, or set `documents` in {FILE}.")
        checked = CheckedFolder.of(path)
        if if_empty and not checked.paths:
            raise MarketdayError(f"{path} has no .md files. {if_empty}")
        return checked

    def _sync(self, target: SyncTarget) -> Changes:
        plan = sync.plan(target.fingerprints, self._backend.fingerprints(target.collection))
        log.info(
            "Search index, %s: %d to index, %d to delete, %d unchanged",
            target.collection,
            len(plan.to_index),
            len(plan.to_delete),
            plan.changes.unchanged,
        )
        if plan.to_index or plan.to_delete:
            self._backend.apply(target.collection, target.entries(plan.to_index), plan.to_delete)
        return plan.changes

    def _rebuild(self, documents: SyncTarget) -> Changes:
        with translate_errors(self._store.url), suppress(UnusableIndex):
            if not self._store.exists() and self._backend.fingerprints(BULLETINS):
                raise MarketdayError(
                    f"The index has bulletins, but there is no store at {self._store.url} to "
                    f"rebuild them from. Name the store with {option('store')}."
                )
        targets = documents, sync.bulletins_in(self._store)
        log.info(
            "Rebuilding the search index: %d entries", sum(len(c.fingerprints) for c in targets)
        )
        self._backend.replace(chain.from_iterable(c.entries(c.fingerprints) for c in targets))
        return sync.plan(documents.fingerprints, {}).changes

    def _synonyms(self) -> Synonyms:
        """They are slow to build, so they are cached until a vocabulary file changes."""
        paths = (self._folder / name for name in self._settings.vocabulary)
        state = [path.stat().st_mtime_ns for path in paths if path.exists()]
        if state != self._synonym_cache[0]:
            self._synonym_cache = state, build_synonyms(self._vocabulary())
        return self._synonym_cache[1]


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= _MAX_HITS:
        raise UsageError(f"{option('limit')} must be a number from 1 to {_MAX_HITS:,}.")


def _without_surrogates(text: str) -> str:
    """An argument in the wrong encoding contains surrogates, which the back ends reject."""
    return text.encode(errors="replace").decode()
