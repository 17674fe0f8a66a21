"""One document: from a file's bytes to its prepared record."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from marketday.documents import front_matter
from marketday.documents.plain import plain_text

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


class Invalid(ValueError):
    """All that is wrong with one file, and the unique values that it claims none the less."""

    def __init__(self, *complaints: str, claims: Mapping[str, str] | None = None) -> None:
        super().__init__(*complaints)
        self.complaints, self.claims = complaints, claims or {}


@dataclass(frozen=True, slots=True)
class Document:
    front: Mapping[str, Any]
    markdown: str

    @property
    def fingerprint(self) -> str:
        """Changes whenever the record or the Markdown does, and costs no parsing."""
        return _hash([self.front, self.markdown])[:32]

    def record(self) -> dict[str, Any]:
        record = {**dict(sorted(self.front.items())), "body": plain_text(self.markdown)}
        return record | {"content_hash": _hash(record)}


def parse(content: bytes) -> Document:
    text = _decode(content).replace("\r\n", "\n").replace("\r", "\n")
    if not (opening := _OPENING.match(text)):
        raise Invalid('front matter: is missing. The first line must be "---".')
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Invalid('front matter: has no end. Put a line "---" after its JSON.')
    pairs = _pairs(text[opening.end() : closing.start()])
    front = dict(pairs)
    complaints = list(front_matter.complaints(front))
    if len(front) < len(pairs):
        repeated = (name for name, count in Counter(n for n, _ in pairs).items() if count > 1)
        complaints += [
            f"{front_matter.label(name)}: is given twice. Keep one." for name in repeated
        ]
    if complaints:
        raise Invalid(*complaints, claims=front_matter.claims(front))
    return Document(front, text[closing.end() :].strip("\n"))


def _decode(content: bytes) -> str:
    try:
        return content.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Invalid(f"line {line}: is not UTF-8. Save the file as UTF-8.") from None


def _pairs(text: str) -> Sequence[tuple[str, Any]]:
    """An object's members as written, since a dict would hide a repeated key."""
    try:
        found = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + 1}, column {error.colno}"
        raise Invalid(f"front matter: is not JSON at {place} ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise Invalid("front matter: is nested too deeply, or has too long a number.") from None
    if not isinstance(found, tuple):
        raise Invalid("front matter: must be one JSON object, from { to }.")
    return found


def _hash(value: object) -> str:
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()
