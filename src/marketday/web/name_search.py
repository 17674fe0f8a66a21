"""Finds a name in Chinese, in another language, or by its full pinyin or pinyin initials."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, product

import polars as pl

_HAN = re.compile("[\u3400-\u9fff]")
_MAX_READINGS = 16
_MIN_PART_LENGTH = 3
"""A shorter query matches only the start of a name. It would match too many others."""


class NameIndex:
    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        """`names` maps each name to its synonyms. Equally good matches keep this order."""
        keys = (
            (name, place, key, spelling != name)
            for place, (name, others) in enumerate(names.items())
            for spelling in {name, *others}
            for key in _keys(spelling)
        )
        schema = {"name": pl.String, "place": pl.Int64, "key": pl.String, "other": pl.Boolean}
        self._keys = pl.DataFrame(list(keys), schema, orient="row")

    def find(self, query: str) -> list[str]:
        if not (needle := _normalize(query)):
            return []
        key, is_han = pl.col("key"), bool(_HAN.search(needle))
        matches = [
            key.is_in([needle, needle.removesuffix("s"), needle.removesuffix("es")]),
            key.str.starts_with(needle),
            key.str.contains(needle, literal=True) & (is_han or len(needle) >= _MIN_PART_LENGTH),
        ]
        found = self._ranked_names(matches)
        if is_han and not found:  # try the sound: traditional characters, or a homophone
            return self._ranked_names([key == _normalize("".join(next(_readings(needle))))])
        return found

    def _ranked_names(self, matches: list[pl.Expr]) -> list[str]:
        rank = pl.coalesce(pl.when(match).then(n) for n, match in enumerate(matches))
        found = self._keys.with_columns(rank=rank).drop_nulls("rank")
        return found.sort("rank", "other", "place")["name"].unique(maintain_order=True).to_list()


@lru_cache(maxsize=50_000)
def _keys(name: str) -> frozenset[str]:
    spellings = {name}
    for syllables in _readings(name) if _HAN.search(name) else ():
        full = "".join(syllables)
        spellings |= {full, full.replace("v", "u"), "".join(s[0] for s in syllables)}  # ü is v or u
    return frozenset(filter(None, map(_normalize, spellings)))


def _readings(name: str) -> Iterator[tuple[str, ...]]:
    """The possible pinyin readings, the usual one first. 长 is "zhang", but "chang" in 长茄子."""
    from pypinyin import Style, pinyin  # its tables take a second to load

    sounds = pinyin(name, style=Style.NORMAL, heteronym=True)
    return islice(product(*(choices[:2] for choices in sounds)), _MAX_READINGS)


def _normalize(text: str) -> str:
    """Remove case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
