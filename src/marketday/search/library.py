"""Checks, indexes and searches a workspace's documents and bulletins."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from marketday.arguments import Names, StrPath, listed
from marketday.clean import Vocabulary
from marketday.config.settings import FILE, Settings
from marketday.documents import CheckedFile, check_folder, plain_text
from marketday.engine.local import LocalEngine
from marketday.errors import MarketdayError, StoreError, UsageError
from marketday.option_names import option
from marketday.search import sync
from marketday.search.index import BULLETINS, DOCUMENTS, KINDS, SearchBackend, UnusableIndex
from marketday.search.products import ProductNames, stored_products
from marketday.search.query import Clause, SearchQuery
from marketday.search.ranking import ranked
from marketday.search.results import Article, ArticleInfo, Changes, Hit, Kind
from marketday.search.snippets import make_snippet
from marketday.search.sqlite.backend import SqliteBackend
from marketday.search.sync import SyncTarget
from marketday.search.wordings import Wording, Wordings
from marketday.store import Store, translate_errors

log = logging.getLogger(__name__)

MAX_HITS = 10_000
"""The most that OpenSearch returns for one request."""


class Library:
    """Safe to share between threads. Each call sees what other processes have indexed."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        folder: Path,
        vocabulary: Callable[[], Vocabulary],
        reword: Callable[[str], str],
        wordings: Iterable[Iterable[Wording]],
    ) -> None:
        """`reword` puts a stored bulletin's Markdown into the current wording.

        `wordings` has, for each fixed text of the bulletins, every way to write it.
        """
        self._reword, self._wordings = reword, Wordings(wordings)
        self._store, self._settings = store, settings
        self._folder, self._vocabulary = folder, vocabulary
        self._names: ProductNames | None = None
        self._withdrawn: tuple[tuple[str, int], list[str]] = ("", 0), []

    @property
    def folder(self) -> Path | None:
        """The folder that the `documents` setting names."""
        named = self._settings.documents
        return self._folder / Path(named).expanduser() if named else None

    def check(self, folder: StrPath | None = None) -> Iterator[dict[str, Any]]:
        """The prepared records, if every file is valid. Otherwise raises with all the errors."""
        checked = self._check_folder(folder, "Name the folder that holds them.")
        return (file.read().record() for file in checked.values())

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
            checked = {}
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
        kind: str | None = None,
        limit: int = 10,
        offset: int = 0,
    ) -> list[Hit]:
        """The best documents that contain every word, identifier and tag.

        All articles come before all bulletins. A blank query lists the newest documents that match
        the filters.
        """
        _check_limit(limit)
        if not 0 <= offset <= MAX_HITS - limit:
            raise UsageError(
                f"{option('offset')} must be from 0 to {MAX_HITS - limit:,}, because only the best "
                f"{MAX_HITS:,} results can be listed. To find others, add a word or a filter."
            )
        if kind is not None and kind not in KINDS.values():
            raise UsageError(f"{option('kind')} must be {' or '.join(KINDS.values())}.")
        names, hits = self._product_names(), list[Hit]()
        for part in self._queries(names.parse(query), query, identifier, tag, section, internal):
            if kind in (None, KINDS[part.collection]) and len(hits) < limit:
                others = names.other_products(part.clauses)
                found = ranked(self._backend, part, others, offset + limit - len(hits))[offset:]
                hits += [self._hit(score, article, part) for score, article in found]
                offset = offset - self._backend.count(part) if offset and not hits else 0
        return hits

    def count(
        self,
        query: str,
        *,
        identifier: Names = (),
        tag: Names = (),
        section: str | None = None,
        internal: bool = False,
    ) -> dict[Kind, int]:
        """How many articles and how many bulletins `search` finds."""
        clauses = self._product_names().parse(query)
        return dict.fromkeys(KINDS.values(), 0) | {
            KINDS[part.collection]: self._backend.count(part)
            for part in self._queries(clauses, query, identifier, tag, section, internal)
        }

    def nearest(self, query: str) -> list[str]:
        """Product names that are spelled like the query, to suggest when it finds nothing."""
        found = self._product_names().nearest(query)
        return [name for name in found if any(self.count(name).values())]

    def excerpt(self, hit: Hit, markdown: str, query: str) -> Hit:
        """The hit with a snippet from another text of its document, such as a translation."""
        clauses = self._product_names().parse(query)
        if hit.kind == KINDS[BULLETINS]:
            clauses = self._wordings.expand(clauses)
        snippet, highlights = make_snippet(plain_text(markdown), clauses)
        return replace(hit, snippet=snippet, highlights=highlights)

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

    def _check_folder(self, folder: StrPath | None, if_empty: str | None) -> dict[str, CheckedFile]:
        if folder:
            path = Path(folder).expanduser()
        elif folder is None and self.folder:
            path = self.folder
        else:
            raise UsageError(f"Name a folder of documents, or set `documents` in {FILE}.")
        with LocalEngine() as engine:
            checked = check_folder(path, engine.imap)
        if if_empty and not checked:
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

    def _hit(self, score: float, article: Article, query: SearchQuery) -> Hit:
        is_bulletin = query.collection == BULLETINS
        markdown = self._reword(article.markdown) if is_bulletin else article.markdown
        snippet, highlights = make_snippet(plain_text(markdown), query.clauses)
        return Hit(
            doc_id=article.doc_id,
            title=article.title,
            url=article.url,
            score=round(score, 4),
            snippet=snippet,
            highlights=highlights,
            section=article.section,
            modified=article.modified,
            kind=KINDS[query.collection],
        )

    def _product_names(self) -> ProductNames:
        """They are slow to prepare, and are kept until the vocabulary or the products change."""
        try:
            with translate_errors(self._store.url):
                stored = stored_products(self._store.snapshot())
        except StoreError as error:  # the index may be on a server that still works
            stored = frozenset()
            if not self._names or self._names.stored:
                log.warning("Search knows only the vocabulary's product names. %s", error)
        names, vocabulary = self._names, self._vocabulary()
        if not names or names.vocabulary is not vocabulary or names.stored != stored:
            names = self._names = ProductNames(vocabulary, stored)
        return names

    def _queries(
        self,
        clauses: list[Clause],
        text: str,
        identifier: Names,
        tag: Names,
        section: str | None,
        internal: bool,
    ) -> list[SearchQuery]:
        """One query for each collection, or none if nothing can match."""
        exact = {"identifiers": identifier, "tags": tag, "section": section or ()}
        filters = [
            (name, _without_surrogates(value)) for name in exact for value in listed(exact[name])
        ]
        if not clauses and (text.strip() or not filters):
            return []
        in_any_wording = self._wordings.expand(clauses)
        return [
            SearchQuery(DOCUMENTS, clauses, filters, internal),
            SearchQuery(BULLETINS, in_any_wording, filters, internal, self._withdrawn_bulletins()),
        ]

    def _withdrawn_bulletins(self) -> list[str]:
        """Kept until the store changes. `_product_names` reports a store that cannot be read."""
        with suppress(StoreError), translate_errors(self._store.url):
            snapshot = self._store.snapshot()
            if self._withdrawn[0] != (version := (snapshot.id, snapshot.version)):
                self._withdrawn = version, sync.withdrawn_bulletins(snapshot)
        return self._withdrawn[1]


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_HITS:
        raise UsageError(f"{option('limit')} must be a number from 1 to {MAX_HITS:,}.")


def _without_surrogates(text: str) -> str:
    """An argument in the wrong encoding contains surrogates, which the back ends reject."""
    return text.encode(errors="replace").decode()
