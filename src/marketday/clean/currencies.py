"""Recognises currency signs, names and codes."""

import re
from functools import lru_cache

from marketday import lazy
from marketday.clean.text import SYLLABLE, AlignedText, any_of, fold
from marketday.clean.word_lists import read_toml

_TABLE = read_toml("currencies")
_WORDLIKE = {code.lower() for code in _TABLE["wordlike_codes"].split()}

MONEY: dict[str, str | None] = {
    **dict.fromkeys(map(fold, _TABLE["shared"])),
    **{code: code.upper() for code in (*_TABLE["codes"].lower().split(), *_WORDLIKE)},
    **{fold(name): code for code, names in _TABLE["names"].items() for name in names},
}
"""Each folded sign or word, with its ISO code, or None if several currencies use it."""

_NOT_IN_KOREAN_WORD = f"(?!(?<=[\u1160-\u11ff]){SYLLABLE})"  # 원 is also a syllable of many names
MONEY_PATTERN = lazy.pattern(f"{_NOT_IN_KOREAN_WORD}{any_of(MONEY)}{_NOT_IN_KOREAN_WORD}")


@lru_cache(maxsize=1 << 12)
def currency_of(text: str) -> str | None:
    """The ISO code of the currency in a header, unit or price. None if missing or ambiguous."""
    codes = {
        MONEY[word]
        for word in MONEY_PATTERN.findall(fold(text))
        if word not in _WORDLIKE or _is_used_as_code(word.upper(), text)
    } - {None}
    return codes.pop() if len(codes) == 1 else None


def money_spans(text: str) -> list[tuple[int, int]]:
    """The span of each currency sign, name or code."""
    folded = AlignedText.of(text).folded()
    return [
        folded.span(*word.span())
        for word in MONEY_PATTERN.finditer(folded.text)
        if word[0] not in _WORDLIKE or _is_used_as_code(word[0].upper(), text)
    ]


def _is_used_as_code(code: str, text: str) -> bool:
    """Distinguishes "Price (TRY)" and "TRY/kg" from "TRY AGAIN"."""
    return bool(re.search(rf"(?:^|[(\[\d]|\bin)\s*{code}\s*(?:$|[)\]/\d]|per\b)", text))
