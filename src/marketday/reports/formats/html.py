"""A report as one HTML page, which needs no script and no other file.

A chart's positions are percentages of its plot, so it fits any screen and its text keeps its size.
"""

from itertools import groupby
from typing import NamedTuple

from marketday.reports.document import BarChart, Document, Line, LineChart
from marketday.reports.formats.axis import scale
from marketday.reports.formats.charts import data_table, dotted_points, label_step, price_ticks
from marketday.reports.formats.markup import markup


class _Path(NamedTuple):
    role: str
    outline: str
    dots: list[tuple[float, float]]


class _Plot(NamedTuple):
    x_ticks: list[tuple[float, str]]
    """From the last period back, so that the report's own period has a label."""
    y_ticks: list[tuple[float, str]]
    paths: list[_Path]


class _Bar(NamedTuple):
    label: str
    change: float
    zero: float
    end: float


def write_html(document: Document) -> bytes:
    return markup("report.html", document, plot=_plot, bars=_bars, data_table=data_table).encode()


def _plot(chart: LineChart) -> _Plot:
    ticks, count = price_ticks(chart), len(chart.labels)
    x, y = scale(-0.5, count - 0.5), scale(ticks[-1][0], ticks[0][0])

    def path(line: Line) -> _Path:
        points = {n: (x(n), y(value)) for n, value in enumerate(line.values) if value is not None}
        runs = (run for known, run in groupby(range(count), points.__contains__) if known)
        outline = "".join("M" + " ".join("{},{}".format(*points[n]) for n in run) for run in runs)
        return _Path(line.role, outline, [points[n] for n in dotted_points(line.values)])

    return _Plot(
        [(x(n), chart.labels[n]) for n in range(count - 1, -1, -label_step(chart))],
        [(y(value), label) for value, label in ticks],
        [path(line) for line in reversed(chart.lines)],
    )


def _bars(chart: BarChart) -> list[_Bar]:
    x = scale(min(0, *chart.changes), max(0, *chart.changes))
    return [
        _Bar(label, change, x(0), x(change))
        for label, change in zip(chart.labels, chart.changes, strict=True)
    ]
