"""Compares the names of regions. A row keeps its region as the site wrote it."""

import re
from functools import lru_cache

from marketday.clean.numbers import is_placeholder
from marketday.clean.text import fold

_SUFFIX = re.compile(r"(?<=\w\w)(?:省|市|(?:壮族|回族|维吾尔)?自治区| province| state)$")


@lru_cache(maxsize=1024)
def region_key(region: str) -> str:
    """Equal for 山东 and 山东省, and for "del Norte" and "Del Norte". Empty for a placeholder."""
    return "" if is_placeholder(region) else _SUFFIX.sub("", fold(region))
