"""Documents: Markdown files with JSON front matter, validated and prepared for search."""

from marketday.documents.checked_folder import CheckedFile, check_folder
from marketday.documents.hidden_text import without_hidden_text
from marketday.documents.markdown_document import InvalidDocument, MarkdownDocument, parse
from marketday.documents.plain import plain_text

__all__ = [
    "CheckedFile",
    "InvalidDocument",
    "MarkdownDocument",
    "check_folder",
    "parse",
    "plain_text",
    "without_hidden_text",
]
