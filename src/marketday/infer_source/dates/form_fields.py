"""What one field of a form is: its type, its value, its label and the words around it."""

from selectolax.lexbor import LexborNode

from marketday.infer_source.dates import words
from marketday.infer_source.html_forms import HtmlForm

_FIELD_TAGS = ("input", "select", "button", "script")
_FIELDS = ", ".join(_FIELD_TAGS)


def input_type(node: LexborNode) -> str:
    return (node.attributes.get("type") or "text").lower()


def value_of(item: LexborNode) -> str:
    return item.attributes.get("value", item.text().strip()) or ""


def label_of(form: HtmlForm, item: LexborNode) -> str:
    if item.tag == "option":
        return item.text().strip()
    after = item.next.text().strip() if item.next else ""
    return after or _label_for(form, item) or value_of(item)


def _label_for(form: HtmlForm, node: LexborNode) -> str:
    own = node.attributes.get("id")
    labels = (label for label in form.css("label[for]") if label.attributes["for"] == own)
    return next((label.text().strip() for label in labels), "")


def description_of(form: HtmlForm, node: LexborNode) -> str:
    """The words that say what a field is for: its attributes, its label and the text before it."""
    keys = ("name", "id", "class", "placeholder", "title", "aria-label", "onclick", "onfocus")
    texts = [*(node.attributes.get(key) or "" for key in keys), _label_for(form, node)]
    return " ".join(map(words.split, [*texts, _text_before(node)]))


def _text_before(node: LexborNode) -> str:
    """It may be in the cell or the block before the field's own."""
    for place in filter(None, (node, node.parent)):
        while place.tag != "form" and (before := place.prev):
            if before.is_element_node and (before.tag in _FIELD_TAGS or before.css(_FIELDS)):
                return ""
            if text := before.text().strip():
                return text[-20:]
            place = before
    return ""
