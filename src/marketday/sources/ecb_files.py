"""Recognises the files in which the European Central Bank publishes its reference rates."""

import re
from functools import cache

from marketday.extract import Document
from marketday.sources import catalog
from marketday.sources.calendar import Calendar

BASE = "EUR"

_XML = re.compile(rb"""xmlns=["']https?://www\.ecb\.int/vocabulary/[\d-]+/eurofxref["']""")
_CSV = re.compile(rb"(?:\xef\xbb\xbf)?Date, ?USD, ?(?P<yen>JPY, ?)?(?:(?!EUR)[A-Z]{3}, ?)+\r?\n")
"""The header starts with the dollar and the yen, and has a comma after the last currency too."""
_RESAVED = re.compile(
    rb"(?:\xef\xbb\xbf)?Date[,;] ?USD[,;] ?JPY[,;](?: ?BGN[,;])?(?: ?CYP[,;])? ?CZK[,;] ?DKK[,;]"
)
"""A spreadsheet drops that last comma, but keeps the bank's order of currencies."""
_HEAD_BYTES = 1000


def is_ecb_file(document: Document, member: str | None = None) -> bool:
    """By its content, because a user's own file may have any name."""
    head = document.opened(member).content[:_HEAD_BYTES]
    header = _CSV.match(head)
    is_its_zip = document.is_packed and b"eurofxref" in document.content[:_HEAD_BYTES]
    is_its_csv = _RESAVED.match(head) or (header and (header["yen"] or is_its_zip))
    return bool(is_its_csv or _XML.search(head))


@cache
def calendar() -> Calendar:
    """That of the built-in source, even if the user's settings have another of its name."""
    found = catalog.Catalog().find("ecb").calendar
    assert found
    return found
