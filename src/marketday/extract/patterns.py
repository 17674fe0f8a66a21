"""Users' regular expressions, which get a limited time.

The standard `re` can be stopped only by a signal, so neither on Windows nor off the main thread.
"""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from marketday.errors import Cause, PageError
from marketday.limits import PATTERN_SECONDS

if TYPE_CHECKING:
    from regex import Match, Pattern


def first_in_each(pattern: str, texts: Collection[str]) -> list[Match[str] | None]:
    search = _compiled(pattern).search
    with _allowance(pattern, texts) as left:
        return [search(text, timeout=next(left)) for text in texts]


def all_in(pattern: str, texts: Collection[str]) -> list[Match[str]]:
    find = _compiled(pattern).finditer
    with _allowance(pattern, texts) as left:
        return [match for text in texts for match in find(text, timeout=next(left))]


def captured(match: Match[str] | re.Match[str] | None) -> str:
    """What a pattern's groups caught, or all that it matched if it has none."""
    if match is None:
        return ""
    return " ".join(filter(None, match.groups())) if match.re.groups else match[0]


def captured_in_each(pattern: str, texts: Collection[str]) -> list[str]:
    distinct = set(texts)
    found = dict(zip(distinct, map(captured, first_in_each(pattern, distinct)), strict=True))
    return [found[text] for text in texts]


@contextmanager
def _allowance(pattern: str, texts: Collection[str]) -> Iterator[Iterator[float]]:
    """The seconds that are left, each time it is asked. Other threads' work does not count."""
    seconds = PATTERN_SECONDS * (1 + sum(map(len, texts)) / 1e6 + len(texts) / 1e5)
    deadline = time.thread_time() + seconds
    try:
        yield iter(lambda: max(deadline - time.thread_time(), 0), None)
    except (TimeoutError, MemoryError):
        problem = f"keeps the pattern '{pattern[:80]}' busy for more than {seconds:.0f} s"
        advice = "rewrite it so that no text can match a repeated part in several ways"
        raise PageError(problem, cause=Cause.OVER_LIMIT, detail=advice) from None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Pattern[str]:
    import regex  # most definitions have no pattern

    return regex.compile(pattern)
