"""Inspects a site, from a URL or a browser's requests, and returns rows and a definition."""

import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from marketday import extras
from marketday.clean import Vocabulary
from marketday.config import template, toml
from marketday.config.settings import Settings
from marketday.config.validators import check_address
from marketday.errors import MarketdayError, PageError, UsageError, errors_prefixed
from marketday.extract.layout import Layout
from marketday.http import FetchSettings, Network, TlsSettings
from marketday.infer_layout import Hints
from marketday.infer_layout.account import account
from marketday.infer_source import draft, toml_writer
from marketday.infer_source.api_keys import RedactedUrl, with_variables
from marketday.infer_source.capture.exchange import Capture, shown_url
from marketday.infer_source.capture.explore import explore_capture
from marketday.infer_source.capture.replies import Reader
from marketday.infer_source.explore import Exploration, explore_site
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.result import Inspection, counts_by_name
from marketday.infer_source.row_ids import check_ids
from marketday.infer_source.sampler import Sample, as_crawled
from marketday.infer_source.timezone import check_midnights, guess_timezone
from marketday.infer_source.toml_writer import as_toml
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.ingest.slices import cleaned_rows
from marketday.option_names import option
from marketday.sources import Source
from marketday.sources.connection import Tls
from marketday.sources.definition import MAX_FOLLOW_DEPTH

_HEADING = "Written by `marketday inspect`. Each comment explains a guess. Check and edit them."


@dataclass(frozen=True, slots=True)
class SiteInspector:
    hints: Hints
    vocabulary: Vocabulary
    settings: Settings
    tls: Tls
    write: Path | None
    force: bool

    def inspect_url(self, url: str, depth: int) -> Inspection:
        if not 0 <= depth <= MAX_FOLLOW_DEPTH:
            raise UsageError(
                f"{option('depth')} must be a number of links from 0 to {MAX_FOLLOW_DEPTH}."
            )
        redacted = RedactedUrl.from_url(_validated_url(url))
        secrets = redacted.secrets()
        with self._reader(with_variables(redacted.url, redacted.variables)) as reader:
            found = explore_site(redacted.url, depth, reader.probe_client(secrets))
        if redacted.variables:
            names = " and ".join(sorted(redacted.variables))
            note = f"The key is not saved. Set the environment variable {names}."
            found = found._replace(plan=found.plan.with_note("request.url", note))
        return self._finish(found, redacted.variables)

    def inspect_capture(self, capture: Capture, name: str) -> Inspection:
        with self._reader(name) as reader:
            found = explore_capture(capture, reader)
        return self._finish(found, template.variables(found.plan.request.model_dump()))

    def inspect_in_browser(self, url: str) -> Inspection:
        extras.require("browser", option("browser"))
        from marketday.infer_source.capture.browser import record_page

        with self._reader(shown_url(_validated_url(url))) as reader:
            capture = record_page(url, reader)
        return self.inspect_capture(capture, shown_url(url))

    @contextmanager
    def _reader(self, name: str) -> Iterator[Reader]:
        """Errors in this context start with `name`."""
        if self.write:
            toml_writer.check_destination(self.write, force=self.force)
        given, tls = self.settings, TlsSettings.of(self.tls)
        settings = FetchSettings(
            given.rate, given.concurrency, given.retries, given.timeout, tls=tls
        )
        with Network() as network, errors_prefixed(name):
            yield Reader(network, settings, self.hints, self.vocabulary)

    @property
    def _name(self) -> str:
        return toml_writer.source_name(self.write)

    def _finish(self, found: Exploration, variables: Collection[str]) -> Inspection:
        inspection = self._build_inspection(found, variables)
        if self.write and inspection.definition:
            _check_most_rows_are_usable(inspection)
            toml_writer.save(self.write, inspection.definition)
        return inspection

    def _written_tls(self) -> Tls:
        """A definition's `ca_file` is relative to the definition, and the option's is not."""
        if self.tls.ca_path and self.write and self.write.parent != Path():
            return self.tls.model_copy(update={"ca_file": str(self.tls.ca_path.absolute())})
        return self.tls

    def _build_inspection(self, found: Exploration, variables: Collection[str]) -> Inspection:
        guess, plan, shown = found
        sample, _ = self._clean([shown[0].page])
        currency = next(iter(sample["currency"].drop_nulls()), None)
        zone, reason = guess_timezone(shown[0].document, currency, "".join(sample["product"][:50]))
        guess = check_midnights(guess, shown[0].page, zone)
        layout, plan = check_ids(guess.layout, plan, shown)
        if not guess.skips_twin:
            layout, plan = _with_only_table(layout, plan, shown)
        source = draft.draft_source(self._name, zone, layout, plan, shown)
        source = source.model_copy(update={"tls": self._written_tls()})
        notes = {**plan.notes, "timezone": reason}
        if plan.request.encoding != "utf-8":
            notes["request.encoding"] = f"Links and forms are sent in {plan.request.encoding}."
        text = with_variables(as_toml(source, _HEADING, {**guess.comments, **notes}), variables)
        # Show the rows that the written text gives, because that is what a crawl will use.
        source = toml.validate(Source, tomllib.loads(text), "The guessed definition")
        documents = [as_crawled(page.document.response, source, source.today()) for page in shown]
        numbers = account(documents[0], replace(guess, layout=source), self.vocabulary)
        warnings = [
            *guess.warnings,
            *numbers.warnings,
            *numbers.unread,
            *draft.fixed_date_warnings(source),
            *plan.warnings,
        ]
        guesses = [note for note in (*guess.notes, *notes.values()) if note not in warnings]
        return Inspection(
            *self._clean([parse_page(document, source) for document in documents]),
            tuple(with_variables(guess, variables) for guess in guesses),
            tuple(with_variables(warning, variables) for warning in warnings),
            text,
            numbers=counts_by_name(numbers.counts),
            summary=numbers.summary,
        )

    def _clean(self, pages: Sequence[ParsedPage]) -> tuple[pl.DataFrame, pl.DataFrame]:
        return cleaned_rows(pages, self._name, self.vocabulary)


def _with_only_table(
    layout: Layout, plan: RequestPlan, shown: Sequence[Sample]
) -> tuple[Layout, RequestPlan]:
    """On another day, a page may have a second table like the one that is read."""
    table = layout.table
    is_one_table = not (table.all or table.matching or table.nested or table.rows or layout.more)
    if table.format != "html" or plan.documents or not is_one_table:
        return layout, plan
    guarded = layout.model_copy(update={"table": table.model_copy(update={"only": True})})
    try:
        for page in (*shown, *plan.pages.values()):
            parse_page(as_crawled(page.document.response, guarded), guarded)
    except PageError:
        return layout, plan
    reason = "A crawl holds the days back if a page ever has a second table with these headers."
    return guarded, plan.with_note("table.only", reason)


def _check_most_rows_are_usable(inspection: Inspection) -> None:
    rows, rejected = len(inspection.rows), len(inspection.rejected)
    if rejected > rows:
        raise MarketdayError(
            f"No definition was written, because {rejected:,} of {rows + rejected:,} rows are "
            f"rejected: {inspection.rejected['reason'][0]}. Check {option('currency')} and "
            f"{option('unit')}, or leave out {option('write')} to see the rows and the definition."
        )


def _validated_url(url: str) -> str:
    try:
        return check_address(url)
    except ValueError as error:
        raise UsageError(f"That URL cannot be inspected: {error}.") from None
