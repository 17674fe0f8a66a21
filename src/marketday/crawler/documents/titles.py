"""Judges documents by the texts of their links: which should have prices, and which correct one."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from posixpath import splitext
from urllib.parse import unquote, urlsplit

from marketday.clean import find_dates, weekdays_in
from marketday.clean.text import fold
from marketday.infer_layout import header_words
from marketday.infer_layout.titles import meanings_in
from marketday.store.document_index import Content, ListedDocument

_SIMILAR = 0.6
_MAX_COMPARED_TITLES = 20
_NEW_LAYOUT = 2
"""This many unreadable tables after the last readable one suggest a redesign."""


@lru_cache(maxsize=1 << 14)
def without_dates(text: str) -> str:
    for found in reversed(find_dates(text)):
        text = f"{text[: found.start]} {text[found.end :]}"
    words = re.findall(r"\w+", fold(text))
    return " ".join(word for word in words if not weekdays_in(f"{word} 0"))


def shape(text: str) -> str:
    """What stays the same from issue to issue."""
    return re.sub(r"[\d\s_]+", "", without_dates(text))


class Titles:
    def __init__(self, documents: Sequence[ListedDocument]) -> None:
        priced = [document for document in documents if document.files]
        self._shapes = Counter(shape(document.text) for document in priced)
        self._common = [text for text, _ in self._shapes.most_common(_MAX_COMPARED_TITLES)]
        self._are_uniform = 2 * len(self._shapes) <= len(priced)
        latest = max((max(document.days) for document in priced), default=None)
        self._unreadable_since = [
            document
            for document in documents
            if document.content is Content.FIGURES and latest and (document.last or latest) > latest
        ]

    def should_have_prices(self, document: ListedDocument) -> bool:
        """For a document that gave none. If it should not, it is a notice."""
        own = shape(document.text)
        if document.files or document.content is Content.PART or own in self._shapes:
            return True
        is_notice = header_words.has("notice", document.text) and not self._has_word("notice")
        if not self._shapes:
            return not (is_notice and document.content is Content.TEXT)
        is_unknown = document.content is Content.DEAD
        if is_unknown and ("price" in meanings_in(document.text) or corrections(document)):
            return True
        if is_notice:
            is_about_prices = document.is_named and "price" in meanings_in(document.text)
            return is_about_prices and document.content is Content.FIGURES
        is_similar = any(SequenceMatcher(None, own, t).ratio() >= _SIMILAR for t in self._common)
        match document.content:
            case Content.TEXT:
                return is_similar and document.is_named and document.first == document.last
            case Content.FIGURES:
                is_new = len(self._unreadable_since) >= _NEW_LAYOUT
                return (
                    is_similar
                    or not self._are_uniform
                    or (is_new and document in self._unreadable_since)
                )
            case _:
                return is_similar or document.is_named or not self._are_uniform

    def _has_word(self, phrase: str) -> bool:
        """Whether the titles of documents with prices often have it too."""
        having = sum(n for text, n in self._shapes.items() if header_words.has(phrase, text))
        return 2 * having > self._shapes.total()


def is_correction(later: ListedDocument, earlier: ListedDocument) -> bool:
    """For two documents of one day. Otherwise they are about two markets or kinds of price."""
    if corrections(later) != corrections(earlier):
        return True
    # A number in the text may be a region's. In the row it is often a file's size.
    new, old = (without_dates(document.text) for document in (later, earlier))
    is_version = re.fullmatch(rf"{re.escape(old)}(?: v?\d)?", new)
    is_alike = bool(is_version) and shape(later.row) == shape(earlier.row)
    return is_alike and not distinguishing_words(later.url, earlier.url)


def distinguishing_words(one: str, other: str) -> tuple[str, ...]:
    """If each of two URLs has a word that the other lacks, as "retail" and "wholesale", those."""
    first, second = (
        [*filter(str.isalpha, re.findall(r"[^\W_]{4,}", _without_extension(url)))]
        for url in (one, other)
    )
    words = [
        next((word for word in own if word not in others and not find_dates(word)), "")
        for own, others in ((first, second), (second, first))
    ]
    return tuple(words) if all(words) and not header_words.has("correction", words[0]) else ()


def _without_extension(url: str) -> str:
    return splitext(unquote(urlsplit(url).path))[0]


def corrections(document: ListedDocument) -> int:
    """How many words such as "revised" its title has. Every title may have "update"."""
    return len(re.findall(header_words.PHRASES["correction"], document.text, re.IGNORECASE))
