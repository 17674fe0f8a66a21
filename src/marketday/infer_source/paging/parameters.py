"""Finds the parts of a request that may be a page number or an offset. `numbered` tests them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from marketday.config import template
from marketday.config.template import Value
from marketday.infer_source.html_forms import forms_on
from marketday.infer_source.request_fields import (
    edited,
    field_named,
    fields_of,
    has_body,
    with_field,
    with_replaced,
    with_values,
)
from marketday.infer_source.sampler import Sample, Sampler
from marketday.messages import Request
from marketday.paginators.indicators import phrases
from marketday.sources import RequestTemplate, Step
from marketday.urls import normalise, with_parameter

_PAGE = "{page}"
_DIGITS = re.compile(r"%[0-9A-Fa-f]{2}|SECRET\.\w+|\{[^}]*\}|(\d+)")
_CONCATENATION = re.compile(
    r"""["']([^"'\s<>]+)["']\s*\+\s*[\w.]+(?:\s*\+\s*["']([^"'\s<>]*)["'])?"""
)


@dataclass(frozen=True, slots=True)
class PageParameter:
    """A request with `{page}` where the page number or the offset may go."""

    template: RequestTemplate
    nearby_values: tuple[int, ...] = field(default=(), compare=False)
    """The parameter's values for pages near the inspected one."""
    tokens: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    """The requests with which a crawl gets fresh `tokens`."""
    first_url: str | None = None
    """A link to the first page, if that has no number."""

    @property
    def name(self) -> str:
        names = (field.name for field in fields_of(self.template) if "{page" in field.text)
        return next(names, "") or _parameter_name(self.template.url.partition(_PAGE)[0])

    @property
    def is_named_as_offset(self) -> bool:
        return phrases.is_offset_parameter(self.name)

    def request_template(self, by: str) -> RequestTemplate:
        return with_replaced(self.template, r"\{page\b", "{" + by)

    def request(self, sampler: Sampler, value: int, *, is_first: bool = False) -> Request:
        request = sampler.build(self.template, **self.tokens, page=value)
        if is_first and self.first_url:
            link = template.fill(self.first_url, sampler.values)
            return sampler.linked(normalise(link, request.url) or request.url)
        return request


def find_page_parameters(
    start: RequestTemplate, sample: Sample, values: Mapping[str, Value]
) -> list[PageParameter]:
    """The candidates that the page or its request shows, on the same site, most likely first."""
    linked, scripted = [*_from_links(start, sample)], [*_from_scripts(start, sample)]
    found = [
        *(same for other in linked for same in _for_same_list(other, start, values)),
        *_from_request(start),
        *(same for other in scripted for same in _for_same_list(other, start, values)),
    ]
    site = {urlsplit(start.url).netloc, urlsplit(sample.url).netloc}
    distinct = (parameter for n, parameter in enumerate(found) if parameter not in found[:n])
    return [parameter for parameter in distinct if urlsplit(parameter.template.url).netloc in site]


def _for_same_list(
    found: PageParameter, start: RequestTemplate, values: Mapping[str, Value]
) -> Iterator[PageParameter]:
    """A page's links and forms have fixed values where `start` has placeholders, such as a date.

    Put the placeholders back. If that fails, only the parameter's name is of use.
    """
    request = found.template
    for varying in (sent for sent in fields_of(start) if template.placeholders(sent.text)):
        fixed, text = field_named(request, varying.name), template.fill(varying.text, values)
        if fixed and not fixed.name:  # a path, which may go on with the page's number
            stem = re.sub(r"(?<=\})[^}]*$", "", varying.text)
            path = fixed.text.replace(template.fill(stem, values), stem, 1)
            request = with_values(request, {fixed: path})
        elif fixed and fixed.text == text:
            request = with_values(request, {fixed: varying.text})
    if start.placeholders <= request.placeholders:
        yield replace(found, template=request)
    if (has_body(start) or start.placeholders) and re.fullmatch(r"[\w.$\[\]-]+", found.name):
        yield PageParameter(with_field(start, found.name, _PAGE), found.nearby_values)
        if has_body(start):
            in_url = edited(start, url=with_parameter(start.url, found.name, _PAGE))
            yield PageParameter(in_url, found.nearby_values)


