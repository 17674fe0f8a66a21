"""Builds a pick that finds a value of this document again in the publisher's next one."""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from marketday.extract.layout import Pick
from marketday.extract.tables import pick_value
from marketday.infer_layout.context import Snippet
from marketday.infer_layout.draft import LayoutDraft

PickKeys = Mapping[str, object]

_CONTEXT_LENGTH = 12


def in_title(draft: LayoutDraft, snippet: Snippet, field: str, value: str) -> PickKeys | None:
    """A pick that needs no pattern, because extraction itself finds the field in a title."""

    def read(pick: Pick, titles: Sequence[str]) -> str:
        return pick_value(draft.document, field, pick, titles, None)

    place = snippet.pick_keys()
    return first_working(draft, [place], read, value) if "title" in place else None


def by_pattern(draft: LayoutDraft, snippet: Snippet, shape: str, value: str) -> PickKeys | None:
    """A pick for a value that a pattern can recognise, such as a unit."""
    captured = shape if re.compile(shape).groups else f"({shape})"
    return _for_value(draft, snippet, value, shape, rf"{words_before(snippet, value)}\W*{captured}")


def by_neighbours(draft: LayoutDraft, snippet: Snippet, value: str) -> PickKeys | None:
    """A pick for a name, which only the words next to it can identify."""
    if value in (titles := draft.parts[0].titles) and snippet.pick_keys() == {"title": "table"}:
        return {"title": "table", "nth": titles.index(value) + 1}
    before, _, after = snippet.text.partition(value)
    start = literal(_last_words(before, 6)) + r"\s*" if before.strip() else r"(?m)^\W*"
    end = r"\s*" + literal(after.strip()[:2]) if after.strip() else r"[ \"]*(?:[\t\r\n,;<]|$)"
    name = r"([^\s\d\"][^\t\r\n]*?)" if not value[0].isdigit() else r"(\S[^\t\r\n]*?)"
    patterns = [f"{start}{name}{end}", rf"{literal(_last_words(before, 24))}\s*{name}{end}"]
    if snippet.label and not before.strip():
        patterns.insert(0, rf"{literal(snippet.label)}[\s,;\">:]*{name}{end}")
    return _for_value(draft, snippet, value, *patterns, literal(value))


def first_working(
    draft: LayoutDraft,
    choices: Iterable[PickKeys],
    read: Callable[[Pick, list[str]], object],
    value: object,
) -> PickKeys | None:
    """The first pick that gives the value for the first table, and some value for the others."""
    for keys in choices:
        pick = Pick.model_validate(keys)
        found = (read(pick, part.all_titles) for part in draft.parts)
        if next(found) == value and all(found):
            return keys
    return None


def words_before(snippet: Snippet, value: str) -> str:
    before = f"{snippet.label} {snippet.text.partition(value)[0]}".strip()
    return literal(_last_words(before, _CONTEXT_LENGTH))


def _last_words(text: str, length: int) -> str:
    """About the last `length` characters. A Latin word is not cut."""
    cut = max(len(text) - length, 0)
    return text[len(text[:cut].rstrip(string.ascii_letters)) :]


def literal(text: str) -> str:
    """A pattern that matches the text with any numbers and any spacing."""
    pieces = (re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", piece) for piece in text.split())
    return re.sub(r"\d+", r"\\d+", r"\s*".join(pieces))


def _for_value(draft: LayoutDraft, snippet: Snippet, value: str, *patterns: str) -> PickKeys | None:
    return first_working(draft, _choices(snippet, value, patterns), draft.document.pick, value)


def _choices(snippet: Snippet, value: str, patterns: Iterable[str]) -> Iterator[PickKeys]:
    place = snippet.pick_keys()
    if "title" not in place and place and value == snippet.text.strip():
        yield place
    yield from ({**place, "pattern": pattern} for pattern in patterns)
