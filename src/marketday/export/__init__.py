"""Exports rows as files in common formats, and runs read-only SQL on them."""

from marketday.export.delimited import tsv_lines
from marketday.export.output import format_of, save
from marketday.export.sql import query
from marketday.export.writers import FORMATS, JSON_COLUMNS, Format, write

__all__ = ["FORMATS", "JSON_COLUMNS", "Format", "format_of", "query", "save", "tsv_lines", "write"]
