"""Finds the parts of a request that may be a page number or an offset. `numbered` tests them."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote_plus, urlsplit

from marketday.config import template
from marketday.extract.forms import form_fields
from marketday.extract.layout import Pick
from marketday.http import requests
from marketday.infer_source.paging import phrases
from marketday.infer_source.sampler import Sample
from marketday.messages import Request
from marketday.sources import RequestTemplate, Step
from marketday.urls import normalise, with_parameter

_PAGE = "{page}"
_DIGITS = re.compile(r"%[0-9A-Fa-f]{2}|SECRET\.\w+|(\d+)")
_CONCATENATION = re.compile(
    r"""["']([^"'\s<>]+)["']\s*\+\s*[\w.]+(?:\s*\+\s*["']([^"'\s<>]*)["'])?"""
)


@dataclass(frozen=True, slots=True)
class PageParameter:
    """A request with `{page}` where the page number or the offset may go."""

    url: str
    form: dict[str, str] | None = None
    nearby_values: tuple[int, ...] = field(default=(), compare=False)
    """The parameter's values for pages near the inspected one."""
    tokens: dict[str, str] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    """The requests with which a crawl gets fresh `tokens`."""

    @property
    def is_named_as_offset(self) -> bool:
        in_form = [name for name, text in (self.form or {}).items() if text == _PAGE]
        names = in_form or [_parameter_name(self.url.partition(_PAGE)[0])]
        return phrases.is_offset_parameter(names[0])

    def request_template(self, encoding: str, by: str = "page") -> RequestTemplate:
        placeholder = f"{{{by}}}"
        form = self.form and {
            name: text.replace(_PAGE, placeholder) for name, text in self.form.items()
        }
        return RequestTemplate(
            url=self.url.replace(_PAGE, placeholder), form=form, encoding=encoding
        )

    def request(self, encoding: str, value: int) -> Request:
        return requests.build(self.request_template(encoding), {**self.tokens, "page": value})


def find_page_parameters(url: str, sample: Sample) -> list[PageParameter]:
    """The candidates that the page or its URL shows, on the same site, most likely first."""
    found = [*_from_links(sample), *_from_url(url), *_from_scripts(url, sample)]
    site = {urlsplit(url).netloc, urlsplit(sample.url).netloc}
    distinct = (parameter for n, parameter in enumerate(found) if parameter not in found[:n])
    return [parameter for parameter in distinct if urlsplit(parameter.url).netloc in site]


def _numbers_in_url(url: str) -> Iterator[tuple[str, int, str]]:
    """Each number in the URL's path and query, from right to left, with the text around it."""
    start = url.index("/", url.index("//") + 2)
    for match in reversed([*_DIGITS.finditer(url, start)]):
        if match[1] and len(match[1]) < 10:
            yield url[: match.start()], int(match[1]), url[match.end() :]


def _parameter_name(before: str) -> str:
    return re.split("[?&/]", before.rstrip("/"))[-1].rstrip("=")


def _from_links(sample: Sample) -> Iterator[PageParameter]:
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
        yield PageParameter(url, nearby_values=tuple(found[url]))


def _from_url(url: str) -> Iterator[PageParameter]:
    for before, number, after in _numbers_in_url(url):
        if before.endswith(("=", "page/")) and phrases.is_page_parameter(_parameter_name(before)):
            yield PageParameter(before + _PAGE + after, nearby_values=(number,))


def _from_scripts(url: str, sample: Sample) -> Iterator[PageParameter]:
    """A pager such as `javascript:goPage(2)` submits a form, or builds a URL from strings."""
    scripted = [control for control in sample.controls if control.script]
    near = tuple(int(n) for control in scripted for n in re.findall(r"\d{1,9}", control.script))
    is_drawn = sample.format == "html" and phrases.PAGER_CALL.search(sample.document.text)
    if not (scripted or is_drawn) or any("__doPostBack" in control.script for control in scripted):
        return
    for form in _forms_on(sample):
        for name in form.page_fields(sample.code):
            fields = form.fields | {name: _PAGE}
            tokens, steps = form.tokens, form.steps(url, sample.encoding)
            if form.is_posted:
                yield PageParameter(form.action, fields, near, tokens, steps)
            else:
                yield PageParameter(
                    form.url_with(fields, sample.encoding), None, near, tokens, steps
                )
    for before, after in _CONCATENATION.findall(sample.code):
        link = normalise(f"{before}PLACE{after}", sample.url, sample.encoding)
        if link and before.endswith(("=", "_", "-", "/")) and not template.placeholders(link):
            if before.endswith("=") and phrases.is_page_parameter(name := _parameter_name(before)):
                yield PageParameter(link.replace("PLACE", _PAGE), nearby_values=near)
                yield PageParameter(with_parameter(url, name, _PAGE), nearby_values=near)
            elif after:
                yield PageParameter(link.replace("PLACE", _PAGE), nearby_values=near)


@dataclass(frozen=True, slots=True)
class _HtmlForm:
    action: str
    is_posted: bool
    values: Mapping[str, str]

    @property
    def fields(self) -> dict[str, str]:
        """The values as written in a definition, with a placeholder for each token."""
        return {
            **self.values,
            **{name: f"{{{placeholder}}}" for placeholder, name in self._token_fields.items()},
        }

    @property
    def tokens(self) -> dict[str, str]:
        return {placeholder: self.values[name] for placeholder, name in self._token_fields.items()}

    def steps(self, url: str, encoding: str) -> tuple[Step, ...]:
        take = {
            placeholder: Pick(
                css=f"[name={json.dumps(name, ensure_ascii=False)}]", attribute="value"
            )
            for placeholder, name in self._token_fields.items()
        }
        return (Step(url=url, take=take, encoding=encoding),) if take else ()

    def page_fields(self, code: str) -> list[str]:
        """The fields that are named like a page number, or else those that a script sets."""
        named = [name for name in self.values if phrases.is_page_parameter(name)]
        setting = r"""\b{}["')\]]*\.(?:value\s*=[^=]|val\([^)])"""
        return named or [n for n in self.values if re.search(setting.format(re.escape(n)), code)]

    def url_with(self, fields: Mapping[str, str], encoding: str) -> str:
        """The URL that a GET of this form requests. Placeholders are not escaped."""

        def escaped(text: str) -> str:
            safe = "{}" if template.placeholders(text) else ""
            return quote_plus(text, safe, encoding, "xmlcharrefreplace")

        url = self.action.partition("?")[0]  # a browser discards the action's own query
        for name, text in fields.items():
            url = with_parameter(url, escaped(name), escaped(text))
        return url

    @property
    def _token_fields(self) -> dict[str, str]:
        """The names of the fields that hold a token, by the name of their placeholder."""
        names = filter(phrases.TOKEN.search, self.values)
        return {f"token{n or ''}": name for n, name in enumerate(names)}


def _forms_on(sample: Sample) -> Iterator[_HtmlForm]:
    for form in sample.document.html.css("form"):
        action = normalise(form.attributes.get("action") or "", sample.url, sample.encoding)
        is_posted = (form.attributes.get("method") or "").lower() == "post"
        values = dict(form_fields(form, sample.document))
        # Text in braces would be read as a placeholder or as an environment variable.
        texts = [*values, *values.values()]
        if action and not (template.placeholders(texts) or template.variables(texts)):
            yield _HtmlForm(action, is_posted, values)
