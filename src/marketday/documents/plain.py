"""Converts Markdown to plain text: keeps the words and drops the markup."""

import re
from typing import Any

import pyromark
from pyromark import Options

EXTENSIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_FOOTNOTES
)
"""The additions to CommonMark that a document can use."""

_PARSER = pyromark.Markdown(options=EXTENSIONS | Options.ENABLE_GFM)
_INLINE = frozenset(("Emphasis", "Strong", "Strikethrough", "Link", "Image"))
_INLINE_TAGS = "a|abbr|b|code|del|em|font|i|ins|kbd|mark|s|small|span|strong|sub|sup|u|wbr"
_INLINE_HTML = re.compile(rf"<!--|</?(?:{_INLINE_TAGS})[\s/>]", re.IGNORECASE)
_HIDDEN_HTML = re.compile(r"<(/?)(?:script|style)[\s>]", re.IGNORECASE)


def plain_text(markdown: str) -> str:
    """An empty line separates blocks, list items and table rows. A tab separates cells."""
    blocks: list[str] = []
    pieces: list[str] = []
    visible = True
    event: Any
    for event in _PARSER.events(markdown):
        kind, value = (event, "") if isinstance(event, str) else event.popitem()
        if kind in ("Text", "Code", "Html"):
            if visible:
                pieces.append(value)
        elif kind in ("Start", "End", "Rule"):
            tag = next(iter(value)) if isinstance(value, dict) else value
            if tag == "TableCell":
                pieces.append("\t" if kind == "End" else "")
            elif tag not in _INLINE:
                text = "".join(pieces)
                blocks.append(_html_to_text(text) if (kind, tag) == ("End", "HtmlBlock") else text)
                pieces, visible = [], True
        elif kind in ("SoftBreak", "HardBreak"):
            pieces.append("\n")
        elif kind == "InlineHtml":
            if hidden := _HIDDEN_HTML.match(value):
                visible = bool(hidden[1])
            pieces.append("" if _INLINE_HTML.match(value) else " ")
    return "\n\n".join(filter(None, map(str.strip, blocks)))


def _html_to_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style"])
    page.unwrap_tags(_INLINE_TAGS.split("|"))
    page.merge_text_nodes()
    return " ".join(page.text(separator=" ").split())
