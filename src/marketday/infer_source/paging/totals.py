"""What a page declares of its list: the total, the number of pages, and its own number."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from marketday.extract.layout import Pick
from marketday.infer_source import draft
from marketday.infer_source.paging import phrases
from marketday.infer_source.paging.json_scalars import in_json, path_name
from marketday.infer_source.sampler import Sample

_ANY_NUMBER = f"({phrases.NUMBER})"
_UNSPACED = r"(\d+(?:[,.\xa0\u202f]\d{3})*)"
_IN_CODE = re.compile(r"""\b([A-Za-z_-]+)(?:["']?\s*[=:]\s*["']?|>)(\d+)""")


class Count(NamedTuple):
    key: str
    """Of `[paging]`: total, pages or number."""
    pick: Pick
    value: int
    is_sure: bool = True
    """False for what may be a count of anything, unless the last page bears it out."""


def declared(sample: Sample) -> list[Count]:
    """Every candidate, the likeliest first."""
    chosen = [*_in_json(sample), *_in_headers(sample), *_in_text(sample)]
    found = [(key, pick, value(sample, pick), True) for key, pick in chosen]
    found += [(key, pick, value(sample, pick), False) for key, pick in _in_code(sample)]
    return [Count(key, pick, n, sure) for key, pick, n, sure in found if n is not None]


def value(sample: Sample, pick: Pick) -> int | None:
    text = sample.document.pick(pick) or ""
    is_count = len(text) < 20 and re.fullmatch(phrases.NUMBER, text)
    return int(re.sub(r"\D", "", text)) if is_count else None


def borne_out(
    pages: Mapping[int, Sample], total: int | None, first: int | None = None
) -> dict[str, Pick]:
    """The picks that are right on each page. Without a `total`, the last page was not reached."""
    truths: dict[str, Mapping[int, int]] = {}
    candidates = [(count.key, count.pick) for count in declared(pages[1])]
    if total is not None:
        truths |= {"total": dict.fromkeys(pages, total), "pages": dict.fromkeys(pages, max(pages))}
    if total is not None and len(pages) > 1:
        candidates += [("total", pick) for pick in _in_any_words(pages[1], total)]
    if first is not None:
        truths["number"] = {number: number - 1 + first for number in pages}
    chosen: dict[str, Pick] = {}
    for key, pick in candidates:
        if key in truths and all(value(pages[n], pick) == due for n, due in truths[key].items()):
            chosen.setdefault(key, pick)
    return chosen


def _keys(name: str) -> list[str]:
    name = phrases.letters(name)
    return [key for key, names in phrases.COUNT_NAMES.items() if names.fullmatch(name)]


def _in_json(sample: Sample) -> Iterator[tuple[str, Pick]]:
    paths = in_json(sample.document) if sample.format == "json" else {}
    # Beside a "total", "count" is mostly that of the one page.
    for path in sorted(paths, key=lambda path: "total" not in path.lower()):
        yield from ((key, Pick(json=path)) for key in _keys(path_name(path)))


def _in_headers(sample: Sample) -> Iterator[tuple[str, Pick]]:
    for name, _ in sample.document.response.headers:
        yield from ((key, draft.in_header(name)) for key in _keys(name))
    yield "total", draft.in_header("Content-Range", pattern=r"/(\d+)")


def _in_text(sample: Sample) -> Iterator[tuple[str, Pick]]:
    text = _text(sample)
    for match in filter(None, (pattern.search(text) for pattern in phrases.COUNTS)):
        for key, number in match.groupdict().items():
            before, after = (
                text[match.start() : match.start(key)],
                text[match.end(key) : match.end()],
            )
            yield from ((key, pick) for pick in _between(before, number, after))


def _in_code(sample: Sample) -> Iterator[tuple[str, Pick]]:
    """A script's variable, an attribute, or an element of XML."""
    source = sample.document.text if sample.format in ("html", "xml") else ""
    seen = set()
    for match in _IN_CODE.finditer(source):
        if match[1] not in seen:
            seen.add(match[1])
            pattern = rf"\b{_like(source[match.start() : match.start(2)])}(\d+)"
            yield from (
                (key, draft.in_source(pattern)) for key in _keys(match[1]) if key != "number"
            )


def _in_any_words(sample: Sample, total: int) -> Iterator[Pick]:
    """Once the total is known, it can be found in a language that has no wording here."""
    text = _text(sample)
    for number in re.finditer(phrases.NUMBER, text):
        if re.sub(r"\D", "", number[0]) == str(total):
            before = re.search(r"(?:[^\d\s]{1,12}\s*)?$", text[: number.start()][-40:])
            after = re.match(r"(?:\s*[^\W\d]{1,12})?", text[number.end() :])
            if before and after and (before[0] or after[0]):
                yield from _between(before[0], number[0], after[0])


def _text(sample: Sample) -> str:
    return (sample.format == "html" and sample.document.pick(draft.in_text())) or ""


def _between(before: str, number: str, after: str) -> Iterator[Pick]:
    """A space may divide thousands, or this number from one beside it, such as the last cell."""
    is_enclosed = bool(before and after)
    if not is_enclosed:
        yield draft.in_text(_like(before) + _UNSPACED + _like(after))
    if is_enclosed or " " in number:
        yield draft.in_text(_like(before) + _ANY_NUMBER + _like(after))


def _like(text: str) -> str:
    """A pattern for the same words around other numbers."""
    return "".join(
        r"\s*" if part.isspace() else r"\d[\d,.\s]*" if part[0].isdecimal() else re.escape(part)
        for part in re.findall(rf"\s+|{phrases.NUMBER}|[^\s\d]+", text)
    )
