"""Finds what a header means, using the word lists in `data/`."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from marketday.clean.currencies import MONEY_PATTERN
from marketday.clean.text import any_of, fold


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text("utf-8"))


RULES = _read("fields")
PHRASES = _read("phrases")

_MEANINGS = {
    fold(word).replace("_", " "): meaning
    for meaning, words in _read("words").items()
    for word in words.split()
}
_RUN_TOGETHER = {word.replace(" ", ""): meaning for word, meaning in _MEANINGS.items()} | _MEANINGS
_WORD = re.compile(rf"{any_of(_MEANINGS)}|[a-z]+|[一-鿿]")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BRACKETS = re.compile(r"\(.*?\)|\[.*?\]")
_IN_BRACKETS = {"low", "high", "avg", "modal", "change", "previous", "retail", "converted"}
_MAX_HEADER_LENGTH = 120


class ParsedHeader(NamedTuple):
    meanings: frozenset[str]
    unknown: int
    """How many of its words are not in the lists."""


def has(phrase: str, text: str) -> bool:
    return bool(re.search(PHRASES[phrase], text, re.IGNORECASE))


def meanings(text: str) -> frozenset[str]:
    return parse_header(text).meanings


@lru_cache(maxsize=1 << 12)
def parse_header(header: str) -> ParsedHeader:
    if len(header) > _MAX_HEADER_LENGTH:
        return ParsedHeader(frozenset(), 0)
    text = _spaced(header)
    found = _meanings(_BRACKETS.sub(" ", text))
    # Brackets usually contain a unit or a remark: "Product (origin)" is a product.
    bracketed = set(_meanings(" ".join(_BRACKETS.findall(text))))
    known = {*found, *(bracketed & _IN_BRACKETS if any(found) else bracketed)} - {"", "idle"}
    if MONEY_PATTERN.search(fold(header)):
        known.add("money")
    return ParsedHeader(frozenset(known), found.count(""))


def _spaced(header: str) -> str:
    text = fold(_CAMEL_CASE.sub(" ", _ESCAPE.sub(lambda code: chr(int(code[1], 16)), header)))
    text = " ".join(re.sub(r"[_./-]", " ", text).split())
    return re.sub(r"(?<=[一-鿿]) (?=[一-鿿])", "", text)


def _meanings(text: str) -> list[str]:
    return [meaning for word in _WORD.findall(text) for meaning in _split(word) or [""]]


@lru_cache(maxsize=1 << 12)
def _split(word: str) -> tuple[str, ...]:
    """The meaning of a word, or of the known words that were joined to make it."""
    if word in _RUN_TOGETHER:
        return (_RUN_TOGETHER[word],)
    for cut in range(len(word) - 2, 2, -1):
        first, rest = _RUN_TOGETHER.get(word[:cut]), word[cut:]
        if first and (len(rest) > 2 or rest == "id") and (tail := _split(rest)):
            return (first, *tail)
    return ()
