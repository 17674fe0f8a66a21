"""What the header or the title of a column says about a price index."""

import re
from collections.abc import Iterable

from marketday.clean.text import fold

_GENERAL = (
    r"(?:general |headline |overall |total |national )?(?:h?cpi|hicp|ipc|ihk|index|indice)"
    r"(?: value| number)?|consumer price index|all items|obs value|value|指数|定基指数|总指数"
    r"|(?:居民)?消费者?(?:价格|物价)总?指数"
)
_INDEX_WORD = re.compile(r"cpi|hicp|ipc|ihk|ind[ei][xc]|指数")
_FIXED_BASE = re.compile(r"((?:19|20)\d\d)[^=()]{0,12}[=为] ?100")
_MOVING_BASE = re.compile(
    r"(?:上年|去年|上月|上期|前年|前月|同月|同期|previous|preceding|last |same |prior|anterior"
    r"|precedent|vorjahr|vormonat|\b[cp]p(?:py|y|m)?\b)[^=()]{0,40}[=为] ?100"
    r"|同比|环比|\bcppy\b|предыдущ|прошлого года"
)
_CHANGE = re.compile(
    r"inflation|infla[cz]i|inflac|inflasi|change|growth|varia[ctz]i|variacao|percent|%|glissement"
    r"|veranderung|teuerung|инфляц|прирост|изменени|通胀|通货膨胀|涨|增长|增幅|年增率|月增率"
    r"|\b(?:rate|taux|tasa|taxa|pct|yoy|mom|y/y|m/m|y o y|m o m|year on year|month on month)\b"
    r"|\b(?:pc[1ah]?|cc[ah]|ch[1g]|rch)\b"  # in the codes of the IMF, FRED and Eurostat
)


def is_general_index(header: str) -> bool:
    """Whether it names the index of all items, and nothing else but a base."""
    return bool(re.fullmatch(_GENERAL, _words(re.sub(r"\([^)]*100\)", "", fold(header)))))


def names_index(text: str) -> bool:
    return bool(_INDEX_WORD.search(_words(text)))


def has_fixed_base(text: str) -> bool:
    """Such as "2020=100"."""
    return bool(_FIXED_BASE.search(_words(text))) and not has_moving_base(text)


def base_years(texts: Iterable[str]) -> list[str]:
    """The years of the fixed bases that some texts state."""
    return sorted({year for text in texts for year in _FIXED_BASE.findall(_words(text))})


def has_moving_base(text: str) -> bool:
    """Such as "上年同月=100": each month is compared with another one."""
    return bool(_MOVING_BASE.search(_words(text)))


def is_change(text: str) -> bool:
    """Whether it names changes of prices instead of their level."""
    return has_moving_base(text) or bool(_CHANGE.search(_words(text)))


def _words(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", fold(text)).strip()
