"""The monitor's own messages, and Chinese for the reasons that a store has as English text.

A store keeps no `Cause` with a reason, so these are matched by their wording. That only chooses a
sentence to show: nothing else may depend on it.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from marketday.localized import Localized, MessageTable, localized

MESSAGES = MessageTable(Path(__file__).with_name("messages.toml"))

_QUOTED = re.compile(r'"[^"]*"')
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)")
_ADDRESS = re.compile(r"\S*/\S+")
_MAX_REASONS = 3
_PLACEHOLDERS = {"field": r"low|avg|high|volume", "n": r"[\d,]+", "m": r"[\d,]+"}
"""What a placeholder matches, unless it is any text."""


def held_reason(reason: str) -> Localized:
    """Why days were not proven. The Chinese leaves out the names of pages, and the advice."""
    found = [*dict.fromkeys(filter(None, map(match_held, _own_words(reason).split("; "))))]
    chinese = "；".join(found[:_MAX_REASONS]) or _reasons()["unknown"]["held"]
    return localized({"en": reason, "zh": chinese})


def failure_reason(message: str) -> Localized:
    """Why a crawl ended with an error."""
    chinese = _first_match("failure", message) or _reasons()["unknown"]["failure"]
    return localized({"en": message, "zh": chinese})


def rejection_reason(reason: str) -> Localized:
    """Why a row was rejected. A wording that is not known is quoted in English."""
    chinese = match_rejection(reason) or _reasons()["unknown"]["rejection"].format(reason)
    return localized({"en": reason, "zh": chinese})


def match_held(reason: str) -> str | None:
    return _first_match("held", reason)


def match_rejection(reasons: str) -> str | None:
    """Several reasons are joined by "; ", which a quoted cell may contain too."""
    sentences, start = [], 0
    while start < len(reasons):
        if not (found := min(_rejections_at(reasons, start), key=lambda f: f[0], default=None)):
            return None
        start = found[0]
        sentences.append(found[1])
    return "；".join(sentences)


def field_name(field: str) -> Localized:
    """A row's field. Any other name, such as a file's own header, stays as it is."""
    return localized({"en": field, "zh": _reasons()["fields"].get(field, field)})


def _rejections_at(reasons: str, start: int) -> Iterator[tuple[int, str]]:
    """The end and the Chinese of each wording that fits."""
    for pattern, chinese in _rejection_patterns():
        if match := pattern.match(reasons, start):
            values = match.groupdict()
            values["field"] = _reasons()["fields"].get(values.get("field"))
            values["formats"] = values.get("formats", "").replace(" or ", " 或 ")
            yield match.end(), chinese.format(**values)


@cache
def _rejection_patterns() -> list[tuple[re.Pattern[str], str]]:
    def group(name: re.Match[str]) -> str:
        return f"(?P<{name[1]}>{_PLACEHOLDERS.get(name[1], '.*?')})"

    return [
        (re.compile(re.sub(r"\\{(\w+)\\}", group, re.escape(english)) + r"(?:; |\Z)", re.S), zh)
        for english, zh in _reasons()["rejection"].items()
    ]


def _first_match(kind: str, text: str) -> str | None:
    """The phrase that comes first in the text is its main clause. Of two, the table's first."""
    rules = _reasons()[kind].items()
    matches = [(match, zh) for phrase, zh in rules if (match := re.search(phrase, text))]
    if not matches:
        return None
    match, chinese = min(matches, key=lambda pair: pair[0].start())
    return str(chinese.format(*match.groups()))


def _own_words(reason: str) -> str:
    """Without a site's quoted text, addresses and asides, which could look like a reason."""
    text, count = _QUOTED.sub('""', reason), 1
    while count:
        text, count = _INNERMOST_BRACKETS.subn("", text)
    return _ADDRESS.sub("/", text)


@cache
def _reasons() -> dict[str, dict[Any, str]]:
    return tomllib.loads(Path(__file__).with_name("reasons.toml").read_text(encoding="utf-8"))
