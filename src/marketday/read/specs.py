"""How pages and bulletins show a spec in the reader's language."""

import re
from typing import Final

from marketday.clean.names import is_placeholder_name

TRADE_IN_CHINESE: Final = {"wholesale": "批发", "retail": "零售"}

NOT_A_TRADE: Final = (
    "(?i:(?:non|not for)[- ]?(?:retail|wholesale)|非(?:零售|批发|批發)|零售(?:包装|包裝|装|裝)"
    "|(?:retail|wholesale)[- ](?:pack|bag|box|carton|size|ready))"
)
"""Phrases in which the name of a trade describes the goods."""

_TRADE = re.compile(
    rf"{NOT_A_TRADE}|\b(?:{'|'.join(TRADE_IN_CHINESE)})\b", re.IGNORECASE | re.ASCII
)


def translate_spec(spec: str | None, language: str) -> str:
    """Empty for a placeholder. In Chinese, the words for its trade are translated."""
    text = "" if is_placeholder_name(spec) else spec or ""
    if language != "zh":
        return text
    return _TRADE.sub(lambda word: TRADE_IN_CHINESE.get(word[0].lower(), word[0]), text)
