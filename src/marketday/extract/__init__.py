"""Turns a response into cells of text, by following a layout. Does no I/O."""

from typing import TYPE_CHECKING

from marketday import lazy

if TYPE_CHECKING:
    from marketday.extract.cells import Cells, extract
    from marketday.extract.document import Document

__all__ = ["Cells", "Document", "extract"]

if not TYPE_CHECKING:  # to check a definition, the readers of tables are not needed
    __getattr__ = lazy.attributes(
        __name__, {"cells": ("Cells", "extract"), "document": ("Document",)}
    )
