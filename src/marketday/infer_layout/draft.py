"""A layout while it is being worked out, with the reasons for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from marketday.clean import Vocabulary
from marketday.extract import Document
from marketday.extract.grid import header_key
from marketday.infer_layout import context, map_columns
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.hints import Hints

Keys = dict[str, object]


@dataclass
class LayoutDraft:
    document: Document
    hints: Hints
    vocabulary: Vocabulary
    study: TableProfile
    """The price table. Where there are several of its kind, it has the rows of all."""
    parts: Sequence[TableProfile]
    table: Keys
    columns: dict[str, Keys] = field(default_factory=dict)
    values: Keys = field(default_factory=dict)
    used: dict[str, ColumnProfile] = field(default_factory=dict)
    """The columns that are spoken for. A field's first one is under the field's name."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)

    @cached_property
    def snippets(self) -> list[context.Snippet]:
        return context.snippets(self.document, str(self.table["format"]), self.parts[0])

    @property
    def free(self) -> list[ColumnProfile]:
        return map_columns.free(self.study.columns, self.used)

    def has(self, name: str) -> bool:
        """Whether the table itself gives the field."""
        across = self.study.across
        elsewhere = (self.table.get("groups"), self.table.get("title"), across and across.field)
        return name in self.columns or name in elsewhere

    def may_take(self, name: str) -> bool:
        return not self.has(name) and name not in self.hints.columns

    def take(self, name: str, *columns: ColumnProfile) -> None:
        places = [*map(self.place, columns)]
        self.columns[name] = places[0] if len(places) == 1 else {"join": places}
        self.used |= {f"{name}{n or ''}": column for n, column in enumerate(columns)}
        sample = " ".join(filter(None, (next(iter(c.filled), "") for c in columns)))
        which = " with ".join(map(str, columns))
        self.say(f"columns.{name}", f"{name} is the column {which}", sample)

    def pick(self, name: str, pick: Mapping[str, object] | str, sample: str, where: str) -> None:
        self.values[name] = pick
        self.say(f"values.{name}", f"{name} is taken from {where}", sample)

    def say(self, key: str, sentence: str, sample: str = "") -> None:
        sample = " ".join(sample.split())[:50]
        self.notes.append(f'{sentence} ("{sample}").' if sample else f"{sentence}.")
        self.comments[key] = f'such as "{sample}"' if sample else sentence

    def place(self, column: ColumnProfile) -> Keys:
        """By its header, unless that is missing, repeated, or has a date that will change."""
        keys = [header_key(other.header) for other in self.study.columns]
        is_dated = self.study.depth is not None and re.search(
            r"20\d\d|\d[-/月]\d", column.header.replace("_x0020_", "")
        )
        if not column.header or keys.count(keys[column.place]) > 1 or is_dated:
            return {"number": column.place + 1}
        alias = self.study.candidate.aliases.get(column.header)
        return {"header": [" ".join(column.header.split()), *filter(None, [alias])]}
