"""What someone typed, as clauses that a document must all meet. Any text is a valid query."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from marketday.clean import Vocabulary
from marketday.search.tokenizer import GAP, UNSPACED, located, terms

Phrase = tuple[str, ...]
"""Terms that follow each other."""
Clause = tuple[Phrase, ...]
"""Met by any one of its phrases."""
Synonyms = Mapping[Phrase, Clause]

_QUOTED = re.compile('["“«]([^"“”«»]*)["”»]')
_JOINERS = frozenset(".-/_:'’‐–")
"""Node.js and 2024-06-30 are phrases."""
_PARTICLES = frozenset("的了和与及")
_IS_UNSPACED = re.compile(UNSPACED).match
_MAX_NAME_LENGTH = 8
_MAX_PHRASES = 400
"""OpenSearch refuses over 1,024 clauses, and each phrase is sought in two fields."""


@dataclass(frozen=True, slots=True)
class Query:
    clauses: Sequence[Clause]
    facets: Sequence[tuple[str, str]]
    """Fields, each with a value that it must hold exactly."""
    internal: bool


def synonyms(vocabulary: Vocabulary) -> Synonyms:
    """From each name of a commodity to all of them."""
    found: dict[Phrase, Clause] = {}
    for chinese, english, others in map(vocabulary.names, vocabulary.commodities):
        phrases = (tuple(terms(name)) for name in (chinese, english, *others) if name)
        clause = tuple(dict.fromkeys(filter(None, phrases)))
        for phrase in clause:
            found[phrase] = tuple(dict.fromkeys((*found.get(phrase, ()), *clause)))
    return found


def clauses(text: str, names: Synonyms) -> list[Clause]:
    found: list[Clause] = []
    for place, part in enumerate(_QUOTED.split(unicodedata.normalize("NFKC", text))):
        if place % 2 == 0:
            found += _loose(part, names)
        elif phrase := tuple(terms(part)):
            found.append((phrase,))
    distinct = list(dict.fromkeys(found))
    sizes = accumulate(map(len, distinct))
    return [clause for clause, size in zip(distinct, sizes, strict=True) if size <= _MAX_PHRASES]


def _loose(text: str, names: Synonyms) -> Iterator[Clause]:
    for unspaced, run in groupby(_words(text), lambda word: bool(_IS_UNSPACED(word[0]))):
        words = list(run)
        for is_name, group in _by_names(words, names, unspaced):
            phrase = sum(group, ())
            if is_name:
                yield names[phrase]
            elif not unspaced:
                yield from ((word,) for word in group if word != (GAP,))
            elif len(words) == 1 or not _PARTICLES.issuperset(phrase):
                yield from _by_pairs(phrase)


def _words(text: str) -> list[Phrase]:
    words: list[Phrase] = []
    last_end = 0
    for term, start, end in located(text):
        joined = words and text[last_end:start] in _JOINERS
        if joined and not _IS_UNSPACED(term) and not _IS_UNSPACED(words[-1][0]):
            words[-1] += (term,)
        else:
            words.append((term,))
        last_end = end
    return words


def _by_names(
    words: Sequence[Phrase], names: Synonyms, unspaced: bool
) -> Iterator[tuple[bool, Sequence[Phrase]]]:
    """The longest names of products, from the left, and the stretches between them."""
    shortest = 2 if unspaced and len(words) > 1 else 1  # the 米 of 厘米 is no rice
    done = start = 0
    while start < len(words):
        ends = range(min(len(words), start + _MAX_NAME_LENGTH), start + shortest - 1, -1)
        if end := next((end for end in ends if sum(words[start:end], ()) in names), None):
            if done < start:
                yield False, words[done:start]
            yield True, words[start:end]
            done = start = end
        else:
            start += 1
    if done < start:
        yield False, words[done:]


def _by_pairs(characters: Phrase) -> Iterator[Clause]:
    """Each character must stand beside one of its neighbours: 价格上涨 finds 价格持续上涨."""
    if len(characters) <= 2:
        yield (characters,)
        return
    pairs = list(pairwise(characters))
    choices = [
        tuple(pairs[max(place - 1, 0) : place + 1])
        for place, character in enumerate(characters)
        if character not in _PARTICLES
    ]
    certain = {choice[0] for choice in choices if len(choice) == 1}
    yield from (choice for choice in choices if len(choice) == 1 or certain.isdisjoint(choice))
