"""Finds a name by Chinese, by another language, or by pinyin: in full, or its initials."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, product

import polars as pl

_HAN = re.compile("[\u3400-\u9fff]")
_READINGS = 16
_MIN_PART_LENGTH = 3
"""Fewer letters than this are in the middle of too many names."""


class Finder:
    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        """`names` gives each name's other names. Equal matches keep its order."""
        keys = (
            (name, place, key, spelling != name)
            for place, (name, others) in enumerate(names.items())
            for spelling in {name, *others}
            for key in _keys(spelling)
        )
        schema = {"name": pl.String, "place": pl.Int64, "key": pl.String, "other": pl.Boolean}
        self._keys = pl.DataFrame(list(keys), schema, orient="row")

    def find(self, query: str) -> list[str]:
        if not (asked := _folded(query)):
            return []
        key, is_han = pl.col("key"), bool(_HAN.search(asked))
        matches = [
            key.is_in([asked, asked.removesuffix("s"), asked.removesuffix("es")]),
            key.str.starts_with(asked),
            key.str.contains(asked, literal=True) & (is_han or len(asked) >= _MIN_PART_LENGTH),
        ]
        found = self._best(matches)
        if is_han and not found:  # traditional characters, or the wrong ones with the right sound
            return self._best([key == _folded("".join(next(_readings(asked))))])
        return found

    def _best(self, matches: list[pl.Expr]) -> list[str]:
        rank = pl.coalesce(pl.when(match).then(n) for n, match in enumerate(matches))
        found = self._keys.with_columns(rank=rank).drop_nulls("rank")
        return found.sort("rank", "other", "place")["name"].unique(maintain_order=True).to_list()


@lru_cache(maxsize=50_000)
def _keys(name: str) -> frozenset[str]:
    spellings = {name}
    for syllables in _readings(name) if _HAN.search(name) else ():
        full = "".join(syllables)
        spellings |= {full, full.replace("v", "u"), "".join(s[0] for s in syllables)}  # ü is v or u
    return frozenset(filter(None, map(_folded, spellings)))


def _readings(name: str) -> Iterator[tuple[str, ...]]:
    """The usual reading first. 长茄子 is "chang", though 长 alone is "zhang"."""
    from pypinyin import Style, pinyin  # its tables take a second to load

    sounds = pinyin(name, style=Style.NORMAL, heteronym=True)
    return islice(product(*(choices[:2] for choices in sounds)), _READINGS)


def _folded(text: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
