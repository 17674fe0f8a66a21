"""What a source's site shows now, how that differs from its definition, and the edit to make."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from marketday.clean import Vocabulary
from marketday.config import toml
from marketday.crawler.clients import source_client
from marketday.crawler.fetcher import Fetcher, PageJob, PageReader
from marketday.crawler.options import CrawlOptions
from marketday.crawler.page_summary import read_page
from marketday.crawler.planner import CrawlPlanner
from marketday.crawler.resume import ResumeCache
from marketday.errors import MarketdayError, PageError
from marketday.extract import Document
from marketday.extract.layout import Layout, Pick
from marketday.http import Network, NullRecorder
from marketday.infer_layout import Hints, infer_layout
from marketday.infer_source import toml_writer
from marketday.infer_source.inspect import about, cleaned_rows
from marketday.infer_source.paging import totals
from marketday.infer_source.result import Inspection
from marketday.infer_source.sampler import Sample
from marketday.infer_source.toml_writer import as_toml, differences
from marketday.ingest.outcome import RunStats
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.messages import RecordRef, Request, Response
from marketday.prove import Missing, PageFailure, PageRequest, PageSummary, TargetDays
from marketday.sources import Earlier, Source
from marketday.store import Archive, Store

_HEADING = "Proposed by `marketday inspect` after a redesign. [[earlier]] reads the archived pages."
_COUNTS = ("total", "pages", "number")


@dataclass(frozen=True, slots=True)
class FirstPage:
    page_request: PageRequest
    response: Response
    ref: RecordRef

    def read(self, source: Source) -> ParsedPage:
        return read_page(source, self.page_request, self.response, self.ref, datetime.now(UTC))[1]


class _Found(Exception):
    def __init__(self, page: FirstPage) -> None:
        self.page = page


class _FirstPageFetcher(Fetcher):
    """Ends the crawl at the first page that has rows, or that came and could not be read."""

    def fetch(self, page_jobs: Sequence[PageJob]) -> dict[Request, PageSummary | PageFailure]:
        answers: dict[Request, PageSummary | PageFailure] = {}
        for page_job in page_jobs:
            self._last: FirstPage | None = None
            answers |= super().fetch([page_job])
            if self._last and answers[page_job[1]]:
                raise _Found(self._last)
            if isinstance(answers[page_job[1]], PageFailure):
                break
        return answers

    def read(self, page_request: PageRequest, response: Response, ref: RecordRef) -> PageSummary:
        self._last = FirstPage(page_request, response, ref)
        return super().read(page_request, response, ref)


def first_page(source: Source, options: CrawlOptions, archive: Archive) -> FirstPage:
    """Nothing is added to the archive."""
    with Network() as network:
        client = source_client(source, options, network, NullRecorder())
        fetcher = _FirstPageFetcher(source, client, RunStats())
        reader = PageReader(fetcher, ResumeCache(archive, records=(), again=()))
        try:
            findings = CrawlPlanner(reader, (), order_doubted=False).findings(TargetDays())
            missing = next((finding for finding in findings if isinstance(finding, Missing)), None)
        except _Found as found:
            return found.page
    raise MarketdayError(f"{missing.reason}." if missing else "the site lists no rows.")


def diagnose(
    source: Source,
    base_url: str | None,
    store: Store,
    hints: Hints,
    vocabulary: Vocabulary,
    options: CrawlOptions,
    *,
    write: Path | None,
    force: bool,
) -> Inspection:
    """The store is only read, for when the old layout was last seen."""
    if write:
        toml_writer.check(write, force=force)
    with about(source.name):
        asked = source.served_from(base_url) if base_url else source
        first = first_page(asked, options, store.archive(source.name))
    if not (fault := _fault(first, source, vocabulary)):
        rows = cleaned_rows([first.read(source)], source.name, vocabulary)
        return Inspection(*rows, (), (), differences=())
    with about(f"{source.name}: the first page {fault}. Looked at afresh, it"):
        mended = _mended(source, first, hints, vocabulary)
    read = [
        day.read_at for day in store.snapshot().ledger(source.name, source.kind).days_read.values()
    ]
    if read and _layout(mended) != _layout(source):
        until = max(read).astimezone(ZoneInfo(source.timezone)).date()
        others = [old for old in source.earlier if old.until != until]
        old = Earlier.model_construct(until=until, **_layout(source))
        mended = mended.model_copy(update={"earlier": (*others, old)})
    text = as_toml(mended.model_copy(update={"checked": None}), _HEADING, {})
    mended = toml.validate(Source, tomllib.loads(text), "The proposed definition")
    changes = tuple(differences(source, mended))
    if not changes or (left := _fault(first, mended, vocabulary)):
        raise MarketdayError(
            f"{source.name}: the first page {fault}, and no edit was found that mends it. "
            + (f"With {'; '.join(changes)}, it {left}. " if changes else "")
            + "`marketday inspect URL` starts afresh."
        )
    if write:
        toml_writer.save(write, text)
    rows = cleaned_rows([first.read(mended)], source.name, vocabulary)
    warnings = [f"The first page {fault}."]
    if source.paging.total and not mended.paging.total:
        warnings.append("No total was found on it, so a crawl can no longer count its rows.")
    return Inspection(*rows, (), tuple(warnings), text, changes)


def _fault(first: FirstPage, source: Source, vocabulary: Vocabulary) -> str | None:
    try:
        rows, rejected = cleaned_rows([first.read(source)], source.name, vocabulary)
    except PageError as error:
        return error.in_full()
    return (
        f"has mostly unreadable rows: {rejected['reason'][0]}"
        if len(rejected) > len(rows)
        else None
    )


def _mended(source: Source, first: FirstPage, hints: Hints, vocabulary: Vocabulary) -> Source:
    """Whatever still works is kept, and so are the constants that the page cannot tell."""
    document = Document(first.response, source.table.encoding)
    given = {field: pick.text for field, pick in source.values.items() if pick.text}
    hints = replace(
        hints,
        product=hints.product or given.get("product"),
        currency=hints.currency or given.get("currency"),
    )
    mended = source
    if _fault(first, _uncounted(source), vocabulary):
        guessed = infer_layout(Document(first.response), hints, vocabulary).layout
        values = {
            field: pick
            for field, pick in source.values.items()
            if field not in guessed.columns and document.pick(pick)
        }
        mended = source.laid_out(guessed.model_copy(update={"values": guessed.values | values}))
    sample = Sample(
        document, parse_page(document, mended), mended.table.format, source.request.encoding
    )
    paging = mended.paging.model_copy(update=dict(_counts(mended, sample)))
    return mended.model_copy(update={"paging": paging})


def _uncounted(source: Source) -> Source:
    paging = source.paging.model_copy(update=dict.fromkeys(_COUNTS))
    return source.model_copy(update={"paging": paging})


def _counts(source: Source, sample: Sample) -> Iterator[tuple[str, Pick | None]]:
    """A new place for each count that is no longer where it was."""
    for key in _COUNTS:
        if (pick := getattr(source.paging, key)) and not sample.document.pick(pick):
            found = (c.pick for c in totals.declared(sample) if c.key == key and c.is_sure)
            yield key, next(found, None)


def _layout(source: Source) -> dict[str, Any]:
    return {name: getattr(source, name) for name in Layout.model_fields}
