"""Places in a request that may hold a page number or an offset. Each is only a candidate."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote_plus, urlsplit

from marketday import urls
from marketday.config import template
from marketday.extract.forms import form_fields
from marketday.http import requests
from marketday.infer_source import draft
from marketday.infer_source.paging import json_scalars, phrases
from marketday.infer_source.sampler import Sample
from marketday.messages import Request
from marketday.sources import RequestTemplate, Step
from marketday.urls import normalise, with_parameter

_PLACE = "{page}"
_DIGITS = re.compile(r"%[0-9A-Fa-f]{2}|SECRET\.\w+|(\d+)")
_JOINED = re.compile(r"""["']([^"'\s<>]+)["']\s*\+\s*[\w.]+(?:\s*\+\s*["']([^"'\s<>]*)["'])?""")
_ROUND = 5


@dataclass(frozen=True, slots=True)
class PageParameter:
    url: str
    form: dict[str, str] | None = None
    near: tuple[int, ...] = field(default=(), compare=False)
    """Values of pages near the inspected one."""
    tokens: dict[str, str] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    """What a crawl gets fresh `tokens` by."""

    def call(self, encoding: str, by: str = "page") -> RequestTemplate:
        hole = f"{{{by}}}"
        form = self.form and {name: text.replace(_PLACE, hole) for name, text in self.form.items()}
        return RequestTemplate(url=self.url.replace(_PLACE, hole), form=form, encoding=encoding)

    def request(self, encoding: str, place: int) -> Request:
        return requests.build(self.call(encoding), {**self.tokens, "page": place})


def candidates(url: str, sample: Sample, *, has_more: bool) -> list[PageParameter]:
    """The likeliest first."""
    slots = [*_in_links(sample), *_in_address(url), *_in_scripts(url, sample)]
    slots += _unspoken(url, sample, has_more)
    site = {urlsplit(url).netloc, urlsplit(sample.url).netloc}
    distinct = (slot for n, slot in enumerate(slots) if slot not in slots[:n])
    return [slot for slot in distinct if urlsplit(slot.url).netloc in site]


def _numbers(url: str) -> Iterator[tuple[str, int, str]]:
    """Each number in an address's path and query, last first, with the text around it."""
    start = url.index("/", url.index("//") + 2)
    for match in reversed([*_DIGITS.finditer(url, start)]):
        if match[1] and len(match[1]) < 10:
            yield url[: match.start()], int(match[1]), url[match.end() :]


def _name(before: str) -> str:
    return re.split("[?&/]", before.rstrip("/"))[-1].rstrip("=")


def _in_links(sample: Sample) -> Iterator[PageParameter]:
    """A number in which a pager's link differs from the page's own address."""
    own = {(_name(before), number) for before, number, _ in _numbers(sample.url)}
    found: dict[str, list[int]] = {}
    for link in [*sample.links("next", "more"), *sample.links("previous", "number")]:
        changed = [part for part in _numbers(link) if (_name(part[0]), part[1]) not in own]
        changed.sort(key=lambda part: not phrases.is_place(_name(part[0])))
        for before, number, after in changed[:3]:
            found.setdefault(before + _PLACE + after, []).append(number)
    # The page's own place varies from link to link, so the right template fits most of them.
    for url in sorted(found, key=lambda url: -len(found[url]))[:4]:
        yield PageParameter(url, near=tuple(found[url]))


def _in_address(url: str) -> Iterator[PageParameter]:
    for before, number, after in _numbers(url):
        if before.endswith(("=", "page/")) and phrases.is_place(_name(before)):
            yield PageParameter(before + _PLACE + after, near=(number,))


