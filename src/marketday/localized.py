"""Messages that are in English, unless their reader asks for another language."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Final, Self, TypeVar

LANGUAGES: Final = ("en", "zh")

Value = TypeVar("Value")

_IN_CHINESE = {", ": "、", "; ": "；"}
_MORE = {"en": " and {:,} more", "zh": "（另有 {:,} 个）"}


class Localized(str):
    """An English text that also has translations. Any string operation gives plain English."""

    translations: Mapping[str, str]

    def in_language(self, language: str) -> Self:
        """The translation. It keeps this text's class, which may mark a kind of note."""
        text = type(self)(self.translations[language])
        text.translations = self.translations
        return text


def localized(translations: Mapping[str, str]) -> Localized:
    text = Localized(translations["en"])
    text.translations = translations
    return text


def translate(value: Value, language: str) -> Value:
    """The value in `language` if it is `Localized`, or else the value itself."""
    return value.in_language(language) if isinstance(value, Localized) else value


def name_list(names: Iterable[object], limit: int = 5, separator: str = ", ") -> Localized:
    """The first `limit` distinct names, and the number of the others."""
    listed = list(dict.fromkeys(names))
    rest, separators = len(listed) - limit, {"en": separator, "zh": _IN_CHINESE[separator]}
    return localized(
        {
            language: separators[language].join(str(translate(n, language)) for n in listed[:limit])
            + (_MORE[language].format(rest) if rest > 0 else "")
            for language in LANGUAGES
        }
    )


def sentences(*texts: str) -> Localized:
    """The texts one after another. Chinese has no space between sentences."""
    spaces = {"en": " ", "zh": ""}
    return localized({to: spaces[to].join(translate(t, to) for t in texts) for to in LANGUAGES})


def format_text(table: Mapping[str, str], key: str, values: Mapping[str, object]) -> str:
    """Fill in the text for `key`. If `count` is 1, use the text `<key>_one` if it exists."""
    one = table.get(f"{key}_one") if values.get("count") == 1 else None
    return (one or table[key]).format(**values)


@dataclass(frozen=True)
class MessageTable:
    """Format strings by key, from a TOML file with a table for each language."""

    path: Path

    def __call__(self, key: str, /, **values: object) -> Localized:
        return localized({language: self._format(key, language, values) for language in LANGUAGES})

    def texts(self, language: str) -> Iterable[str]:
        return self._tables[language].values()

    def _format(self, key: str, language: str, values: Mapping[str, object]) -> str:
        translated = {name: translate(value, language) for name, value in values.items()}
        return format_text(self._tables[language], key, translated)

    @cached_property
    def _tables(self) -> dict[str, dict[str, str]]:
        return tomllib.loads(self.path.read_text(encoding="utf-8"))
