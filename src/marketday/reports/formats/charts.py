"""What a chart shows, whichever format draws it."""

import math

from rich.cells import cell_len

from marketday.localized import name_list
from marketday.reports.document import (
    BarChart,
    Column,
    LineChart,
    Table,
    format_cell,
    percent,
)
from marketday.reports.formats.axis import value_ticks
from marketday.reports.formats.text import Labels

Chart = LineChart | BarChart

_AXIS_CHARACTERS = 84
_MAX_DOTTED_POINTS = 12
_MIN_PRICE_RANGE = 0.05
"""A share of the price. On a shorter axis, a tiny change would look steep."""


def data_table(chart: Chart, words: Labels) -> Table:
    """The labels, and then a column for each series. Bars have the digits that they print."""
    if isinstance(chart, LineChart):
        columns = (Column(words("period")), *(Column(line.name, "price") for line in chart.lines))
        rows = zip(chart.labels, *(line.values for line in chart.lines), strict=True)
        return Table(chart.title, columns, tuple(rows))
    changes = (float(percent(change) / 100) for change in chart.changes)
    return Table(
        chart.title,
        (Column(words("item")), Column(words("rise"), "change"), Column(words("fall"), "change")),
        tuple(
            (label, change, None) if change >= 0 else (label, None, change)
            for label, change in zip(chart.labels, changes, strict=True)
        ),
    )


def description(chart: Chart, words: Labels) -> str:
    """The chart in words, for a screen reader."""
    if isinstance(chart, BarChart):
        bars = zip(chart.labels, chart.changes, strict=True)
        values = [f"{label} {format_cell(change, 'change')}" for label, change in bars]
        return words("bar_chart", values=name_list(values, len(values), "; "))
    values = [f"{line.name} {format_cell(line.values[-1], 'price')}" for line in chart.lines]
    listed = name_list(values, len(values), "; ")
    return words("line_chart", first=chart.labels[0], last=chart.labels[-1], values=listed)


def price_ticks(chart: LineChart) -> list[tuple[float, str]]:
    values = [value for line in chart.lines for value in line.values if value is not None]
    low, high = min(values), max(values)
    room = max(_MIN_PRICE_RANGE * high - (high - low), 0) / 2
    return value_ticks(low - room, high + room)


def label_step(chart: LineChart) -> int:
    """Label every so many periods, so that the labels fit the width of a page."""
    width = max(map(cell_len, chart.labels)) + 3
    return math.ceil(len(chart.labels) * width / _AXIS_CHARACTERS)


def dotted_points(values: tuple[float | None, ...]) -> list[int]:
    """The points that need a dot: those between two gaps, or all of a short line."""
    padded = (None, *values, None)
    return [
        n
        for n, value in enumerate(values)
        if value is not None
        and (len(values) <= _MAX_DOTTED_POINTS or (padded[n] is None and padded[n + 2] is None))
    ]
