"""Documents: Markdown under JSON front matter, checked and prepared for search."""

from marketday.documents.article import Document, Invalid, parse
from marketday.documents.plain import plain_text
from marketday.documents.scan import CheckedFolder

__all__ = ["CheckedFolder", "Document", "Invalid", "parse", "plain_text"]
