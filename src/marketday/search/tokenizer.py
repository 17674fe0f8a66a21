"""Text to terms. Documents and queries pass through here, so both back ends match alike.

A change to what a word becomes needs a new `index.FORMAT`.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator

import Stemmer

from marketday.clean.text import fold

GAP = "_"
"""Stands for the punctuation between two characters, so that 价，格 is not 价格."""

UNSPACED = (
    "[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd"  # Thai and Lao
    "\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"  # kana and Hangul
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"  # Han
)
"""Scripts that mark no words, or glue endings to them. Each character is a term."""

_MARKS = "".join(c for c in map(chr, range(0x300, 0xE00)) if unicodedata.category(c)[0] == "M")
_UNSEEN = "\u00ad\u200c\u200d\u2060"
_LETTERS = rf"[^\W_{UNSPACED[1:-1]}]"
_TOKEN = re.compile(
    rf"{UNSPACED}"
    rf"|{_LETTERS}+(?:[{_MARKS}{_UNSEEN}]+{_LETTERS}*)*"
    rf"(?:(?:['’]s|(?<=[A-Za-z])(?:\+\+|#))(?!{_LETTERS}))?"  # farmer's, C++, C#
    rf"|(?<={UNSPACED})(?!\n{UNSPACED})[\W_]+(?={UNSPACED})"  # a wrapped line is no gap
)
_WORDLIKE = re.compile(rf"[^\W_]|{UNSPACED}")
_MAX_TERM_LENGTH = 60
_MAX_REMEMBERED = 200_000

_DROPPED = re.compile(f"['’]s$|[{_UNSEEN}\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]")
_ARABIC_LETTERS = str.maketrans("أإآٱىةیک", "اااايهيك")
_ARABIC_ARTICLE = re.compile("^(?:[وف]?(?:[بك]?ال|لل)(?=..))+")
_FLEETING_VOWEL = re.compile("(?<=..[^аеиоуыэюя])[ео](?=[кц]$)")  # рынок, but рынка

_STEMMERS = {name: Stemmer.Stemmer(name, 0) for name in ("arabic", "english", "russian")}
_stemming = threading.Lock()  # a stemmer keeps its word between steps


class _Lexicon(dict[str, str]):
    """Each token's term. Indexing does little but look here, and `lru_cache` is slower."""

    def __missing__(self, token: str) -> str:
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        self[token] = term = _term(token)
        return term


_term_of = _Lexicon().__getitem__


def terms(text: str) -> list[str]:
    return list(map(_term_of, _TOKEN.findall(unicodedata.normalize("NFKC", text))))


def located(text: str) -> Iterator[tuple[str, int, int]]:
    """Each term, with its start and end in the text."""
    return ((_term_of(token[0]), *token.span()) for token in _TOKEN.finditer(text))


def _term(token: str) -> str:
    if not _WORDLIKE.match(token):
        return GAP
    word = _DROPPED.sub("", unicodedata.normalize("NFKC", token).casefold())[:_MAX_TERM_LENGTH]
    if "а" <= word[:1] <= "ё":
        stem = _stem("russian", word.replace("ё", "е").replace("\u0301", ""))
        return _FLEETING_VOWEL.sub("", stem)
    if "\u0621" <= word[:1] <= "\u06d3" and word.isalpha():
        return _stem("arabic", _ARABIC_ARTICLE.sub("", word.translate(_ARABIC_LETTERS)))
    return _stem("english", fold(word).replace(" ", "")) or GAP


def _stem(language: str, word: str) -> str:
    with _stemming:
        return str(_STEMMERS[language].stemWord(word)) or word
