"""ASP.NET paging: post the page's form, as a browser does when the pager's control is clicked."""

import re
from urllib.parse import unquote, urlencode

from selectolax.lexbor import LexborNode

from marketday import urls
from marketday.errors import PageError
from marketday.extract import Document
from marketday.extract.forms import form_fields
from marketday.messages import FORM_TYPE, Request
from marketday.paginators.base import Paginator

_POSTBACK = re.compile(
    r"""(?:__doPostBack|PostBackOptions)\(\s*\\?['"]([^'"\\]*)\\?['"]\s*,\s*\\?['"]([^'"\\]*)"""
)


class PostbackPaginator(Paginator):
    description = "by posting the page's form"
    is_chained = True

    def validate(self) -> None:
        if self.paging.next and not self.paging.next.css:
            raise ValueError("next must be the css of the link or button to press")

    def next_page(self, document: Document, number: int, encoding: str) -> Request | None:
        html, pick, here = document.html, self.paging.next, document.response.url
        if pick and pick.css:
            controls = html.css(pick.css)[pick.nth - 1 : pick.nth]
        else:
            controls = [node for node in html.css("a[href]") if _leads_to(node, number + 1)]
        clicked = next(filter(None, map(click_fields, controls)), None)
        form = html.css_first("form:has(input[name=__VIEWSTATE])") or html.css_first("form")
        if not clicked or not form:
            return None
        url = document.resolve(form.attributes.get("action") or here, encoding)
        if not url or not urls.is_on_site(url, here):
            raise PageError("posts its form to another site")
        fields = [field for field in form_fields(form, document) if field[0] not in clicked]
        body = urlencode([*fields, *clicked.items()], encoding=encoding, errors="xmlcharrefreplace")
        return Request(url, "POST", (("Content-Type", FORM_TYPE),), body.encode())


def _leads_to(link: LexborNode, number: int) -> bool:
    call = _POSTBACK.search(unquote(link.attributes["href"] or ""))
    if not call:
        return False
    if call[2].startswith("Page$"):
        return call[2] in (f"Page${number}", "Page$Next")
    return link.text().strip(" \n[]") == str(number)


def click_fields(control: LexborNode) -> dict[str, str] | None:
    """The fields that a click on this control adds to its form; None if it posts nothing."""
    attributes = control.attributes
    if "disabled" in attributes:
        return None
    name, kind = attributes.get("name"), (attributes.get("type") or "submit").lower()
    if name and control.tag in ("input", "button") and kind in ("submit", "image"):
        value = {name: attributes.get("value") or ""}
        return {f"{name}.x": "1", f"{name}.y": "1"} if kind == "image" else value
    call = _POSTBACK.search(unquote(f"{attributes.get('href')} {attributes.get('onclick')}"))
    return {"__EVENTTARGET": call[1], "__EVENTARGUMENT": call[2]} if call else None
