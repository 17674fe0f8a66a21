"""Makes an archived page safe to display.

There are two independent defences: an allow-list removes everything that could run or load, and
`POLICY` makes the browser sandbox the result.
"""

import re
from html import escape

import nh3
from selectolax.lexbor import LexborHTMLParser

POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; "
    "base-uri 'none'; frame-ancestors 'self'"
)
MAX_CHARACTERS = 300_000
"""The limit for displayed plain text. An imported file may have millions of characters."""

# No allowed tag or attribute can hold a URL. Form fields are not allowed either, because hidden
# ones contain the site's session tokens.
_ALLOWED_TAGS = {
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "p", "div", "pre", "blockquote", "center", "hr", "br"),
    *("article", "aside", "figure", "figcaption", "footer", "header", "main", "nav", "section"),
    *("ul", "ol", "li", "dl", "dt", "dd"),
    *("b", "code", "del", "em", "i", "ins", "s", "small", "span", "strike", "strong"),
    *("sub", "sup", "u"),
}
_ALLOWED_ATTRIBUTES = {"*": {"colspan", "rowspan", "dir", "lang"}}
# Any other tag is removed and its text is kept. These lose their text too, because it is code,
# fallback content or part of a control. This list is for readability, not for safety.
_TAGS_WITH_HIDDEN_TEXT = {
    *("script", "noscript", "style", "template", "title", "iframe", "noembed", "noframes"),
    *("object", "applet", "svg", "math", "video", "audio", "canvas"),
    *("button", "select", "textarea", "xmp", "plaintext"),
}
_DOCUMENT_HEAD = """<!doctype html><meta charset="utf-8"><style>
body { font: 14px/1.5 system-ui, sans-serif; margin: 16px; color: #1c2522; background: #fff }
table { border-collapse: collapse } td, th { border: 1px solid #dde2de; padding: 3px 10px }
pre { white-space: pre-wrap; overflow-wrap: anywhere } mark, .marked { background: #fdeeb3 }
#marked { scroll-margin-top: 30vh }
</style>"""


def as_html(text: str, media_type: str, marked: str) -> str:
    """Return a complete HTML document, with the rows or words that contain `marked` highlighted."""
    render = _clean_html if _is_html(text, media_type) else _escape_text
    return _DOCUMENT_HEAD + render(text, marked)


def is_truncated(text: str, media_type: str) -> bool:
    return len(text) > MAX_CHARACTERS and not _is_html(text, media_type)


def _is_html(text: str, media_type: str) -> bool:
    """Check the content too: sites send JSON as text/html, and an imported file has no type."""
    start = text[:1000].lstrip().lower()
    return start[:1] == "<" and ("html" in media_type or bool(re.search("<(html|table)", start)))


def _clean_html(text: str, marked: str) -> str:
    clean = nh3.clean(
        text,
        tags=_ALLOWED_TAGS,
        clean_content_tags=_TAGS_WITH_HIDDEN_TEXT,
        attributes=_ALLOWED_ATTRIBUTES,
    )
    body = LexborHTMLParser(clean).body
    assert body is not None  # the parser always creates one
    rows = [row for row in body.css("tr") if marked and marked in row.text()]
    for place, row in enumerate(row for row in rows if not row.css_first("table")):
        row.attrs["class"] = "marked"
        if not place:
            row.attrs["id"] = "marked"
    return body.html or ""


def _escape_text(text: str, marked: str) -> str:
    """A long text is cut to its header line and the part around the first match."""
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
