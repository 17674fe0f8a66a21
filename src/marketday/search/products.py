"""What a query can know about products: their other names, their pinyin and longer names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import combinations

from marketday.clean import Vocabulary
from marketday.search.names import NameIndex, pinyin_spellings, without_qualifiers
from marketday.search.query import (
    MAX_NAME_WORDS,
    MAX_PHRASES,
    Clause,
    Phrase,
    Synonyms,
    parse_clauses,
)
from marketday.search.tokenizer import terms
from marketday.store import Snapshot

OtherProducts = Mapping[Clause, list[Phrase]]

_PINYIN = re.compile(
    r"(?<![a-z])(?:"
    r"(?>(?:ng|n|r)?(?:[zcs]h|[b-df-hj-np-tw-z])?[aeiouv]+)+(?:ng|n|r)?"  # syllables
    r"|[a-hj-tw-z]{2,8}"  # initials
    r")(?![a-z])",
    re.IGNORECASE,
)
"""A word that may be pinyin. Other queries need not load the pinyin tables, which is slow."""
_MAX_PINYIN_PHRASES = 100
"""Two initials can stand for dozens of products, each with dozens of names."""


class ProductNames:
    """The names in a vocabulary and in a store."""

    def __init__(self, vocabulary: Vocabulary, stored: frozenset[str]) -> None:
        self.vocabulary, self.stored = vocabulary, stored

    def parse(self, query: str) -> list[Clause]:
        """The query's clauses, in which a product matches by any of its names."""
        is_known = tuple(terms(query)) in self._synonyms
        if not is_known and _PINYIN.search(query):
            clauses = parse_clauses(query, self._with_pinyin)
            # Short words such as "by" are initials too, and must not displace the later words.
            if sum(map(len, clauses)) <= MAX_PHRASES - _MAX_PINYIN_PHRASES:
                return clauses
        return parse_clauses(query, self._synonyms)

    def other_products(self, clauses: Iterable[Clause]) -> OtherProducts:
        """For each clause, the longer names in which it only describes another product.

        The noun of a name comes last: 大白菜 is a kind of 白菜, but 白菜花 is not.
        """
        found = defaultdict(list)
        for clause in clauses:
            for longer, name in (
                n for phrase in clause for n in self._longer_names.get(phrase, ())
            ):
                if longer not in clause and self._names_of(name) != clause:
                    found[clause].append(longer)
        return dict(found)

    def nearest(self, query: str) -> list[str]:
        """The names that are spelled most like the query."""
        return NameIndex(dict.fromkeys(self._all_names, ())).nearest(query)

    @cached_property
    def _listed(self) -> dict[str, list[str]]:
        """The names of each commodity."""
        names = {id: self.vocabulary.names(id) for id in self.vocabulary.commodities}
        return {id: [*filter(None, (zh, en, *rest))] for id, (zh, en, rest) in names.items()}

    @cached_property
    def _all_names(self) -> list[str]:
        listed = (name for names in self._listed.values() for name in names)
        return list(dict.fromkeys([*sorted(self.stored), *listed]))

    @cached_property
    def _synonyms(self) -> Synonyms:
        """Maps each name of a commodity to all of its names."""
        found: dict[Phrase, Clause] = {}
        for clause in map(_clause, self._listed.values()):
            for phrase in clause:
                found[phrase] = tuple(dict.fromkeys((*found.get(phrase, ()), *clause)))
        return found

    @cached_property
    def _with_pinyin(self) -> Synonyms:
        """Pinyin matches as the word that it is, and as each name that it can stand for."""
        meanings: dict[Phrase, list[Phrase]] = defaultdict(list)
        for name in dict.fromkeys(map(without_qualifiers, self._all_names)):
            for spelling in _clause(word for word in pinyin_spellings(name) if len(word) > 1):
                meanings[spelling].append(tuple(terms(name)))
        found = {}
        for spelling, names in meanings.items():
            others = (other for name in names for other in self._synonyms.get(name, ()))
            phrases = tuple(dict.fromkeys((spelling, *names, *others)))
            found[spelling] = phrases[:_MAX_PINYIN_PHRASES]
        return {**found, **self._synonyms}

    @cached_property
    def _longer_names(self) -> Mapping[Phrase, list[tuple[Phrase, str]]]:
        """For a phrase, the names that contain it and do not end with it."""
        found = defaultdict(list)
        for name in dict.fromkeys(map(without_qualifiers, self._all_names)):
            longer = tuple(terms(name))
            for start, end in combinations(range(min(len(longer), MAX_NAME_WORDS)), 2):
                found[longer[start:end]].append((longer, name))
        return found

    def _names_of(self, product: str) -> Clause:
        """The names of the product's commodity, if it has one."""
        commodity = self.vocabulary.commodity(product)
        return _clause(self._listed[commodity]) if commodity else ()


def stored_products(snapshot: Snapshot) -> frozenset[str]:
    return frozenset().union(
        *(snapshot.distinct(s, "product")["product"] for s in snapshot.sources())
    )


def _clause(names: Iterable[str]) -> Clause:
    return tuple(dict.fromkeys(filter(None, (tuple(terms(name)) for name in names))))
