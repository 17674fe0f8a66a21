"""The rows of an export: as they are stored, in another currency, or in one month's money."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from marketday.cpi.deflator import REAL, Deflator, Need
from marketday.errors import IncompleteError, UsageError
from marketday.fx.convert import Converter
from marketday.fx.rates import CONVERTED_ROW
from marketday.option_names import option
from marketday.read.contents import schema_of
from marketday.read.notes import Note
from marketday.read.selection import Selection
from marketday.schema import REJECTED


@dataclass
class ExportTable:
    """With both conversions, the exchange rate comes first, and then the new currency's index."""

    selection: Selection
    rejected: bool
    converter: Converter | None
    deflator: Deflator | None
    _needs: set[Need] = field(default_factory=set)

    def __post_init__(self) -> None:
        if (self.converter or self.deflator) and (self.rejected or self.selection.kind != "prices"):
            raise UsageError(
                f"{option('currency' if self.converter else 'real')} converts only prices, not "
                "rates, an index or rejected rows."
            )
        if self.deflator:
            converted = self.converter and [self.converter.currency]
            self.deflator.require_base(converted or self.selection.currencies())

    @property
    def schema(self) -> pl.Schema:
        if self.rejected:
            return REJECTED
        schema = CONVERTED_ROW if self.converter else schema_of(self.selection.kind)
        return pl.Schema({**schema, **REAL}) if self.deflator else schema

    def frames(self) -> Iterator[pl.DataFrame]:
        frames = self.selection.rejected() if self.rejected else self.selection.rows()
        for rows in self.converter.convert(frames) if self.converter else frames:
            if self.deflator:
                self._needs.update(rows.select("currency", "date").unique().rows())
            yield self.deflator.convert(rows) if self.deflator else rows

    def finish(self, note: Note | None) -> None:
        """Call it after `frames`. Raises IncompleteError if a conversion has left out rows."""
        lines, days = list[str](), set[date]()
        if self.converter and (error := self.converter.left_out()):
            lines, days = [str(error)], set(error.days)
        if deflator := self.deflator:
            lacking = set(filter(deflator.lacks, self._needs))
            for text in deflator.describe(self._needs - lacking):
                if note:
                    note(text)
            lines += filter(None, [deflator.left_out(lacking)])
            days |= {day for _, day in lacking}
        if lines:
            raise IncompleteError("\n".join(lines), sorted(days))
