"""Parses a query into clauses, all of which a document must match. Any text is a valid query."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from marketday.search.tokenizer import GAP, UNSPACED, terms, terms_with_offsets

Phrase = tuple[str, ...]
"""Consecutive terms."""
Clause = tuple[Phrase, ...]
"""Matches if any one of its phrases does."""
Synonyms = Mapping[Phrase, Clause]

_QUOTED = re.compile('["“«]([^"“”«»]*)["”»]')
_JOINERS = frozenset(".-/_:'’‐–")
"""Words joined by one of these are a phrase, such as Node.js and 2024-06-30."""
_PARTICLES = frozenset("的了和与及")
_IS_UNSPACED = re.compile(UNSPACED).match
MAX_NAME_WORDS = 8
MAX_PHRASES = 400
"""OpenSearch rejects more than 1,024 clauses, and each phrase is searched in two fields."""


@dataclass(frozen=True, slots=True)
class SearchQuery:
    collection: str
    clauses: Sequence[Clause]
    filters: Sequence[tuple[str, str]]
    """Pairs of a field and the exact value that it must have."""
    internal: bool
    excluded: Sequence[str] = ()
    """The keys of entries that must not be found."""


def parse_clauses(text: str, names: Synonyms) -> list[Clause]:
    found: list[Clause] = []
    for position, part in enumerate(_QUOTED.split(unicodedata.normalize("NFKC", text))):
        if position % 2 == 0:
            found += _unquoted_clauses(part, names)
        elif phrase := tuple(terms(part)):
            found.append((phrase,))
    distinct = list(dict.fromkeys(found))
    sizes = accumulate(map(len, distinct))
    return [clause for clause, size in zip(distinct, sizes, strict=True) if size <= MAX_PHRASES]


def _unquoted_clauses(text: str, names: Synonyms) -> Iterator[Clause]:
    for unspaced, run in groupby(_split_words(text), lambda word: bool(_IS_UNSPACED(word[0]))):
        words = list(run)
        for is_name, group in _split_at_product_names(words, names, unspaced):
            phrase = sum(group, ())
            if is_name:
                yield names[phrase]
            elif not unspaced:
                yield from ((word,) for word in group if word != (GAP,))
            elif len(words) == 1 or not _PARTICLES.issuperset(phrase):
                yield from _bigram_clauses(phrase)


def _split_words(text: str) -> list[Phrase]:
    words: list[Phrase] = []
    last_end = 0
    for term, start, end in terms_with_offsets(text):
        joined = words and text[last_end:start] in _JOINERS
        if joined and not _IS_UNSPACED(term) and not _IS_UNSPACED(words[-1][0]):
            words[-1] += (term,)
        else:
            words.append((term,))
        last_end = end
    return words


def _split_at_product_names(
    words: Sequence[Phrase], names: Synonyms, unspaced: bool
) -> Iterator[tuple[bool, Sequence[Phrase]]]:
    """Split into the longest product names, from the left (True), and the words between (False)."""
    shortest = 2 if unspaced and len(words) > 1 else 1  # the 米 in 厘米 does not mean rice
    done = start = 0
    while start < len(words):
        ends = range(min(len(words), start + MAX_NAME_WORDS), start + shortest - 1, -1)
        if end := next((end for end in ends if sum(words[start:end], ()) in names), None):
            if done < start:
                yield False, words[done:start]
            yield True, words[start:end]
            done = start = end
        else:
            start += 1
    if done < start:
        yield False, words[done:]


def _bigram_clauses(characters: Phrase) -> Iterator[Clause]:
    """Each character must be next to one of its neighbours: 价格上涨 finds 价格持续上涨."""
    if len(characters) <= 2:
        yield (characters,)
        return
    pairs = list(pairwise(characters))
    choices = [
        tuple(pairs[max(position - 1, 0) : position + 1])
        for position, character in enumerate(characters)
        if character not in _PARTICLES
    ]
    certain = {choice[0] for choice in choices if len(choice) == 1}
    yield from (choice for choice in choices if len(choice) == 1 or certain.isdisjoint(choice))
