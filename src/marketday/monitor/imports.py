"""The files that a source was imported from, and the commands that import such a file again.

The store does not know where a file is now, and one with the same name may have other prices. So
the file is always a placeholder, as is any option whose value is not known. `import` refuses them.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Self
from urllib.parse import unquote

from marketday.errors import StoreError
from marketday.extract.layout import Layout
from marketday.fields import FILE_FIELDS
from marketday.monitor.commands import options_as_words
from marketday.sources.definition import layout_parts
from marketday.store import Archive, Record

FILE, LAYOUT, DATE, SHEET = "<FILE>", "<LAYOUT>", "<DATE>", "<SHEET>"
_PLACEHOLDERS = {"layout": LAYOUT, "date": DATE, "sheet": SHEET}


@dataclass(frozen=True, slots=True)
class Import:
    name: str
    """The file's name. A member of a zip has the zip's name."""
    options: Mapping[str, str | Mapping[str, str]]
    layout: str | None
    """How the file was read, as JSON."""

    @classmethod
    def of(cls, record: Record) -> Self:
        """An older record does not say whether a layout was given. With columns, none can be."""
        name, options = record.response().url.removeprefix("file:"), record.options
        if "columns" not in options:
            options.setdefault("layout", LAYOUT)
        return cls(unquote(name.partition("#")[0]), options, record.layout)

    def for_days(self, first: date, last: date) -> Self:
        """Without the options that would give another file this file's day."""
        if "date" not in self.options and not self._has_date_in_layout():
            return self
        options = {**self.options, "date": str(first) if first == last else DATE}
        return replace(self, options=options | ({"sheet": SHEET} if "sheet" in options else {}))

    @property
    def unknown_options(self) -> list[str]:
        return [name for name, text in _PLACEHOLDERS.items() if self.options.get(name) == text]

    def arguments(self, source: str, kind: str) -> list[str]:
        options = dict(self.options)
        columns = options.pop("columns", {})
        keys = {field: key for key, field in FILE_FIELDS[kind].items()}
        pairs = columns.items() if isinstance(columns, Mapping) else ()
        return [
            *("import", FILE, "--source", source),
            *options_as_words({"kind": None if kind == "prices" else kind, **options}),
            *(word for key, at in pairs for word in ("--column", f"{keys.get(key, key)}={at}")),
        ]

    def _has_date_in_layout(self) -> bool:
        if not (self.layout and self.options.get("layout")):
            return False
        parts = layout_parts(Layout.model_validate(json.loads(self.layout))).values()
        return any(part.values["date"].text for part in parts if "date" in part.values)


def find_imports(archive: Archive) -> dict[str, Import]:
    """By archive record, oldest first."""
    found = {}
    with suppress(StoreError):  # the other fixes still work with a damaged archive
        for _, record in archive.scan():
            if record.type == "resource":
                found[record.id] = Import.of(record)
    return found


def distinct(imports: Iterable[Import]) -> Iterator[Import]:
    """The first import with each set of options, whatever its date."""
    seen = []
    for each in imports:
        if (options := each.for_days(date.min, date.max).options) not in seen:
            seen.append(options)
            yield each
