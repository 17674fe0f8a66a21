"""Parses a page, and assigns each of its rows to a day."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from marketday.clean import parse_date
from marketday.errors import Cause, PageError
from marketday.extract import Cells, Document, extract
from marketday.extract.joined_texts import joined
from marketday.extract.layout import Layout
from marketday.extract.packed import PackedColumn
from marketday.sources.literal_secrets import PLACEHOLDER

log = logging.getLogger(__name__)

_IF_NO_SECRET = "if that value is no secret, put it under [each] and use its {placeholder}"


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """A page's rows as text, each assigned to a day."""

    cells: Cells
    days: Sequence[date]
    layout: Layout

    def joined(self) -> "ParsedPage":
        """Like `packed`, but quicker for a small page. It keeps only what staging needs."""
        fields = {name: joined(texts) for name, texts in self.cells.fields.items()}
        cells = Cells(self.cells.count, fields, guessed_codec=self.cells.guessed_codec)
        return ParsedPage(cells, self.days, self.layout)

    def packed(self) -> "ParsedPage":
        """The same rows, in a form that takes little memory."""
        fields = {name: PackedColumn.of(texts) for name, texts in self.cells.fields.items()}
        cells = replace(self.cells, fields=fields)
        return replace(self, cells=cells, days=PackedColumn.of(self.days))


def parse_page(document: Document, layout: Layout) -> ParsedPage:
    cells = _without_placeholders(extract(document, layout))
    texts = cells.fields.get("date", ())
    dates = {text: parse_date(text, layout.table.date_format) for text in dict.fromkeys(texts)}
    day = next(filter(None, dates.values()), None)
    if day is None:
        if not texts:
            return ParsedPage(cells, (), layout)
        detail = f'such as "{texts[0][:40]}"; set table.date_format to how they are written'
        raise PageError("has no readable date", cause=Cause.CHANGED_LAYOUT, detail=detail)
    # A row whose date is unreadable will be rejected, with the day of the row above it.
    return ParsedPage(cells, tuple(day := dates[text] or day for text in texts), layout)


def _without_placeholders(cells: Cells) -> Cells:
    """No row may show a secret's placeholder, whether it came from the page or from a request."""
    for field, texts in cells.fields.items():
        if not (found := PLACEHOLDER.search("\n".join(dict.fromkeys(texts)))):
            continue
        if field != "extra":
            problem = f'has the secret "{found[1]}" as the {field} of a row'
            raise PageError(problem, cause=Cause.CHANGED_LAYOUT, detail=_IF_NO_SECRET)
        _warn_of_masked_extra(found[1])
        masked = [PLACEHOLDER.sub("***", text) for text in texts]
        cells = replace(cells, fields={**cells.fields, field: masked})
    return cells


@cache
def _warn_of_masked_extra(secret: str) -> None:
    log.warning('Rows repeat the secret "%s", so their extra has ***; %s.', secret, _IF_NO_SECRET)
