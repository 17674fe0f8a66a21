"""Removes what an author hides in Markdown: HTML comments, and footnotes with no reference."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyromark

from marketday.documents.plain import EXTENSIONS

_PARSER = pyromark.Markdown(options=EXTENSIONS)
_OPENING = re.compile(rb"\\.|<!--", re.DOTALL)
"""The start of a comment, or an escaped character, which cannot start one."""
_BLOCK_MARKERS = re.compile(rb"(?:[ \t>]|(?:[-+*]|\d+[.)])[ \t]|\[\^[^\]]+\]:)*")
"""What can precede a line's text: indentation, and the marks of quotes, lists and footnotes."""
_SPACES = re.compile(rb"[ \t]*")


def without_hidden_text(markdown: str) -> str:
    """Comments go first, so that a reference inside one does not count."""
    return _without_unused_footnotes(_without_comments(markdown))


def has_unclosed_comment(markdown: str) -> bool:
    """Whether a comment would also hide a paragraph that is added at the end."""
    return "<!--" in markdown and not _without_comments(f"{markdown}\n\n\0").endswith("\0")


def _without_comments(markdown: str) -> str:
    """Fenced code and code spans keep their comments. An unclosed one hides the rest.

    This hides more than CommonMark, which shows a comment that is indented by four spaces, and one
    that starts inside a paragraph and contains an empty line.
    """
    if "<!--" not in markdown:
        return markdown
    text, position = markdown.encode(), 0  # the parser's offsets count bytes
    while comments := list(_comments(text, position)):
        kept, done = bytearray(), 0
        for start, end in comments:
            kept += text[done:start]
            # Spaces that are left at the start of a line would turn its text into code.
            starts_line = _BLOCK_MARKERS.fullmatch(kept, kept.rfind(b"\n") + 1)
            done = spaces.end() if starts_line and (spaces := _SPACES.match(text, end)) else end
        text, position = bytes(kept) + text[done:], len(kept)
    return text.decode()


def _comments(text: bytes, position: int) -> Iterator[tuple[int, int]]:
    """The comments from `position` on, up to the first one that the parser did not see as one.

    That one may hold backticks, so what is code after it is known only once it is removed.
    """
    code, html = bytearray(len(text)), set()
    for kind, value, start, end in _events(text):
        if kind == "Code" or (kind == "CodeBlock" and value != "Indented"):
            code[start:end] = b"\1" * (end - start)
        elif kind in ("InlineHtml", "HtmlBlock"):
            html.add((start, start + len(text[start:end].rstrip())))
    while match := _OPENING.search(text, position):
        start, position = match.span()
        if match[0] == b"<!--" and not code[start]:
            closing = text.find(b"-->", start + 2)  # "<!-->" is a whole comment
            position = closing + 3 if closing >= 0 else len(text)
            yield start, position
            if (start, position) not in html:
                return


def _without_unused_footnotes(markdown: str) -> str:
    """A footnote is used if the text refers to it, or a footnote that is used."""
    if "[^" not in markdown:
        return markdown
    text = markdown.encode()
    notes: list[tuple[str, int, int]] = []
    references: dict[str | None, set[str]] = defaultdict(set)  # by the footnote that has them
    # A page shows HTML as text, so a reference inside HTML counts.
    for kind, label, start, end in _events(text.replace(b"<", b"%")):
        is_in_note = bool(notes) and start < notes[-1][2]
        if kind == "FootnoteDefinition" and not is_in_note:
            notes.append((label.casefold(), start, end))
        elif kind == "FootnoteReference":
            references[notes[-1][0] if is_in_note else None].add(label.casefold())
    used, pending = set(), references[None]
    while pending:
        used.add(label := pending.pop())
        pending |= references[label] - used
    for label, start, end in reversed(notes):
        if label not in used:  # its line ends stay, to keep the blocks around it apart
            text = text[:start] + text[start + len(text[start:end].rstrip()) :]
    return text.decode()


def _events(text: bytes) -> Iterator[tuple[str, Any, int, int]]:
    """The kind, value, start and end of each element."""
    event: Any
    for event, span in _PARSER.events_with_range(text.decode()):
        element = event.get("Start", event) if isinstance(event, dict) else event
        kind, value = element.popitem() if isinstance(element, dict) else (element, None)
        yield kind, value, span["start"], span["end"]
