"""The text that a reader sees in the paragraphs of a Word document."""

from collections.abc import Collection, Iterator, Sequence
from xml.etree.ElementTree import Element

from marketday.extract import runs
from marketday.extract.grid import Emphasis
from marketday.extract.runs import Run

_NOT_SHOWN = {"del", "moveFrom", "Fallback", "rt"}
"""Tracked deletions, the second copy of a text box, and phonetic guides."""
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off")
_MAX_STYLE_DEPTH = 20

_Properties = dict[str, str]


def find_shown(parent: Element, tags: Collection[str]) -> Iterator[Element]:
    """The outermost elements with these tags, inside any wrapper such as a content control."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_SHOWN and not _is_placeholder(child):
            yield from find_shown(child, tags)


class TextReader:
    def __init__(self, styles: Element | None) -> None:
        """`styles` is the document's list of named styles."""
        named = {s.get("styleId"): s for s in ([] if styles is None else styles.iter("style"))}
        self._styles = {name: _inherited(style, named) for name, style in named.items()}

    def lines(self, paragraph: Element) -> list[str]:
        text = runs.join([run for run, _ in self._runs([paragraph])])
        return [line for part in text.split("\n") if (line := part.strip())]

    def cell(self, paragraphs: Sequence[Element]) -> str:
        found = [*self._runs(paragraphs)]
        text = " ".join(runs.join([run for run, _ in found]).split())
        is_bold = text and all(bold for run, bold in found if run.text.strip())
        return Emphasis(text) if is_bold else text

    def _runs(self, paragraphs: Sequence[Element]) -> Iterator[tuple[Run, bool]]:
        """Each run that is shown, and whether it is bold. Word splits numbers into runs freely."""
        line = 0
        for paragraph in paragraphs:
            base = self._styles.get(value(paragraph, "pPr/pStyle"), {})
            for run in find_shown(paragraph, {"r"}):
                style = base | self._styles.get(value(run, "rPr/rStyle"), {}) | _properties(run)
                if any(_is_on(style, name) for name in ("vanish", "strike", "dstrike")):
                    continue
                colour = style.get("color", "auto").replace("000000", "auto")
                raised = style.get("vertAlign") == "superscript"
                for text in _texts(run):
                    line += text in ("\n", "\t")
                    yield Run(text, (line, colour), raised=raised), _is_on(style, "b")
            line += 1
            yield Run("\n"), False


def value(parent: Element, path: str) -> str | None:
    """The value of a property, "" if it has none, or None if the property is not set."""
    found = parent.find(path)
    return None if found is None else found.get("val", "")


def _texts(run: Element) -> Iterator[str]:
    for part in run:
        if part.tag == "t":
            yield part.text or ""
        elif part.tag in _CHARACTERS:
            yield _CHARACTERS[part.tag]
        elif part.tag == "ruby":
            yield from (text.text or "" for text in find_shown(part, {"t"}))


def _is_placeholder(element: Element) -> bool:
    """Whether it is a content control that shows only a prompt, such as "Enter a price"."""
    return element.tag == "sdt" and value(element, "sdtPr/showingPlcHdr") not in (None, *_OFF)


def _properties(owner: Element) -> _Properties:
    return {setting.tag: setting.get("val", "") for setting in owner.iterfind("rPr/*")}


def _inherited(style: Element, named: dict[str | None, Element]) -> _Properties:
    properties = _properties(style)
    for _ in range(_MAX_STYLE_DEPTH):
        if (name := value(style, "basedOn")) is None or name not in named:
            break
        properties = _properties(style := named[name]) | properties
    return properties


def _is_on(properties: _Properties, name: str) -> bool:
    return properties.get(name, "off") not in _OFF
