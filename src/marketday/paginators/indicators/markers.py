"""Finds the flags and tokens with which a response tells whether another page follows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from marketday.extract.layout import Pick
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.metadata import NamedValue
from marketday.paginators.indicators.page import ListResponse


class Marker(NamedTuple):
    """A flag or a token that tells whether another page follows."""

    value: NamedValue
    says_more: bool
    is_flag: bool
    pick: Pick
    """For `paging.next`: it has a value only if there is more."""


def find_markers(sample: ListResponse) -> Iterator[Marker]:
    """Flags come first."""
    values = [value for value in sample.values if _is_meant(value, sample)]
    for value in values:
        text = value.text.lower()
        is_yes, is_no = (bool(re.fullmatch(words, text)) for words in (phrases.YES, phrases.NO))
        may_be_number = phrases.VAGUE.fullmatch(value.word) or phrases.NEXT.fullmatch(value.word)
        # "more": 1 says that there is more, whether it is a flag or a count.
        if may_be_number and text not in ("true", "false") and value.word != "more":
            continue
        if phrases.MORE_FLAG.fullmatch(value.word) and (is_yes or is_no):
            is_plain = value.text in ("true", "false")
            pick = value.pick if is_plain else value.pick_if(rf"(?i:{phrases.YES})\b")
            yield Marker(value, is_yes, True, pick)
        elif phrases.LAST_FLAG.fullmatch(value.word) and (is_yes or is_no):
            # Only the first letter is picked, because a crawl reads "false" as "no more".
            yield Marker(value, is_no, True, value.pick_if("[FfNn0]"))
    for value in values:
        if names_next_page(value) and value.text.lower() not in ("true", "false"):
            is_set = has_token(value)
            is_plain = not value.text or (is_set and not value.text.isdecimal())
            pick = value.pick if is_plain else value.pick_if(rf'(?!(?i:{phrases.NO_TOKEN})\b)[^"<]')
            yield Marker(value, is_set, False, pick)


def is_cursor(value: NamedValue) -> bool:
    """Whether its name says that it is a position in a list."""
    is_opaque_offset = value.word == "offset" and bool(re.search("[A-Za-z]", value.text))
    return bool(names_next_page(value) or phrases.CURSOR.fullmatch(value.word) or is_opaque_offset)


def has_token(value: NamedValue) -> bool:
    return bool(value.text) and not re.fullmatch(phrases.NO_TOKEN, value.text.lower())


def names_next_page(value: NamedValue) -> bool:
    names = map(phrases.plain_name, (*value.parents, value.name))
    return any(map(phrases.NEXT.fullmatch, names))


def pager_word(sample: ListResponse) -> str | None:
    found = phrases.PAGER_SCRIPT.search(sample.code)
    return found[0] if found else None


def _is_meant(value: NamedValue, sample: ListResponse) -> bool:
    """In source code, a name such as "more" is about the list only if there is a pager."""
    return not (value.in_source and phrases.VAGUE.fullmatch(value.word) and not pager_word(sample))
