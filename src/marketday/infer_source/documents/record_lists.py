"""Finds the lists in JSON whose records link to articles or files."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from marketday.clean import parse_date
from marketday.extract import json_paths
from marketday.sources import DocumentList
from marketday.sources.document_list import Records

_LINK = re.compile(r"(?:https?://|\.{0,2}/)\S+|\S+\.(?:s?html?|pdf|xlsx?|docx|csv)", re.IGNORECASE)
_IMAGE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg)$", re.IGNORECASE)
_PLAIN_KEY = re.compile(r"[^.\[\]{}*]+")
_MAX_DEPTH = 4
_MAX_TITLE = 200


def record_lists(value: object, path: Sequence[str] = ()) -> Iterator[DocumentList]:
    if isinstance(value, dict) and len(path) < _MAX_DEPTH:
        for key in filter(_PLAIN_KEY.fullmatch, value):
            yield from record_lists(value[key], [*path, key])
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        columns = _columns(value)
        dates = _keys(columns, lambda text: len(text) >= len("2000-1-1") and parse_date(text))
        links = _keys(columns, lambda text: _LINK.fullmatch(text) and not _IMAGE.search(text))
        texts = _keys(columns, lambda text: len(text) < _MAX_TITLE and re.search(r"[^\W\d]", text))
        titles = [key for key in texts if key not in (*dates, *links)]
        titles.sort(key=lambda key: (not re.search("tit|name", key.lower()), -len({*columns[key]})))
        text, posted = ("".join(f"{{{key}}}" for key in keys[:1]) for keys in (titles, dates))
        for key in links:
            records = Records(at=".".join(path), link=f"{{{key}}}", text=text, posted=posted)
            yield DocumentList(records=records)


def _columns(records: Sequence[dict[str, object]]) -> dict[str, list[str]]:
    """With the keys of objects in a record, such as "title.rendered"."""
    keys = [
        f"{key}.{inner}" if inner else key
        for key, value in records[0].items()
        for inner in (value if isinstance(value, dict) else [""])
        if _PLAIN_KEY.fullmatch(f"{key}{inner}")
    ]
    found = {key: json_paths.find(records, f"*.{key}") for key in keys}
    return {key: [text for text in texts if isinstance(text, str)] for key, texts in found.items()}


def _keys(columns: Mapping[str, Sequence[str]], test: Callable[[str], object]) -> list[str]:
    """The keys for which most values pass."""
    return [
        key for key, texts in columns.items() if 2 * sum(map(bool, map(test, texts))) > len(texts)
    ]
