"""Translations, the choice of language, and the formatting of numbers and dates."""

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

from markupsafe import Markup

from marketday.config.weekdays import WEEKDAYS
from marketday.localized import LANGUAGES, format_text, translate
from marketday.read.specs import translate_spec

MISSING = "–"

Number = float | Decimal | None

_UNCHANGED = 0.0005
"""A smaller change is shown as 0.0%."""
_ACCEPTED_LANGUAGE = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?\s*")


@dataclass(frozen=True, slots=True)
class Translator:
    language: str
    _table: Mapping[str, str]

    def __call__(self, key: str, **values: object) -> str:
        return format_text(self._table, key, values)

    def message(self, text: object) -> str:
        """A note or an error from below the dashboard, translated if it is `Localized`."""
        english = text.args[0] if isinstance(text, Exception) and len(text.args) == 1 else text
        return str(translate(english, self.language))

    @property
    def weekdays(self) -> dict[str, str]:
        return dict(zip(WEEKDAYS, self("weekdays").split(), strict=True))

    def spec(self, spec: str | None) -> str:
        return translate_spec(spec, self.language)

    def term(self, kind: str, value: str) -> str:
        """Translate a value from the data, such as a level. Fall back to the value itself."""
        return self._table.get(f"{kind}_{value}", value.replace("_", " "))


@cache
def translator_for(language: str) -> Translator:
    files = Path(__file__).with_name("translations").glob("*.toml")
    tables = (tomllib.loads(file.read_text(encoding="utf-8"))[language] for file in files)
    return Translator(language, {key: text for table in tables for key, text in table.items()})


def choose_language(requested: str | None, accept_language: str, setting: str) -> str:
    matches = (_ACCEPTED_LANGUAGE.fullmatch(entry) for entry in accept_language.lower().split(","))
    weighted = [(float(entry[2] or 1), entry[1]) for entry in matches if entry]
    accepted = [name for weight, name in sorted(weighted, key=lambda w: -w[0]) if weight]
    named = re.split("[-_]", (requested or "").lower())[0]
    return next((name for name in (named, *accepted) if name in LANGUAGES), setting)


def price(value: Number) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    size = abs(float(value))
    return f"{value:,.{0 if size >= 10_000 else 2 if size >= 0.1 or not size else 4}f}"


def level(value: Number) -> str:
    """Format an index or a score."""
    return MISSING if value is None else f"{value:,.1f}".replace("-", "−")


def count(value: int | None) -> str:
    return MISSING if value is None else f"{value:,}"


def change(share: float | None) -> str:
    if share is None:
        return MISSING
    return f"{share:+,.1%}".replace("-", "−") if abs(share) >= _UNCHANGED else "0.0%"


def percentage(share: float | None) -> float | None:
    """The number that `change` shows."""
    return None if share is None else float(f"{share:.1%}"[:-1]) + 0.0  # not -0.0


def period(day: date, by: str) -> str:
    return f"{day:%Y-%m}" if by == "month" else str(day)


def with_code(text: str) -> Markup:
    """Show the parts of a message that are in backticks as code."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in parts)


def direction(share: float | None) -> str:
    return "flat" if share is None or abs(share) < _UNCHANGED else "up" if share > 0 else "down"


def dates(days: Sequence[date]) -> str:
    """Format sorted days, with consecutive days as a range."""
    runs = groupby(enumerate(days), lambda pair: pair[1].toordinal() - pair[0])
    ends = ([day for _, day in run] for _, run in runs)
    return ", ".join(str(run[0]) + f" – {run[-1]}" * (len(run) > 1) for run in ends)
