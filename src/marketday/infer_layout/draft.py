"""A layout that is being inferred, with the reason for each decision."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from marketday.clean import Vocabulary
from marketday.extract import Document
from marketday.extract.formats.base import Format
from marketday.extract.grid import header_key
from marketday.infer_layout import context, map_columns
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.hints import Hints
from marketday.infer_layout.titles import is_prose

Keys = dict[str, object]


@dataclass
class LayoutDraft:
    document: Document
    format: Format
    hints: Hints
    vocabulary: Vocabulary
    profile: TableProfile
    """The price table. If there are several with the same columns, it has the rows of all."""
    parts: Sequence[TableProfile]
    tables: Sequence[TableProfile]
    """All the tables of the document."""
    table: Keys
    earlier: "LayoutDraft | None" = None
    """The first draft of this document, if this is a later one."""
    latest: str = ""
    """The one date of the tables that are already read."""
    columns: dict[str, Keys] = field(default_factory=dict)
    values: Keys = field(default_factory=dict)
    used: dict[str, ColumnProfile] = field(default_factory=dict)
    """The columns that are assigned. The first column of a field is under the field's name."""
    samples: dict[str, str] = field(default_factory=dict)
    """What each of `values` gives in this document."""
    titles_used: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)

    @cached_property
    def snippets(self) -> list[context.Snippet]:
        return context.snippets(self.document, self.format, self.parts, self.tables)

    @property
    def own_snippets(self) -> list[context.Snippet]:
        """Those that cannot describe another price table instead."""
        is_alone = sum(table.is_price_table for table in self.tables) == len(self.parts)
        return [
            snippet
            for snippet in self.snippets
            if (snippet.is_own or is_alone) and not is_prose(snippet.text)
        ]

    @cached_property
    def siblings(self) -> list[TableProfile]:
        """The price tables that have the same columns, with this one."""
        signature = self.parts[0].signature
        return [t for t in self.tables if t.is_price_table and t.signature == signature]

    @property
    def across(self) -> Keys:
        keys = self.table.setdefault("across", {})
        assert isinstance(keys, dict)
        return keys

    @property
    def date_format(self) -> str | None:
        return str(self.table.get("date_format") or self.hints.date_format or "") or None

    @property
    def keys(self) -> dict[str, Keys]:
        return {"table": self.table, "columns": dict(self.columns), "values": self.values}

    @property
    def unused(self) -> list[ColumnProfile]:
        return map_columns.unused(self.profile.columns, self.used)

    def has(self, name: str) -> bool:
        """Whether the table itself gives the field."""
        across = self.profile.across
        elsewhere = (self.table.get("groups"), self.table.get("title"), across and across.field)
        return name in self.columns or name in elsewhere

    def may_assign(self, name: str) -> bool:
        return not self.has(name) and name not in self.hints.columns

    def assign(self, name: str, *columns: ColumnProfile) -> None:
        places = [*map(self.column_keys, columns)]
        self.columns[name] = places[0] if len(places) == 1 else {"join": places}
        self.used |= {f"{name}{n or ''}": column for n, column in enumerate(columns)}
        sample = " ".join(filter(None, (next(iter(c.filled), "") for c in columns)))
        which = " with ".join(map(str, columns))
        self.explain(f"columns.{name}", f"{name} is the column {which}", sample)

    def set_value(
        self, name: str, pick: Mapping[str, object] | str, sample: str, where: str
    ) -> None:
        self.values[name], self.samples[name] = pick, sample
        self.explain(f"values.{name}", f"{name} is taken from {where}", sample)

    def explain(self, key: str, sentence: str, sample: str = "") -> None:
        sample = " ".join(sample.split())[:50]
        self.notes.append(f'{sentence} ("{sample}").' if sample else f"{sentence}.")
        self.comments[key] = f'such as "{sample}"' if sample else sentence

    def column_keys(self, column: ColumnProfile) -> Keys:
        """Selects it by header, or by number if the header is empty, repeated or has a date."""
        repeats = sum(
            header_key(c.header) == header_key(column.header) for c in self.profile.columns
        )
        is_dated = self.profile.depth is not None and re.search(
            r"20\d\d|\d[-/月]\d", column.header.replace("_x0020_", "")
        )
        if not column.header or repeats > 1 or is_dated:
            return {"number": column.index + 1}
        alias = self.profile.candidate.aliases.get(column.header)
        return {"header": [" ".join(column.header.split()), *filter(None, [alias])]}
