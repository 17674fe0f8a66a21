"""The fields that a browser sends for an HTML form."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from marketday.extract.document import Document

_NEVER_SENT = ("submit", "image", "button", "reset", "file")


def form_fields(form: LexborNode, document: Document) -> Iterator[tuple[str, str]]:
    """Names and values in the page's order, without the button that submits the form."""
    # If a form starts between the rows of a table, the parser moves its fields out of it.
    parent = form if form.first_child else document.html
    for node in parent.css("input[name], select[name], textarea[name]"):
        attributes = node.attributes
        name, kind = attributes["name"] or "", (attributes.get("type") or "").lower()
        if "disabled" in attributes or kind in _NEVER_SENT:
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
