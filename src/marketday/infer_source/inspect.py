"""Inspects a URL: infers its layout and paging, and returns rows and a definition."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from marketday.clean import Vocabulary
from marketday.config import toml
from marketday.config.settings import Settings
from marketday.config.validators import check_address
from marketday.errors import UsageError, errors_prefixed
from marketday.http import FetchSettings, Network
from marketday.infer_layout import Hints, infer_layout
from marketday.infer_layout.account import account
from marketday.infer_source import draft, toml_writer
from marketday.infer_source.api_keys import RedactedUrl
from marketday.infer_source.explore import Exploration, explore_site
from marketday.infer_source.probe import ProbeClient
from marketday.infer_source.result import Inspection, counts_by_name
from marketday.infer_source.row_ids import check_ids
from marketday.infer_source.sampler import as_crawled
from marketday.infer_source.timezone import guess_timezone
from marketday.infer_source.toml_writer import as_toml
from marketday.ingest.pages import ParsedPage, cleaned_rows, parse_page
from marketday.option_names import option
from marketday.sources import Source
from marketday.sources.definition import MAX_FOLLOW_DEPTH

_HEADING = "Written by `marketday inspect`. Each comment explains a guess. Check and edit them."


def inspect_url(
    url: str,
    hints: Hints,
    vocabulary: Vocabulary,
    settings: Settings,
    *,
    depth: int,
    write: Path | None,
    force: bool,
) -> Inspection:
    inspector = _Inspector(toml_writer.source_name(write), hints, vocabulary)
    if not 0 <= depth <= MAX_FOLLOW_DEPTH:
        raise UsageError(
            f"{option('depth')} must be a number of links from 0 to {MAX_FOLLOW_DEPTH}."
        )
    if write:
        toml_writer.check_destination(write, force=force)
    inspection = inspector.inspect_site(url, depth, settings)
    if write and inspection.definition:
        toml_writer.save(write, inspection.definition)
    return inspection


@dataclass(frozen=True, slots=True)
class _Inspector:
    name: str
    hints: Hints
    vocabulary: Vocabulary

    def inspect_site(self, url: str, depth: int, settings: Settings) -> Inspection:
        redacted = RedactedUrl.from_url(_validated_url(url))
        fetch_settings = FetchSettings(
            settings.rate, settings.concurrency, settings.retries, settings.timeout
        )
        guess = partial(infer_layout, hints=self.hints, vocabulary=self.vocabulary)
        secrets = redacted.secrets()
        with Network() as network, errors_prefixed(redacted.with_variables(redacted.url)):
            found = explore_site(
                redacted.url, depth, ProbeClient(network, fetch_settings, secrets, guess)
            )
        return self._build_inspection(found, redacted)

    def _build_inspection(self, found: Exploration, redacted: RedactedUrl) -> Inspection:
        guess, plan, shown = found
        sample, _ = self._clean([shown[0].page])
        currency = next(iter(sample["currency"].drop_nulls()), None)
        zone, reason = guess_timezone(shown[0].document, currency, "".join(sample["product"][:50]))
        layout, plan = check_ids(guess.layout, plan, shown)
        source = draft.draft_source(self.name, zone, layout, plan, shown)
        notes = {**plan.notes, "timezone": reason}
        if redacted.variables:
            names = " and ".join(sorted(redacted.variables))
            notes["request.url"] = f"The key is not saved. Set the environment variable {names}."
        if plan.request.encoding != "utf-8":
            notes["request.encoding"] = f"Links and forms are sent in {plan.request.encoding}."
        text = redacted.with_variables(as_toml(source, _HEADING, {**guess.comments, **notes}))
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
            tuple(map(redacted.with_variables, guesses)),
            tuple(map(redacted.with_variables, warnings)),
            text,
            numbers=counts_by_name(numbers.counts),
            summary=numbers.summary,
        )

    def _clean(self, pages: Sequence[ParsedPage]) -> tuple[pl.DataFrame, pl.DataFrame]:
        return cleaned_rows(pages, self.name, self.vocabulary)


def _validated_url(url: str) -> str:
    try:
        return check_address(url)
    except ValueError as error:
        raise UsageError(f"That URL cannot be inspected: {error}.") from None
