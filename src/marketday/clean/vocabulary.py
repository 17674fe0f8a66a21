"""Maps product names to commodities, and holds the units that the user has defined."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, Self

from xxhash import xxh3_64_hexdigest

from marketday.clean import units
from marketday.clean.products import key, keys, match
from marketday.clean.units import MAX_KILOGRAMS, MIN_KILOGRAMS, words
from marketday.clean.word_lists import read_tsv
from marketday.config import toml
from marketday.errors import UsageError, VocabularyError, suggestion

_NO_WEIGHT = "no weight"


class Additions(NamedTuple):
    products: dict[str, list[str]]
    units: dict[tuple[str, ...], Decimal | None]


def read_additions(path: Path) -> Additions:
    try:
        return _parse_additions(path)
    except UsageError as error:
        raise VocabularyError(*error.args) from None


def _parse_additions(path: Path) -> Additions:
    tables = toml.read(path, parse_float=Decimal)
    for name, table in tables.items():
        if name not in Additions._fields:
            raise UsageError(f'{path}: unknown key "{name}". {suggestion(name, Additions._fields)}')
        if not isinstance(table, dict):
            raise UsageError(f'{path}: "{name}" must be a table: write [{name}] above its entries.')
    return Additions(
        _check_products(tables.get("products", {}), f"{path}: products"),
        _parse_units(tables.get("units", {}), f"{path}: units"),
    )


def _check_products(table: dict[str, Any], where: str) -> dict[str, list[str]]:
    owners: dict[str, str] = {}
    for commodity, names in table.items():
        if not re.fullmatch("[a-z][a-z0-9_]*", commodity):
            raise UsageError(f'{where}.{commodity} must be a lower-case id, such as "bok_choy".')
        if not isinstance(names, list) or not all(isinstance(n, str) and key(n) for n in names):
            raise UsageError(f'{where}.{commodity} must be a list of names, such as ["番茄"].')
        for name in names:
            if (owner := owners.setdefault(key(name), commodity)) != commodity:
                raise UsageError(
                    f'{where}.{commodity} lists "{name}", and so does {owner}. Keep one.'
                )
    return table


def _parse_units(table: dict[str, Any], where: str) -> dict[tuple[str, ...], Decimal | None]:
    for unit, weight in table.items():
        if not words(unit):
            raise UsageError(f'{where}."{unit}" is not a unit.')
        if weight != _NO_WEIGHT and not _is_weight(weight):
            raise UsageError(
                f'{where}."{unit}" must be kilograms, such as 12.5, or "{_NO_WEIGHT}".'
            )
    return {words(unit): None if kg == _NO_WEIGHT else Decimal(kg) for unit, kg in table.items()}


def _is_weight(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        return False
    return Decimal(value).is_finite() and MIN_KILOGRAMS <= value <= MAX_KILOGRAMS


class Names(NamedTuple):
    chinese: str | None
    english: str
    synonyms: tuple[str, ...]
    """Every other name that is listed, in any language."""


@dataclass(frozen=True, repr=False, eq=False)
class Vocabulary:
    _names: Mapping[str, list[str]]
    _commodities: Mapping[str, str]  # by the key of a name
    _units: Mapping[tuple[str, ...], Decimal | None]  # by the words of a unit

    @classmethod
    def load(cls, extra: Sequence[Path] = ()) -> Self:
        """The built-in vocabulary plus the user's files. A later entry overrides an earlier one."""
        entries = [_built_in(*cells) for cells in read_tsv("products")]
        weights: dict[tuple[str, ...], Decimal | None] = {}
        for additions in map(read_additions, extra):
            entries += additions.products.items()
            weights |= additions.units
        listed: dict[str, list[str]] = {}
        commodities: dict[str, str] = {}
        for commodity, names in entries:
            listed.setdefault(commodity, []).extend(names)
            commodities |= dict.fromkeys(keys([commodity, *names]), commodity)
        return cls(listed, commodities, weights)

    @property
    def commodities(self) -> list[str]:
        return sorted(self._names)

    @property
    def listed_order(self) -> list[str]:
        """The commodities as they are listed, which keeps those of one kind together."""
        return list(self._names)

    def digest(self) -> str:
        """Of all that it adds to a stored row."""
        entries = (sorted(self._commodities.items()), sorted(self._units.items()))
        return xxh3_64_hexdigest(ascii(entries).encode())

    def commodity(self, product: str) -> str | None:
        """The id of the commodity, or None if the name is unknown or ambiguous."""
        return match(product, self._commodities)

    def names(self, commodity: str) -> Names:
        if commodity not in self._names:
            raise UsageError(
                f'Unknown commodity "{commodity}". {suggestion(commodity, self._names)}'
            )
        names = [name for name in self._names[commodity] if self.commodity(name) == commodity]
        english = commodity.replace("_", " ")
        chinese = next((name for name in names if "一" <= name[-1] <= "鿿"), None)
        synonyms = (name for name in dict.fromkeys(names) if name not in (chinese, english))
        return Names(chinese, english, tuple(synonyms))

    def kilograms(self, unit: str, currency: str | None) -> Decimal | None:
        return self._units.get(units.words(unit), units.kilograms(unit, currency))

    def is_unit(self, text: str) -> bool:
        return units.words(text) in self._units or units.is_unit(text)


def _built_in(commodity: str, *languages: str) -> tuple[str, list[str]]:
    return commodity, [name for names in languages for name in names.split(", ") if name]
