"""Chooses the excerpt of a document that best shows why it matched."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from marketday.search.query import Clause, Phrase
from marketday.search.tokenizer import UNSPACED, terms, terms_with_offsets

MatchOffsets = tuple[int, int]
_PhraseLookup = Mapping[str, list[tuple[Phrase, int]]]
"""Each phrase with the number of its clause, keyed by the phrase's first term."""

_SNIPPET_LENGTH = 160
_LEADING_CONTEXT = 40
_MAX_BLOCKS = 12
_MAX_SCANNED = 20_000
"""How many characters to scan for a better block after the first one that matches."""
_WRAPPED_LINE = re.compile(rf"\n(?<={UNSPACED}\n)(?={UNSPACED})")


def make_snippet(body: str, clauses: Sequence[Clause]) -> tuple[str, tuple[MatchOffsets, ...]]:
    """A one-line excerpt and the matches in it. If nothing matches, the start of the body."""
    phrases = defaultdict(list)
    for number, clause in enumerate(clauses):
        for phrase in clause:
            phrases[phrase[0]].append((phrase, number))
    blocks = body.split("\n\n")
    best = _best_block(blocks, phrases, len(clauses))
    first = next((span[0] for span, _ in _find_matches(_one_line(blocks[best]), phrases)), 0)
    text = _one_line("\n\n".join(blocks[best : best + _MAX_BLOCKS]))
    start = (
        _word_boundary(text, first - _LEADING_CONTEXT, first)
        if first > _SNIPPET_LENGTH - _LEADING_CONTEXT
        else 0
    )
    end = _word_boundary(text, start + _SNIPPET_LENGTH, start + _SNIPPET_LENGTH + 20)
    shown = "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))
    return shown, _merge_overlapping([span for span, _ in _find_matches(shown, phrases)])


def _best_block(blocks: Sequence[str], phrases: _PhraseLookup, clauses: int) -> int:
    """The position of the first block that matches the most clauses."""
    best = most = read = 0
    for position, block in enumerate(blocks):
        if most == clauses or read > _MAX_SCANNED:
            break
        read += len(block) if most else 0
        if not phrases.keys().isdisjoint(terms(block)):
            matched = len({number for _, number in _find_matches(block, phrases)})
            best, most = (position, matched) if matched > most else (best, most)
    return best


def _find_matches(text: str, phrases: _PhraseLookup) -> Iterator[tuple[MatchOffsets, int]]:
    tokens = list(terms_with_offsets(text))
    for position, (term, start, _) in enumerate(tokens):
        for phrase, number in phrases.get(term, ()):
            following = tokens[position : position + len(phrase)]
            if tuple(token[0] for token in following) == phrase:
                yield (start, following[-1][2]), number


def _one_line(text: str) -> str:
    return " ".join(_WRAPPED_LINE.sub("", text).split())


def _word_boundary(text: str, first: int, last: int) -> int:
    """The offset of the first space between `first` and `last`, or `first` if there is none."""
    return space if (space := text.find(" ", first, last)) >= 0 else first


def _merge_overlapping(spans: Sequence[MatchOffsets]) -> tuple[MatchOffsets, ...]:
    merged: list[MatchOffsets] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
