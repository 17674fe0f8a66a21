"""Splits text into terms. Both back ends use it for documents and queries, so they match alike.

Any change to the term that a word produces needs a new `index.FORMAT`.
"""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

import Stemmer

from marketday.clean.text import fold

GAP = "_"
"""The term for punctuation between two characters, so that 价，格 does not match 价格."""

UNSPACED = (
    "[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd"  # Thai and Lao
    "\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"  # kana and Hangul
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"  # Han
)
"""Scripts with no spaces between words, or with attached endings. Each character is a term."""

_MARKS = "".join(c for c in map(chr, range(0x300, 0xE00)) if unicodedata.category(c)[0] == "M")
_INVISIBLE = "\u00ad\u200c\u200d\u2060"
_LETTERS = rf"[^\W_{UNSPACED[1:-1]}]"
_PUNCTUATION = rf"(?<={UNSPACED})(?!\n{UNSPACED})[\W_]+(?={UNSPACED})"  # a line wrap is not a gap
_TOKEN = re.compile(
    rf"{UNSPACED}"
    rf"|{_LETTERS}+(?:[{_MARKS}{_INVISIBLE}]+{_LETTERS}*)*"
    rf"(?:(?:['’]s|(?<=[A-Za-z])(?:\+\+|#))(?!{_LETTERS}))?"  # farmer's, C++, C#
    rf"|{_PUNCTUATION}"
)
_STRETCH = re.compile(rf"({UNSPACED}+)|({_PUNCTUATION})|([^{UNSPACED[1:-1]}]+)")
_WORDLIKE = re.compile(rf"[^\W_]|{UNSPACED}")
_MAX_TERM_LENGTH = 60
_MAX_CACHED_TERMS = 200_000

_DROPPED = re.compile(f"['’]s$|[{_INVISIBLE}\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]")
_ARABIC_LETTERS = str.maketrans("أإآٱىةیک", "اااايهيك")
_ARABIC_ARTICLE = re.compile("^(?:[وف]?(?:[بك]?ال|لل)(?=..))+")
_FLEETING_VOWEL = re.compile("(?<=..[^аеиоуыэюя])[ео](?=[кц]$)")  # рынок, but рынка

_STEMMERS = {name: Stemmer.Stemmer(name, 0) for name in ("arabic", "english", "russian")}
_stemmer_lock = threading.Lock()  # a stemmer is not thread-safe


class _TermCache(dict[str, str]):
    """Indexing spends much of its time here, and `lru_cache` is slower."""

    def __init__(self, compute: Callable[[str], str]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> str:
        if len(self) >= _MAX_CACHED_TERMS:
            self.clear()
        self[key] = found = self._compute(key)
        return found


def terms(text: str) -> list[str]:
    return _terms(unicodedata.normalize("NFKC", text))


def joined_terms(text: str) -> str:
    """The same as `" ".join(terms(text))`, but faster: it looks up what is between two spaces."""
    found: list[str] = []
    for unspaced, punctuation, spaced in _STRETCH.findall(unicodedata.normalize("NFKC", text)):
        if punctuation:
            found.append(GAP)
        elif unspaced:
            apart = unspaced.replace("", " ")[1:-1]
            found.append(_may_change().sub(lambda match: _term_of(match[0]), apart))
        else:
            found += filter(None, map(_joined_terms_of, spaced.split()))
    return " ".join(found)


def terms_with_offsets(text: str) -> Iterator[tuple[str, int, int]]:
    """Each term, with its start and end in the text."""
    return ((_term_of(token[0]), *token.span()) for token in _TOKEN.finditer(text))


@cache
def _may_change() -> re.Pattern[str]:
    """Matches a character, unless it is a space or a Han character that is its own term."""
    han = "".join(map(chr, range(0x4E00, 0xA000)))
    same = (own for own, folded in zip(han, fold(han), strict=True) if own == folded)
    return re.compile(f"[^ {''.join(same)}]")


def _terms(normalized: str) -> list[str]:
    return list(map(_term_of, _TOKEN.findall(normalized)))


def _normalize_token(token: str) -> str:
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
    with _stemmer_lock:
        return str(_STEMMERS[language].stemWord(word)) or word


_term_of = _TermCache(_normalize_token).__getitem__
_joined_terms_of = _TermCache(lambda word: " ".join(_terms(word))).__getitem__