def _at_link(url: str, start: RequestTemplate) -> RequestTemplate:
    return edited(start, url=url, query={}, form=None, json=None)


def _numbers_in_url(url: str) -> Iterator[tuple[str, int, str]]:
    """Each number in the URL's path and query, from right to left, with the text around it."""
    start = url.index("/", url.index("//") + 2)
    for match in reversed([*_DIGITS.finditer(url, start)]):
        if match[1] and len(match[1]) < 10:
            yield url[: match.start()], int(match[1]), url[match.end() :]


def _parameter_name(before: str) -> str:
    return re.split("[?&/]", before.rstrip("/"))[-1].rstrip("=")


def _from_links(start: RequestTemplate, sample: Sample) -> Iterator[PageParameter]:
    """Numbers in which the pager's links differ from the page's own URL."""
    own = {(_parameter_name(before), number) for before, number, _ in _numbers_in_url(sample.url)}
    found: dict[str, list[int]] = {}
    for link in [*sample.links("next", "more"), *sample.links("previous", "number", "last")]:
        changed = [
            part for part in _numbers_in_url(link) if (_parameter_name(part[0]), part[1]) not in own
        ]
        changed.sort(key=lambda part: not phrases.is_page_parameter(_parameter_name(part[0])))
        for before, number, after in changed[:3]:
            found.setdefault(before + _PAGE + after, []).append(number)
    # Only the page number differs between the links, so the right template fits most of them.
    for url in sorted(found, key=lambda url: -len(found[url]))[:4]:
        yield PageParameter(_at_link(url, start), tuple(found[url]))


def _from_request(start: RequestTemplate) -> Iterator[PageParameter]:
    for before, number, after in _numbers_in_url(start.url):
        if before.endswith(("=", "page/")) and phrases.is_page_parameter(_parameter_name(before)):
            yield PageParameter(edited(start, url=before + _PAGE + after), (number,))
    for sent in fields_of(start):
        if re.fullmatch(r"\d{1,7}", sent.text) and phrases.is_page_parameter(sent.name):
            yield PageParameter(with_values(start, {sent: _PAGE}), (int(sent.text),))


def _from_scripts(start: RequestTemplate, sample: Sample) -> Iterator[PageParameter]:
    """A pager such as `javascript:goPage(2)` submits a form, or builds a URL from strings."""
    scripted = [control for control in sample.controls if control.script]
    near = tuple(int(n) for control in scripted for n in re.findall(r"\d{1,9}", control.script))
    is_drawn = sample.format == "html" and phrases.PAGER_CALL.search(sample.document.text)
    if not (scripted or is_drawn) or any("__doPostBack" in control.script for control in scripted):
        return
    for form in forms_on(sample.document, sample.encoding):
        for name in _page_fields(form.values, sample.code):
            request = edited(form.request({name: _PAGE}), headers=start.headers)
            yield PageParameter(request, near, form.tokens, form.steps(start))
    for before, after in _CONCATENATION.findall(sample.code):
        link = normalise(f"{before}PLACE{after}", sample.url, sample.encoding)
        if link and before.endswith(("=", "_", "-", "/")) and not template.placeholders(link):
            linked = PageParameter(_at_link(link.replace("PLACE", _PAGE), start), near)
            if before.endswith("=") and phrases.is_page_parameter(name := _parameter_name(before)):
                yield linked
                yield PageParameter(with_field(start, name, _PAGE), near)
            elif after:
                yield linked


def _page_fields(values: Mapping[str, str], code: str) -> list[str]:
    """The fields that are named like a page number, or else those that a script sets."""
    named = [name for name in values if phrases.is_page_parameter(name)]
    setting = r"""\b{}["')\]]*\.(?:value\s*=[^=]|val\([^)])"""
    return named or [name for name in values if re.search(setting.format(re.escape(name)), code)]
