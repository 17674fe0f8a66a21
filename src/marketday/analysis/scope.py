"""Selects the series for an analysis."""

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
    """Also matches other names of the same commodity, unless `exact` is set."""
    exact: bool
    spec: Names
    """An empty string selects the series without a spec. The same applies to `unit`."""
    unit: Names
    note: Note | None
    """Receives a message about anything that was skipped, with the reason."""


@dataclass(frozen=True, slots=True)
class Scope:
    sources: tuple[str, ...]
    markets: tuple[str, ...]
    products: tuple[tuple[str, str | None], ...]
    """Pairs of a product name and the commodity that it also matches."""
    specs: tuple[str, ...]
    units: tuple[str, ...]
    categories: tuple[str, ...]

    @classmethod
    def of(
        cls, choice: Choice, category: Names, overlap: Overlap, vocabulary: Callable[[], Vocabulary]
    ) -> Self:
        if unknown := choice.keys() - Choice.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        return cls(
            tuple(map(catalog.name_of, listed(choice.get("source", ())))),
            tuple(overlap.aliases.get(name, name) for name in listed(choice.get("market", ()))),
            tuple(
                (name, None if choice.get("exact") else vocabulary().commodity(name))
                for name in listed(choice.get("product", ()))
            ),
            tuple(listed(choice.get("spec", ()))),
            tuple(listed(choice.get("unit", ()))),
            tuple(listed(category)),
        )

    def product_filter(self) -> pl.Expr:
        return pl.any_horizontal(matches_product(*product) for product in self.products)

    def conditions(self) -> list[pl.Expr]:
        chosen = {
            "market": self.markets,
            "spec": self.specs,
            "unit": self.units,
            "category": self.categories,
        }
        found = [pl.col(key).fill_null("").is_in(names) for key, names in chosen.items() if names]
        return [*found, self.product_filter()] if self.products else found


def matches_product(name: str, commodity: str | None) -> pl.Expr:
    by_name = pl.col("product") == name
    return by_name | (pl.col("commodity") == commodity) if commodity else by_name
