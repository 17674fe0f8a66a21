"""Computes the geometry of charts. The templates write it as SVG.

Positions are percentages of the plot area, so a chart fits any screen and its text keeps its size.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count, pairwise, takewhile
from statistics import median
from typing import NamedTuple

from marketday.reports.formats.axis import scale, value_ticks
from marketday.web import i18n
from marketday.web.i18n import Translator

_DATE_TICKS = 8
_MAX_BRIDGED_GAP = 10
"""The longest gap, in days, that a line crosses. It is longer for a rarely quoted series."""
_LONGEST_PERIOD = 366
_MAX_DOTTED_POINTS = 10
_MIN_LINE_WIDTH = 0.5
"""A run that is narrower than this percentage of the chart is drawn as dots."""

Values = Sequence[float | None]


class Layer(NamedTuple):
    """A line, or a band between `values` and `upper`."""

    style: str
    label: str
    values: Values
    upper: Values | None = None


class Mark(NamedTuple):
    """A point that is singled out, such as an alert."""

    day: date
    value: float
    style: str
    label: str


class PlacedMark(NamedTuple):
    x: float
    y: float
    style: str
    label: str


class Tick(NamedTuple):
    at: float
    label: str


class LayerPath(NamedTuple):
    style: str
    label: str
    path: str
    dots: str
    """A path of the points that the line alone would hide."""


@dataclass(frozen=True, slots=True)
class Chart:
    layers: list[LayerPath]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    marks: list[PlacedMark]
    readings: list[list[float | str]]
    """For each point: its x position, its label, and each layer's formatted value."""


def chart(
    days: Sequence[date],
    layers: Sequence[Layer],
    tr: Translator,
    *,
    names: Sequence[str] | None = None,
    ticks: Sequence[tuple[date, str]] | None = None,
    marks: Sequence[Mark] = (),
    format_value: Callable[[float | None], str] = i18n.price,
) -> Chart | None:
    """Return None if there is nothing to draw. Points are labelled with `names`, or their dates."""
    layers = [layer for layer in layers if _non_null(layer.values)]
    if not layers:
        return None
    every = [
        value for layer in layers for value in _non_null([*layer.values, *(layer.upper or ())])
    ]
    levels = value_ticks(min(every), max(every))
    y_scale = scale(levels[-1][0], levels[0][0])
    x_scale = scale(days[0].toordinal(), days[-1].toordinal())
    positions = [x_scale(day.toordinal()) for day in days]
    columns = (_format_values(layer, format_value) for layer in layers)
    ticks = ticks or date_ticks(days[0], days[-1], tr)
    return Chart(
        [_layer_path(days, positions, layer, y_scale) for layer in layers],
        [Tick(x_scale(day.toordinal()), label) for day, label in ticks],
        [Tick(y_scale(value), label) for value, label in levels],
        [PlacedMark(x_scale(m.day.toordinal()), y_scale(m.value), m.style, m.label) for m in marks],
        [list(point) for point in zip(positions, names or map(str, days), *columns, strict=True)],
    )


def sparkline(values: Sequence[float]) -> str:
    if len(values) < 2:
        return ""
    x_scale, y_scale = scale(0, len(values) - 1), scale(max(values), min(values))
    return "M" + " ".join(f"{x_scale(n)},{y_scale(value)}" for n, value in enumerate(values))


def date_ticks(first: date, last: date, tr: Translator) -> list[tuple[date, str]]:
    """A few days, months or years in the range, with their labels."""
    span = (last - first).days
    for step in (1, 2, 7, 14):
        if span < step * _DATE_TICKS:
            days = (first + timedelta(n) for n in range(0, span + 1, step))
            return [(day, tr("tick_day", month=month(day, tr), day=day.day)) for day in days]
    step = next(n for n in _month_steps() if span < n * 30.5 * _DATE_TICKS)
    every = range(first.year * 12, last.year * 12 + 12)
    starts = (date(n // 12, n % 12 + 1, 1) for n in every if n % step == 0)
    return [
        (day, f"{day:%Y-%m}" if step < 12 else str(day.year))
        for day in takewhile(last.__ge__, starts)
        if day >= first
    ]


def month(day: date, tr: Translator) -> str:
    return tr("months").split()[day.month - 1]


def _month_steps() -> Iterator[int]:
    yield from (1, 2, 3, 6)
    yield from (12 * n * 10**power for power in count() for n in (1, 2, 5))


def _non_null(values: Values) -> list[float]:
    return [value for value in values if value is not None]


def _layer_path(
    days: Sequence[date],
    positions: Sequence[float],
    layer: Layer,
    y_scale: Callable[[float], float],
) -> LayerPath:
    """One line or band for each run of points. A line across a long gap would invent prices."""
    edges = zip(days, positions, layer.values, layer.upper or layer.values, strict=True)
    points = [(day, x, a, b) for day, x, a, b in edges if a is not None and b is not None]
    steps = [(later[0] - earlier[0]).days for earlier, later in pairwise(points)]
    longest = min(max(_MAX_BRIDGED_GAP, 2.5 * median(steps or [0])), _LONGEST_PERIOD)
    breaks = [0, *(n for n, step in enumerate(steps, 1) if step > longest), len(points)]
    path, dots = "", ""
    for start, end in pairwise(breaks if points else ()):
        run = points[start:end]
        there = " ".join(f"{x},{y_scale(low)}" for _, x, low, _ in run)
        if layer.upper is not None:
            path += f"M{there} {' '.join(f'{x},{y_scale(top)}' for _, x, _, top in reversed(run))}z"
            continue
        path += f"M{there}"
        if run[-1][1] - run[0][1] < _MIN_LINE_WIDTH or len(days) <= _MAX_DOTTED_POINTS:
            dots += "".join(f"M{x},{y_scale(value)}h0" for _, x, value, _ in run)
    return LayerPath(layer.style, layer.label, path, dots)


def _format_values(layer: Layer, format_value: Callable[[float | None], str]) -> list[str]:
    if layer.upper is None:
        return ["" if value is None else format_value(value) for value in layer.values]
    return [
        "" if low is None or high is None else f"{format_value(low)}–{format_value(high)}"
        for low, high in zip(layer.values, layer.upper, strict=True)
    ]
