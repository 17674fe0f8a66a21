"""How pages and bulletins show a spec in the reader's language."""

import re
from typing import Final

from marketday.clean.names import is_placeholder_name

TRADE_IN_CHINESE: Final = {"wholesale": "批发", "retail": "零售"}

_TRADE = re.compile(rf"\b(?:{'|'.join(TRADE_IN_CHINESE)})\b", re.IGNORECASE | re.ASCII)


def translate_spec(spec: str | None, language: str) -> str:
    """Empty for a placeholder. In Chinese, the words for its trade are translated."""
    text = "" if is_placeholder_name(spec) else spec or ""
    if language != "zh":
        return text
    return _TRADE.sub(lambda word: TRADE_IN_CHINESE[word[0].lower()], text)