def _in_scripts(url: str, sample: Sample) -> Iterator[PageParameter]:
    """A pager such as `javascript:goPage(2)` fills in a form, or joins an address together."""
    scripted = [control for control in sample.controls if control.script]
    near = tuple(int(n) for control in scripted for n in re.findall(r"\d{1,9}", control.script))
    if not scripted or any("__doPostBack" in control.script for control in scripted):
        return
    code = " ".join(node.text() for node in sample.document.html.css("script"))
    for form in forms_on(sample):
        for name in form.places(code):
            fields = form.fields | {name: _PLACE}
            tokens, steps = form.tokens, form.steps(url, sample.encoding)
            if form.is_posted:
                yield PageParameter(form.action, fields, near, tokens, steps)
            else:
                yield PageParameter(
                    form.address(fields, sample.encoding), None, near, tokens, steps
                )
    for before, after in _JOINED.findall(code):
        link = urls.normalise(f"{before}PLACE{after}", sample.url, sample.encoding)
        if link and before.endswith(("=", "_", "-", "/")) and not template.placeholders(link):
            if before.endswith("=") and phrases.is_place(name := _name(before)):
                yield PageParameter(link.replace("PLACE", _PLACE), near=near)
                yield PageParameter(with_parameter(url, name, _PLACE), near=near)
            elif after:
                yield PageParameter(link.replace("PLACE", _PLACE), near=near)


def _unspoken(url: str, sample: Sample, has_more: bool) -> Iterator[PageParameter]:
    """An API seldom links to its pages, but often names a key after the parameter."""
    names: tuple[str, ...] = ()
    if sample.format != "json":
        names = phrases.USUAL_PLACES[:1] if has_more and not sample.links("next") else ()
    elif has_more or len(sample) % _ROUND == 0:
        said = map(json_scalars.path_name, json_scalars.in_json(sample.document))
        usual = phrases.USUAL_PLACES if has_more else phrases.USUAL_PLACES[:2]
        names = (*filter(phrases.is_place, said), *usual)
    return (PageParameter(with_parameter(url, name, _PLACE)) for name in names)


@dataclass(frozen=True, slots=True)
class Form:
    action: str
    is_posted: bool
    values: Mapping[str, str]

    @property
    def fields(self) -> dict[str, str]:
        """The values as a definition has them, with a placeholder for a token."""
        return {**self.values, **{name: f"{{{hole}}}" for hole, name in self._holes.items()}}

    @property
    def tokens(self) -> dict[str, str]:
        return {hole: self.values[name] for hole, name in self._holes.items()}

    def steps(self, url: str, encoding: str) -> tuple[Step, ...]:
        take = {
            hole: draft.pick_at(f"[name={json.dumps(name, ensure_ascii=False)}]", "value")
            for hole, name in self._holes.items()
        }
        return (Step(url=url, take=take, encoding=encoding),) if take else ()

    def places(self, code: str) -> list[str]:
        """The fields that may hold the page: by their name, or because a script sets them."""
        named = [name for name in self.values if phrases.is_place(name)]
        setting = r"""\b{}["')\]]*\.(?:value\s*=[^=]|val\([^)])"""
        return named or [n for n in self.values if re.search(setting.format(re.escape(n)), code)]

    def address(self, fields: Mapping[str, str], encoding: str) -> str:
        def escaped(text: str) -> str:
            safe = "{}" if template.placeholders(text) else ""
            return quote_plus(text, safe, encoding, "xmlcharrefreplace")

        query = "&".join(f"{escaped(name)}={escaped(text)}" for name, text in fields.items())
        return f"{self.action.partition('?')[0]}?{query}"

    @property
    def _holes(self) -> dict[str, str]:
        names = filter(phrases.TOKEN.search, self.values)
        return {f"token{n or ''}": name for n, name in enumerate(names)}


def forms_on(sample: Sample) -> Iterator[Form]:
    for form in sample.document.html.css("form"):
        action = normalise(form.attributes.get("action") or "", sample.url, sample.encoding)
        is_posted = (form.attributes.get("method") or "").lower() == "post"
        values = dict(form_fields(form, sample.document))
        # Text in braces would be taken for a placeholder, or for the name of a key.
        texts = [*values, *values.values()]
        if action and not (template.placeholders(texts) or template.variables(texts)):
            yield Form(action, is_posted, values)
