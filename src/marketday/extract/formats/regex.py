"""Any text, with a pattern that matches each row."""

import re

from pydantic import TypeAdapter

from marketday.config.validators import Pattern
from marketday.extract import patterns
from marketday.extract.formats.records import RecordFormat, to_grid
from marketday.extract.grid import Grid
from marketday.extract.response_body import ResponseBody
from marketday.extract.table_spec import TableSpec


class RegexFormat(RecordFormat):
    """Inference never chooses it, because only the user can write the pattern."""

    name = "regex"

    def check(self, table: TableSpec) -> None:
        if not re.compile(TypeAdapter(Pattern).validate_python(table.at)).groupindex:
            raise ValueError("at needs a named group, (?P<name>…), for each column")

    def read(self, body: ResponseBody, table: TableSpec) -> list[Grid]:
        matches = [match.groupdict("") for match in patterns.all_in(table.at, [body.text])]
        if not matches:
            raise body.lacks("text that matches table.at")
        body.check_page_ends()
        return [to_grid([{name: text.strip() for name, text in row.items()} for row in matches])]
