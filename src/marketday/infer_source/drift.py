"""Compares a site's first page with its source's definition, and proposes an edit."""

import logging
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
from marketday.crawler.date_windows import DateWindows
from marketday.crawler.fetcher import Fetcher, PageJob
from marketday.crawler.options import CrawlOptions
from marketday.crawler.page_reader import PageReader
from marketday.crawler.page_summary import read_page
from marketday.crawler.planner import CrawlPlanner
from marketday.crawler.resume import ResumeCache
from marketday.errors import MarketdayError, PageError, errors_prefixed
from marketday.extract import Document
from marketday.extract.layout import Layout, Pick
from marketday.http import Network, NullRecorder
from marketday.infer_layout import Hints, infer_layout
from marketday.infer_source import toml_writer
from marketday.infer_source.documents.diagnose import newest_documents
from marketday.infer_source.redesign_values import with_chosen_values
from marketday.infer_source.result import Inspection
from marketday.infer_source.sampler import Sample
from marketday.infer_source.toml_writer import as_toml, differences
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.ingest.slices import cleaned_rows
from marketday.ingest.stats import RunStats
from marketday.messages import RecordRef, Request, Response
from marketday.paginators.indicators import totals
from marketday.prove import Missing, PageFailure, PageRequest, PageSummary, Prior, TargetDays
from marketday.sources import Earlier, Source
from marketday.store import Archive, Store

log = logging.getLogger(__name__)

_HEADING = "Proposed by `marketday inspect` after a redesign. [[earlier]] is for archived pages."
_COUNT_KEYS = ("total", "pages", "number")


@dataclass(frozen=True, slots=True)
class FirstPage:
    page_request: PageRequest
    response: Response
    ref: RecordRef

    def read(self, source: Source) -> ParsedPage:
        return read_page(source, self.page_request, self.response, self.ref, datetime.now(UTC))[1]


class _FirstPageFound(Exception):
    """Stops the crawl, and carries its first page to `first_page`."""

    def __init__(self, page: FirstPage) -> None:
        self.page = page


class _FirstPageFetcher(Fetcher):
    """Stops the crawl at the first page that has rows, or that arrived but cannot be parsed."""

    def fetch(self, page_jobs: Sequence[PageJob]) -> dict[Request, PageSummary | PageFailure]:
        answers: dict[Request, PageSummary | PageFailure] = {}
        for page_job in page_jobs:
            self._last: FirstPage | None = None
            answers |= super().fetch([page_job])
            if self._last and answers[page_job[1]]:
                raise _FirstPageFound(self._last)
            if isinstance(answers[page_job[1]], PageFailure):
                break
        return answers

    def read(self, job: PageJob, response: Response, ref: RecordRef, at: datetime) -> PageSummary:
        self._last = FirstPage(job.page, response, ref)
        return super().read(job, response, ref, at)


