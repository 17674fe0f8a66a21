"""Rewrites a stored bulletin in a given language and in the current wording.

It works on the stored text, and never computes a figure. So a revision always shows its own
figures, even when its inputs have changed or expired. Text that it does not know stays as it is.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from string import Formatter

from marketday import documents
from marketday.bulletins.render import BEFORE_UNIT, escape, read_words
from marketday.clean import Vocabulary
from marketday.localized import LANGUAGES
from marketday.read.products import translated_name
from marketday.read.series import DOUBTFUL, unit_label
from marketday.read.specs import TRADE_IN_CHINESE, translate_spec

ProductSpec = tuple[str, str | None]

_SENTENCES = (
    *("provisional", "final", "counted", "exhausted", "rejected", "rate"),
    *("no_region", "first", "unmatched", "overall", "one_sided", "more"),
)
_NAME_LISTS = ("new", "gone", "products")
_HEADINGS = ("key", "rises", "falls", "doubtful", *_NAME_LISTS)
_COLUMNS = ("item", "unit", "price", "before", "change", "low", "avg", "high", "doubt")
_VALUE = r"[\w,.%+-]+?"
"""A number, a date or a currency code."""
_UNIT_WITH_CODE = re.compile("([A-Z]{3})/(.+)")
_MAX_SEPARATORS_IN_NAME = 8
_BLANK = {"product": "", "spec": ""}


def translate_bulletin(
    text: str,
    language: str | None = None,
    items: Iterable[ProductSpec] = (),
    vocabulary: Vocabulary | None = None,
) -> str:
    """Without a `language`, the bulletin keeps its own. A `vocabulary` translates the products.

    A name can contain commas and brackets, so `items` is needed to tell where each name ends.
    """
    document = documents.parse(text.encode())
    _, *blocks = document.markdown.split("\n\n")
    own = _language_of(blocks)
    wanted, (source, day) = language or own, document.front["identifiers"]
    title = read_words()[wanted]["title"].format(source=source, date=day)
    translator = _Translator(own, wanted, items, vocabulary)
    front = json.dumps({**document.front, "title": title}, ensure_ascii=False)
    body = "\n\n".join([f"# {escape(title)}", *translator.blocks(blocks)])
    return f"---\n{front}\n---\n{body}\n"


def reword(markdown: str) -> str:
    """A bulletin's Markdown, without front matter, in its own language and the current wording."""
    title, *blocks = markdown.split("\n\n")
    own = _language_of(blocks)
    return "\n\n".join([title, *_Translator(own, own, (), None).blocks(blocks)])


def wordings() -> Iterator[list[list[str]]]:
    """For each fixed text, every way to write it. Each is the parts around its values."""
    words = read_words()
    for key in words[LANGUAGES[0]]:
        texts = [words[language][key] for language in LANGUAGES]
        for language in LANGUAGES:
            texts += [text for text, now in words[f"earlier_{language}"].items() if now == key]
        yield [[part for part, *_ in Formatter().parse(text)] for text in texts]
    yield from ([[english], [chinese]] for english, chinese in TRADE_IN_CHINESE.items())


def _language_of(blocks: Sequence[str]) -> str:
    """The language whose sentences the bulletin starts with."""
    for language in LANGUAGES:
        if any(pattern.match(blocks[0]) for _, pattern in _sentence_patterns(language)):
            return language
    return LANGUAGES[0]


