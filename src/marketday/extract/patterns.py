"""Runs users' regular expressions with a time limit.

This needs the `regex` package. Only a signal can stop the standard `re`, and signals work neither
on Windows nor outside the main thread.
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
    with _time_limit(pattern, texts) as left:
        return [search(text, timeout=next(left)) for text in texts]


def all_in(pattern: str, texts: Collection[str]) -> list[Match[str]]:
    find = _compiled(pattern).finditer
    with _time_limit(pattern, texts) as left:
        return [match for text in texts for match in find(text, timeout=next(left))]


def captured(match: Match[str] | re.Match[str] | None) -> str:
    """The text of the pattern's groups, or the whole match if it has no groups."""
    if match is None:
        return ""
    return " ".join(filter(None, match.groups())) if match.re.groups else match[0]


def captured_in_each(pattern: str, texts: Collection[str]) -> list[str]:
    distinct = set(texts)
    found = dict(zip(distinct, map(captured, first_in_each(pattern, distinct)), strict=True))
    return [found[text] for text in texts]


@contextmanager
def _time_limit(pattern: str, texts: Collection[str]) -> Iterator[Iterator[float]]:
    """Gives an iterator of the seconds that remain. Only this thread's CPU time counts."""
    seconds = PATTERN_SECONDS * (1 + sum(map(len, texts)) / 1e6 + len(texts) / 1e5)
    deadline = time.thread_time() + seconds
    try:
        yield iter(lambda: max(deadline - time.thread_time(), 0), None)
    except (TimeoutError, MemoryError):
        problem = f"takes more than {seconds:.0f} s to search with the pattern '{pattern[:80]}'"
        advice = "rewrite the pattern so that a repeated part can match a text in only one way"
        raise PageError(problem, cause=Cause.OVER_LIMIT, detail=advice) from None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Pattern[str]:
    import regex  # most definitions have no pattern

    return regex.compile(pattern)
