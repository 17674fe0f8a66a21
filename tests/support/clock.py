"""A clock that a test can set."""

from datetime import UTC, date, datetime, time

import time_machine


def at(day, hour=20):
    """A context manager that sets the clock to that day and hour, in UTC."""
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return time_machine.travel(datetime.combine(day, time(hour), UTC), tick=True)
