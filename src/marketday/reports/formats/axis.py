"""The axes of charts, in reports and in the dashboard."""

import math
from collections.abc import Callable

_VALUE_STEPS = 6


def value_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Evenly spaced values that enclose the range, with their labels."""
    if high - low <= abs(high) * 1e-6:
        margin = abs(high) * 0.05 or 1
        low, high = low - margin, high + margin
    rough = (high - low) / _VALUE_STEPS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    values = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
    if step >= 10_000:
        return [(value, f"{value / 1000:,.0f}k") for value in values]
    return [(value, f"{value:,.{decimals}f}") for value in values]


def scale(start: float, end: float) -> Callable[[float], float]:
    """From a value to its position between `start` and `end`, in percent."""
    if math.isclose(start, end):
        return lambda _: 50
    return lambda value: round(100 * (value - start) / (end - start), 2)
