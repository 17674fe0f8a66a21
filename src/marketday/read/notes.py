"""Messages about names that match nothing, and about quotes that another source replaces."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from marketday.localized import Localized, MessageTable, name_list
from marketday.option_names import option

Note = Callable[[str], None]
"""Receives a message that should be shown with the result."""

_message = MessageTable(Path(__file__).with_suffix(".toml"))
_MAX_NEAREST = 3


def unknown_name(kind: str, name: str, known: Iterable[str]) -> Localized:
    """`kind` is the option that took the name."""
    names = sorted(set(known))
    if nearest := _nearest(name, names):
        advice = _message("nearest", names=name_list(f'"{other}"' for other in nearest))
    else:
        advice = _message("known" if names else "none", names=name_list(names, 10))
    key = "unknown_source" if kind == "source" else "unknown_name"
    return _message(key, option=option(kind), name=name, advice=advice)


def outranked_notes(rows: pl.DataFrame) -> list[Localized]:
    """`rows` have a `source`, the source that they are `outranked_by`, a `date` and a `count`."""
    pairs = rows.group_by("source", "outranked_by").agg(
        pl.col("count").sum(), first=pl.col("date").min(), last=pl.col("date").max()
    )
    return [
        _message("outranked", **pair, days=day_range(pair["first"], pair["last"]))
        for pair in pairs.sort("source", "outranked_by").iter_rows(named=True)
    ]


def day_range(first: object, last: object) -> Localized:
    return _message("one_day" if first == last else "days", first=first, last=last)


def _nearest(name: str, known: list[str]) -> list[str]:
    spellings = {_spelling(other): other for other in known}
    wanted = _spelling(name)
    close = get_close_matches(wanted, spellings, _MAX_NEAREST)
    containing = sorted((other for other in spellings if wanted and wanted in other), key=len)
    return [spellings[other] for other in dict.fromkeys([*close, *containing])][:_MAX_NEAREST]


def _spelling(name: str) -> str:
    """Chinese is compared in pinyin, since a mistyped character usually has the right sound."""
    if name.isascii():
        return name.lower()
    from pypinyin import lazy_pinyin  # its tables take a second to load

    return "".join(lazy_pinyin(name)).casefold()
