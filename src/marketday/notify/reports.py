"""One notice for each period of a report, and another whenever its figures change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from io import BytesIO
from pathlib import PurePath
from typing import Self

from marketday.localized import LANGUAGES, localized, name_list, translate
from marketday.notify.notice import Attachment, Notice, message
from marketday.notify.record import Record, ReportRecord
from marketday.read.notes import Note
from marketday.reports.assets.stored import KIND, StoredReport, list_reports
from marketday.reports.document import BarChart, Paragraph
from marketday.reports.reporter import Reporter
from marketday.store import blobs

_MAX_PERIODS = 3
"""Older periods are neither sent nor revised, so that a backfill or a rebuild floods nobody."""
_MAIN_FIGURES = ("average", "cost", "change", "year_change", "rose", "fell", "unchanged")
_FIELDS = ("period", "last", "title", "headline", "currency", "complete", *_MAIN_FIGURES)
_COMPARED_DECIMALS = 6


@dataclass(frozen=True, slots=True)
class _Period:
    report: StoredReport
    is_outdated: bool
    """Its prices or settings have changed since it was built."""
    attachments: Callable[[], Sequence[Attachment]]

    @property
    def key(self) -> str:
        return "{period}/{last}".format(**self.report.figures)

    @property
    def checksum(self) -> str:
        """Of the numbers only. A new title, language or name of a source is no revision."""
        figures = self.report.figures
        rows = [[figures[key] for key in _MAIN_FIGURES]]
        rows += [
            [item[key] for key in ("price", "change", "year_change")] for item in figures["items"]
        ]
        rounded = ([n and round(n, _COMPARED_DECIMALS) + 0.0 for n in row] for row in rows)
        return blobs.digest(str(sorted(map(str, rounded))))


@dataclass(frozen=True, slots=True)
class ReportFeed:
    name: str
    periods: Sequence[_Period]
    """The latest ones that are built, oldest first."""

    @classmethod
    def load(cls, reporter: Reporter, name: str, warn: Note) -> Self:
        """`warn` is told of the periods that wait for a rebuild."""
        snapshot = reporter.reader.store.snapshot()
        built = dict(sorted(snapshot.ledger(name, KIND).days.items())[-_MAX_PERIODS:])
        listed = list_reports(reporter, snapshot).filter("outdated", name=name)
        if outdated := sorted(built.keys() & set(listed["period"])):
            warn(message("outdated", name=name, periods=name_list(outdated)))
        reports = {first: StoredReport.read(snapshot, name, each) for first, each in built.items()}
        periods = [
            _Period(report, first in outdated, cache(partial(_files, reporter, name, report)))
            for first, report in reports.items()
        ]
        return cls(name, periods)

    def due(self, record: Record) -> list[Notice]:
        if not self.periods:
            return []
        first_run = ReportRecord(since=self.periods[-1].report.document.date)
        own = record.reports.setdefault(self.name, first_run)
        return [
            self._notice(period, is_revision=period.key in own.sent)
            for period in self.periods
            if period.report.document.date >= own.since
            and not period.is_outdated
            and own.sent.get(period.key) != period.checksum
        ]

    def _notice(self, period: _Period, *, is_revision: bool) -> Notice:
        figures, document = period.report.figures, period.report.document
        lines: list[str] = [message("revised")] if is_revision else []
        lines.append(figures["headline"])
        for section in document.sections:  # the one with this chart begins with the main movers
            if any(isinstance(block, BarChart) for block in section.blocks):
                lines += [b.text for b in section.blocks[:1] if isinstance(b, Paragraph)]
        return Notice(
            message("title_revision") if is_revision else "",
            message("report", title=document.title, dates=document.subtitle),
            localized({to: "\n".join(translate(line, to) for line in lines) for to in LANGUAGES}),
            {"kind": "report", "report": self.name, "revised": is_revision}
            | {key: figures[key] for key in _FIELDS},
            lambda record: record.reports[self.name].sent.update({period.key: period.checksum}),
            period.attachments,
        )


def _files(reporter: Reporter, name: str, report: StoredReport) -> list[Attachment]:
    """In the formats of the report's `output`. Made from the store, since a file may be edited."""
    spec, files = reporter.settings.reports[name], []
    for format in sorted({PurePath(path).suffix[1:].lower() for path in spec.output} or {"docx"}):
        reporter.file(spec, content := BytesIO(), format).save(report.document)
        files.append(Attachment(f"{name}-{report.figures['period']}.{format}", content.getvalue()))
    return files
