"""Reads a file's bytes as the formats do, without a layout's columns."""

from marketday.extract import Document
from marketday.extract.formats import registry
from marketday.extract.layout import Table
from marketday.messages import Response


def document(body):
    content = body if isinstance(body, bytes) else body.encode()
    return Document(Response("file:prices", 200, (), content))


def format_of(body):
    file = document(body)
    return registry.find_binary_format(file.content) or registry.find_text_format(file.text)


def candidates(body):
    return [*format_of(body).candidates(document(body))]


def grids(body, **keys):
    format = format_of(body)
    return format.read(document(body), Table(format=format.name, **keys))


def only_table(body):
    """The only candidate's grid. Its settings must read the same cells again."""
    (candidate,) = candidates(body)
    (grid,) = grids(body, **candidate.settings)
    assert (grid.header, grid.rows) == (candidate.grid.header, candidate.grid.rows)
    return candidate.grid
