"""Durations as users write them: "90s", "30m", "26h" or "90d"."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def _parse_duration(text: object) -> timedelta:
    if match := re.fullmatch(r"(\d{1,5}) ?([dhms])|0", str(text).strip()):
        return timedelta(seconds=int(match[1]) * _SECONDS[match[2]] if match[1] else 0)
    raise ValueError('write a duration such as "30m", "26h" or "90d"')


def format_duration(length: timedelta) -> str:
    seconds = int(length.total_seconds())
    return next(f"{seconds // n}{unit}" for unit, n in _SECONDS.items() if not seconds % n)


Duration = Annotated[timedelta, BeforeValidator(_parse_duration), PlainSerializer(format_duration)]
