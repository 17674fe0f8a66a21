"""Documents: Markdown files with JSON front matter, validated and prepared for search."""

from marketday.documents.checked_folder import CheckedFolder
from marketday.documents.hidden_text import without_hidden_text
from marketday.documents.markdown_document import InvalidDocument, MarkdownDocument, parse
from marketday.documents.plain import plain_text

__all__ = [
    "CheckedFolder",
    "InvalidDocument",
    "MarkdownDocument",
    "parse",
    "plain_text",
    "without_hidden_text",
]
