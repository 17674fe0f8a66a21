"""Cuts the headers of a table's numbers into dates, units, names and words that give a role."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from marketday.clean import is_unit
from marketday.extract.column_paths import take_date, take_unit, tidy_name
from marketday.extract.grid import header_key
from marketday.infer_layout import header_words
from marketday.infer_layout.column_profile import ColumnProfile

NOT_A_PRICE = frozenset({"change", "volume", "turnover", "reference", "index", "code", "other"})
"""Meanings that apply wherever they stand in a header."""
STAGES = frozenset({"wholesale", "retail", "producer"})
_NAMING = frozenset({"market", "region", "nation", "spec", "variety", "origin", "package"})
_NEVER_IN_NAMES = ("volume", "change")
_ROLES = NOT_A_PRICE | STAGES | {"previous", "low", "high", "range", "modal", "middle"}


class Word(NamedTuple):
    text: str
    meaning: str
    start: int = 0


@dataclass(frozen=True)
class HeaderParts:
    column: ColumnProfile
    date: str
    unit: str
    name: str
    """A market, a product, or words that are not in the lists."""
    words: Sequence[Word]
    """All the rest."""

    @property
    def meanings(self) -> set[str]:
        return {word.meaning for word in self.words}


class _Draft(NamedTuple):
    column: ColumnProfile
    date: str
    unit: str
    text: str
    words: Sequence[Word]
    name: range


def cut_headers(
    columns: Sequence[ColumnProfile], format: str | None, *, has_dates: bool = True
) -> list[HeaderParts]:
    """A known word beside a name belongs to it, as in "Old Delhi", unless a pattern shows not."""
    shared = [*_shared_phrases(columns, format)]
    units = [(column, take_unit(column.header)[1]) for column in columns]
    has_units = any(unit and (is_unit(unit) or unit != c.header.strip()) for c, unit in units)
    drafts = []
    for column in columns:
        text = " ".join(column.header.split())
        text, day = take_date(text, format) if has_dates else (text, "")
        text, unit = take_unit(text) if has_units else (text, "")
        drafts.append(_Draft(column, day, unit, text, *_find_words(text, shared)))
    named = [d for d in drafts if d.name]
    names = Counter(header_key(d.text[d.name.start : d.name.stop]) for d in named)
    uses = Counter(key for d in named for key in {header_key(word.text) for word in d.words})

    def is_apart(word: Word, draft: _Draft) -> bool:
        return (
            word.meaning in NOT_A_PRICE | STAGES | {"price", "shared"}
            or (word.meaning == "money" and "(" in draft.text[: word.start + 1])
            or names[header_key(draft.text[draft.name.start : draft.name.stop])] > 1
            or uses[header_key(word.text)] >= max(2, len(named) / 2)
            or word.text in draft.column.labels
        )

    parts = []
    for draft in drafts:
        is_product = draft.column.vocabulary.commodity(tidy_name(draft.text))
        joined = [w for w in draft.words if is_product or (draft.name and not is_apart(w, draft))]
        name = _cover([draft.name, *map(_range, joined)])
        words = [w for w in draft.words if w.start not in name or w.meaning in _NEVER_IN_NAMES]
        inside = (span for span in header_words.pattern_spans(draft.text) if span[0] in name)
        words += (Word(draft.text[start:end], meaning) for start, end, meaning in inside)
        text = tidy_name(_with_brackets(draft.text, name))
        parts.append(HeaderParts(draft.column, draft.date, draft.unit, text, words))
    return parts


def _shared_phrases(columns: Sequence[ColumnProfile], format: str | None) -> Iterator[str]:
    """The labels that stand above all the prices, such as a title inside the header."""
    prices = [column for column in columns if column.meanings.isdisjoint(NOT_A_PRICE)] or columns
    if len({column.header for column in prices}) < 2:
        return
    for label in set.intersection(*(set(column.labels) for column in prices)):
        parsed = header_words.parse_header(label)
        if "price" in parsed.meanings if parsed.meanings & _ROLES else True:
            text = take_unit(take_date(" ".join(label.split()), format)[0])[0]
            yield from filter(
                None, (tidy_name(piece.strip(" ()（）")) for piece in text.split("\t"))
            )


def _find_words(text: str, shared: Iterable[str]) -> tuple[list[Word], range]:
    """The known words, and the place of the name. Most words inside a name are a part of it."""
    words = [Word(phrase, "shared", text.find(phrase)) for phrase in shared if phrase in text]
    taken = {n for word in words for n in _range(word)}
    for start, end, meaning in header_words.spans(text):
        if start in taken:
            continue
        last = words[-1] if words else None
        is_next = last and not text[_range(last).stop : start].strip() and last.start < start
        if meaning == "idle" and last and is_next and last.meaning not in _NAMING:
            words[-1] = last._replace(text=text[last.start : end])  # "Price on", "Average of"
        else:
            words.append(Word(text[start:end], meaning, start))
    taken |= {n for word in words for n in _range(word)}
    unknown = [range(n, n + 1) for n, char in enumerate(text) if char.isalpha() and n not in taken]
    name = _cover([*unknown, *(_range(word) for word in words if word.meaning in _NAMING)])
    return [w for w in words if w.start not in name or w.meaning in _NEVER_IN_NAMES], name


def _range(word: Word) -> range:
    return range(word.start, word.start + len(word.text))


def _cover(ranges: Iterable[range]) -> range:
    found = [*filter(None, ranges)]
    return range(min(r.start for r in found), max(r.stop for r in found)) if found else range(0)


def _with_brackets(text: str, name: range) -> str:
    """The name, with the marks and digits that end its last word."""
    tail = text[name.stop :].split(" ", 1)[0].split("\t", 1)[0] if name else ""
    return text[name.start : name.stop] + ("" if any(map(str.isalpha, tail)) else tail)
