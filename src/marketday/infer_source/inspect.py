"""An inspection: fetch or open, guess, try the pager, clean, and write it all down."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from marketday.clean import Vocabulary
from marketday.config import toml
from marketday.config.settings import Settings
from marketday.config.validators import check_address
from marketday.errors import MarketdayError, PageError, UsageError
from marketday.extract import Document
from marketday.http import FetchSettings, Network
from marketday.importer.inputs import open_file
from marketday.infer_layout import Hints, infer_layout
from marketday.infer_source import draft, toml_writer
from marketday.infer_source.api_keys import Keyed
from marketday.infer_source.explore import Exploration, survey
from marketday.infer_source.links.follow import MAX_DEPTH
from marketday.infer_source.probe import ProbeClient
from marketday.infer_source.result import Inspection
from marketday.infer_source.sampler import as_crawled
from marketday.infer_source.timezone import guess_zone
from marketday.infer_source.toml_writer import as_toml
from marketday.ingest.pages import ParsedPage, Slice, clean_slices, parse_page
from marketday.sources import Source

_HEADING = "Written by `marketday inspect`. Each comment is a guess: check it, and edit freely."


def inspect(
    target: str,
    hints: Hints,
    vocabulary: Vocabulary,
    settings: Settings,
    *,
    depth: int,
    write: Path | None,
    force: bool,
) -> Inspection:
    inspector = _Inspector(toml_writer.source_name(write), hints, vocabulary)
    if not 0 <= depth <= MAX_DEPTH:
        raise UsageError(f"--depth is a number of links, from 0 to {MAX_DEPTH}.")
    if "://" not in target:
        if write or depth:
            raise UsageError(
                f"{target} is a file, so it has no address to crawl: --write and --depth need a "
                f"URL. To store its prices, run `marketday import {target} --source NAME`."
            )
        return inspector.file(Path(target))
    if write:
        toml_writer.check(write, force=force)
    inspection = inspector.site(target, depth, settings)
    if write and inspection.definition:
        toml_writer.save(write, inspection.definition)
    return inspection


@dataclass(frozen=True, slots=True)
class _Inspector:
    name: str
    hints: Hints
    vocabulary: Vocabulary

    def file(self, path: Path) -> Inspection:
        document = Document(open_file(path))
        with about(str(path)):
            guess = infer_layout(document, self.hints, self.vocabulary)
            page = parse_page(document, guess.layout)
        if not page.days:
            raise MarketdayError(f"{path} has a header, but no rows.")
        return Inspection(*self._cleaned([page]), tuple(guess.notes), tuple(guess.warnings))

    def site(self, url: str, depth: int, settings: Settings) -> Inspection:
        keyed = Keyed.of(_checked(url))
        fetch_settings = FetchSettings(
            settings.rate, settings.concurrency, settings.retries, settings.timeout
        )
        guess = partial(infer_layout, hints=self.hints, vocabulary=self.vocabulary)
        secrets = keyed.secrets()
        with Network() as network, about(keyed.written(keyed.url)):
            found = survey(keyed.url, depth, ProbeClient(network, fetch_settings, secrets, guess))
        return self._written(found, keyed)

    def _written(self, found: Exploration, keyed: Keyed) -> Inspection:
        guess, plan, shown = found
        sample, _ = self._cleaned([shown[0].page])
        currency = next(iter(sample["currency"].drop_nulls()), None)
        zone, reason = guess_zone(shown[0].document, currency, "".join(sample["product"][:50]))
        source = draft.draft(self.name, zone, guess.layout, plan, shown)
        notes = {**plan.notes, "timezone": reason}
        if keyed.variables:
            names = " and ".join(sorted(keyed.variables))
            notes["request.url"] = f"The key is not saved. Set the environment variable {names}."
        if plan.request.encoding != "utf-8":
            notes["request.encoding"] = f"Links and forms are sent in {plan.request.encoding}."
        if guess.layout.table.id and not source.table.id:
            notes["table.extra"] = "The id comes again on other pages, so it is kept in extra."
        text = keyed.written(as_toml(source, _HEADING, {**guess.comments, **notes}))
        source = toml.validate(Source, tomllib.loads(text), "The guessed definition")
        documents = (as_crawled(page.document.response, source, source.today()) for page in shown)
        warnings = [*guess.warnings, *draft.doubts(source), *plan.warnings]
        guesses = [note for note in (*guess.notes, *notes.values()) if note not in warnings]
        return Inspection(
            *self._cleaned([parse_page(document, source) for document in documents]),
            tuple(map(keyed.written, guesses)),
            tuple(map(keyed.written, warnings)),
            text,
        )

    def _cleaned(self, pages: Sequence[ParsedPage]) -> tuple[pl.DataFrame, pl.DataFrame]:
        return cleaned_rows(pages, self.name, self.vocabulary)


def cleaned_rows(
    pages: Sequence[ParsedPage], source: str, vocabulary: Vocabulary
) -> tuple[pl.DataFrame, pl.DataFrame]:
    slices = [Slice("", page, 0, len(page.days)) for page in pages]
    rows, rejected = clean_slices(slices, source, vocabulary)
    no_record = pl.lit(None, pl.String).alias("page")
    return rows.with_columns(no_record), rejected.with_columns(no_record)


def _checked(url: str) -> str:
    try:
        return check_address(url)
    except ValueError as error:
        raise UsageError(f"That address cannot be inspected: {error}.") from None


@contextmanager
def about(name: str) -> Iterator[None]:
    try:
        yield
    except PageError as error:
        raise MarketdayError(f"{name} {error.in_full()}.") from None
    except MarketdayError as error:
        raise type(error)(f"{name}: {error}") from None
