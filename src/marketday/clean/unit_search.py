"""Finds the unit of price that a header, a heading or a name states.

As in `units`, each word gets a letter for its kind, and patterns over those letters do the rest.
"""

import re
from functools import lru_cache

from marketday import lazy
from marketday.clean.currencies import MONEY_PATTERN, money_spans
from marketday.clean.text import AlignedText, any_of, fold
from marketday.clean.units import WORD, kind_of
from marketday.clean.word_lists import read_toml
from marketday.limits import MAX_VALUE_LENGTH

_TABLE = read_toml("units")["search"]

# Beside the kinds of `units`: "," punctuation, U any measure or container that is not a weight,
# "u" one that is also a common word, and "g" the word "unit" itself.
_KINDS = {
    **dict.fromkeys(",:;()[]【】", ","),
    **dict.fromkeys(map(fold, _TABLE["wordlike"]), "u"),
    **dict.fromkeys(map(fold, _TABLE["generic"]), "g"),
}
_YEAR = re.compile(r"19[5-9]\d|20(?!00)[0-4]\d")  # in "2024 г.", "г" is not grams
_REST_OF_WORD = re.compile(r"[^\W\d_]*")
_MAX_UNKNOWN_LENGTH = 10

_THOUSANDS = r"(?<![\d.,])(?:['‘`]|10{0,2}[.,' ]?)?000(?:[.,' ]?000)*s?(?![.,]?\d)"
_MULTIPLIER = rf"(?:(?:\bx|×) ?)?(?:{_THOUSANDS}|{any_of(map(fold, _TABLE['multipliers']))})"
_LINK = r"[ ,()]*(?:(?:of|in|de|di|en) )?"
_MONEY = MONEY_PATTERN.pattern
_SCALED = rf"{_MULTIPLIER}{_LINK}{_MONEY}|{_MONEY}{_LINK}{_MULTIPLIER}(?=\)? ?(?:/|per\b|por\b))"
_SCALED_MONEY = lazy.pattern(f"{_SCALED}|{any_of(map(fold, _TABLE['scaled_money']))}")
_MULTIPLIER_AFTER = lazy.pattern(
    rf" ?\((?:in )?{_MULTIPLIER}\)|,? (?:in )?{_MULTIPLIER}(?= ?(?:\)|$))"
)
_TOKEN = lazy.pattern(rf"{_SCALED_MONEY.pattern}|{WORD.pattern}|[,:;()\[\]【】]")

_COUNTED = "(?:[Uu] ?)?N(?:xN)?[WUug]U?"  # 350 grams, sc de 60 kg, 12 x 500 g bag
_QUANTITY = f"(?:{_COUNTED}|[WU])"
# The most certain comes first. The group is the unit.
_SHAPES = [
    re.compile(shape)
    for shape in (
        rf"(M+(?:/ *(?:{_QUANTITY}|[ug]|\?[WU]?)| +W))",  # Rs./Quintal, € le kg
        rf"(?<![NVWUu])(/ *{_QUANTITY})",  # per kg, but not 5 pieces/kg
        rf", *({_QUANTITY}|g)N*(?:,|$)",  # (KG), or "Tofu, 350 grams" and a footnote's number
        rf"(?<![NVx/])({_COUNTED}|^W),?$",  # Bread 500g
    )
]


@lru_cache(maxsize=1 << 12)
def unit_in(text: str) -> tuple[int, int] | None:
    """The span of the unit, with its currency or its "per", and without brackets."""
    if len(text) > MAX_VALUE_LENGTH:
        return None
    folded = AlignedText.of(text).folded()
    tokens = list(_TOKEN.finditer(folded.text))
    money = {start for start, _ in money_spans(text)}
    kinds = "".join(_kind(t[0], is_money=folded.span(*t.span())[0] in money) for t in tokens)
    for match in (match for shape in _SHAPES for match in shape.finditer(kinds)):
        words = tokens[slice(*match.span(1))]
        first, last = words[words[0][0] == "/"], words[-1]
        end = last.end()
        if match[1].endswith("?") and (rest := _REST_OF_WORD.match(folded.text, last.start())):
            end = max(end, rest.end())
            if not 0 < len(rest[0]) <= _MAX_UNKNOWN_LENGTH:
                continue
        if match[1][0] == "M" and (multiplier := _MULTIPLIER_AFTER.match(folded.text, end)):
            end = multiplier.end()
        return folded.span(first.start(), end)
    return None


def is_scaled(unit: str) -> bool:
    """Whether its money is a part or a multiple of a currency, as in "¢/lb" and "'000 VND/kg"."""
    return any(pattern.search(fold(unit)) for pattern in (_SCALED_MONEY, _MULTIPLIER_AFTER))


def _kind(word: str, *, is_money: bool) -> str:
    if _SCALED_MONEY.match(f"{word}/"):
        return "M"
    kind = _KINDS.get(word) or kind_of(word)
    if _YEAR.fullmatch(word) or (kind == "M" and not is_money):
        return "?"
    return "U" if kind in "CO" else kind
