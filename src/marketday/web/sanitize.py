"""An archived page, made safe to look at.

Two walls, each enough alone: whatever could run or load is taken out here, and `POLICY` has the
browser sandbox the rest.
"""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser

POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; "
    "base-uri 'none'; frame-ancestors 'self'"
)
MAX_CHARACTERS = 300_000
"""Characters of a text that are shown. An imported file may have millions."""

# Forms go too, since their hidden fields hold the site's session tokens.
_DROPPED = (
    *("script", "noscript", "style", "template", "link", "meta", "base", "title"),
    *("iframe", "frame", "frameset", "object", "embed", "applet", "noembed", "noframes"),
    *("img", "picture", "svg", "math", "video", "audio", "canvas"),
    *("input", "button", "select", "textarea", "xmp", "plaintext"),
)
_ATTRIBUTES = ("colspan", "rowspan", "dir", "lang")
_FRAME = """<!doctype html><meta charset="utf-8"><style>
body { font: 14px/1.5 system-ui, sans-serif; margin: 16px; color: #1c2522; background: #fff }
table { border-collapse: collapse } td, th { border: 1px solid #dde2de; padding: 3px 10px }
pre { white-space: pre-wrap; overflow-wrap: anywhere } mark, .marked { background: #fdeeb3 }
#marked { scroll-margin-top: 30vh }
</style>"""


def as_html(text: str, media_type: str, marked: str) -> str:
    """A whole document, in which the rows or words that say `marked` stand out."""
    return _FRAME + (_markup if _is_html(text, media_type) else _plain)(text, marked)


def is_cut(text: str, media_type: str) -> bool:
    return len(text) > MAX_CHARACTERS and not _is_html(text, media_type)


def _is_html(text: str, media_type: str) -> bool:
    """Sites send JSON as text/html, and an imported file has no type at all."""
    start = text[:1000].lstrip().lower()
    return start[:1] == "<" and ("html" in media_type or bool(re.search("<(html|table)", start)))


def _markup(text: str, marked: str) -> str:
    tree = LexborHTMLParser(text)
    tree.strip_tags(list(_DROPPED))
    if tree.body is None:
        return ""
    for node in list(tree.body.traverse()):
        if node.is_comment_node:
            node.decompose()
        elif node.is_element_node:
            for name in [name for name in node.attributes if name not in _ATTRIBUTES]:
                del node.attrs[name]
    rows = [row for row in tree.body.css("tr") if marked and marked in row.text()]
    for place, row in enumerate(row for row in rows if not row.css_first("table")):
        row.attrs["class"] = "marked"
        if not place:
            row.attrs["id"] = "marked"
    return tree.body.html or ""


def _plain(text: str, marked: str) -> str:
    """Of a long text: its first line, which is its header, and the part where the mark is."""
    if len(text) > MAX_CHARACTERS:
        start = max(0, text.find(marked) - MAX_CHARACTERS // 10)
        header = f"{text[:1000].partition(chr(10))[0]}\n…" if start else ""
        text = (
            header
            + text[start : start + MAX_CHARACTERS]
            + "…" * (start + MAX_CHARACTERS < len(text))
        )
    parts = text.split(marked) if marked else [text]
    html = f"<mark>{escape(marked)}</mark>".join(map(escape, parts))
    return "<pre>" + html.replace("<mark>", '<mark id="marked">', 1) + "</pre>"
