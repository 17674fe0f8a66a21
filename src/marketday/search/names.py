"""Finds a name in Chinese, in another language, or by its full pinyin or pinyin initials."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice, product

import polars as pl

_HAN = re.compile("[\u3400-\u9fff]")
_QUALIFIERS = re.compile(r"(?<=\S)\s*[(\[（【,，].*")
_WORD = re.compile(rf"{_HAN.pattern}|[^\W_\u3400-\u9fff]+")
_MAX_READINGS = 16
_MIN_PART_LENGTH = 3
"""A shorter query matches only the start of a name. It would match too many others."""
_MAX_NEAREST = 5


class NameIndex:
    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        """`names` maps each name to its synonyms. Equally good matches keep this order."""
        keys = (
            (name, place, key, is_noun, spelling != name)
            for place, (name, others) in enumerate(names.items())
            for spelling in {name, *others}
            for key, is_noun in _keys(spelling)
        )
        schema = {
            "name": pl.String,
            "place": pl.Int64,
            "key": pl.String,
            "is_noun": pl.Boolean,
            "other": pl.Boolean,
        }
        self._keys = pl.DataFrame(list(keys), schema, orient="row")

    def find(self, query: str) -> list[str]:
        """The same product first, then its kinds (大白菜 for 白菜), then the rest (白菜花)."""
        if not (needle := _normalize(query)):
            return []
        key, is_whole, is_han = pl.col("key"), ~pl.col("is_noun"), bool(_HAN.search(needle))
        is_long = is_han or len(needle) >= _MIN_PART_LENGTH
        plurals = [f"{needle}s", f"{needle}es"] if is_long else []
        stems = (needle.removesuffix(ending) for ending in ("s", "es"))
        singulars = (stem for stem in stems if len(stem) >= _MIN_PART_LENGTH)  # not "xh" for "xhs"
        is_equal = key.is_in([needle, *singulars, *plurals])
        matches = [
            is_whole & is_equal,
            is_equal & is_long,
            is_whole & key.str.starts_with(needle),
            is_whole & key.str.contains(needle, literal=True) & is_long,
        ]
        found = self._ranked_names(matches)
        if is_han and not found:  # try the sound: traditional characters, or a homophone
            return self._ranked_names([is_whole & (key == _sound(needle))])
        return found

    def nearest(self, query: str) -> list[str]:
        """The names that are spelled most like the query, or that sound most like it."""
        needle, whole = _normalize(query), self._keys.filter(~pl.col("is_noun"))
        keys = whole["key"].unique().to_list()
        close = get_close_matches(needle, keys, _MAX_NEAREST, 0.6 if _HAN.search(needle) else 0.75)
        if _HAN.search(needle):
            close += get_close_matches(_sound(needle), keys, _MAX_NEAREST, 0.85)
        matches = [~pl.col("is_noun") & (pl.col("key") == key) for key in close]
        return self._ranked_names(matches)[:_MAX_NEAREST] if close else []

    def _ranked_names(self, matches: list[pl.Expr]) -> list[str]:
        rank = pl.coalesce(pl.when(match).then(n) for n, match in enumerate(matches))
        found = self._keys.with_columns(rank=rank).drop_nulls("rank")
        return found.sort("rank", "other", "place")["name"].unique(maintain_order=True).to_list()


def without_qualifiers(name: str) -> str:
    """The name up to its first bracket or comma."""
    return _QUALIFIERS.sub("", name)


def pinyin_spellings(name: str) -> Iterator[str]:
    """A Chinese name's pinyin: joined, with spaces, and as initials. Other names have none."""
    for syllables in _readings(name):
        for spelling in ("".join(syllables), " ".join(syllables)):
            yield from (spelling, spelling.replace("v", "u"))  # ü is typed as v or u
        yield "".join(syllable[0] for syllable in syllables)


@lru_cache(maxsize=50_000)
def _keys(name: str) -> frozenset[tuple[str, bool]]:
    """The name's spellings (False), and those of its last words, which say what it is (True)."""
    bare = without_qualifiers(name)
    nouns = (
        "".join(words[start:])
        for words in (_WORD.findall(bare), *_readings(bare))
        for start in range(len(words))
    )
    keys = {(_normalize(spelling), False) for spelling in (name, *pinyin_spellings(name))}
    return frozenset(key for key in keys | {(_normalize(noun), True) for noun in nouns} if key[0])


@lru_cache(maxsize=50_000)
def _readings(name: str) -> tuple[tuple[str, ...], ...]:
    """The possible pinyin readings, the usual one first. 长 is "zhang", but "chang" in 长茄子."""
    if not _HAN.search(name):
        return ()
    from pypinyin import Style, pinyin  # its tables take a second to load

    sounds = pinyin(name, style=Style.NORMAL, heteronym=True)
    return tuple(islice(product(*(choices[:2] for choices in sounds)), _MAX_READINGS))


def _sound(name: str) -> str:
    return _normalize("".join(_readings(name)[0]))


def _normalize(text: str) -> str:
    """Remove case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
