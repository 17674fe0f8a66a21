"""The /metrics route: gauges in the Prometheus text format."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, time

import polars as pl
from fastapi import APIRouter, Response

from marketday.monitor.coverage import Detail
from marketday.web import queries
from marketday.web.request_context import PageContext
from marketday.workspace import Status

router = APIRouter()

GAUGES = {
    "store_version": "The store's version, or 0 if there is no store yet.",
    "last_day_timestamp_seconds": "Midnight UTC on the date of a source's newest day.",
    "last_attempt_timestamp_seconds": "When a source was last crawled.",
    "last_success_timestamp_seconds": "When a source was last crawled completely.",
    "days": "The number of a source's calendar days in each state.",
    "days_by_detail": "The number of a source's calendar days with each detail of a state.",
    "gaps": "Ranges between a source's published days that lack a day with expected prices.",
    "held_back_ranges": "Ranges of unpublished days that could not be proven, also open-ended.",
    "rows": "A source's published rows.",
    "rejected_rows": "A source's rows that could not be read.",
    "alarm": "1 if a source is overdue, has a gap that is not accepted, or failed its last crawl.",
}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
_Sample = tuple[str, Mapping[str, str], int]


@router.get("/metrics")
def metrics(ctx: PageContext) -> Response:
    workspace = ctx.cache.workspace
    samples: list[_Sample] = [("store_version", {}, workspace.version()[1])]
    for status in workspace.status(unknown=False):
        samples += _source_samples(status, queries.coverage(ctx.cache, status))
    lines = []
    for gauge, meaning in GAUGES.items():
        name = f"marketday_{gauge}"
        lines += [f"# HELP {name} {meaning}", f"# TYPE {name} gauge"]
        lines += [
            f"{name}{_format_labels(labels)} {value}"
            for sampled, labels, value in samples
            if sampled == gauge
        ]
    return Response("\n".join(lines) + "\n", media_type="text/plain; version=0.0.4")


def _source_samples(status: Status, days: pl.DataFrame) -> Iterator[_Sample]:
    source = {"source": status.source}
    moments = {
        "last_day": datetime.combine(status.last, time.min, UTC) if status.last else None,
        "last_attempt": status.last_attempt,
        "last_success": status.last_success,
    }
    for name, moment in moments.items():
        if moment:
            yield f"{name}_timestamp_seconds", source, int(moment.timestamp())
    states, details = (dict(days[n].value_counts().rows()) for n in ("state", "detail"))
    for state in queries.STATES:
        yield "days", source | {"state": state}, states.get(state, 0)
    for detail in Detail:
        yield "days_by_detail", source | {"detail": detail}, details.get(detail, 0)
    yield "gaps", source, len(status.gaps)
    yield "held_back_ranges", source, len(status.held_back)
    yield "rows", source, status.rows
    yield "rejected_rows", source, status.rejected
    for kind in ("overdue", "gap", "failed"):
        yield "alarm", source | {"kind": kind}, int(any(a.kind == kind for a in status.alarms))


def _format_labels(labels: Mapping[str, str]) -> str:
    pairs = ",".join(f'{name}="{value.translate(_ESCAPES)}"' for name, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""
