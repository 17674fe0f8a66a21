"""Tells whether a file's 元 is the yuan. Taiwan, Hong Kong and Macau use that sign too."""

import re
from collections.abc import Iterable

from marketday.clean import currency_of
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.header_words import PHRASES

_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")


def is_in_yuan(draft: LayoutDraft, near_prices: Iterable[str]) -> bool:
    """Products and origins may name any place, so only their script counts."""
    if not any(re.search(PHRASES["yuan"]["sign"], text) for text in near_prices):
        return False
    profile, used = draft.profile, draft.used
    terms = (*profile.prices, *filter(None, [used.get("unit")]))
    stated = {text for column in terms for text in profile.cells(column)}
    titles = [snippet.text for snippet in draft.snippets]
    if {currency_of(text) for text in (*stated, *titles)} - {None, "CNY"}:
        return False
    places = [c for c in profile.columns if c is used.get("market") or "region" in c.meanings]
    frame = " ".join([*titles, *(column.header for column in profile.columns), *stated])
    named = " ".join([frame, draft.hints.market or "", *(t for c in places for t in c.filled)])
    if re.search(PHRASES["yuan"]["elsewhere"], named) or _KANA_OR_HANGUL.search(frame):
        return False
    cells = " ".join(text for column in profile.columns for text in column.filled)
    return (_simplified_lead(frame) or _simplified_lead(cells)) >= 0


def _simplified_lead(text: str) -> int:
    """How many more of its characters are only simplified than are only traditional."""
    characters = {character for character in text if "\u4e00" <= character <= "\u9fff"}
    return sum(
        bool(c.encode("gb2312", "ignore")) - bool(c.encode("big5", "ignore")) for c in characters
    )
