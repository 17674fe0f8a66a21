"""Compares regions and specs. A row keeps them as the site wrote them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from marketday.clean.text import fold

Regions = dict[tuple[str, str | None], str | None]
"""The region to use, by a market's name and the region that a row gives it."""

_PLACEHOLDER = re.compile(
    r"[-–—_/\\?.*\s]*|none|null|nil|nan|#?n[/.]?a\.?|\\n|undefined|unknown|unspecified"
    r"|not (?:specified|applicable|available)|[无無](?:规格|規格)?|暂无|暫無|未知|不详|空",
    re.IGNORECASE,
)
"""Fewer than the placeholders for a price, because "XX" is a grade and "ND" is a state."""

_SUFFIX = re.compile(r"(?<=\w\w)(?:省|市|(?:壮族|回族|维吾尔)?自治区| province| state)$")


def is_placeholder_name(name: str | None) -> bool:
    """Whether the text only says that there is no spec or region."""
    return bool(_PLACEHOLDER.fullmatch((name or "").strip()))


@lru_cache(maxsize=1024)
def region_key(region: str | None) -> str:
    """Equal for 山东 and 山东省, and for "del Norte" and "Del Norte". Empty for a placeholder."""
    return "" if is_placeholder_name(region) else _SUFFIX.sub("", fold(region or ""))


def known_regions(markets: Iterable[tuple[str, str | None]]) -> Regions:
    """Each market's region in its first spelling. None becomes the only region of that name."""
    markets = list(markets)
    spellings: dict[str, dict[str, str | None]] = {name: {} for name, _ in markets}
    for name, region in markets:
        if key := region_key(region):
            spellings[name].setdefault(key, region)
    for own in spellings.values():
        own[""] = next(iter(own.values())) if len(own) == 1 else None
    return {(name, region): spellings[name][region_key(region)] for name, region in markets}
