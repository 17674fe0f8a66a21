"""What a caller selects for an analysis."""

from dataclasses import dataclass
from datetime import date
from typing import Self, TypedDict

from marketday.arguments import Names, listed, month
from marketday.option_names import option
from marketday.read.notes import Note
from marketday.read.quotes import Overlap
from marketday.sources import catalog


class Choice(TypedDict, total=False):
    """The arguments that every analysis takes."""

    source: Names
    market: Names
    region: Names
    product: Names
    """Matches in any case. Also matches other names of the same commodity, unless `exact`."""
    exact: bool
    spec: Names
    """An empty string selects the series without a spec. The same goes for `region` and `unit`."""
    unit: Names
    """Selects each series that was ever quoted in this unit."""
    category: Names
    """Selects each series that any source puts in this category, in any letter case."""
    real: str | None
    """A month such as "2023-02". Prices are then in that month's money."""
    note: Note | None
    """Receives a message about anything that was skipped, with the reason.

    Without it, an answer that lacks something which was asked for raises `IncompleteError`.
    """


@dataclass(frozen=True, slots=True)
class Scope:
    sources: tuple[str, ...]
    markets: tuple[str, ...]
    regions: tuple[str, ...]
    products: tuple[str, ...]
    exact: bool
    specs: tuple[str, ...]
    units: tuple[str, ...]
    categories: tuple[str, ...]
    real: date | None
    """The first day of the month whose money the prices are in."""

    @classmethod
    def of(cls, choice: Choice, overlap: Overlap) -> Self:
        if unknown := choice.keys() - Choice.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        return cls(
            tuple(map(catalog.name_of, listed(choice.get("source", ())))),
            tuple(overlap.aliases.get(name, name) for name in listed(choice.get("market", ()))),
            tuple(listed(choice.get("region", ()))),
            tuple(listed(choice.get("product", ()))),
            choice.get("exact", False),
            tuple(listed(choice.get("spec", ()))),
            tuple(listed(choice.get("unit", ()))),
            tuple(listed(choice.get("category", ()))),
            month(choice.get("real"), option("real")),
        )