def first_page(source: Source, options: CrawlOptions, archive: Archive) -> FirstPage:
    """Fetch the first page exactly as a crawl would, but add nothing to the archive."""
    with Network() as network:
        client = source_client(source, options, network, NullRecorder())
        fetcher = _FirstPageFetcher(source, client, RunStats())
        reader = PageReader(fetcher, ResumeCache(archive, records=(), again=()))
        try:
            windows = DateWindows(source, source.today(), searched=())
            planner = CrawlPlanner(reader, windows, Prior(), order_doubted=False)
            findings = planner.findings(TargetDays())
            missing = next((finding for finding in findings if isinstance(finding, Missing)), None)
        except _FirstPageFound as found:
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
    """Inspect a source. The store is only read, to find the last day that the old layout worked."""
    if write:
        toml_writer.check_destination(write, force=force)
    with errors_prefixed(source.name):
        target = source.served_from(base_url) if base_url else source
        if source.documents:
            pages = newest_documents(target, options, store.archive(source.name), vocabulary)
            return Inspection(*cleaned_rows(pages, source.name, vocabulary), (), (), differences=())
        first = first_page(target, options, store.archive(source.name))
    if not (problem := _describe_problem(first, source, vocabulary)):
        rows = cleaned_rows([first.read(source)], source.name, vocabulary)
        return Inspection(*rows, (), (), differences=())
    log.info("%s: the first page does not match the definition; inferring an edit", source.name)
    failure = f"{source.name}: the first page {problem}"
    with errors_prefixed(f"{failure}. When inspected as a new page, it"):
        proposed = _propose_source(source, first, hints, vocabulary)
    read = [
        day.read_at for day in store.snapshot().ledger(source.name, source.kind).days_read.values()
    ]
    if read and _layout_fields(proposed) != _layout_fields(source):
        proposed = proposed.model_copy(update={"earlier": _earlier_layouts(source, max(read))})
    text = as_toml(proposed.model_copy(update={"checked": None}), _HEADING, {})
    proposed = toml.validate(Source, tomllib.loads(text), "The proposed definition")
    changes = tuple(differences(source, proposed))
    if not changes or (remaining := _describe_problem(first, proposed, vocabulary)):
        raise MarketdayError(
            f"{failure}, and no edit was found that fixes it. "
            + (f"With {'; '.join(changes)}, it {remaining}. " if changes else "")
            + "Run `marketday inspect URL` to write a new definition."
        )
    if write:
        toml_writer.save(write, text)
    rows = cleaned_rows([first.read(proposed)], source.name, vocabulary)
    warnings = [f"The first page {problem}."]
    if source.paging.total and not proposed.paging.total:
        warnings.append("The page has no total any more, so a crawl cannot check the row count.")
    return Inspection(*rows, (), tuple(warnings), text, changes)


def _describe_problem(first: FirstPage, source: Source, vocabulary: Vocabulary) -> str | None:
    """Text that continues "the first page …", or None if `source` reads the page well."""
    try:
        rows, rejected = cleaned_rows([first.read(source)], source.name, vocabulary)
    except PageError as error:
        return error.in_full()
    return (
        f"has mostly unreadable rows: {rejected['reason'][0]}"
        if len(rejected) > len(rows)
        else None
    )


def _propose_source(
    source: Source, first: FirstPage, hints: Hints, vocabulary: Vocabulary
) -> Source:
    """Keep the parts of the definition that still work, and the values that are still found."""
    document = Document(first.response, source.table.encoding, source.request.encoding)
    product = source.values["product"].text if "product" in source.values else None
    proposed = source
    if _describe_problem(first, _without_counts(source), vocabulary):
        with_product = replace(hints, product=hints.product or product)
        guessed = infer_layout(Document(first.response), with_product, vocabulary).layout
        proposed = source.laid_out(with_chosen_values(source, guessed, document, hints, vocabulary))
    sample = Sample(
        document, parse_page(document, proposed), proposed.table.format, source.request.encoding
    )
    paging = proposed.paging.model_copy(update=dict(_relocated_counts(proposed, sample)))
    return proposed.model_copy(update={"paging": paging})


def _without_counts(source: Source) -> Source:
    paging = source.paging.model_copy(update=dict.fromkeys(_COUNT_KEYS))
    return source.model_copy(update={"paging": paging})


def _relocated_counts(source: Source, sample: Sample) -> Iterator[tuple[str, Pick | None]]:
    """A new pick, or None, for each count that its old pick no longer finds."""
    for key in _COUNT_KEYS:
        if (pick := getattr(source.paging, key)) and not sample.document.pick(pick):
            found = (
                c.pick for c in totals.declared_counts(sample) if c.key == key and c.is_reliable
            )
            yield key, next(found, None)


def _earlier_layouts(source: Source, last_read: datetime) -> tuple[Earlier, ...]:
    """The source's `[[earlier]]` layouts, plus its current one, which ended at `last_read`."""
    until = last_read.astimezone(ZoneInfo(source.timezone)).date()
    others = [old for old in source.earlier if old.until != until]
    return *others, Earlier.model_construct(until=until, **_layout_fields(source))


def _layout_fields(source: Source) -> dict[str, Any]:
    return {name: getattr(source, name) for name in Layout.model_fields}
