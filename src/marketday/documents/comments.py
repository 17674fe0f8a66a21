"""Removes HTML comments from Markdown."""

import re
from collections.abc import Iterator
from typing import Any

import pyromark

from marketday.documents.plain import EXTENSIONS

_PARSER = pyromark.Markdown(options=EXTENSIONS)
_OPENING = re.compile(rb"\\.|<!--", re.DOTALL)
"""The start of a comment, or an escaped character, which cannot start one."""


def without_comments(markdown: str) -> str:
    """Code keeps its comments. One that is never closed hides the rest of the document.

    This hides more than CommonMark, where a comment that starts inside a paragraph and contains an
    empty line is text.
    """
    if "<!--" not in markdown:
        return markdown
    text, start = markdown.encode(), 0  # the parser's offsets count bytes
    while comments := list(_comments(text, start)):
        for start, end in reversed(comments):
            text = text[:start] + text[end:]
    return text.decode()


def _comments(text: bytes, position: int) -> Iterator[tuple[int, int]]:
    """The comments from `position` on, up to the first one that the parser did not see as one.

    That one may hold backticks, so what is code after it is known only once it is removed.
    """
    code, html = bytearray(len(text)), set()
    event: Any
    for event, span in _PARSER.events_with_range(text.decode()):
        kind, value = (event, "") if isinstance(event, str) else event.popitem()
        tag = (next(iter(value)) if isinstance(value, dict) else value) if kind == "Start" else kind
        start, end = span["start"], span["end"]
        if tag in ("Code", "CodeBlock"):
            code[start:end] = b"\1" * (end - start)
        elif tag in ("InlineHtml", "HtmlBlock"):
            html.add((start, start + len(text[start:end].rstrip())))
    while match := _OPENING.search(text, position):
        start, position = match.span()
        if match[0] == b"<!--" and not code[start]:
            closing = text.find(b"-->", start + 2)  # "<!-->" is a whole comment
            position = closing + 3 if closing >= 0 else len(text)
            yield start, position
            if (start, position) not in html:
                return
