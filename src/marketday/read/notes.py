"""Messages about names that match nothing, and about quotes that another source replaces."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Self

import polars as pl

from marketday.localized import Localized, MessageTable, name_list
from marketday.option_names import option

Note = Callable[[str], None]
"""Receives a message that should be shown with the result."""


def ignore_note(_: str) -> None:
    """For a query whose notes are shown elsewhere. Without a `note`, it could raise them."""


class IncompleteNote(Localized):
    """A note about something that was asked for and is missing. A command exits with status 3."""

    @classmethod
    def of(cls, text: Localized) -> Self:
        note = cls(text)
        note.translations = text.translations
        return note


_message = MessageTable(Path(__file__).with_suffix(".toml"))
_MAX_NEAREST = 5


def unknown_name(
    kind: str, name: str, known: Iterable[str], synonyms: Mapping[str, Iterable[str]] | None = None
) -> Localized:
    """`kind` is the option that took the name."""
    known = list(known)
    key = "unknown_source" if kind == "source" else "unknown_name" if known else "none_of_kind"
    return _message(key, option=option(kind), name=name, advice=name_advice(name, known, synonyms))


def name_advice(
    name: str, known: Iterable[str], synonyms: Mapping[str, Iterable[str]] | None = None
) -> Localized:
    """A sentence with the nearest known names, or else the first few."""
    from marketday.search.names import NameIndex

    names = sorted(set(known))
    index = NameIndex({other: (synonyms or {}).get(other, ()) for other in sorted(names, key=len)})
    if nearest := (index.find(name) or index.nearest(name))[:_MAX_NEAREST]:
        return _message("nearest", names=name_list(f'"{other}"' for other in nearest))
    return _message("known" if names else "none", names=name_list(names, 10))


def outranked_notes(rows: pl.DataFrame) -> list[Localized]:
    """`rows` have the columns `source`, `outranked_by`, `product`, `date` and `count`."""
    pairs = rows.group_by("source", "outranked_by").agg(
        pl.col("count").sum(),
        pl.col("product").unique().sort(),
        first=pl.col("date").min(),
        last=pl.col("date").max(),
    )
    return [
        _message(
            "outranked",
            **pair,
            option=option("source"),
            products=name_list(pair["product"], 3),
            days=day_range(pair["first"], pair["last"]),
        )
        for pair in pairs.sort("source", "outranked_by").iter_rows(named=True)
    ]


def day_range(first: object, last: object) -> Localized:
    return _message("one_day" if first == last else "days", first=first, last=last)
