"""Articles and bulletins as HTML: no raw HTML, and nothing that loads from elsewhere."""

from collections.abc import Callable
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def render_markdown(markdown: str, title: str, link: Callable[[str], str]) -> Markup:
    """`link` gives the address of another article, in the reader's language."""
    tokens = _MARKDOWN.parse(markdown)
    if tokens and tokens[0].tag == "h1" and _text(tokens[1]) == title:
        del tokens[:3]  # the page has said it already
    for token in tokens:
        if alignment := token.attrs.pop("style", None):  # the page's policy forbids inline styles
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
        if token.children:
            token.children = [new for child in token.children for new in _local(child, link)]
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    scrolling = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    return Markup(scrolling.replace("</table>", "</table></div>"))


def _local(token: Token, link: Callable[[str], str]) -> list[Token]:
    if token.type == "image":  # an image would tell its host who reads; it becomes a link
        address = str(token.attrs["src"])
        opening = Token("link_open", "a", 1, attrs={"href": address})
        label = Token("text", "", 0, content=_text(token) or address)
        return [opening, label, Token("link_close", "a", -1)]
    address = str(token.attrs.get("href", ""))
    if address.startswith("/articles/") and not (parts := urlsplit(address)).query:
        token.attrs["href"] = link(parts.path) + f"#{parts.fragment}" * bool(parts.fragment)
    return [token]


def _text(token: Token) -> str:
    return "".join(child.content for child in token.children or ())
