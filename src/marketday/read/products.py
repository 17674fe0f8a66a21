"""Finds the stored products that a user means by a name."""

from collections.abc import Iterable
from functools import lru_cache

from marketday.clean import Vocabulary
from marketday.localized import Localized
from marketday.read.notes import unknown_name
from marketday.store import Snapshot


class StoredProducts:
    def __init__(self, snapshot: Snapshot, sources: Iterable[str], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._stored: set[tuple[str, str | None]] = {
            row for s in sources for row in snapshot.distinct(s, "product", "commodity").rows()
        }

    def matching(self, name: str, *, exact: bool = False) -> set[str]:
        """Those with this name in any case and, unless `exact`, those of the same commodity."""
        wanted, commodity = (
            name.strip().lower(),
            None if exact else self._vocabulary.commodity(name),
        )
        return {
            product
            for product, stored in self._stored
            if product.lower() == wanted
            or (commodity and commodity == commodity_of(product, stored, self._vocabulary))
        }

    def unknown(self, name: str) -> Localized:
        """The message for a name that matches nothing. It has the nearest names."""
        known, synonyms = set(self._vocabulary.commodities), {}
        for product, commodity in self._stored:
            if commodity and commodity in known:
                chinese, english, _ = self._vocabulary.names(commodity)
                synonyms[product] = [chinese or english, english]
        return unknown_name("product", name, (product for product, _ in self._stored), synonyms)


@lru_cache(maxsize=1 << 16)
def commodity_of(product: str, stored: str | None, vocabulary: Vocabulary) -> str | None:
    """Today's vocabulary counts before the one that the row was read with."""
    return vocabulary.commodity(product) or stored
