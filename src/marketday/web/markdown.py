"""Renders articles and bulletins. Raw HTML is shown as text, and nothing external is loaded."""

import re
from collections.abc import Callable
from urllib.parse import quote, urlsplit

import nh3
import pyromark
from markupsafe import Markup
from selectolax.lexbor import LexborHTMLParser, LexborNode

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
)
_TAG_START = re.compile(r"<(?=[/!?]|[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|$))")
"""A "<" that can start raw HTML. The "<" of an autolink, as in <https://…>, does not match."""
_PLACEHOLDER = "\ufdd0"
"""A Unicode noncharacter: it is reserved for internal use, so no real text contains it."""

_TAGS = {
    *("h1", "h2", "h3", "h4", "h5", "h6", "p", "blockquote", "pre", "hr", "br"),
    *("ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"),
    *("a", "code", "del", "em", "strong"),
}
_ATTRIBUTES = {"a": {"href", "title"}, "ol": {"start"}, "th": {"class"}, "td": {"class"}}


def render_markdown(markdown: str, title: str, link: Callable[[str], str]) -> Markup:
    """Return safe HTML. `link` turns another article's path into a URL in the reader's language."""
    tree = LexborHTMLParser(_to_html(markdown))
    body = tree.body
    assert body is not None  # the parser always creates one
    heading = body.first_child
    if heading is not None and heading.tag == "h1" and heading.text() == title:
        heading.decompose()  # the page already shows the title
    for cell in body.css("[style]"):  # the content security policy forbids inline styles
        cell.attrs["class"] = (cell.attrs["style"] or "").replace("text-align: ", "align-")
    for anchor in body.css("a[href^='/articles/']"):
        if not (url := urlsplit(anchor.attrs["href"] or "")).query:
            anchor.attrs["href"] = link(url.path) + (f"#{url.fragment}" if url.fragment else "")
    for image in body.css("img"):  # loading an image would tell its host who is reading
        image.replace_with(_link_to_image(tree, image))
    html = nh3.clean(body.inner_html or "", tags=_TAGS, attributes=_ATTRIBUTES, link_rel=None)
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    return Markup(html.replace("</table>", "</table></div>"))


def _to_html(markdown: str) -> str:
    """Render Markdown with raw HTML escaped.

    pyromark has no option for that. A placeholder after "<" stops it from seeing a tag, so it
    escapes the "<" like any other text. Unlike a backslash, this also works inside code.
    """
    html = _PARSER.html(_TAG_START.sub(f"<{_PLACEHOLDER}", markdown))
    return html.replace(_PLACEHOLDER, "").replace(quote(_PLACEHOLDER), "")


def _link_to_image(tree: LexborHTMLParser, image: LexborNode) -> LexborNode:
    url = image.attrs["src"] or ""
    anchor = tree.create_node("a")
    anchor.attrs["href"] = url
    anchor.insert_child(image.attrs["alt"] or url)
    return anchor
