"""Lets a query match a bulletin's fixed texts, whichever language the bulletin was built in."""

from collections.abc import Iterable, Iterator, Sequence

from marketday.search.query import MAX_PHRASES, Clause, Phrase
from marketday.search.tokenizer import terms

Wording = Sequence[str]
"""One way to write a fixed text, as the parts around its values."""


class Wordings:
    def __init__(self, texts: Iterable[Iterable[Wording]]) -> None:
        self._texts = [
            [[tuple(terms(part)) for part in wording] for wording in text] for text in texts
        ]

    def expand(self, clauses: list[Clause]) -> list[Clause]:
        """A clause that matches one wording of a text also matches its other wordings."""
        expanded = [tuple(dict.fromkeys((*clause, *self._others(clause)))) for clause in clauses]
        return expanded if sum(map(len, expanded)) <= MAX_PHRASES else clauses

    def _others(self, clause: Clause) -> Iterator[Phrase]:
        """The longest part of a wording stands for all of it."""
        for text in self._texts:
            others = [parts for parts in text if not any(_matches(clause, part) for part in parts)]
            if len(others) < len(text):
                yield from filter(None, (max(parts, key=len) for parts in others))


def _matches(clause: Clause, part: Phrase) -> bool:
    return any(
        part[start : start + len(phrase)] == phrase
        for phrase in clause
        if phrase[0] in part
        for start in range(len(part))
    )