class _Translator:
    def __init__(
        self, own: str, wanted: str, items: Iterable[ProductSpec], vocabulary: Vocabulary | None
    ) -> None:
        self._own, self._wanted = read_words()[own], read_words()[wanted]
        self._language = wanted
        self._sentences = _sentence_patterns(own)
        self._product = cache(lambda name: _product_name(name, wanted, vocabulary))
        listed = list(items)
        self._items: dict[str, ProductSpec] = {
            self._own["with_spec"].format(product=escape(name), spec=escape(spec)): (name, spec)
            for name, spec in listed
            if spec
        }
        self._items |= {escape(name): (name, None) for name, _ in listed}

    def blocks(self, blocks: Iterable[str]) -> Iterator[str]:
        """Site text is escaped, so a block that starts with markup is the bulletin's own."""
        name_lists, previous = {f"### {self._own[key]}" for key in _NAME_LISTS}, ""
        for block in blocks:
            if previous in name_lists:
                yield self._wanted["between_names"].join(self._names(block))
            elif block.startswith("## "):
                yield f"## {self._word(block[3:], ['unnamed'])}"
            elif block.startswith("### "):
                yield f"### {self._word(block[4:], _HEADINGS)}"
            else:
                yield self._table(block) if block.startswith("| ") else self._paragraph(block)
            previous = block

    def _word(self, text: str, keys: Iterable[str]) -> str:
        return next((self._wanted[key] for key in keys if self._own[key] == text), text)

    def _paragraph(self, text: str) -> str:
        done = []
        while text:
            matches = ((key, pattern.match(text)) for key, pattern in self._sentences)
            key, match = next(((key, match) for key, match in matches if match), ("", None))
            done.append(self._wanted[key].format(**match.groupdict()) if match else text)
            text = text[match.end() :].lstrip() if match else ""
        return self._wanted["between_sentences"].join(done)

    def _table(self, block: str) -> str:
        header, rule, *rows = (line[2:-2].split(" | ") for line in block.split("\n"))
        second = self._doubts if header[1] == self._own["doubt"] else _unit
        lines = [[self._word(cell, _COLUMNS) for cell in header], rule]
        lines += [[self._item(item), second(cell), *figures] for item, cell, *figures in rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _doubts(self, cell: str) -> str:
        doubts = cell.split(self._own["between_names"])
        return self._wanted["between_names"].join(self._word(doubt, DOUBTFUL) for doubt in doubts)

    def _names(self, block: str) -> Iterator[str]:
        separator = self._own["between_names"]
        parts, start = block.split(separator), 0
        while start < len(parts):
            ends = range(min(len(parts), start + 1 + _MAX_SEPARATORS_IN_NAME), start, -1)
            end = next((n for n in ends if self._find_item(separator.join(parts[start:n]))), None)
            name, start = separator.join(parts[start : end or start + 1]), end or start + 1
            is_count = start == len(parts) and _pattern(self._own["more"]).fullmatch(name)
            yield self._paragraph(name) if is_count else self._item(name)

    def _find_item(self, label: str) -> tuple[ProductSpec, str] | None:
        """The listed item that a label names, and the text after its name, which is its unit."""
        if label in self._items:
            return self._items[label], ""
        name, mark, unit = label.rpartition(BEFORE_UNIT)
        is_one_item = name in self._items and self._own["between_names"] not in unit
        return (self._items[name], mark + unit) if is_one_item else None

    def _item(self, label: str) -> str:
        if not (found := self._find_item(label)):
            name, bracket, rest = label.partition(self._own["with_spec"].format_map(_BLANK)[:-1])
            name = name if "\\" in name else self._product(name)  # it is escaped already
            return name + bracket + (translate_spec(rest, self._language) or rest)
        (product, spec), unit = found
        name = self._product(product)
        if spec := translate_spec(spec, self._language):
            name = self._wanted["with_spec"].format(product=name, spec=escape(spec))
        return name + unit


def _product_name(product: str, language: str, vocabulary: Vocabulary | None) -> str:
    """The translation and then the market's own name, unless the reader can read that name."""
    name = translated_name(product, language, vocabulary) if vocabulary else None
    return f"{escape(name)} *{escape(product)}*" if name else escape(product)


def _unit(cell: str) -> str:
    match = _UNIT_WITH_CODE.fullmatch(cell)
    return unit_label(match[1], match[2]) if match else cell


@cache
def _sentence_patterns(language: str) -> list[tuple[str, re.Pattern[str]]]:
    words = read_words()
    current = [(key, words[language][key]) for key in _SENTENCES]
    earlier = [(key, text) for text, key in words[f"earlier_{language}"].items()]
    return [(key, _pattern(text)) for key, text in (*earlier, *current)]


@cache
def _pattern(template: str) -> re.Pattern[str]:
    """Matches what `template.format` can produce. A value never ends in the middle of a number."""
    parts = (
        re.escape(text) + (rf"(?P<{name}>{_VALUE})(?![.,]?\d)" if name else "")
        for text, name, *_ in Formatter().parse(template)
    )
    return re.compile("".join(parts))
