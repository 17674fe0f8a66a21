"""Matches a product name to a commodity. Only whole names match: 洋葱 is not 葱."""

import re
from collections.abc import Iterator, Mapping, Sequence

from marketday import lazy
from marketday.clean.text import any_of, fold
from marketday.clean.word_lists import read_toml
from marketday.limits import MAX_VALUE_LENGTH

_WORDS = {kind: any_of(map(fold, words)) for kind, words in read_toml("qualifiers").items()}
_HARMLESS = lazy.pattern("^{harmless}|(?:{harmless}|{trailing})$".format_map(_WORDS))
_ALTERING = lazy.pattern(_WORDS["altering"])
_VARIETY = lazy.pattern(_WORDS["varieties"])

_HAN = "[一-鿿]"
_CODE = lazy.pattern(rf"^[a-z]{{0,2}}\d{{1,4}} (?={_HAN})")  # Taiwan's "LA1 甘藍 初秋"
_BREAK = lazy.pattern(
    r"[()\[\]【】,:]| - "
    rf"|(?<={_HAN})[ -]|[ -](?={_HAN})"  # between Latin letters, these join the words of a name
    rf"|(?<={_HAN})(?=[φф]\d|[\d.]+kg)"  # a diameter or a weight
)
_OR = re.compile("[、/]")
_PUNCTUATION = re.compile(r"[ _\-.,'()\[\]【】]+")


def key(name: str) -> str:
    """A name in a form for comparing, which is the same for all its spellings."""
    return _PUNCTUATION.sub("", fold(name))


def keys(names: Sequence[str]) -> list[str]:
    """The key of each name, several times faster than one by one."""
    return key("\0".join(names)).split("\0") if names else []


def match(product: str, commodities: Mapping[str, str]) -> str | None:
    """The commodity of the whole name, or else of the name without its harmless qualifiers."""
    if len(product) > MAX_VALUE_LENGTH:
        return None
    if whole := commodities.get(key(product)):
        return whole
    parts = [part for part in _BREAK.split(_CODE.sub("", fold(product))) if key(part)]
    if not parts:
        return None
    head, *qualifiers = parts
    found = bare = _look_up(head, commodities)
    loose = []
    for qualifier in qualifiers:
        # "Onion (green)" is listed as "green onion", which is not an onion.
        joined = _look_up(f"{head} {qualifier}", commodities)
        joined = joined or _look_up(f"{qualifier} {head}", commodities)
        # In "韭菜-韭菜花" the qualifier is the fuller name.
        if not joined and key(head) in key(qualifier):
            joined = _look_up(qualifier, commodities)
        if not joined:
            loose.append(qualifier)
        elif found == bare:
            found = joined
    return (
        found
        if found and all(_is_same_commodity(found, word, commodities) for word in loose)
        else None
    )


def _look_up(name: str, commodities: Mapping[str, str]) -> str | None:
    """The commodity of a name, or of all the names in a list such as "黄杏、金太阳"."""
    if found := next(
        filter(None, (commodities.get(key(form)) for form in _name_variants(name))), None
    ):
        return found
    if not _OR.search(name):
        return None
    first, *others = (_look_up(choice, commodities) for choice in _OR.split(name))
    return first if all(other == first for other in others) else None


def _name_variants(name: str) -> Iterator[str]:
    """The name, and then shorter forms as harmless words are removed from its ends."""
    previous, name = None, name.strip()
    while name != previous:
        yield name
        if name.isascii() and name.endswith("s"):
            yield from (name[:-1], re.sub("ies$", "y", name), re.sub("(?<=[ohx])es$", "", name))
        previous, name = name, _HARMLESS.sub("", name, count=1).strip()


def _is_same_commodity(commodity: str, qualifier: str, commodities: Mapping[str, str]) -> bool:
    """Whether the qualifier leaves the commodity unchanged."""
    if named := _look_up(qualifier, commodities):
        return named == commodity
    return not _ALTERING.search(_VARIETY.sub("", qualifier))
