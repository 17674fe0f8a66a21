"""Finds the places outside its table where a reply shows a certain day."""

import re
from collections.abc import Iterator
from datetime import date

from marketday.clean import find_dates, parse_date
from marketday.extract.layout import Pick
from marketday.infer_layout.picks import literal
from marketday.infer_source.dates.slots import formats_of
from marketday.infer_source.sampler import Sample, visible_text

_LABEL = re.compile(r"(?:[^\W\d]+[^\w\n]*){1,3}$")
"""The last words before a date."""
_LABEL_LENGTH = 40


def places_of_date(page: Sample, day: date) -> Iterator[tuple[Pick, str]]:
    """A pick for each place, and the date as it is written there."""
    if page.format != "html":
        yield from ((v.pick, v.text) for v in page.values if _may_be(v.text, day))
        return
    for found in find_dates(page.text):
        text = page.text[found.start : found.end]
        label = _LABEL.search(page.text[: found.start].rstrip()[-_LABEL_LENGTH:])
        if label and _may_be(text, day):
            shape = re.sub(r"(?<!\\)[^\W\d]{3,}", r"[^\\W\\d]+", literal(text))
            yield visible_text(rf"{literal(label[0])}\s*({shape})"), text


def _may_be(text: str, day: date) -> bool:
    """The order of day and month may be open."""
    return any(parse_date(text, format) == day for format in (None, *formats_of(text)))
