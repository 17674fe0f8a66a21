"""Renders articles and bulletins. Raw HTML is shown as text, and nothing external is loaded."""

import re
import unicodedata
from collections.abc import Callable
from urllib.parse import quote, unquote

import nh3
import pyromark
from markupsafe import Markup
from selectolax.lexbor import LexborHTMLParser, LexborNode

from marketday.documents import without_hidden_text
from marketday.documents.plain import EXTENSIONS

_PARSER = pyromark.Markdown(options=EXTENSIONS)
_TAG_START = re.compile(r"<(?=[/!?]|[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|$))")
"""A "<" that can start raw HTML. The "<" of an autolink, as in <https://…>, does not match."""
_PLACEHOLDER = "\ufdd0"
"""A Unicode noncharacter: it is reserved for internal use, so no real text contains it."""

_TAGS = {
    *("h1", "h2", "h3", "h4", "h5", "h6", "p", "blockquote", "pre", "hr", "br"),
    *("ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"),
    *("a", "code", "del", "em", "strong", "sup", "input"),
}
_ATTRIBUTES = {
    "*": {"id", "class"},  # raw HTML is escaped, so an author can set neither
    "a": {"href", "title", "aria-label"},
    "ol": {"start"},
    "input": {"type", "checked", "disabled"},
}
_HEADING_PREFIX = "h."
"""No id of the page itself has a dot, and neither has a heading's slug. Footnote ids have one."""


def render_markdown(
    markdown: str, title: str, link: Callable[[str], str], root_path: str = ""
) -> Markup:
    """Return safe HTML. `link` turns another article's path into a URL in the reader's language.

    Any other path that starts with "/" is also the dashboard's, so it gets `root_path`.
    """
    tree = LexborHTMLParser(_to_html(without_hidden_text(markdown)))
    body = tree.body
    assert body is not None  # the parser always creates one
    for cell in body.css("[style]"):  # the content security policy forbids inline styles
        cell.attrs["class"] = (cell.attrs["style"] or "").replace("text-align: ", "align-")
    for anchor in body.css("a[href]:not(.footnote-reference > a)"):
        anchor.attrs["href"] = _local_url(anchor.attrs["href"] or "", link, root_path)
    _link_headings(tree)
    heading = body.first_child
    if heading is not None and heading.tag == "h1" and heading.text() == title:
        for anchor in body.css("a[href^='#']"):
            if anchor.attrs["href"] == f"#{heading.id}":
                anchor.attrs["href"] = "#main"
        heading.decompose()  # the page already shows the title
    for image in body.css("img"):  # loading an image would tell its host who is reading
        url = _under(root_path, image.attrs["src"] or "")
        image.replace_with(_element(tree, "a", {"href": url}, image.attrs["alt"] or url))
    footnotes = _link_footnotes(tree, body)
    html = (body.inner_html or "") + footnotes
    html = nh3.clean(html, tags=_TAGS, attributes=_ATTRIBUTES, link_rel=None)
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    return Markup(html.replace("</table>", "</table></div>"))


def _to_html(markdown: str) -> str:
    """Render Markdown with raw HTML escaped.

    pyromark has no option for that. A placeholder after "<" stops it from seeing a tag, so it
    escapes the "<" like any other text. Unlike a backslash, this also works inside code.
    """
    html = _PARSER.html(_TAG_START.sub(f"<{_PLACEHOLDER}", markdown))
    return html.replace(_PLACEHOLDER, "").replace(quote(_PLACEHOLDER), "")


def _local_url(href: str, link: Callable[[str], str], root_path: str) -> str:
    """A link to an article keeps the language, and its fragment becomes the heading's id."""
    address, _, fragment = href.partition("#")
    path, has_query, _ = address.partition("?")
    if not path.startswith("/articles/") and (path.startswith("/") or ":" in path):
        return _under(root_path, href)
    if fragment and not fragment.startswith(_HEADING_PREFIX):
        fragment = _HEADING_PREFIX + _slug(unquote(fragment))
    address = link(path) if path and not has_query else _under(root_path, address)
    return f"{address}#{fragment}" if fragment else address


def _under(root_path: str, href: str) -> str:
    return root_path + href if re.match("/(?!/)", href) else href


def _slug(heading: str) -> str:
    """As on GitHub: in lower case, with hyphens for spaces, and without punctuation."""
    words = heading.strip().lower().replace(" ", "-")
    return "".join(c for c in words if c in "-_" or unicodedata.category(c)[0] in "LMN")


def _link_headings(tree: LexborHTMLParser) -> None:
    """Give each heading an id and a link to itself. A repeated one gets -1, -2 and so on."""
    repeats: dict[str, int] = {}
    for heading in tree.css("h1, h2, h3, h4, h5, h6"):
        parts = (node for node in heading.iter(include_text=True) if node.tag != "sup")
        slug = first = _slug("".join(node.text() for node in parts))  # without footnote marks
        while slug in repeats:
            repeats[first] += 1
            slug = f"{first}-{repeats[first]}"
        repeats[slug] = 0
        heading.attrs["id"] = id = _HEADING_PREFIX + slug
        attributes = {"class": "anchor", "href": f"#{id}", "aria-label": heading.text()}
        heading.insert_child(_element(tree, "a", attributes))


def _link_footnotes(tree: LexborHTMLParser, body: LexborNode) -> str:
    """Take the footnotes out of the body, and return them as a list in the order of reference."""
    numbers: dict[str, int] = {}  # by label; the parser's own numbers depend on a label's case
    for anchor in body.css(".footnote-reference > a"):
        key = (anchor.attrs["href"] or "")[1:].casefold()
        is_first = key not in numbers
        number = numbers.setdefault(key, len(numbers) + 1)
        attributes = {"href": f"#fn.{number}"} | ({"id": f"ref.{number}"} if is_first else {})
        anchor.replace_with(_element(tree, "a", attributes, str(number)))
    texts: dict[str, str] = {}
    for note in reversed(body.css(".footnote-definition")):  # one can be inside another
        key = (note.id or "").casefold()
        note.css(".footnote-definition-label")[0].decompose()
        if key in numbers:
            back = _element(tree, "a", {"class": "back", "href": f"#ref.{numbers[key]}"}, "↩\ufe0e")
            last = [*note.iter()][-1:]
            (last[0] if last and last[0].tag == "p" else note).insert_child(back)
        texts[key] = (note.inner_html or "") + texts.get(key, "")
        note.decompose()
    items = "".join(f'<li id="fn.{n}">{texts.get(key, "")}</li>' for key, n in numbers.items())
    return f'<ol class="footnotes">{items}</ol>' if items else ""


def _element(
    tree: LexborHTMLParser, tag: str, attributes: dict[str, str], text: str = ""
) -> LexborNode:
    node = tree.create_node(tag)
    for name, value in attributes.items():
        node.attrs[name] = value
    if text:
        node.insert_child(text)
    return node
