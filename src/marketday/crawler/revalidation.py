"""Reads a source that is one page or file with conditional requests.

After a 304, the archived copy stands in for the reply. It is parsed, proven and published like any
other, so nothing here depends on what the store has. Its rows keep pointing to that copy.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from http import HTTPStatus
from typing import NamedTuple

from pydantic import BaseModel
from xxhash import xxh3_64_hexdigest

from marketday.crawler import delivery
from marketday.crawler.fetcher import Fetcher, PageJob
from marketday.crawler.options import CrawlOptions
from marketday.crawler.page_reader import PageReader
from marketday.crawler.resume import ResumeCache
from marketday.errors import PageError, StoreError
from marketday.extract import Document
from marketday.extract.layout import Pick
from marketday.http import Job, fetch_all
from marketday.http.conditional import Validators
from marketday.messages import Headers, RecordRef, Request, Response
from marketday.prove import PageFailure, PageResult, PageSummary, periods
from marketday.sources import Source
from marketday.sources.calendar import UNSTATED
from marketday.store import Archive
from marketday.store.crawl_state import LastPage, Revalidation

log = logging.getLogger(__name__)

MAX_COPY_AGE = timedelta(days=7)
"""After this long the page is fetched in full, because a site may wrongly keep answering 304."""
_REFUSED_CONDITION = (HTTPStatus.BAD_REQUEST, HTTPStatus.PRECONDITION_FAILED)
_WRONG_304 = (
    '%s: the site answered "not modified" for a page that had changed. From now on the page is '
    "always fetched in full."
)


class _Reply(NamedTuple):
    response: Response
    record: RecordRef
    at: datetime
    """When the site produced it."""

    @property
    def validators(self) -> Validators:
        return Validators.of(self.response, self.at)

    def repeats(self, other: "_Reply | None") -> bool:
        """Whether body and ETag are the same. An old body may come under the new page's ETag."""
        if not other or self.response.body != other.response.body:
            return False
        return self.validators.conditions == other.validators.conditions


def can_revalidate(source: Source) -> bool:
    """A 304 vouches for the body of a GET, and not for its headers."""
    is_get = source.request.form is None and source.request.json_body is None
    reads_headers = any(pick.header for pick in _picks(source))
    return source.is_one_page and is_get and not (source.confirm or reads_headers)


