"""The text that every format adds to a document: numbers, captions and its few own words."""

import re
from collections import Counter
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Final, NamedTuple

from marketday.localized import MessageTable, translate
from marketday.reports.document import BarChart, Block, Document, LineChart, Paragraph, Table

LOCALES: Final = {"en": "en-GB", "zh": "zh-CN"}

_WORDS: Final = MessageTable(Path(__file__).with_name("words.toml"))
_LINE_BREAKS: Final = re.compile("[\t-\r\x85\u2028\u2029]+")
_UNPRINTABLE: Final = re.compile(
    "[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)
"""What XML forbids, and the marks that could reverse the digits after a name."""
_CHINESE_DIGITS: Final = ("", *"一二三四五六七八九")


class Caption(NamedTuple):
    label: str
    number: int
    rest: str

    def __str__(self) -> str:
        return f"{self.label} {self.number}{self.rest}"


class Labels:
    """Words in one language. It numbers headings and captions in the order they are asked for."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._counts: Counter[str] = Counter()

    def __call__(self, key: str, /, **values: object) -> str:
        return str(translate(_WORDS(key, **values), self.language))

    def heading(self, title: str) -> str:
        number = self._next("section")
        return f"{_in_chinese(number)}、{title}" if self.language == "zh" else f"{number}. {title}"

    def caption(self, block: Table | LineChart | BarChart) -> Caption:
        kind, title = "table" if isinstance(block, Table) else "figure", block.title
        if isinstance(block, LineChart) and block.unit not in title:
            title = self("with_unit", title=title, unit=block.unit)
        return Caption(self(kind), self._next(kind), self("caption_separator") + title)

    def _next(self, kind: str) -> int:
        self._counts[kind] += 1
        return self._counts[kind]


def printable(document: Document) -> Document:
    """The document without characters that a file cannot hold, and without empty charts."""
    cleaned: Document = _cleaned(document)
    words = Labels(document.language)
    sections = (
        replace(section, blocks=tuple(_drawable(block, words) for block in section.blocks))
        for section in cleaned.sections
    )
    return replace(cleaned, sections=tuple(sections))


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return _UNPRINTABLE.sub("\ufffd", _LINE_BREAKS.sub(" ", value))
    if isinstance(value, tuple | list):
        return tuple(map(_cleaned, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _cleaned(getattr(value, f.name)) for f in fields(value)})
    return value


def _drawable(block: Block, words: Labels) -> Block:
    if isinstance(block, LineChart):
        if lines := tuple(line for line in block.lines if set(line.values) - {None}):
            return replace(block, lines=lines)
    elif not isinstance(block, BarChart) or block.changes:
        return block
    return Paragraph(words("empty_chart", title=block.title), "note")


def _in_chinese(number: int) -> str:
    tens, units = divmod(number, 10)
    return (_CHINESE_DIGITS[tens] if tens > 1 else "") + "十" * (tens > 0) + _CHINESE_DIGITS[units]
