"""The way from one page of a list to the next."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlencode

from selectolax.lexbor import LexborNode

from marketday.errors import PageError
from marketday.extract import Document
from marketday.http import links
from marketday.http.requests import FORM, normalise
from marketday.messages import Request
from marketday.sources import Paging

_NOTHING = (None, "", "false", "null")
_LINK_HEADER = re.compile(r"""<([^>]*)>[^<]*?;\s*rel\s*=\s*"?[^";,]*\bnext\b""", re.IGNORECASE)
_POSTBACK = re.compile(
    r"""(?:__doPostBack|PostBackOptions)\(\s*\\?['"]([^'"\\]*)\\?['"]\s*,\s*\\?['"]([^'"\\]*)"""
)
_BUTTONS = ("submit", "image", "button", "reset", "file")


def next_page(
    document: Document, paging: Paging, number: int, encoding: str
) -> str | Request | None:
    """The cursor or the request that leads on from page `number`; None on the last page."""
    if paging.by == "postback":
        return _postback(document, paging, number, encoding)
    found = document.pick(paging.next) if paging.next else None
    if paging.by != "link":
        return None if found in _NOTHING else found
    link = found if paging.next else _standard_link(document)
    if link is None or link in _NOTHING or link.startswith("#"):
        return None
    in_markup = paging.next and paging.next.css
    url = (
        links.resolve(link, document, encoding)
        if in_markup
        else normalise(link, document.response.url)
    )
    if url and not links.is_on_site(url, document.response.url):
        raise PageError(f"has its next page on another site, {url[:80]}")
    return Request(url) if url else None


def _standard_link(document: Document) -> str | None:
    if match := _LINK_HEADER.search(document.response.header("Link")):
        return match[1]
    node = document.html.css_first("a[rel~=next][href], link[rel~=next][href]")
    return node.attributes["href"] if node else None


def _postback(document: Document, paging: Paging, number: int, encoding: str) -> Request | None:
    """What a browser would post when the pager's control is pressed."""
    if paging.next and paging.next.css:
        controls = document.html.css(paging.next.css)[paging.next.nth - 1 :][:1]
    else:
        controls = [node for node in document.html.css("a[href]") if _leads_to(node, number + 1)]
    pressed = next(filter(None, map(_pressed, controls)), None)
    form = document.html.css_first("form:has(input[name=__VIEWSTATE])") or document.html.css_first(
        "form"
    )
    if not pressed or not form:
        return None
    fields = [field for field in _fields(form) if field[0] not in pressed] + list(pressed.items())
    url = links.resolve(form.attributes.get("action") or document.response.url, document, encoding)
    if not url or not links.is_on_site(url, document.response.url):
        raise PageError("posts its form to another site")
    body = urlencode(fields, encoding=encoding, errors="xmlcharrefreplace").encode()
    return Request(url, "POST", (("Content-Type", FORM),), body)


def _leads_to(link: LexborNode, number: int) -> bool:
    call = _POSTBACK.search(unquote(link.attributes["href"] or ""))
    if not call:
        return False
    if call[2].startswith("Page$"):
        return call[2] in (f"Page${number}", "Page$Next")
    return link.text().strip(" \n[]") == str(number)


def _pressed(control: LexborNode) -> dict[str, str] | None:
    attributes = control.attributes
    if "disabled" in attributes:
        return None
    name, kind = attributes.get("name"), (attributes.get("type") or "submit").lower()
    if name and control.tag in ("input", "button") and kind in ("submit", "image"):
        value = {name: attributes.get("value") or ""}
        return {f"{name}.x": "1", f"{name}.y": "1"} if kind == "image" else value
    call = _POSTBACK.search(unquote(f"{attributes.get('href')} {attributes.get('onclick')}"))
    return {"__EVENTTARGET": call[1], "__EVENTARGUMENT": call[2]} if call else None


def _fields(form: LexborNode) -> Iterator[tuple[str, str]]:
    for node in form.css("input[name], select[name], textarea[name]"):
        attributes = node.attributes
        name, kind = attributes["name"] or "", (attributes.get("type") or "").lower()
        if "disabled" in attributes or kind in _BUTTONS:
            continue
        if node.tag == "select":
            first = [] if "multiple" in attributes else node.css("option")[:1]
            for option in node.css("option[selected]") or first:
                yield name, option.attributes.get("value", option.text().strip()) or ""
        elif node.tag == "textarea":
            yield name, node.text()
        elif kind not in ("checkbox", "radio"):
            yield name, attributes.get("value") or ""
        elif "checked" in attributes:
            yield name, attributes.get("value") or "on"
