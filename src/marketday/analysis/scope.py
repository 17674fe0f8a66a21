"""Which series a question is about."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypedDict

import polars as pl

from marketday.analysis.errors import Note
from marketday.arguments import Names, listed
from marketday.clean import Vocabulary
from marketday.read.quotes import Overlap
from marketday.sources import catalog


class Choice(TypedDict, total=False):
    """The arguments that every analysis takes."""

    source: Names
    market: Names
    product: Names
    """Also finds the commodity's other names, unless `exact`."""
    exact: bool
    spec: Names
    """An empty text chooses the series that have none, as it does for `unit`."""
    unit: Names
    note: Note | None
    """Is told what the result leaves out, and why."""


@dataclass(frozen=True, slots=True)
class Scope:
    sources: tuple[str, ...]
    markets: tuple[str, ...]
    products: tuple[tuple[str, str | None], ...]
    """Each name, with the commodity that it also stands for."""
    specs: tuple[str, ...]
    units: tuple[str, ...]
    categories: tuple[str, ...]

    @classmethod
    def of(
        cls, choice: Choice, category: Names, overlap: Overlap, words: Callable[[], Vocabulary]
    ) -> Self:
        if unknown := choice.keys() - Choice.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        return cls(
            tuple(map(catalog.name_of, listed(choice.get("source", ())))),
            tuple(overlap.aliases.get(name, name) for name in listed(choice.get("market", ()))),
            tuple(
                (name, None if choice.get("exact") else words().commodity(name))
                for name in listed(choice.get("product", ()))
            ),
            tuple(listed(choice.get("spec", ()))),
            tuple(listed(choice.get("unit", ()))),
            tuple(listed(category)),
        )

    def of_products(self) -> pl.Expr:
        return pl.any_horizontal(is_product(*product) for product in self.products)

    def conditions(self) -> list[pl.Expr]:
        chosen = {
            "market": self.markets,
            "spec": self.specs,
            "unit": self.units,
            "category": self.categories,
        }
        found = [pl.col(key).fill_null("").is_in(names) for key, names in chosen.items() if names]
        return [*found, self.of_products()] if self.products else found


def is_product(name: str, commodity: str | None) -> pl.Expr:
    by_name = pl.col("product") == name
    return by_name | (pl.col("commodity") == commodity) if commodity else by_name