class RevalidatingReader(PageReader):
    """Each reading that the proof asks for is still a request, but it may have no body."""

    def __init__(
        self, fetcher: Fetcher, archive: Archive, options: CrawlOptions, before: Revalidation
    ) -> None:
        super().__init__(fetcher, ResumeCache(archive, (), ()))
        self._parse, self._archive, self._options = fetcher.read, archive, options
        self._before, self._page = before, before.page
        self._has_started = self._is_due = self._has_shown_change = False
        self._copy: _Reply | None = None
        """What a 304 would stand for."""
        self._earlier_reply: _Reply | None = None
        """What an earlier crawl has downloaded."""
        self._vouched: PageSummary | None = None
        """The last crawl's page, if the site has said that it is unchanged."""
        self._latest: PageResult | None = None

    def read(self, jobs: Sequence[PageJob]) -> dict[Request, PageResult]:
        results = {}
        for job in jobs:
            if not self._has_started:
                self._start(job.request)
            result = self._revalidate(job, self._copy) if self._copy else None
            results[job.request] = self._latest = self._download(job) if result is None else result
        return results

    def state(self, is_complete: bool) -> Revalidation:
        """For the next crawl. Only a page that was proven and wholly published is used again."""
        trusted, latest = self._before.trusted, self._latest
        if not (is_complete and isinstance(latest, PageSummary) and latest):
            return Revalidation(None, trusted)
        if self._vouched and not latest.agrees_with(self._vouched):
            log.warning(_WRONG_304, self.source.name)
            return Revalidation(None, trusted=False)
        return Revalidation(self._page, True if self._has_shown_change else trusted)

    def _start(self, request: Request) -> None:
        self._has_started = True
        if self._before.trusted is False or not self._page or self._page.key != self._key(request):
            return
        ref = self._page.record
        # After a compaction, a download costs less than a search of the whole archive.
        if any(segment.path == ref.segment for segment in self._archive.segments()):
            with suppress(FileNotFoundError, StoreError):
                record = self._archive.load(ref)
                response = record.response()
                copy = _Reply(response, ref, delivery.produced_at(response, record.at))
                if copy.validators.conditions:
                    self._copy = self._earlier_reply = copy
                    self._is_due = not self._page.is_confirmed or self._needs_download(copy.at)

    def _needs_download(self, since: datetime) -> bool:
        """Whether a 304 must be checked, if the page was last fetched in full at that time."""
        source, now = self.source, datetime.now(UTC)
        max_age = min(self._options.settings.recheck or MAX_COPY_AGE, MAX_COPY_AGE)
        if self._options.first > date.min or not since <= now < since + max_age:
            return True
        if self._before.trusted and source.keeps_history:
            return False
        days = periods.days_of((source.day_at(since), source.day_at(now)))
        open_days = filter((source.calendar or UNSTATED).is_open, days)
        return any(since < source.closing(day) <= now for day in open_days)

    def _revalidate(self, job: PageJob, copy: _Reply) -> PageResult | None:
        """None if the page must be requested without a condition."""
        reply, result = self._send(job, copy.validators.conditions)
        if reply is None:
            is_refused = isinstance(result, PageFailure) and result.status in _REFUSED_CONDITION
            return None if is_refused else result
        if isinstance(result, PageSummary):
            self._has_shown_change |= reply.response.body != copy.response.body
            self._remember(job, reply, result)
            return result
        if reply.response.url != copy.response.url or not copy.validators.fit(reply.response):
            return None
        archived = replace(copy.response, has_moved=reply.response.has_moved)
        try:
            summary = self._parse(job, archived, copy.record, copy.at)
        except PageError:  # another version of marketday has read it
            return None
        if self._is_due:
            log.info("the site says that the page is unchanged; fetching it to check that")
            self._vouched = summary
            return None
        log.info("the page is unchanged; using archived record %s", copy.record.id)
        return replace(summary, at=max(copy.at, reply.at))

    def _download(self, job: PageJob) -> PageResult:
        reply, result = self._send(job, ())
        assert result is not None  # the client accepts a 304 only for a conditional request
        if reply and isinstance(result, PageSummary):
            self._remember(job, reply, result)
        return result

    def _remember(self, job: PageJob, reply: _Reply, summary: PageSummary) -> None:
        """A new body is confirmed by a second download, because its ETag may not depend on it.

        A 304 is enough for a body that was proven before, and for a file that has a checksum and a
        strong ETag, and has lost no rows. A fault may outlast both readings, so any other body
        must also be downloaded by a later crawl.
        """
        copy, earlier, validators = self._copy, self._before.page, reply.validators
        has_checksum = validators.is_strong and Document(reply.response).is_packed
        is_whole = has_checksum and len(summary) >= (earlier.rows if earlier else 0)
        is_checked = copy and self._has_shown_change and is_whole
        is_confirmed = is_whole or reply.repeats(self._earlier_reply)
        is_usable = bool(validators.conditions) and self._before.trusted is not False
        self._copy = reply if is_usable and (reply.repeats(copy) or is_checked) else None
        self._is_due = False
        key = self._key(job.request)
        self._page = LastPage(key, reply.record, len(summary), is_confirmed) if is_usable else None

    def _send(self, job: PageJob, conditions: Headers) -> tuple[_Reply | None, PageResult | None]:
        """A failure has no reply, and a 304 has no result."""

        def read(response: Response, ref: RecordRef) -> tuple[_Reply, PageSummary | None]:
            now = datetime.now(UTC)
            reply = _Reply(response, ref, delivery.produced_at(response, now))
            if conditions and response.status == HTTPStatus.NOT_MODIFIED:
                return reply, None
            return reply, self._parse(job, response, ref, now)

        request = replace(job.request, headers=job.request.headers + conditions)
        retries = self.client.settings.retries if job.page.retries is None else job.page.retries
        (result,) = fetch_all(self.client, [Job(request, read, retries)])
        return (None, PageFailure.of(result)) if isinstance(result, PageError) else result

    def _key(self, request: Request) -> str:
        """An archived page is read with the values of its own request, such as `{today}`."""
        source = self.source
        values = sorted(request.context.items()) if source.fields_from_request else ()
        parts = (source.digest({*Source.model_fields}), request.url, request.headers, values)
        return xxh3_64_hexdigest(ascii(parts).encode())


def _picks(part: object) -> Iterator[Pick]:
    if isinstance(part, Pick):
        yield part
    elif isinstance(part, BaseModel | dict):
        for value in dict(part).values():
            yield from _picks(value)
    elif isinstance(part, tuple):
        for value in part:
            yield from _picks(value)
