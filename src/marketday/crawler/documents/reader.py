"""Fetches listed documents and their attachments, and says what each one holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from http import HTTPStatus
from statistics import median_high
from typing import NamedTuple
from urllib.parse import urlsplit

from marketday.clean import Vocabulary
from marketday.crawler.documents.list_walk import is_skipped
from marketday.crawler.documents.parse import Fetched
from marketday.crawler.documents.parse_pool import ParsePool
from marketday.crawler.index_pages import delivered
from marketday.crawler.page_reader import PageReader
from marketday.crawler.page_summary import summarize_document
from marketday.engine.local import LocalEngine
from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.extract.link_list import Link
from marketday.http import Job, fetch_all, requests
from marketday.http.conditional import Validators
from marketday.ingest.listed_pages import link_context
from marketday.ingest.page_cache import PageCache
from marketday.messages import Headers, RecordRef, Request, Response
from marketday.prove import Confirmer, Doubt, PageFailure, PageResult, PageSummary
from marketday.prove.evidence.rules import MIN_PEERS, Context, Peers, find_doubt
from marketday.sources import DocumentList
from marketday.store.document_index import Content, ListedDocument, PriceFile
from marketday.urls import is_on_hosts, is_on_site, path_and_query

_SERVER_ERRORS = range(500, 600)
_NO_ANSWER = (Cause.NO_CONNECTION, Cause.CONNECTION_RESET, Cause.TIMEOUT)


class Reading(NamedTuple):
    """What one entry, or one of its attachments, gave."""

    content: Content
    files: tuple[PriceFile, ...] = ()
    problem: str = ""


@dataclass(frozen=True, eq=False, slots=True)
class _Target:
    """A page or a file to fetch."""

    entry: ListedDocument
    link: Link
    context: Mapping[str, str]

    @property
    def is_attachment(self) -> bool:
        return "file_url" in self.context

    @property
    def stored(self) -> PriceFile | None:
        return next((file for file in self.entry.files if file.url == self.link.url), None)


class _Found(NamedTuple):
    reading: Reading
    attachments: Sequence[_Target] = ()
    is_vouched: bool = False
    """Its format would show a missing part, or the site says that it is unchanged."""


@dataclass
class DocumentReader:
    pages: PageReader
    rules: DocumentList
    cache: PageCache
    vocabulary: Vocabulary
    workers: LocalEngine = field(default_factory=lambda: LocalEngine(1))
    sizes: list[int] = field(default_factory=list)
    """The rows of each file that was read so far, also in earlier crawls."""

    def __post_init__(self) -> None:
        self._found: dict[str, _Found] = {}
        self._other_versions: set[_Target] = set()
        """Their 304 was about another file than the stored one."""
        self._source = self.pages.source
        self._parser = ParsePool(self._source, self.vocabulary, self.workers)

    def read(self, entries: Sequence[ListedDocument], later: int = 0) -> dict[str, Reading]:
        """By the entries' keys. If the site stops answering, the later ones are left out.

        `later` is the number of entries that further calls will read.
        """
        self._parser.remaining = len(entries) + later
        targets = []
        for entry in entries:
            link = Link(entry.url, entry.text, entry.row)
            targets.append(_Target(entry, link, link_context(link, entry.list_url)))
        articles = self._confirmed(targets)
        files = self._confirmed([file for found in articles.values() for file in found.attachments])
        self._found.clear()
        self._other_versions.clear()
        return {
            target.entry.key: _combined(found, [files[file].reading for file in found.attachments])
            for target, found in articles.items()
            if all(file in files for file in found.attachments)
        }

    def _confirmed(self, targets: Sequence[_Target]) -> dict[_Target, _Found]:
        refused = {t: problem for t in targets if (problem := self._host_problem(t.link.url))}
        first = self._fetch([target for target in targets if target not in refused])
        replies = [reply for reply in first.values() if isinstance(reply, PageSummary)]
        sizes = [*self.sizes, *filter(None, map(len, replies))]
        usual = median_high(sizes) if len(sizes) >= MIN_PEERS else None
        peers = Peers.of(replies)
        peers = replace(peers, size=usual, fewest=max(peers.fewest, (usual or 0) / 2))
        retries = self.pages.client.settings.retries
        confirmer = Confirmer(self._fetch, _describe, self.pages, retries)
        found = {t: _Found(Reading(Content.DEAD, problem=text)) for t, text in refused.items()}
        for target, reply in confirmer.confirm(first, partial(self._doubt, peers, replies)).items():
            if isinstance(reply, PageSummary):
                found[target] = self._found[reply.record.id]
                self.sizes += [len(reply)] if reply else []
            else:
                found[target] = _Found(_failure(target, reply))
        return found

    def _doubt(
        self, peers: Peers, others: Sequence[PageSummary], target: _Target, reply: PageSummary
    ) -> Doubt | None:
        found, stored, confirm = self._found[reply.record.id], target.stored, self._source.confirm
        is_copy = any(o.body == reply.body and o.record != reply.record for o in others)
        if found.attachments and not reply:
            is_doubted = confirm or is_copy or len(reply.links) < len(target.entry.files)
            return Doubt.SHRUNK if is_doubted else None
        if stored and found.reading.files and found.reading.files[0].record == stored.record:
            return None
        context = Context(
            peers=peers,
            vouched=found.is_vouched,
            shrunk=bool(stored and len(reply) < stored.rows),
            is_copy=is_copy,
            confirm_all=confirm,
        )
        return find_doubt(reply, context)

    def _host_problem(self, url: str) -> str:
        if is_on_site(url, self._source.request.url) or is_on_hosts(url, self.rules.hosts):
            return ""
        return f'is on another host (to allow it, add "{urlsplit(url).netloc}" to documents.hosts)'

    def _fetch(self, targets: Sequence[_Target]) -> dict[_Target, PageResult]:
        """A document whose 304 was about another file is requested again, without a condition."""
        conditional = {target for target in targets if self._conditions(target)}
        results = self._send(targets)
        again = [t for t in results if t in conditional and t in self._other_versions]
        return {t: result for t, result in results.items() if t not in again} | self._send(again)

    def _send(self, targets: Sequence[_Target]) -> dict[_Target, PageResult]:
        """Many dead links in a row stop a batch, but do not show that the site is down."""
        client, results = self.pages.client, dict[_Target, PageResult]()
        while waiting := targets[len(results) :]:
            retries = client.settings.retries
            jobs: list[Job[PageSummary]] = [
                Job(self._request(t), partial(self._parse, t), retries) for t in waiting
            ]
            replies = fetch_all(client, jobs)
            for target, reply in zip(waiting, replies, strict=False):
                results[target] = PageFailure.of(reply) if isinstance(reply, PageError) else reply
            if all(isinstance(r, PageError) and _is_outage(r) for r in replies[-2:]):
                break
        return results

    def _conditions(self, target: _Target) -> Headers:
        """Empty if the document must be downloaded."""
        stored = target.stored
        if not (stored and stored.is_confirmed and target.entry.content is Content.PRICES):
            return ()
        if self._source.confirm or target in self._other_versions:
            return ()
        return _validators(stored).conditions

    def _request(self, target: _Target) -> Request:
        referrer = target.entry.url if target.is_attachment else target.entry.list_url
        own = [*self._conditions(target), ("Referer", referrer)]
        shared = requests.build(self._source.request, {}).headers
        headers = {**dict(own), **{name: v for name, v in shared if name != "Content-Type"}}
        return Request(target.link.url, headers=tuple(headers.items()), context=target.context)

    async def _parse(self, target: _Target, response: Response, ref: RecordRef) -> PageSummary:
        self.pages.count_page()
        summary = delivered(Document(response, AUTO, self._source.request.encoding), ref)
        if response.status == HTTPStatus.NOT_MODIFIED and (stored := target.stored):
            if response.url != stored.final_url or not _validators(stored).fit(response):
                self._other_versions.add(target)
            file = replace(stored, at=summary.at)
            self._found[ref.id] = _Found(Reading(Content.PRICES, (file,)), is_vouched=True)
            return summary
        usual = median_high(self.sizes) if len(self.sizes) >= MIN_PEERS else 0
        parsed = await self._parser.parse(Fetched(response, target.entry.text, usual))
        attachments = [
            _Target(target.entry, link, context)
            for link, context in parsed.attachments
            if not is_skipped(link, self.rules)
        ]
        summary = replace(summary, links=[file.link.url for file in attachments])
        if isinstance(page := parsed.page, PageError):
            is_cut = page.cause in (Cause.TRUNCATED, Cause.EMPTY_BODY)
            if is_cut or (parsed.content is Content.DEAD and not attachments):
                raise page
            reading = Reading(parsed.content, problem=_named(target, page.in_full()))
            self._found[ref.id] = _Found(reading, attachments)
            return replace(summary, fingerprint=len(attachments))
        self.cache.put(ref, page)
        summary = summarize_document(page, summary)
        # An article with attachments is always downloaded, because they may be other ones now.
        validators = Validators() if attachments else Validators.of(response, summary.at)
        is_confirmed = parsed.is_binary
        if (stored := target.stored) and stored.body == summary.body:
            # Under a new ETag, it may be an old copy of the new file.
            is_confirmed = validators.conditions == _validators(stored).conditions
        file = PriceFile(
            target.link.url,
            response.url,
            ref,
            summary.at,
            tuple(sorted({*page.days})),
            len(summary),
            summary.body,
            validators.etag,
            validators.modified,
            is_confirmed,
        )
        reading = Reading(parsed.content, (file,) if page.days else ())
        self._found[ref.id] = _Found(reading, attachments, parsed.is_binary and bool(page.days))
        return summary


def _validators(file: PriceFile) -> Validators:
    return Validators(file.etag, file.modified)


def _combined(article: _Found, attachments: Sequence[Reading]) -> Reading:
    """An entry has prices only if each part that may have some was read."""
    parts = [article.reading, *attachments]
    files = tuple(file for part in parts for file in part.files)
    for part in attachments:
        if part.content in (Content.DEAD, Content.FIGURES):
            return part._replace(content=Content.PART) if files else part
    return Reading(Content.PRICES, files) if files else parts[-1]


def _failure(target: _Target, failure: PageFailure) -> Reading:
    return Reading(Content.DEAD, problem=_named(target, failure.reason))


def _is_outage(error: PageError) -> bool:
    return error.cause in _NO_ANSWER or error.status in (429, *_SERVER_ERRORS)


def _named(target: _Target, problem: str) -> str:
    return f"has {_describe(target)}, which {problem}" if target.is_attachment else problem


def _describe(target: _Target) -> str:
    kind = "the attachment" if target.is_attachment else "the document"
    return f"{kind} {path_and_query(target.link.url)}"
