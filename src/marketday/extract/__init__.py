"""Turns a response into cells of text, by following a layout. Does no I/O."""

from marketday.extract.cells import Cells, extract
from marketday.extract.document import Document

__all__ = ["Cells", "Document", "extract"]
