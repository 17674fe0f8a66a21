"""Shared code for the formats that mix text and tables, such as PDF and Word."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from marketday.errors import Cause, PageError
from marketday.extract import dittos
from marketday.extract.formats.base import Candidate, Format, OutsideText
from marketday.extract.grid import Grid
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec

Block = str | Grid
"""A line of text, or a table."""


class BlockFormat(Format):
    has_sections = True

    @abstractmethod
    def blocks(self, body: ResponseBody) -> Sequence[Block]:
        """The whole document in reading order. Cache it with `body.parsed`."""

    def to_text(self, body: ResponseBody) -> str:
        """A line for each line of text and for each row, with tabs between the cells."""
        return "\n".join(
            block if isinstance(block, str) else "\n".join(map("\t".join, block.rows))
            for block in self.blocks(body)
        )

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        grids = [candidate.grid for candidate in self.candidates(body)]
        if found := grids if table.all else grids[table.nth - 1 : table.nth]:
            return found
        problem = f"has no table number {table.nth}" if grids else "has no table"
        raise PageError(problem, cause=Cause.CHANGED_LAYOUT)

    def outside_texts(self, body: ResponseBody) -> Iterator[OutsideText]:
        for block in self.blocks(body):
            if isinstance(block, str):
                yield OutsideText(block, "the document's text", {"title": "document"})

    def candidates(self, body: ResponseBody) -> Iterator[Candidate]:
        context: list[str] = []
        for block in self.blocks(body):
            if isinstance(block, str):
                context.append(block)
            else:
                dittos.fill_rows(block.rows)
                yield Candidate(block._replace(context=context))
                context = []
