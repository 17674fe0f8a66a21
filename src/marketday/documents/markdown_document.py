"""Parses one document's bytes, and makes its prepared record."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from marketday.documents import front_matter
from marketday.documents.hidden_text import has_unclosed_comment, without_hidden_text
from marketday.documents.plain import plain_text

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"\n---[ \t]*$", re.MULTILINE)
_PAIRS = json.JSONDecoder(object_pairs_hook=tuple)
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


class InvalidDocument(ValueError):
    """All problems of one file. `unique_values` lets duplicates be reported in the same run."""

    def __init__(self, *problems: str, unique_values: Mapping[str, str] | None = None) -> None:
        super().__init__(*problems)
        self.problems, self.unique_values = problems, unique_values or {}


@dataclass(frozen=True, slots=True)
class MarkdownDocument:
    front: Mapping[str, Any]
    markdown: str
    """Without its comments and unused footnotes, so that they reach no index and no reader."""
    is_cut_short: bool = False
    """A comment that is never closed hides the rest of the text."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever the record or the Markdown does. The Markdown is not parsed for it."""
        return _hash([self.front, self.markdown])[:32]

    def record(self, *, with_hash: bool = True) -> dict[str, Any]:
        record = {**dict(sorted(self.front.items())), "body": plain_text(self.markdown)}
        return record | {"content_hash": _hash(record)} if with_hash else record


def parse(content: bytes, *, is_known_valid: bool = False) -> MarkdownDocument:
    if "\r" in (text := _decode(content)):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (opening := _OPENING.match(text)):
        raise InvalidDocument('front matter: is missing. The first line must be "---".')
    if not (closing := _CLOSING.search(text, opening.end() - 1)):
        raise InvalidDocument('front matter: has no end. Add a "---" line after the JSON.')
    pairs = _parse_json_pairs(text[opening.end() : closing.start() + 1])
    front = dict(pairs)
    problems = [] if is_known_valid else list(front_matter.find_problems(front))
    if len(front) < len(pairs):
        repeated = (name for name, count in Counter(n for n, _ in pairs).items() if count > 1)
        problems += [
            f"{front_matter.printable_key(name)}: is given twice. Keep one." for name in repeated
        ]
    if problems:
        valid = front_matter.valid_fields(front)
        raise InvalidDocument(*problems, unique_values=front_matter.unique_values(valid))
    body = text[closing.end() :]
    return MarkdownDocument(
        front, without_hidden_text(body).strip("\n"), has_unclosed_comment(body)
    )


def _decode(content: bytes) -> str:
    try:
        return content.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidDocument(f"line {line}: is not UTF-8. Save the file as UTF-8.") from None


def _parse_json_pairs(text: str) -> Sequence[tuple[str, Any]]:
    """The JSON object's keys and values as pairs, because a dict would hide a repeated key."""
    try:
        found = _PAIRS.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + 1}, column {error.colno}"
        raise InvalidDocument(
            f"front matter: is not valid JSON at {place} ({error.msg})."
        ) from None
    except (RecursionError, ValueError):
        raise InvalidDocument(
            "front matter: is nested too deeply, or has a number that is too long."
        ) from None
    if not isinstance(found, tuple):
        raise InvalidDocument("front matter: must be one JSON object, from { to }.")
    return found


def _hash(value: object) -> str:
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()
