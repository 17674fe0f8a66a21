"""The dashboard's texts, and which language a visitor gets them in."""

import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import groupby
from pathlib import Path

LANGUAGES = ("en", "zh")

_WISH = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?\s*")


@dataclass(frozen=True, slots=True)
class Words:
    language: str
    _table: Mapping[str, str]

    def __call__(self, key: str, **values: object) -> str:
        """A `count` of 1 takes the text under `KEY_one`, where there is one."""
        one = self._table.get(f"{key}_one") if values.get("count") == 1 else None
        return (one or self._table[key]).format(**values)

    def term(self, kind: str, value: str) -> str:
        """A value from the data, such as a flag, or the value itself if it has no word."""
        return self._table.get(f"{kind}_{value}", value.replace("_", " "))


@cache
def words_in(language: str) -> Words:
    tables = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    return Words(language, tables[language])


def choose_language(asked: str | None, accept_language: str, setting: str) -> str:
    wishes = (_WISH.fullmatch(wish) for wish in accept_language.lower().split(","))
    weighed = [(float(wish[2] or 1), wish[1]) for wish in wishes if wish]
    accepted = [name for weight, name in sorted(weighed, key=lambda w: -w[0]) if weight]
    named = re.split("[-_]", (asked or "").lower())[0]
    return next((name for name in (named, *accepted) if name in LANGUAGES), setting)


Number = float | Decimal | None
NONE = "–"
_UNCHANGED = 0.0005


def price(value: Number) -> str:
    if value is None or not math.isfinite(value):
        return NONE
    size = abs(float(value))
    return f"{value:,.{0 if size >= 10_000 else 2 if size >= 0.1 or not size else 4}f}"


def level(value: Number) -> str:
    """An index, or a score."""
    return NONE if value is None else f"{value:,.1f}".replace("-", "−")


def count(value: int | None) -> str:
    return NONE if value is None else f"{value:,}"


def change(share: float | None) -> str:
    if share is None:
        return NONE
    return f"{share:+,.1%}".replace("-", "−") if abs(share) >= _UNCHANGED else "0.0%"


def direction(share: float | None) -> str:
    return "flat" if share is None or abs(share) < _UNCHANGED else "up" if share > 0 else "down"


def dates(days: Sequence[date]) -> str:
    """Days in order, with each unbroken run as a range."""
    runs = groupby(enumerate(days), lambda pair: pair[1].toordinal() - pair[0])
    ends = ([day for _, day in run] for _, run in runs)
    return ", ".join(str(run[0]) + f" – {run[-1]}" * (len(run) > 1) for run in ends)
