"""The stored versions of reports: their content, their list, and finding one."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any, Final, Self

import polars as pl
from pydantic import BaseModel
from pydantic_core import from_json, to_json

from marketday.errors import MarketdayError, UsageError, suggestion
from marketday.localized import MessageTable, name_list, translate
from marketday.read.notes import IncompleteNote
from marketday.reports import wording
from marketday.reports.assets.inputs import Recipe, ReportInputs
from marketday.reports.assets.state import read_state
from marketday.reports.document import Block, Document, Paragraph
from marketday.reports.period import ReportPeriod
from marketday.reports.reporter import Reporter
from marketday.reports.result import PriceReport
from marketday.store import DayVersion, Snapshot, blobs

KIND: Final = "reports"

message = MessageTable(Path(__file__).with_name("messages.toml"))

_LIST = pl.Schema(
    dict.fromkeys(("name", "title", "by"), pl.String())
    | {"period": pl.Date(), "last": pl.Date(), "revision": pl.Int64()}
    | dict.fromkeys(("complete", "outdated"), pl.Boolean())
)
_COMPARED_DECIMALS = 6
"""The order of a sum, which a compaction may change, shows only in later decimals."""


class StoredReport(BaseModel):
    figures: dict[str, Any]
    document: Document
    content_digest: str
    """The same for two reports that differ only in the store's version."""
    shortfalls: list[str]
    """Why it is not complete."""

    @classmethod
    def of(cls, report: PriceReport) -> Self:
        shortfalls = [str(note) for note in report.notes if isinstance(note, IncompleteNote)]
        if report.missing:
            shortfalls.append(str(message("missing", items=name_list(report.missing))))
        return cls(
            figures=report.as_json(),
            document=report.document,
            content_digest=_content_digest(report),
            shortfalls=shortfalls,
        )

    @classmethod
    def read(cls, snapshot: Snapshot, name: str, version: DayVersion) -> Self:
        texts = snapshot.blobs(name, KIND).get([version.digest])
        return cls.model_validate_json(texts[version.digest])


def _content_digest(report: PriceReport) -> str:
    document = report.document
    again = translate(wording.message("again", version=report.store_version), document.language)

    def is_content(block: Block) -> bool:
        return not (isinstance(block, Paragraph) and (block.role == "code" or block.text == again))

    sections = [replace(s, blocks=tuple(filter(is_content, s.blocks))) for s in document.sections]
    content = report.as_json() | {"store_version": 0}, replace(document, sections=tuple(sections))
    rounded = json.loads(
        to_json(content), parse_float=lambda text: round(float(text), _COMPARED_DECIMALS) + 0.0
    )
    return blobs.digest(json.dumps(rounded))


def recipe_of(version: DayVersion) -> Recipe:
    return _parse_recipe(version.recipe)


_parse_recipe = lru_cache(maxsize=64)(Recipe.model_validate_json)


def period_of(version: DayVersion) -> ReportPeriod:
    return recipe_of(version).period_of(version.date)


def find_version(snapshot: Snapshot, name: str, day: date, revision: int | None) -> DayVersion:
    """A revision of the period that contains `day`. Without `revision`, the current one."""
    ledger = snapshot.ledger(name, KIND)
    found = [v for v in ledger.versions if not v.withdrawn and day in period_of(v)]
    if not found:
        raise MarketdayError(message("not_built", name=name, day=day))
    # After a change of `by` or `week_start`, several periods contain the day.
    first = max(found, key=lambda v: (v.date == day, v.date in ledger.days, v.event)).date
    revisions = {v.version: v for v in ledger.history(first) if not v.withdrawn}
    number = ledger.latest[first].version if revision is None else revision
    if number not in revisions:
        key = "no_revision" if revision is not None else "withdrawn"
        values = {"name": name, "period": first, "revision": number}
        raise UsageError(message(key, **values, revisions=", ".join(map(str, revisions))))
    return revisions[number]


def require_report(reporter: Reporter, snapshot: Snapshot, name: str) -> None:
    if name not in (known := _names(reporter, snapshot)):
        raise UsageError(message("unknown", name=name, advice=suggestion(name, known)))


def list_reports(reporter: Reporter, snapshot: Snapshot) -> pl.DataFrame:
    rows = [row for name in _names(reporter, snapshot) for row in _rows(reporter, snapshot, name)]
    table = pl.DataFrame(rows, _LIST)
    return table.sort("last", "name", descending=[True, False], nulls_last=True)


def _names(reporter: Reporter, snapshot: Snapshot) -> set[str]:
    return {*reporter.settings.reports, *snapshot.sources(KIND)}


def _rows(reporter: Reporter, snapshot: Snapshot, name: str) -> Iterator[dict[str, object]]:
    spec, built = reporter.settings.reports.get(name), snapshot.ledger(name, KIND).days
    if not built:
        if spec:
            row = {"name": name, "title": spec.title or name, "by": spec.by}
            yield row | {"complete": False, "outdated": False}
        return
    # A report that is no longer configured is judged by the settings that it was built with.
    recipe = Recipe.of(reporter, spec) if spec else recipe_of(built[max(built)])
    inputs = ReportInputs(reporter, snapshot, recipe)
    checks = read_state(reporter.reader.store, name).checks
    texts = snapshot.blobs(name, KIND).get({version.digest for version in built.values()})
    for first, version in built.items():
        figures, period = from_json(texts[version.digest])["figures"], period_of(version)
        check = checks.get(first)
        try:
            now = inputs.fingerprint(period), version.version, ""
        except UsageError:  # a wrong key, which `build` reports
            check = None
        yield {key: figures[key] for key in ("title", "by", "complete")} | {
            "name": name,
            "period": first,
            "last": period.last,
            "revision": version.version,
            "outdated": not check or (check.fingerprint, check.version, check.waiting) != now,
        }
