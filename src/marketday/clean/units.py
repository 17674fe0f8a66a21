"""Finds the weight of a unit, or what it counts.

A unit is split into known words, each of one kind. Only a few sequences of kinds have a weight,
so free text such as "cartons 1-lb film bags" gets no weight instead of a wrong one.
"""

import re
from decimal import Decimal
from functools import lru_cache
from math import prod

from marketday import lazy
from marketday.clean.currencies import MONEY, currency_of
from marketday.clean.text import any_of, fold
from marketday.clean.word_lists import read_toml
from marketday.limits import MAX_VALUE_LENGTH

MIN_KILOGRAMS, MAX_KILOGRAMS = Decimal("0.000001"), Decimal(1_000_000)

_TABLE = read_toml("units")
_WEIGHTS = {fold(name): weight["kg"] for weight in _TABLE["weights"] for name in weight["names"]}
_SPELLINGS = {fold(word): fold(same[0]) for same in _TABLE["spellings"] for word in same}
_MULTIPLES = {
    fold(word): (measure, size)
    for measure, sizes in _TABLE["multiples"].items()
    for word, size in sizes.items()
}
_FRACTIONS = {"1/2": Decimal("0.5"), "1/4": Decimal("0.25"), "3/4": Decimal("0.75")}

# The kinds of word: M money, W weight, C container, O other measure, "/" per, "x" times and
# " " no meaning. `kind_of` adds N number, V vague number and "?" unknown word.
_KINDS = {
    **dict.fromkeys(MONEY, "M"),
    **dict.fromkeys(_WEIGHTS, "W"),
    **{
        fold(word): kind
        for kind, key in zip("CO/x ", ("containers", "others", "per", "times", "idle"), strict=True)
        for word in _TABLE[key]
    },
}
WORD = lazy.pattern(
    rf"(?:\d+ )?\d+/\d+|\d+(?:[.,-]\d+)*|{any_of(_KINDS)}|[a-z]+|[^\s.,:;()\[\]【】-]"
)
_NUMBER = re.compile(r"(?![1-9]\d{0,2}[.,]\d{3}$)\d{1,7}(?:[.,]\d{1,6})?")  # 1,000 is ambiguous
_HAS_WEIGHT = re.compile(
    "N?W"  # kg, 500 g
    "|CNW|NW/?C"  # sack of 20 kg, 5 kg/box
    "|CNNWC"  # cartons 12 1-lb bags
    "|C?NxNWC?|C?NWxNC?(?:/C)?"  # 12 x 500 g, 500g*20袋/箱
)
_HAS_COUNT = re.compile("N?[OC]|CNO|NO/?C")  # 500 ml, tray of 30 eggs, 5 L bottle


@lru_cache(maxsize=1 << 12)
def kilograms(unit: str, currency: str | None) -> Decimal | None:
    """The weight of one unit, if certain. The currency decides which 斤 or quintal is meant."""
    tokens = words(unit)
    if not _HAS_WEIGHT.fullmatch("".join(map(kind_of, tokens))):
        return None
    (weight,) = (_WEIGHTS[word] for word in tokens if kind_of(word) == "W")
    if isinstance(weight, dict):
        # A bare "$" does not say which country's 斤 or ton it is, but rules out the usual one.
        fallback = "$" if "$" in fold(unit) else "unstated"
        weight = weight.get(currency.upper() if currency else currency_of(unit) or fallback, 0)
    total = prod((_number(word) for word in tokens if kind_of(word) == "N"), start=Decimal(weight))
    return total if MIN_KILOGRAMS <= total <= MAX_KILOGRAMS else None


def count(unit: str) -> tuple[str, Decimal]:
    """What a unit counts and how many: "500 ml" is 0.5 of "l", and "dozen" is 12 of "piece".

    Any other unit is one of itself.
    """
    tokens = words(unit)
    if not _HAS_COUNT.fullmatch("".join(map(kind_of, tokens))):
        return " ".join(map(usual_spelling, tokens)) or unit, Decimal(1)
    counted = [word for word in tokens if kind_of(word) == "O"] or [tokens[-1]]
    measure, size = _MULTIPLES.get(name := usual_spelling(counted[0]), (name, 1))
    numbers = (_number(word) for word in tokens if kind_of(word) == "N")
    return measure, prod(numbers, start=Decimal(size))


def is_unit(text: str) -> bool:
    """Whether the text is a known unit, with or without a weight."""
    kinds = set(map(kind_of, words(text)))
    return bool(kinds & set("WCO")) and not kinds & set("?M")


def is_package(text: str) -> bool:
    return "C" in map(kind_of, words(text))


@lru_cache(maxsize=1 << 12)
def words(unit: str) -> tuple[str, ...]:
    """The words that identify the unit. They are the same for "元/公斤", "每公斤" and "(公斤)"."""
    if len(unit) > MAX_VALUE_LENGTH:
        return ("?",)
    folded = fold(re.sub(r"(?<=\d)(?=[¼½¾])", " ", unit)).replace("⁄", "/")
    found = [word for word in WORD.findall(folded) if kind_of(word) != " "]
    while found and kind_of(found[0]) in "M/":
        del found[0]
    while found and kind_of(found[-1]) == "M":
        del found[-1]
    return tuple(found)


def usual_spelling(word: str) -> str:
    """The same for "ltr" and "litres", and for "kg" and "公斤"."""
    weight = _WEIGHTS.get(word)
    return f"{weight} kg" if isinstance(weight, int | Decimal) else _SPELLINGS.get(word, word)


def kind_of(word: str) -> str:
    if not word[0].isdecimal():
        return _KINDS.get(word, "?")
    return "N" if _number(word) else "V"


def _number(word: str) -> Decimal:
    """Zero if the number is vague: "20-25", or "4/5", which can also be a range."""
    whole, _, fraction = word.rpartition(" ")
    if fraction in _FRACTIONS:
        return Decimal(whole or 0) + _FRACTIONS[fraction]
    return Decimal(word.replace(",", ".") if _NUMBER.fullmatch(word) else 0)
