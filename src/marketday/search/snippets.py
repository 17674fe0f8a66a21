"""The stretch of a document that best shows why it was found."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from marketday.search.query import Clause, Phrase
from marketday.search.tokenizer import UNSPACED, located, terms

Span = tuple[int, int]
_Wanted = Mapping[str, list[tuple[Phrase, int]]]
"""By its first term, each phrase and the number of its clause."""

_LENGTH = 160
_LEAD = 40
_MAX_BLOCKS = 12
_MAX_SCANNED = 20_000
"""Characters read in search of a better block, once there is one."""
_WRAPPED = re.compile(rf"\n(?<={UNSPACED}\n)(?={UNSPACED})")


def snippet(body: str, clauses: Sequence[Clause]) -> tuple[str, tuple[Span, ...]]:
    """One line of the body, and the matches in it. With no match, the body's opening."""
    wanted = defaultdict(list)
    for number, clause in enumerate(clauses):
        for phrase in clause:
            wanted[phrase[0]].append((phrase, number))
    blocks = body.split("\n\n")
    best = _best_block(blocks, wanted, len(clauses))
    first = next((span[0] for span, _ in _matches(_one_line(blocks[best]), wanted)), 0)
    text = _one_line("\n\n".join(blocks[best : best + _MAX_BLOCKS]))
    start = _break(text, first - _LEAD, first) if first > _LENGTH - _LEAD else 0
    end = _break(text, start + _LENGTH, start + _LENGTH + 20)
    shown = "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))
    return shown, _merged([span for span, _ in _matches(shown, wanted)])


def _best_block(blocks: Sequence[str], wanted: _Wanted, clauses: int) -> int:
    """The first of those that meet the most clauses."""
    best = most = read = 0
    for place, block in enumerate(blocks):
        if most == clauses or read > _MAX_SCANNED:
            break
        read += len(block) if most else 0
        if not wanted.keys().isdisjoint(terms(block)):
            met = len({number for _, number in _matches(block, wanted)})
            best, most = (place, met) if met > most else (best, most)
    return best


def _matches(text: str, wanted: _Wanted) -> Iterator[tuple[Span, int]]:
    tokens = list(located(text))
    for place, (term, start, _) in enumerate(tokens):
        for phrase, number in wanted.get(term, ()):
            following = tokens[place : place + len(phrase)]
            if tuple(token[0] for token in following) == phrase:
                yield (start, following[-1][2]), number


def _one_line(text: str) -> str:
    return " ".join(_WRAPPED.sub("", text).split())


def _break(text: str, first: int, last: int) -> int:
    """A place that cuts no word, if there is one between the two."""
    return space if (space := text.find(" ", first, last)) >= 0 else first


def _merged(spans: Sequence[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
