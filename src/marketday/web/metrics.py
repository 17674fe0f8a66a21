"""Gauges for Prometheus, in its text format."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, time

from fastapi import APIRouter, Response

from marketday.web import queries
from marketday.web.request_context import Visitor
from marketday.workspace import Status

router = APIRouter()

GAUGES = {
    "store_version": "The version of the store; 0 while there is none.",
    "last_day_timestamp_seconds": "The start, in UTC, of the date of a source's newest day.",
    "last_attempt_timestamp_seconds": "When a source was last crawled.",
    "last_success_timestamp_seconds": "When a crawl of a source was last complete.",
    "days": "A source's calendar days in each state.",
    "held_back_ranges": "Ranges of days that could not be proven, those of unknown length too.",
    "rows": "A source's published rows.",
    "rejected_rows": "A source's rows that could not be read.",
    "alarm": "1 while a source is overdue, has a gap that nobody has accepted, or has failed.",
}
_Sample = tuple[str, Mapping[str, str], int]


@router.get("/metrics")
def metrics(visit: Visitor) -> Response:
    workspace = visit.edition.workspace
    samples: list[_Sample] = [("store_version", {}, workspace.version()[1])]
    for status in workspace.status(unknown=False):
        states = dict(queries.coverage(visit.edition, status)["state"].value_counts().rows())
        samples += _of_source(status, states)
    lines = []
    for gauge, meaning in GAUGES.items():
        name = f"marketday_{gauge}"
        lines += [f"# HELP {name} {meaning}", f"# TYPE {name} gauge"]
        lines += [
            f"{name}{_written(labels)} {value}" for of, labels, value in samples if of == gauge
        ]
    return Response("\n".join(lines) + "\n", media_type="text/plain; version=0.0.4")


def _of_source(status: Status, states: Mapping[str, int]) -> Iterator[_Sample]:
    source = {"source": status.source}
    moments = {
        "last_day": datetime.combine(status.last, time.min, UTC) if status.last else None,
        "last_attempt": status.last_attempt,
        "last_success": status.last_success,
    }
    for name, moment in moments.items():
        if moment:
            yield f"{name}_timestamp_seconds", source, int(moment.timestamp())
    for state in queries.STATES:
        yield "days", source | {"state": state}, states.get(state, 0)
    yield "held_back_ranges", source, len(status.held_back)
    yield "rows", source, status.rows
    yield "rejected_rows", source, status.rejected
    for kind in ("overdue", "gap", "failed"):
        yield "alarm", source | {"kind": kind}, int(any(a.kind == kind for a in status.alarms))


def _written(labels: Mapping[str, str]) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    pairs = ",".join(f'{name}="{value.translate(escapes)}"' for name, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""
