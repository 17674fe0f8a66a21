"""The schemas of a row on its way from a page to the store."""

from collections.abc import Mapping
from datetime import date
from typing import Final

import polars as pl

from marketday.fields import FIELDS

SOURCE_KINDS: Final = ("prices", "rates", "cpi")
"""The kinds of asset that are crawled or imported. A source has one of them."""

KINDS_NAMED_BY_SOURCE: Final = (*SOURCE_KINDS, "bulletins")
"""Such an asset is renamed with its source. A report has a name of its own."""

KINDS: Final = (*KINDS_NAMED_BY_SOURCE, "reports")
"""All kinds of asset. Bulletins and reports are derived from those of sources."""

PRICE: Final = pl.Decimal(18, 4)

ROW: Final = pl.Schema(
    {
        "source": pl.String(),
        "market": pl.String(),
        "date": pl.Date(),
        "product": pl.String(),
        "category": pl.String(),
        "spec": pl.String(),
        "origin": pl.String(),
        "unit": pl.String(),
        "low": PRICE,
        "avg": PRICE,
        "high": PRICE,
        "currency": pl.String(),
        "volume": PRICE,
        "commodity": pl.String(),
        "price_per_kg": PRICE,
        "flags": pl.List(pl.String()),
        "extra": pl.String(),  # a JSON object
        "page": pl.String(),
        "region": pl.String(),
    }
)
"""A quote as it is published. A new column goes last, and needs a line in `store/migrations.py`."""

PRICE_COLUMNS: Final = ("low", "avg", "high", "price_per_kg")
"""The columns that hold money. A conversion to another currency changes all of them."""

REJECTED: Final = pl.Schema(
    {
        "source": pl.String(),
        "date": pl.Date(),
        "reason": pl.String(),
        "cells": pl.String(),  # a JSON object
        "page": pl.String(),
    }
)
"""A row that could not be read, kept with the market day that it was listed under."""

CELLS: Final = pl.Schema(
    {**dict.fromkeys((*FIELDS, "extra", "rejection", "page"), pl.String()), "day": pl.Date()}
)
"""Rows as text, before cleaning. `day` is the market day that a row is filed under: its own
date, or a nearby row's if that is unreadable. `rejection` is set where `extract` already
knows why a row cannot be a quote."""

GROUP_ROWS = 200_000
"""How many rows to hold in memory at a time."""


def scaled_prices(factor: str) -> pl.Expr:
    """All columns of money, multiplied by the column `factor`."""
    return (pl.col(PRICE_COLUMNS) * pl.col(factor)).round(4, "half_away_from_zero").cast(PRICE)


def in_groups(rows: Mapping[date, int], size: int | None = None) -> list[list[date]]:
    """Days in order, in groups small enough to hold in memory."""
    groups: list[list[date]] = []
    room = 0
    for day in sorted(rows):
        if not groups or rows[day] > room:
            groups.append([])
            room = size or GROUP_ROWS
        groups[-1].append(day)
        room -= rows[day]
    return groups
