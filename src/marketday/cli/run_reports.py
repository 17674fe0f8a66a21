"""Prints the progress and the result of a crawl, a reparse or an import."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

import typer

from marketday.cli.console import INCOMPLETE, counted, print_json, print_stderr, print_stdout

if TYPE_CHECKING:
    from marketday import Alarm, HeldBack, Progress, Report

_MAX_LISTED = 10
_MAX_BARS = 20
_JSON_KEYS = (
    "source",
    "complete",
    "proof",
    "declared",
    "rows",
    "rejected",
    "pages",
    "days_written",
    "store_version",
)


def print_and_set_status(reports: Sequence[Report], as_json: bool, crawled: bool = True) -> None:
    print_reports(reports, as_json, crawled)
    if not all(report.complete for report in reports):
        raise typer.Exit(INCOMPLETE)


def print_alarms(source: str, alarms: Sequence[Alarm]) -> None:
    for alarm in alarms[:_MAX_LISTED]:
        print_stderr(f"{source}: ALARM, {alarm.kind}: {alarm.message}")
    if more := len(alarms[_MAX_LISTED:]):
        print_stderr(f"{source}: and {more:,} more, which `marketday status` lists.")


def print_reports(reports: Sequence[Report], as_json: bool, crawled: bool = True) -> None:
    for report in reports:
        if as_json:
            line = {key: getattr(report, key) for key in _JSON_KEYS}
            line["missing"] = [held_back_as_json(held) for held in report.missing]
            print_json(line if crawled else line | {"unread": report.unread})
        else:
            print_stdout(format_summary(report, crawled))
        sys.stdout.flush()
        for message in _messages(report):
            print_stderr(f"{report.source}: {message}")
        if report.missing and crawled and not report.error:
            print_stderr("Run the same command again to fetch only what is missing.")


def format_summary(report: Report, crawled: bool = True) -> str:
    day = "month" if report.kind == "cpi" else "day"
    found = f"{counted(report.rows, 'row')} on {counted(report.days, day)}"
    if report.rejected:
        found += f", and {report.rejected:,} rejected"
    written = f"{counted(report.days_written, day)} written (store version {report.store_version})"
    if report.error:
        return f"{report.source}: FAILED. {written}."
    if not crawled:
        return f"{report.source}: {'' if report.complete else 'INCOMPLETE. '}{found}. {written}."
    verdict = {
        "counted": f"complete. {found}; the site declares {report.declared or 0:,}",
        "exhausted": f"complete. {found}; the site declares no total, and every page was read",
        "incomplete": f"INCOMPLETE. {found}",
    }[report.proof]
    return f"{report.source}: {verdict}. {counted(report.pages, 'page')} read, {written}."


def format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ×{count:,}" for name, count in counts.items())


def held_back_as_json(held: HeldBack) -> dict[str, object]:
    return {"from": held.first, "to": held.last, "reason": held.reason}


def _messages(report: Report) -> Iterator[str]:
    if report.mended:
        yield f"recovered from: {format_counts(report.mended)}."
    yield from report.notes
    if report.error:
        yield report.error
        return
    if gaps := [held for held in report.accepted if not _is_all_published(held, report)]:
        yield f"still has {counted(len(gaps), 'accepted gap')}."
    for held in report.accepted:
        if held not in gaps:
            yield f"stays published, and its failed re-read is accepted: {held}."
    if report.rejected:
        yield f"`marketday export --rejected --source {report.source}` shows the rejected rows."
    yield from (_describe_unproven(held, report) for held in report.missing[:_MAX_LISTED])
    if more := len(report.missing[_MAX_LISTED:]):
        yield f"and {more:,} more, which `marketday status` lists."
    yield from (f"unread: {sentence}" for sentence in report.unread)


def _describe_unproven(held: HeldBack, report: Report) -> str:
    from marketday.days import summarize_days

    if _is_all_published(held, report):
        return f"stays published, but the re-read failed: {held}."
    if not (days := _published_days(held, report)):
        return f"held back: {held}."
    stay = "stay published as they were" if days[1:] else "stays published as it was"
    return f"not proven: {held}. {summarize_days(days)} {stay}. Any other day is held back."


def _published_days(held: HeldBack, report: Report) -> list[date]:
    return [day for day in report.still_published if day in held]


def _is_all_published(held: HeldBack, report: Report) -> bool:
    count = len(_published_days(held, report))
    return bool(held.first and held.last and count > (held.last - held.first).days)


@contextmanager
def progress_bars() -> Iterator[Callable[[Sequence[Progress]], None]]:
    """A `progress` callback that draws a bar for each source, if standard error is a terminal."""
    try:
        with _bars() if sys.stderr.isatty() else nullcontext(lambda _: None) as update:
            yield update
    except KeyboardInterrupt:
        print_stderr("Stopped. The store is intact. Run the same command again to resume.")
        raise


@contextmanager
def _bars() -> Iterator[Callable[[Sequence[Progress]], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as RichProgress

    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[text]}")
    bars = RichProgress(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True)

    def update(sources: Sequence[Progress]) -> None:
        if rest := sources[_MAX_BARS:]:
            sources = [*sources[:_MAX_BARS], _combined(rest)]
        for source in sources[len(bars.task_ids) :]:
            bars.add_task(source.source, total=None, text="")
        for task, source in zip(bars.task_ids, sources, strict=True):
            text = f"{counted(source.pages, 'page')}, {counted(source.days_written, 'day')} written"
            if source.waiting:  # only on the bar: the store logs a warning about the lock
                text = "waiting for another process"
            bars.update(task, completed=source.pages, total=source.pages_expected, text=text)

    with bars:
        yield update


def _combined(sources: Sequence[Progress]) -> Progress:
    return replace(
        sources[0],
        source=f"{len(sources):,} more",
        pages=sum(source.pages for source in sources),
        pages_expected=None,
        days_written=sum(source.days_written for source in sources),
        waiting=False,
    )
