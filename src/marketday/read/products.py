"""Products' names: the stored ones that a user means by a name, and their translations."""

from collections.abc import Iterable
from functools import lru_cache

from marketday import lazy
from marketday.clean import Vocabulary
from marketday.localized import Localized
from marketday.read.notes import name_advice, unknown_name
from marketday.store import Snapshot

_HAN = lazy.pattern("[一-鿿]")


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
        return unknown_name("product", name, *self._names())

    def advice(self, name: str) -> Localized:
        return name_advice(name, *self._names())

    def _names(self) -> tuple[list[str], dict[str, list[str]]]:
        """The stored names, and the synonyms that they can be found by."""
        known, synonyms = set(self._vocabulary.commodities), {}
        for product, commodity in self._stored:
            if commodity and commodity in known:
                chinese, english, _ = self._vocabulary.names(commodity)
                synonyms[product] = [chinese or english, english]
        return [product for product, _ in self._stored], synonyms


@lru_cache(maxsize=1 << 16)
def commodity_of(product: str, stored: str | None, vocabulary: Vocabulary) -> str | None:
    """Today's vocabulary counts before the one that the row was read with."""
    return vocabulary.commodity(product) or stored


def translated_name(product: str, language: str, vocabulary: Vocabulary) -> str | None:
    """The name of the product's commodity, unless the reader can read the product's own name."""
    if not (commodity := vocabulary.commodity(product)):
        return None
    chinese, english, _ = vocabulary.names(commodity)
    if language == "zh":
        return None if _HAN.search(product) else chinese
    is_readable = any(word in product.lower() for word in english.split())
    return None if is_readable else english
